"""What the server's answers say about one agent's set-up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wireproof import EvidenceKind, show
from wireproof.rawjson import JsonObject, dig, text_at
from wireproof.shapes import describe
from wireproof_spec.agent_post.schemas import FEATURES, SETTING_NAMES, shape_of_answer
from wireproof_suite.agent_post.doctor.transport import HEALTH, INBOX, LIMITS, ME, GetOnly, NoReply

OK, PROBLEM, WARNING, UNKNOWN = "ok", "problem", "warning", "unknown"
VERIFIED, UNVERIFIED, SUPPORTED, UNSUPPORTED = "verified", "unverified", "supported", "unsupported"
IDENTITY = ("id", "name", "host_id")

_ADVICE = {
    "unauthorized": ": the key is unknown, rotated or revoked, or its agent or host is disabled",
    "source_ip_denied": ": the key is good, but its host does not list the address that the server sees",
}


@dataclass(frozen=True)
class Item:
    id: str
    status: str
    evidence: str
    evidence_kind: EvidenceKind = EvidenceKind.PROTOCOL


class BadAnswer(Exception):
    """Says what is wrong with it."""


async def _read(server: GetOnly, route: str) -> JsonObject:
    reply, asked = await server.get(route), f"GET {route.partition('?')[0]}"
    if reply.status != 200:
        code = text_at(reply.json, "error", "code")
        advice = ": clients follow no redirect" if 300 <= reply.status < 400 else _ADVICE.get(code or "", "")
        raise BadAnswer(f"{asked} answered {reply.status}{f' {show(code, 60)}' if code else ''}{advice}")
    if not isinstance(reply.json, dict):
        raise BadAnswer(f"{asked} answered 200, but not with a JSON object: is this an Agent Post server?")
    if (shape := shape_of_answer(asked)) and (problem := shape.first_problem(reply.json)):
        raise BadAnswer(describe(f"{asked} answered 200, but not as Agent Post does", problem).evidence)
    return reply.object


async def examine(server: GetOnly, expected: Mapping[str, str]) -> list[Item]:
    """Stops where the server cannot be reached, or does not take the caller for the agent that it should be."""
    steps: list[tuple[str, str, Callable[[JsonObject], list[Item]]]] = [
        ("server", HEALTH, _health),
        ("identity", ME, lambda me: [_identity(me, expected)]),
        ("limits", LIMITS, _limits),
        ("inbox", INBOX, _inbox),
    ]
    items: list[Item] = []
    for id, route, judge in steps:
        if any(item.status == PROBLEM for item in items):
            items.append(Item(id, UNKNOWN, "not asked, because of the problem above"))
            continue
        try:
            items += judge(await _read(server, route))
        except (NoReply, BadAnswer) as error:
            is_needed = isinstance(error, NoReply) or route != HEALTH  # a proxy may well hide the health route
            items.append(Item(id, PROBLEM if is_needed else WARNING, str(error)))
    return items


def _health(health: JsonObject) -> list[Item]:
    if health["status"] != "ok":
        return [Item("server", PROBLEM, f"the server's status is {show(health['status'], 60)}")]
    if dig(health, "cleanup", "last_error"):
        return [Item("server", WARNING, "up, but it has failed to delete a file, so it may refuse new ones")]
    return [Item("server", OK, "up")]


def _identity(me: JsonObject, expected: Mapping[str, str]) -> Item:
    who = ", ".join(f"{name} {show(me[name], 140)}" for name in IDENTITY)
    if wrong := [f"{name} {show(value, 140)}" for name, value in expected.items() if me[name] != value]:
        return Item("identity", PROBLEM, f"the key is another agent's: it has {who}; expected {', '.join(wrong)}")
    if not me["enabled"]:
        return Item("identity", PROBLEM, f"the agent with {who} is disabled")
    if flags := [f"--expect-{name.replace('_', '-')}" for name in IDENTITY if name not in expected]:
        return Item(
            "identity", UNVERIFIED, f"the server admits the key as {who}; to verify that, pass {', '.join(flags)}"
        )
    return Item("identity", VERIFIED, f"{who}, as expected")


def _limits(limits: JsonObject) -> list[Item]:
    settings = ", ".join(f"{name} {show(limits['settings'][name], 20)}" for name in SETTING_NAMES[1:6])
    return [Item("limits", OK, settings)] + [
        Item(name, SUPPORTED, "advertised, which is not proof that it works")
        if dig(limits, "features", name) is True
        else Item(name, UNSUPPORTED, "not advertised, so clients do without it")
        for name in FEATURES
    ]


def _inbox(inbox: JsonObject) -> list[Item]:
    counts = ", ".join(f"{show(inbox[name], 20)} {name}" for name in ("unread", "claimable", "leased"))
    return [Item("inbox", OK, counts)]
