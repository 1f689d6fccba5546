"""What every part of the site shares: its settings, its postings, and how it refuses."""

import json
import time
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wireproof_spec.ojcp.keyring import PUBLIC_HALF, public_half, sample_keyring
from wireproof_spec.ojcp.validation import validate
from wireproof_spec.ojcp.vocabulary import VERSION

Json = dict[str, Any]

SAMPLE = Path(__file__).parent / "postings.json"


class Refusal(Exception):
    """Becomes the protocol's error envelope. The message names fields, never a candidate's values."""

    def __init__(self, code: str, message: str, *, retry_after: int | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after
        self.status = status


@dataclass(frozen=True)
class Agent:
    """An agent whose signature has been verified, and whose id is bound to its signer."""

    id: str
    key_thumbprint: str
    key: Json = field(repr=False)


class Basis:
    ojcp_version = VERSION

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--postings", type=Path, metavar="FILE", help="a JSON array or JSON Lines of postings (default: a sample)")
        add("--public-url", metavar="URL", help="the origin at which agents reach the site, if it is behind a proxy")
        add("--trust", type=Path, metavar="FILE", help="agents' documents, mandate issuers and verifiers to accept")
        add("--session-seconds", type=int, metavar="N", help="how long an application stays open (default: 1800)")

    def __init__(
        self,
        origin: str = "http://127.0.0.1",
        *,
        postings: Path | None = None,
        public_url: str | None = None,
        trust: Path | None = None,
        session_seconds: int = 1800,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.origin = (public_url or origin).rstrip("/")
        parts = urlsplit(self.origin)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query:
            raise ValueError("--public-url takes an origin, such as https://careers.example.com")
        if session_seconds <= 0:
            raise ValueError("--session-seconds must be above 0")
        self.domain = parts.hostname
        self.clock = clock
        self.session_seconds = session_seconds
        self.postings = read_postings(postings or SAMPLE)
        # The sample keys are public knowledge, so they unlock only the sample postings.
        self.trust = _read_trust(trust) if trust else {} if postings else _sample_trust()

    def envelope(self, refusal: Refusal) -> Json:
        retry = {} if refusal.retry_after is None else {"retry_after_seconds": refusal.retry_after}
        return {"ojcp_version": self.ojcp_version, "error_code": refusal.code, "message": str(refusal), **retry}


def read_postings(path: Path) -> dict[str, Json]:
    postings: dict[str, Json] = {}
    for number, posting in enumerate(_documents_in(path), 1):
        for problem in validate(posting, "job-posting"):
            wrong = "is missing" if problem.is_missing else f"should be {problem.expected}"
            raise ValueError(f"{path}: posting {number}: {problem.where} {wrong}")
        if postings.setdefault(posting["ojcp_id"], posting) is not posting:
            raise ValueError(f"{path}: posting {number} repeats the ojcp_id {posting['ojcp_id']!r}")
    return postings


def _documents_in(path: Path) -> list[Any]:
    """One document, an array of them, or JSON Lines."""
    data = path.read_bytes()
    documents: list[Any] = []
    at = 0
    try:
        text = data.decode(json.detect_encoding(data)).rstrip()
        while at < len(text) or not documents:
            while text[at : at + 1].isspace():
                at += 1
            document, at = json.JSONDecoder().raw_decode(text, at)
            documents.append(document)
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    return documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents


def _read_trust(path: Path) -> Json:
    trust = _documents_in(path)
    if len(trust) != 1 or not PUBLIC_HALF.accepts(trust[0]):
        raise ValueError(f"{path} is not the public half of a keyring: see `wireproof fixtures ojcp --help`")
    return dict(trust[0])


@cache
def _sample_trust() -> Json:
    keyring = sample_keyring()
    return public_half(keyring) | {"restricted_feed": [keyring["agents"][0]["agent_id"]]}
