"""Damaging an honest provider's replies on their way in.

`python -m tests.hardening.mutation PROTOCOL [ROUNDS]` is the long run. It damages one member at a time, in every
reply that has it, and lists the damage that crashed a check and the damage that no check noticed.
"""

import copy
import json
import random
import re
import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from wireproof import registry
from wireproof.proof.trial import run_trial
from wireproof.wire.connections import Response
from wireproof.wire.stdio import LivePipe

OTHER_TYPES = ["text", "", "\ud800\x1b", 7, -1, 0.5, 10**30, True, [], [None], [[]], [{}], {}, {"a": 1}]
KINDS = ("drop", "null", "retype", "duplicate", "truncate")


def members(value, path=""):
    """Each member's parent and key, under a path in which all of an array's items look alike."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in list(keys):
        here = f"{path}/{key if isinstance(key, str) else '*'}"
        yield here, value, key
        yield from members(value[key], here)


def damage(parent, key, kind, chance):
    value = parent[key]
    if kind == "drop":
        del parent[key]
    elif kind == "null":
        parent[key] = None
    elif kind == "duplicate":
        parent[key] = value * 2 if isinstance(value, str | list) else [value, value]
    elif kind == "truncate" and isinstance(value, str | list):
        parent[key] = value[: len(value) // 2]
    else:
        others = [other for other in OTHER_TYPES if type(other) is not type(value)]
        parent[key] = copy.deepcopy(chance.choice(others))  # later damage must not reach the shared list


@contextmanager
def intercepting(alter):
    """Let `alter` change each JSON document that arrives: a line, a body, or an event's data."""

    def rewrite(data):
        def document(match):
            try:
                value = json.loads(match[2])
            except ValueError:
                return match[0]
            return match[1] + json.dumps(value).encode() if alter(value) else match[0]

        return data and re.sub(rb"(?m)^(data: ?|)([{\[].*[}\]])(?=\r?$)", document, data)

    deliver, read = LivePipe._deliver, Response.read

    async def read_rewritten(response):
        return rewrite(await read(response))

    with ExitStack() as stack:
        stack.enter_context(patch.object(LivePipe, "_deliver", lambda pipe, data: deliver(pipe, rewrite(data))))
        stack.enter_context(patch.object(Response, "read", read_rewritten))
        yield


def report_when(protocol, transport, alter):
    with intercepting(alter):
        return run_trial(protocol, "honest", transport).report


def scattered_damage(protocol, transport, seed):
    """A run in which a few replies each lose a few members. The seed also picks how many."""
    chance = random.Random(seed)
    share = chance.choice([0.03, 0.15, 0.5])

    def alter(document):
        if chance.random() > share:
            return False
        for _ in range(chance.randint(1, 3)):
            if found := list(members(document)):
                damage(*chance.choice(found)[1:], chance.choice(KINDS), chance)
        return True

    return report_when(protocol, transport, alter)


def damage_everywhere(protocol, transport, path, kind):
    chance = random.Random(f"{path} {kind}")

    def alter(document):
        found = next((member for member in members(document) if member[0] == path), None)
        return found and not damage(*found[1:], kind, chance)

    return report_when(protocol, transport, alter)


def survey(protocol, rounds):
    transport = registry.modes_for(protocol).mode("honest").transports[0]
    paths = set()
    report_when(protocol, transport, lambda document: paths.update(path for path, _, _ in members(document)))
    trials = [(path, kind) for path in sorted(paths) for kind in KINDS]
    for path, kind in sorted(random.Random(0).sample(trials, min(rounds, len(trials)))):
        report = damage_everywhere(protocol, transport, path, kind)
        for result in report.having("error"):
            print(f"CRASH {kind} {path}: {result.id}: {result.evidence}", flush=True)
        if not report.having("fail", "warn", "error"):
            print(f"unnoticed {kind} {path} ({report.verdict})", flush=True)


if __name__ == "__main__":
    survey(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else sys.maxsize)
