"""What holds for every reply: its media type, its id, its version, the rate limit, and that it comes at all."""

import math

from wireproof import (
    Allow,
    Concern,
    Isolation,
    Level,
    NotApplicable,
    NotTested,
    Violation,
    check,
    count,
    gather,
    judge_liveness,
    show,
)
from wireproof.rawjson import dig, is_number
from wireproof_spec.ojcp.vocabulary import RATE_LIMITED, VERSIONS
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.manifest import require_media_type
from wireproof_suite.ojcp.pacing import declared_limit
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_WAVE = 16
_MOST_IN_A_BURST = 640


def _answered(site: Session) -> list[Answer]:
    if not (answers := [answer for answer in site.traffic() if answer.reply.response]):
        raise NotTested("no tool call was answered")
    return answers


@check(
    "tool-content-type",
    spec=cite("conformance-provider"),
    watch=True,
    probes=(Session.sample,),
    fix="Send Content-Type: application/json, or text/event-stream for a stream.",
)
async def tool_content_type(site: Session) -> str:
    """A tool's reply is served as JSON, or as the event stream that MCP allows."""
    answers = _answered(site)
    for answer in answers:
        require_media_type(f"the reply to {answer.tool}", answer.exchange, "application/json", "text/event-stream")
    return f"{count(len(answers), 'reply', 'replies')}, each JSON or an event stream"


@check(
    "replies-match-requests",
    spec=cite("interop"),
    watch=True,
    probes=(Session.sample,),
    fix="Copy the request's id and jsonrpc into its response; `wireproof run mcp` examines the rest of MCP.",
)
async def replies_match_requests(site: Session) -> str:
    """A tool's reply is JSON-RPC 2.0 with its request's id, without which no MCP client takes it."""
    answers = [answer for answer in _answered(site) if answer.reply.status == 200]
    for answer in answers:
        for member in ("id", "jsonrpc"):
            sent, echoed = answer.reply.sent[member], answer.reply.response.get(member)
            if echoed != sent:
                raise Violation(
                    f"the reply to {answer.tool} has {member} {show(echoed)}, expected {show(sent)}",
                    expected=show(sent),
                    observed=show(echoed),
                    exchange=answer.exchange,
                )
    if not answers:
        raise NotTested("no tool call was answered with HTTP 200")
    return f"{count(len(answers), 'reply', 'replies')}, each with its request's id"


@check(
    "versions-agree",
    spec=cite("versioning"),
    level=Level.ADVICE,
    fix="Declare the same ojcp_version in the manifest and in responses.",
)
async def versions_agree(site: Session) -> str:
    """A response declares the version that the manifest does, by which agents choose what to send."""
    sample = await site.sample()
    declared, answered = (await site.manifest()).get("ojcp_version"), sample.served().get("ojcp_version")
    if declared not in VERSIONS or answered not in VERSIONS:
        raise NotTested("one of the two declares no known version")
    if declared != answered:
        raise Violation(
            f"the manifest declares OJCP {declared}, but a search response {answered}",
            expected=str(declared),
            observed=str(answered),
            exchange=sample.exchange,
        )
    return f"both declare {declared}"


@check(
    "rate-limit-enforced",
    spec=cite("security-rate-limiting"),
    isolation=Isolation.ALONE,
    replayable=False,
    fix="Enforce the declared rate, with JSON-RPC error -32029 and data.retry_after_seconds.",
)
async def rate_limit_enforced(site: Session) -> str:
    """A declared rate limit is enforced, with error -32029 and a time to wait.

    With --allow disposable, and last of all, searches at several times the rate until it is throttled.
    """
    manifest, name = await site.manifest(), "authenticated_rps" if site.run.headers else "anonymous_rps"
    if (rps := declared_limit(manifest, name)) is None:
        raise NotApplicable(f"the manifest declares no {name}")
    await site.require(Allow.DISPOSABLE)
    allowance = declared_limit(manifest, "burst_limit") or rps  # what a token bucket may hold
    if (wanted := math.ceil(2 * rps + allowance + _WAVE)) > _MOST_IN_A_BURST:
        raise NotTested(
            f"exceeding {rps:g} requests a second would take more than the {_MOST_IN_A_BURST} that Wireproof sends"
        )
    sample = await site.sample()
    sample.served()
    arguments, began, sent = sample.arguments | {"pagination": {"limit": 1}}, site.run.now(), 0
    while sent < wanted:
        wave = await gather(*(site.send("search_jobs", arguments, burst=True) for _ in range(_WAVE)))
        sent += _WAVE
        if throttled := next((answer for answer in wave if answer.is_throttled), None):
            return _judge_throttling(throttled)
        wave[-1].served()
    seconds = site.run.now() - began
    if sent <= allowance + rps * (seconds + 0.5):
        raise NotTested(f"{sent} searches took {seconds:.1f} s, too slow to exceed {rps:g} a second")
    seen = f"{sent} searches in {seconds:.1f} s were all served"
    raise Violation(
        f"{seen}, though {name} is {rps:g}", expected="error -32029", observed=seen, exchange=wave[-1].exchange
    )


def _judge_throttling(answer: Answer) -> str:
    reply = answer.reply
    if reply.code == RATE_LIMITED and is_number(dig(reply.error, "data", "retry_after_seconds")):
        return f"the burst was throttled with error -32029, for {answer.retry_after:g} s"
    expected = "error -32029 with data.retry_after_seconds"
    if reply.status == 429 and not reply.response:
        raise Concern(
            f"the burst drew a bare HTTP 429, where MCP clients look for {expected}",
            expected=expected,
            observed="HTTP 429",
            exchange=answer.exchange,
        )
    seen = reply.describe() + (" with no retry_after_seconds" if reply.code == RATE_LIMITED else "")
    raise Violation(
        f"the burst was throttled with {seen}, expected {expected}",
        expected=expected,
        observed=seen,
        exchange=answer.exchange,
    )


@check(
    "requests-answered",
    spec=cite("conformance-provider"),
    watch=True,
    always=True,
    fix="Answer every request, with an error if need be.",
)
async def requests_answered(site: Session) -> str:
    """Every request is answered."""
    return judge_liveness(site.run)
