"""Putting a provider's values into evidence without letting them act."""

import json
import re

from wireproof.redaction import redact_now

# Controls, line separators, direction overrides, lone surrogates, and the two non-characters that XML forbids.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def inert(text: str) -> str:
    """One line of plain text, with every character that a terminal or parser would obey escaped."""
    escaped = _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return escaped.replace("##[", "##\\[").replace("##vso[", "##vso\\[")  # CI runners obey these anywhere in a line


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def show(value: object, limit: int = 120) -> str:
    """A value as short JSON. Secrets go before the cut, which would otherwise leave half of one behind."""
    if isinstance(value, bytes):
        value = value[: limit + 4096].decode(errors="backslashreplace")
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:  # the decoder reads deeper than the encoder writes
        return "…"
    return clip(redact_now(text[: limit + 4096]), limit)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
