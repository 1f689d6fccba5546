"""How times, bytes and digests are written."""

import base64
import hashlib
from datetime import UTC, datetime
from typing import Any

lazy import rfc8785


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(stamp: object) -> float | None:
    """None for anything but a timestamp with its offset."""
    try:
        moment = datetime.fromisoformat(stamp.upper()) if isinstance(stamp, str) else None
        return moment.timestamp() if moment and moment.tzinfo else None
    except ValueError:
        return None


def to_base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_base64url(text: str) -> bytes:
    """Raises ValueError."""
    return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), b"-_", validate=True)


def sha256_base64url(data: bytes) -> str:
    return to_base64url(hashlib.sha256(data).digest())


def digest(value: Any) -> str:
    """The digest by which a mandate names an action statement or candidate data."""
    return "sha256:" + sha256_base64url(rfc8785.dumps(value))


def candidate_data_digest(arguments: dict[str, Any]) -> str:
    return digest({name: arguments[name] for name in ("application_data", "candidate_context") if name in arguments})
