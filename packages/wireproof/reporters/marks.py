"""Finding a finding's observed value in the reply that it came from."""

import json
import re

Span = tuple[int, int]

_LITERAL = re.compile(r'"(?:[^"\\]|\\.)+"|(?<![\w.-])-?\d+(?:\.\d+)?(?![\w.])')
_NAME_BEFORE = re.compile(r'([\w$-]+)\\?"?\s*:\s*\[?$')
_NAME_CHARS = 80
_MOST_MATCHES = 200


def offending_spans(reply: str, observed: str | None, expected: str | None, evidence: str) -> list[Span]:
    """Where `observed` stands in the reply. A value that is absent, or was worked out from others, has no place."""
    if not observed:
        return []
    spans = _places(reply, observed)
    if not spans:  # a phrase such as `HTTP 200`, or `type "x"`
        literals = [one for one in _LITERAL.findall(observed) if one not in _LITERAL.findall(expected or "")]
        spans = next(filter(None, (_places(reply, literal) for literal in literals)), [])
    named = [span for span in spans if _is_named(reply, span, evidence)]
    if named:
        return named
    # A count or a flag that stands under a name the evidence never mentions is a coincidence.
    return [span for span in spans if _is_telling(reply, span)]


def _places(reply: str, value: str) -> list[Span]:
    for spelling in _spellings(value):
        opens = r"(?<![\w.-])" if spelling[0].isalnum() else ""
        closes = r"(?![\w-]|\.\d)" if spelling[-1].isalnum() and not value.endswith("…") else ""
        found = re.finditer(opens + re.escape(spelling) + closes, reply)
        if spans := [match.span() for match, _ in zip(found, range(_MOST_MATCHES), strict=False)]:
            return spans
    return []


def _spellings(value: str) -> list[str]:
    """Evidence shows a value as spaced JSON, perhaps cut short; the wire may spell it otherwise."""
    whole = value.removesuffix("…")
    spellings = [whole, whole.replace('", ', '",').replace('": ', '":').replace(', "', ',"')]
    try:
        parsed = json.loads(value)
    except ValueError, RecursionError:
        return list(filter(None, spellings))
    spellings += [json.dumps(parsed, separators=(",", ":"), ensure_ascii=ascii) for ascii in (False, True)]
    spellings += [json.dumps(parsed), json.dumps(whole)[1:-1]]
    if isinstance(parsed, str):
        spellings += [whole[1:-1], parsed.strip()]  # a header's value, or a line that is not JSON
    return list(filter(None, spellings))


def _is_named(reply: str, span: Span, evidence: str) -> bool:
    name = _NAME_BEFORE.search(reply[max(span[0] - _NAME_CHARS, 0) : span[0]])
    return name is not None and re.search(rf"(?<!\w){re.escape(name[1])}(?!\w)", evidence, re.I) is not None


def _is_telling(reply: str, span: Span) -> bool:
    text = reply[slice(*span)]
    return len(text) >= 3 and text not in ("true", "false", "null")
