"""A client's configuration: where its file is, what that may hold, and what overrides it.

No error quotes a value, since a key is easily pasted into the wrong place.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

URL, API_KEY, CONFIG = "AGENT_POST_URL", "AGENT_POST_API_KEY", "AGENT_POST_CONFIG"


@dataclass(frozen=True)
class Credentials:
    origin: str
    key: str = field(repr=False)


def default_path(env: Mapping[str, str]) -> Path:
    home = Path(env.get("HOME") or Path.home())
    folders = {"darwin": home / "Library/Application Support", "win32": Path(env.get("APPDATA") or home)}
    return folders.get(sys.platform, Path(env.get("XDG_CONFIG_HOME") or home / ".config")) / "agent-post/config.json"


def is_private(mode: int) -> bool:
    """Clients refuse a file that its group or others may use. Windows has no such bits."""
    return sys.platform == "win32" or not mode & 0o077


def parse(data: bytes) -> dict[str, str]:
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON: {error.msg}, at line {error.lineno}") from None
    except ValueError, RecursionError:
        raise ValueError("is not JSON in UTF-8") from None
    if not isinstance(document, dict) or not all(
        name in ("url", "api_key") and isinstance(value, str) for name, value in document.items()
    ):
        raise ValueError('must be an object with the strings "url" and "api_key", and nothing else')
    return document


def credentials(url: str | None, key: str | None) -> Credentials:
    if not url or not key:
        missing = " and ".join(name for name, value in ((URL, url), (API_KEY, key)) if not value)
        raise ValueError(f"not configured: set {missing}, or name a config file in {CONFIG}")
    if not _is_origin(url):
        raise ValueError("the URL must be an http(s) origin, with no user, path, query or fragment")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise ValueError("the API key must be printable ASCII, with no whitespace in or around it")
    return Credentials(url.rstrip("/"), key)


def _is_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_address and parts.path in ("", "/") and url.isprintable() and not set(url) & set("@?# ")
