"""What every part of the engine shares: callers, refusals, records and the audit trail."""

import hashlib
import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ValidationError

from wireproof_providers.algenta.store import Json, Record, Store
from wireproof_spec.algenta.models import Page

NAME = "wireproof-reference-engine"
VERSION = "1.0.0"
ROLES = ("viewer", "member", "admin", "owner")


class Refusal(Exception):
    """Becomes an error body. `members` join the code and the message inside `error`."""

    def __init__(self, status: int, code: str, message: str, **members: Any) -> None:
        super().__init__(message)
        self.status = status
        self.error: Json = {"code": code, "message": message, "details": {}, **members}


@dataclass(frozen=True)
class Caller:
    org: str
    role: str

    @property
    def email(self) -> str:
        return f"{self.role}@{self.org}.example"


@dataclass(frozen=True)
class Call:
    """One request, over HTTP or from a tool. `id` is the one in its path; a GET's `body` is its query."""

    caller: Caller
    id: str = ""
    body: Any = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)

    def parse[Parsed: BaseModel](self, model: type[Parsed]) -> Parsed:
        try:
            return model.model_validate(self.body)
        except ValidationError as error:
            details = [{"field": ".".join(map(str, one["loc"])), "message": one["msg"]} for one in error.errors()]
            message = f"{details[0]['field'] or 'body'}: {details[0]['message']}"
            raise Refusal(422, "validation_error", message, details=details) from None


class Service:
    store: Store
    clock: Callable[[], float]

    def now(self) -> str:
        return datetime.fromtimestamp(self.clock(), UTC).isoformat()

    def create(self, call: Call, kind: str, state: str, body: Json) -> Record:
        times = dict.fromkeys(("created_at", "updated_at"), self.now())
        record = self.store.put(Record(call.caller.org, kind, new_id(), state, body | times))
        self.audit(call, record, "created")
        return record

    def find(self, call: Call, kind: str) -> Record:
        """Another organisation's record is as absent as one that never was."""
        if record := self.store.get(call.caller.org, kind, call.id):
            return record
        raise Refusal(404, f"{kind}_not_found", f"there is no such {kind.replace('_', ' ')}")

    def audit(self, call: Call, record: Record, what: str) -> None:
        entry = {
            "id": new_id(),
            "timestamp": self.now(),
            "actor_email": call.caller.email,
            "action": f"{record.kind}.{what}",
            "resource_type": record.kind,
            "resource_id": record.id,
            "result": "success",
        }
        self.store.append(record.org, "audit", entry)


def new_id() -> str:
    return str(uuid.uuid4())


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def paging(page: Page, total: int) -> Json:
    return {"total": total, "page": page.page, "limit": page.limit, "pages": -(-total // page.limit)}
