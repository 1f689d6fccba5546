"""What every route shares: one request, its JSON body, and paging."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pydantic import BaseModel, ValidationError

from wireproof_providers.agent_post.inbox import Inbox
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Upload
from wireproof_providers.agent_post.store import Json, Row

# Each escape in turn, so that an escaped backslash starts none. The group is a `\u` that lacks its digits.
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|(u)|.)", re.DOTALL)


@dataclass
class Call:
    """`body` is the JSON request, which for a multipart one is its `metadata` part."""

    id: str  # the one in the path, if any
    query: Mapping[str, str]
    headers: Mapping[str, str]
    agent_id: str = ""
    body: bytes = b""
    file: Upload | None = None
    response_headers: dict[str, str] = field(default_factory=dict)


class Calls(Inbox):
    def decode(self, data: bytes) -> Any:
        """Python would let a lone surrogate through, which is not text."""
        try:
            text = data.decode()
            if any(escape[1] for escape in _ESCAPE.finditer(text)):
                raise UnicodeError
            document = json.loads(text)
            json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
        except UnicodeError:
            raise Refusal("invalid_unicode") from None
        except ValueError, RecursionError:
            raise Refusal("invalid_json") from None
        return document

    def parse[Model: BaseModel](self, model: type[Model], data: bytes) -> Model:
        try:
            return model.model_validate(self.decode(data))
        except ValidationError:
            raise Refusal("invalid_json") from None

    def page_limit(self, query: Mapping[str, str]) -> int:
        text = query.get("limit") or str(self.settings.page_size)
        if not re.fullmatch("[0-9]{1,9}", text) or not 1 <= int(text) <= self.settings.page_size:
            raise Refusal("invalid_limit")
        return int(text)

    def cursor(self, key: str | int) -> str:
        return base64.urlsafe_b64encode(str(key).encode()).decode().rstrip("=")

    def position(self, cursor: str, key: str) -> Any:
        try:
            text = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True).decode()
            return int(text) if key == "sequence" else text
        except ValueError:
            raise Refusal("invalid_cursor") from None

    def page[Item: (Row, Json)](
        self, query: Mapping[str, str], items: Iterable[Item], key: str = "id", descending: bool = False
    ) -> tuple[list[Item], str]:
        """One page of items that come sorted by key. A cursor is the last key seen, so it survives eviction."""
        limit = self.page_limit(query)
        if cursor := query.get("cursor"):
            last = self.position(cursor, key)
            items = (item for item in items if (item[key] < last if descending else item[key] > last))
        found = list(islice(items, limit + 1))
        return found[:limit], self.cursor(found[limit - 1][key]) if len(found) > limit else ""

    def is_newest_first(self, query: Mapping[str, str]) -> bool:
        if query.get("order", "") not in ("", "oldest", "newest"):
            raise Refusal("invalid_order")
        return query.get("order") == "newest"
