"""Reading JSON as the provider wrote it: nothing repaired, nothing assumed about its types."""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn, TypeGuard

from wireproof import limits

Json = Any
JsonObject = dict[str, Any]

_STRING = re.compile(rb'"[^"]*"?')
_CONTAINER = re.compile(rb"\s*+[\[{]")
_NOT_MARKS = bytes(set(range(256)) - set(b'[]{},"'))
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_TOO_DEEP = f"nested deeper than {limits.JSON_DEPTH} levels"


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse(text: str | bytes) -> Json:
    """Strict JSON, within the limit on nesting. Raises ValueError."""
    if isinstance(text, bytes):
        text = text.decode(json.detect_encoding(text))
    value = parse_measured(text)
    require_shallow(value)
    return value


def parse_measured(text: str) -> Json:
    """As `parse`, for text that `measure` has already passed."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def encode(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def measure(data: bytes) -> tuple[int, bool]:
    """About how many values parsing would build, and whether they nest too deep, without building them."""
    if len(data) < 4096 and data.count(b"[") + data.count(b"{") <= limits.JSON_DEPTH:
        return data.count(b","), False
    if not _CONTAINER.match(data):
        return 0, False
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(None, _NOT_MARKS)
    if (quotes := marks.count(b'"')) > 4 * limits.RUN_JSON_VALUES:
        return quotes // 2, False
    skeleton = _STRING.sub(b"", marks.replace(b'""', b""))  # most strings are empty by now, and the pattern is slow
    brackets = skeleton.translate(_AS_SQUARE, _NOT_BRACKETS)
    values = skeleton.count(b",") + brackets.count(b"[")
    if values > limits.RUN_JSON_VALUES:
        return values, False
    for _ in range(limits.JSON_DEPTH):
        if b"[]" not in brackets:
            return values, brackets.count(b"[") > limits.JSON_DEPTH
        brackets = brackets.replace(b"[]", b"")
    return values, bool(brackets)


def require_shallow(value: Json) -> None:
    """Python's decoder nests far deeper than any code that then walks the value."""
    if nests_too_deep(value):
        raise ValueError(_TOO_DEEP)


def nests_too_deep(value: Json) -> bool:
    try:
        return measure(encode(value))[1]
    except RecursionError:  # the encoder gives up sooner than the decoder
        return True


def dig(value: Json, *path: str | int) -> Json:
    """The member at `path`, or None where the path does not exist."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def object_at(value: Json, *path: str | int) -> JsonObject:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def list_at(value: Json, *path: str | int) -> list[Json]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def objects_at(value: Json, *path: str | int) -> list[JsonObject]:
    return [item for item in list_at(value, *path) if isinstance(item, dict)]


def strings_at(value: Json, *path: str | int) -> list[str]:
    return [item for item in list_at(value, *path) if isinstance(item, str)]


def text_at(value: Json, *path: str | int) -> str | None:
    found = dig(value, *path)
    return found if isinstance(found, str) else None


def is_integer(value: Json) -> TypeGuard[int]:
    return type(value) is int


def is_number(value: Json) -> TypeGuard[float]:
    return type(value) in (int, float)


def walk(value: Json, pointer: str = "") -> Iterator[tuple[str, Json]]:
    """Every value in a document with its JSON pointer, parents first."""
    yield pointer, value
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, member in members:
        yield from walk(member, f"{pointer}/{str(name).replace('~', '~0').replace('/', '~1')}")
