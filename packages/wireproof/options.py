"""A protocol's own `run` options, declared once for the command line, the library and configuration files."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from wireproof.errors import UsageError, unknown


@dataclass(frozen=True)
class Option:
    help: str
    default: Any
    metavar: str
    parse: Callable[[Any], Any]
    choices: tuple[str, ...]
    secret: bool

    @property
    def is_switch(self) -> bool:
        return self.default is False

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)


def option[Default](
    default: Default,
    help: str,
    *,
    metavar: str = "VALUE",
    parse: Callable[[Any], Any] = str,
    choices: tuple[str, ...] = (),
    secret: bool = False,
) -> Default:
    """A field of a suite's options dataclass. A default of `False` makes a switch, and `()` a repeatable option.

    `parse` turns one given value into the field's type, and raises ValueError or OSError to refuse it.
    """
    return field(default=default, metadata={"option": Option(help, default, metavar, parse, choices, secret)})


def seconds(text: Any) -> float:
    """A `parse` for a duration."""
    if not 0 <= float(text) < math.inf:
        raise ValueError(f"{text} is not a number of seconds, 0 or more")
    return float(text)


@dataclass(frozen=True)
class NoOptions:
    pass


def declared(options: type[Any]) -> dict[str, Option]:
    return {member.name: member.metadata["option"] for member in fields(options)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def values_of(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def build(options: type[Any], given: Mapping[str, Any], expand: Callable[[str], str] = str) -> Any:
    """The options dataclass from values as the user gave them. A secret one may name a variable as `${NAME}`."""
    known = declared(options)
    parsed: dict[str, Any] = {}
    for name, value in given.items():
        if name not in known:
            raise unknown("option", name, known)
        spec = known[name]
        if spec.is_switch:
            parsed[name] = bool(value)
        elif spec.repeats:
            parsed[name] = tuple(_parse(name, spec, one, expand) for one in values_of(value))
        elif value is not None:
            parsed[name] = _parse(name, spec, value, expand)
    return options(**parsed)


def _parse(name: str, spec: Option, value: Any, expand: Callable[[str], str]) -> Any:
    if spec.choices and value not in spec.choices:
        raise unknown(f"{flag(name)} value", str(value), spec.choices)
    try:
        return spec.parse(expand(value) if spec.secret and isinstance(value, str) else value)
    except (ValueError, OSError) as error:
        raise UsageError(f"{flag(name)}: {error}") from None


def as_arguments(options: type[Any], given: Mapping[str, Any]) -> Iterator[str]:
    """The command-line spelling of the given values."""
    for name, spec in declared(options).items():
        if given.get(name) is None or given[name] is False:
            continue
        if spec.is_switch:
            yield flag(name)
            continue
        for text in map(str, values_of(given[name]) if spec.repeats else [given[name]]):
            yield from [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
