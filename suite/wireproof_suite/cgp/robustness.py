"""Bad input, input from a later version, and shutdown."""

from contextlib import suppress

from wireproof import Concern, Isolation, NotTested, Outcome, Violation, check, each, gather, probe, show
from wireproof.rawjson import Json, encode
from wireproof.wire.exchange import Exchange, NoAnswer
from wireproof.wire.process import describe_exit
from wireproof_suite.cgp.handshake import FUTURE_MEMBER, greeting_like
from wireproof_suite.cgp.links import Provoked, describe_reply, is_envelope, type_of
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC
from wireproof_suite.cgp.verify import held_identities, verify_served

_NOT_ENVELOPES = (b"this is not valid json {{{", b"42", b"null", b"[]", b"{}", b"")


async def survived(provider: Session, rule: str, what: str, bad: bytes, *, is_request: bool) -> Provoked:
    """The reply to bad input, from a provider that then answered a valid query."""
    try:
        provoked = await provider.provoke(bad, is_request=is_request)
    except NoAnswer as failure:
        provoked = Provoked(failure.exchange, failure.exchange)
    crashed = provoked.bad.status >= 500 and not is_envelope(provoked.bad.reply)
    if crashed or not is_envelope(provoked.after.reply):
        exchange = provoked.bad if crashed else provoked.after
        raise Violation(
            f"{rule}: the provider did not survive {what}: {describe_reply(exchange)}",
            expected="an error envelope or silence, and the next query answered",
            observed=describe_reply(exchange),
            exchange=exchange,
        )
    return provoked


async def _bad_requests(provider: Session) -> dict[str, Json]:
    query = (await provider.sample()).query
    requests = {
        "a query with no payload": {
            key: value for key, value in (await provider.envelope({})).items() if key != "query"
        },
        "a query whose max_tokens is a string": await provider.envelope(query | {"max_tokens": "many"}),
        "a query with no goal": await provider.envelope({key: query[key] for key in query if key != "goal"}),
        "a query whose as_of is not a time": await provider.envelope(query | {"as_of": "yesterday"}),
    }
    if await provider.declares("verify"):
        requests["a verify with no request"] = {"type": "verify"}
    return requests


@check(
    "malformed-input-tolerance",
    spec=SPEC.section("11"),
    isolation=Isolation.ALONE,
    fix="Catch parse and validation errors for each message, answer `bad_request`, and keep serving.",
)
async def malformed_input_tolerance(provider: Session) -> Outcome:
    """The provider survives malformed lines and bad requests, and answers them with bad_request (R1).

    Sends broken JSON, JSON that is no envelope, and requests with missing or mistyped members.
    A valid query follows each.
    """
    inputs = [(f"the message {show(line)}", line, False) for line in _NOT_ENVELOPES]
    inputs += [(what, encode(envelope), True) for what, envelope in (await _bad_requests(provider)).items()]

    async def judge(case: tuple[str, bytes, bool]) -> str:
        what, data, is_request = case
        bad = (await survived(provider, "R1", what, data, is_request=is_request)).bad
        is_refusal = type_of(bad.reply) == "error" and bad.object.get("code") == "bad_request"
        if not is_refusal and (is_request or type_of(bad.reply) == "error"):
            raise Concern(
                f"R1: {what} should get the error bad_request; got: {describe_reply(bad)}",
                expected="the error bad_request",
                observed=describe_reply(bad),
                exchange=bad,
            )
        return "survived"

    cases = await each(inputs, judge, name=lambda case: case[0])
    return cases.conclude(f"{len(inputs)} malformed messages were survived, and each request got bad_request")


@check(
    "unknown-type",
    spec=SPEC.section("2.1"),
    isolation=Isolation.ALONE,
    fix="Answer an unknown `type` that has a payload with `bad_request`, and ignore a bare one.",
)
async def unknown_type(provider: Session) -> str:
    """An envelope of a type from a later version is survived; a request of that type gets an error.

    Sends a bare unknown envelope, then one with a payload; a valid query follows each.
    """
    bare = {"type": "wireproof_future"}
    request = encode(await provider.envelope({"a": 1}) | bare)
    _, (bad, _) = await gather(
        survived(provider, "§2.1", "an envelope of an unknown type", encode(bare), is_request=False),
        survived(provider, "§2.1", "a request of an unknown type", request, is_request=True),
    )
    if type_of(bad.reply) != "error":
        raise Violation(
            f"§2.1: a request of an unknown type should get the error bad_request; got: {describe_reply(bad)}",
            expected="the error bad_request",
            observed=describe_reply(bad),
            exchange=bad,
        )
    return f"a bare unknown envelope was survived, and an unknown request got {describe_reply(bad)}"


@probe
async def _with_unknown_members(provider: Session) -> dict[str, tuple[Exchange, str]]:
    """Each reply, with the type that it should have."""
    answer = await provider.ask((await provider.sample()).query | FUTURE_MEMBER, **FUTURE_MEMBER)
    replies = {"a query": (answer.exchange, "frames")}
    with suppress(Outcome):  # no verify to try it on; verify-honesty says why
        if type_of((await verify_served(provider)).reply) == "verified":
            identity = (await held_identities(provider))[0]
            replies["a frame identity"] = (await provider.verify([identity | FUTURE_MEMBER]), "verified")
    return replies


@check(
    "unknown-members",
    spec=SPEC.section("13"),
    isolation=Isolation.ALONE,
    probes=(_with_unknown_members,),
    fix="Ignore members that you do not know, at every depth.",
)
async def unknown_members(provider: Session) -> str:
    """Members from a later version are ignored (U1).

    Adds one to a handshake, a query envelope, a query and a frame identity.
    """
    replies = {"a handshake": (await greeting_like(provider, FUTURE_MEMBER), "handshake_ack")}
    replies |= await _with_unknown_members(provider)
    for place, (exchange, expected) in replies.items():
        if type_of(exchange.reply) != expected:
            raise Violation(
                f"U1: {place} with the unknown member wireproof_future should get {expected}; got: "
                f"{describe_reply(exchange)}",
                expected=f"a {expected} envelope",
                observed=describe_reply(exchange),
                exchange=exchange,
            )
    return f"an unknown member was ignored in {', '.join(replies)}"


@check(
    "shutdown-clean",
    spec=SPEC.section("11"),
    watch=True,
    replayable=False,
    fix="On `shutdown`, stop your child processes and exit with status 0; over HTTP, answer 2xx.",
)
async def shutdown_clean(provider: Session) -> str:
    """The provider tears down cleanly on shutdown (R2).

    Sends shutdown with stdin held open, and waits up to 5 s for the program and its children to end.
    """
    await provider.ack()
    if provider.farewell is None:
        raise NotTested("the connection was lost before shutdown could be sent")
    exchange, waited, status, has_survivors = provider.farewell
    if provider.run.transport == "http":
        ending, is_clean = f"answered HTTP {exchange.status}", exchange.status < 500
    elif status is None:
        raise Violation(
            f"R2: the provider was still running {waited:g} s after shutdown, expected it to exit",
            expected="an exit",
            observed="still running",
            exchange=exchange,
        )
    else:
        ending = describe_exit(status) + (" and left a child process running" if has_survivors else "")
        is_clean = status == 0 and not has_survivors
    if not is_clean:
        raise Concern(
            f"R2: after shutdown the provider {ending}, expected a clean end",
            expected="status 0 with no child left, or HTTP 2xx",
            observed=ending,
            exchange=exchange,
        )
    return f"after shutdown the provider {ending}"
