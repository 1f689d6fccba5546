"""Whether a signer may speak for an `agent_id`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from wireproof_spec.ojcp.documents import AGENT_ID_PATTERN
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_spec.ojcp.vocabulary import AGENT_DOCUMENT_PATH

Fetch = Callable[[str], Any]

_AGENT_ID = re.compile(AGENT_ID_PATTERN)
_ENDS_IN_NUMBER = re.compile(r"(^|\.)([0-9]+|0x[0-9a-f]*)\.?$")  # a URL parser reads such a host as an IPv4 address


@dataclass(frozen=True)
class Binding:
    verified: bool
    mechanism: Literal["namespace", "delegated"] | None = None
    failure: Literal["agent_id_malformed", "agent_identity_mismatch"] | None = None
    document_fetched: bool = False


class Origin(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"https://{self.host}" + ("" if self.port == 443 else f":{self.port}")

    @property
    def is_address(self) -> bool:
        return self.host.startswith("[") or _ENDS_IN_NUMBER.search(self.host) is not None


def evaluate_binding(agent_id: str, signature_agent_origin: str, fetch_identity_document: Fetch) -> Binding:
    """`fetch_identity_document` takes a URL and gives its parsed body, or None. It is called once at most."""
    if not is_agent_id(agent_id):
        return Binding(False, failure="agent_id_malformed")
    origin = https_origin(signature_agent_origin)
    if origin and in_namespace(agent_id, origin):
        return Binding(True, "namespace")
    url = identity_document_url(agent_id)
    if origin is None or url is None:
        return Binding(False, failure="agent_identity_mismatch")
    document = fetch_identity_document(url)
    if (
        SHAPES["agent-identity"].accepts(document)
        and document["agent_id"] == agent_id
        and str(origin) in document["signers"]
    ):
        return Binding(True, "delegated", document_fetched=True)
    return Binding(False, failure="agent_identity_mismatch", document_fetched=True)


def is_agent_id(text: str) -> bool:
    return len(text) <= 253 and _AGENT_ID.fullmatch(text) is not None


def reverse(name: str) -> str:
    return ".".join(reversed(name.split(".")))


def https_origin(url: str) -> Origin | None:
    try:
        parts = urlsplit(url)
        if parts.scheme != "https" or not parts.hostname:
            return None
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
        return Origin(host, 443 if parts.port is None else parts.port)
    except ValueError:
        return None


def in_namespace(agent_id: str, origin: Origin) -> bool:
    return not origin.is_address and f"{agent_id}.".startswith(f"{reverse(origin.host)}.")


def identity_document_url(agent_id: str) -> str | None:
    """None where the reversed id is no host name."""
    host = reverse(agent_id)
    if _ENDS_IN_NUMBER.search(host) or not all(map(_is_sound_label, host.split("."))):
        return None
    return f"https://{host}{AGENT_DOCUMENT_PATH}"


def _is_sound_label(label: str) -> bool:
    if not label.startswith("xn--"):
        return True
    try:
        decoded = label[4:].encode().decode("punycode")
    except UnicodeError:
        return False
    return not decoded.isascii() and decoded.isprintable() and decoded == decoded.lower()
