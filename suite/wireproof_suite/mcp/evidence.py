"""Wording findings. Each function gives the arguments of a Violation or a Concern."""

import re
from collections.abc import Iterator
from typing import TypedDict

from wireproof import Concern, NotTested, Violation, count, show
from wireproof.outcomes import Finding
from wireproof.rawjson import Json, text_at
from wireproof.shapes import describe
from wireproof.wire.exchange import OPAQUE, Exchange, NoAnswer
from wireproof_spec.mcp.schemas import result_shape
from wireproof_spec.schema import Problem
from wireproof_suite.mcp.replies import Reply

_OWNED_ELSEWHERE = re.compile(r"/(resultType|ttlMs|cacheScope|nextCursor|_meta/io\.modelcontextprotocol.*)$")
_LONGEST_QUOTE = 16
_PROTOCOL_WORD = re.compile(r"/error/code|(?!/structuredContent).*/(type|role|level)")


class Evidence(TypedDict):
    evidence: str
    expected: str
    observed: str
    exchange: Exchange


def finding(is_must: bool) -> type[Finding]:
    """For a rule whose force depends on the revision or the setting."""
    return Violation if is_must else Concern


def seen(subject: str, observed: str, expected: str, exchange: Exchange) -> Evidence:
    """`subject` ends in its verb: "the session id is"."""
    evidence = f"{subject} {observed}, expected {expected}"
    return {"evidence": evidence, "expected": expected, "observed": observed, "exchange": exchange}


def got(asked: str, reply: Reply, expected: str) -> Evidence:
    reason = text_at(reply.error, "message") if OPAQUE not in reply.exchange.tags else None
    is_status_at_issue = reply.status == 200 and reply.has_error and "HTTP" in expected
    observed = "HTTP 200 with " * is_status_at_issue + reply.describe() + (f" ({show(reason, 80)})" if reason else "")
    return seen(f"{asked} got", observed, expected, reply.exchange)


def unanswered(asked: str, failure: NoAnswer) -> Evidence:
    evidence = f"{asked}: {failure.evidence}"
    return {"evidence": evidence, "expected": "an answer", "observed": failure.evidence, "exchange": failure.exchange}


def quote(value: Json, exchange: Exchange, pointer: str = "") -> str:
    """A value from a reply. If that may hold secrets, text is only described, unless it is a word of the protocol."""
    if OPAQUE in exchange.tags:
        if isinstance(value, dict | list) and value:
            return "an object" if isinstance(value, dict) else "an array"
        if isinstance(value, str) and len(value) > (_LONGEST_QUOTE if _PROTOCOL_WORD.fullmatch(pointer) else 0):
            return f"a string of {count(len(value), 'character')}"
    return show(value, 80)


def misshapen(subject: str, problem: Problem, exchange: Exchange) -> Evidence:
    if problem.is_missing:
        evidence, expected, observed = describe(subject, problem)
        return {"evidence": evidence, "expected": expected, "observed": observed, "exchange": exchange}
    observed = quote(problem.value, exchange, problem.pointer)
    return seen(f"{subject}: {problem.where} is", observed, problem.expected, exchange)


def all_problems(reply: Reply, revision: str) -> Iterator[Problem]:
    if not isinstance(reply.response.get("result"), dict):
        raise NotTested(f"the result of {reply.method} is not an object; see rpc-result-or-error")
    return result_shape(reply.method, revision).problems(reply.result)


def problems(reply: Reply, revision: str) -> Iterator[Problem]:
    """How a result departs from its shape, except in the members that have checks of their own."""
    return (problem for problem in all_problems(reply, revision) if not _OWNED_ELSEWHERE.match(problem.pointer))
