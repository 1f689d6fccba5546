"""What only the server's operator knows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from wireproof import option, rawjson
from wireproof.rawjson import JsonObject
from wireproof_spec.mcp.names import REVISIONS


class NamedCall(NamedTuple):
    name: str
    arguments: JsonObject | None  # None: build them from the schema


def _call(text: str) -> NamedCall:
    name, equals, given = str(text).partition("=")
    try:
        arguments = rawjson.parse(given) if equals else None
    except ValueError as error:
        raise ValueError(f"the arguments of {name} are not JSON: {error}") from None
    if not name or (equals and not isinstance(arguments, dict)):
        raise ValueError("""write TOOL, or TOOL='{"argument": "value"}'""")
    return NamedCall(name, arguments)


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError("give a number of seconds above 0")
    return float(text)


@dataclass(frozen=True)
class Options:
    spec_version: str | None = option(
        None, "test this revision only (default: the newest of each era that is served)", choices=REVISIONS
    )
    call: tuple[NamedCall, ...] = option(
        (),
        "also call this tool, with these arguments; needs --allow write unless it is read-only; repeatable",
        metavar="TOOL[=JSON]",
        parse=_call,
    )
    no_calls: bool = option(False, "send no tools/call at all")
    call_budget: float = option(
        6.0, "for the calls that Wireproof chooses; one call gets half (default: 6)", metavar="SECONDS", parse=_seconds
    )
    oauth: bool = option(False, "the server uses MCP's OAuth, so a challenge that breaks its rules is a failure")
    client_config: str | None = option(None, "an MCP client's configuration, to take the server from", metavar="FILE")
    server: str | None = option(None, "the server's name in that configuration", metavar="NAME")
