"""The handshake, versions, and what the provider declares about itself."""

import re

from wireproof import Concern, Isolation, Violation, check, gather, probe, show
from wireproof.rawjson import JsonObject, dig, object_at, strings_at, text_at
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, NoAnswer
from wireproof_suite.cgp.links import describe_reply, type_of
from wireproof_suite.cgp.session import VERSION, Session
from wireproof_suite.cgp.spec import SPEC

FUTURE_MEMBER = {"wireproof_future": {"a": 1}}

_GRAMMAR = re.compile(r"contextgraph/[0-9]+\.[0-9]+(-draft)?")
_FOREIGN = "contextgraph/99.0"
_FOREIGN_HELLO = {"protocol_version": _FOREIGN}
_FUTURE_HELLO = {"protocol_version": "contextgraph/1.9-draft", **FUTURE_MEMBER}
_BASE_SCOPES = ("local-only", "org-tenant", "third-party-index", "third-party-model")


def family(version: str) -> str:
    return version.partition(".")[0]


def is_namespaced(name: str) -> bool:
    return all(name.partition(":"))


@probe
async def _early_greeting(provider: Session, hello: JsonObject) -> Exchange:
    await provider.ack()
    return await provider.greet_once(hello, [MAY_GO_UNANSWERED])


@probe
async def greeting(provider: Session, hello: JsonObject) -> Exchange:
    """A handshake on a connection of its own, for a check that runs alone."""
    exchange = await _early_greeting(provider, hello)
    if exchange.provider_died:  # perhaps only because another instance holds its index or its port
        await provider.hang_up()
        exchange = await provider.greet_once(hello)
    return exchange


async def greet_early(provider: Session) -> None:
    """Start the two usual launches while the shared checks run."""
    await gather(_early_greeting(provider, _FOREIGN_HELLO), _early_greeting(provider, _FUTURE_HELLO))


async def greeting_like(provider: Session, hello: JsonObject) -> Exchange:
    """One launch clears three rules when a hello with every oddity is accepted; otherwise `hello` is tried alone."""
    combined = await greeting(provider, _FUTURE_HELLO)
    return combined if type_of(combined.reply) == "handshake_ack" else await greeting(provider, hello)


def judge_identity(ack: JsonObject, exchange: Exchange) -> str:
    version = ack.get("protocol_version")
    if not isinstance(version, str) or family(version) != family(VERSION):
        raise Violation(
            f"H1: protocol_version is {show(version)}, outside the host's family {family(VERSION)}",
            expected=f"a version in the family {family(VERSION)}",
            observed=show(version),
            exchange=exchange,
        )
    if not _GRAMMAR.fullmatch(version):
        raise Violation(
            f"§3.1: protocol_version is {show(version)}, expected the form contextgraph/MAJOR.MINOR[-draft]",
            expected="contextgraph/MAJOR.MINOR[-draft]",
            observed=show(version),
            exchange=exchange,
        )
    for member in ("name", "version"):
        if not (text_at(ack, "provider", member) or "").strip():
            observed = show(dig(ack, "provider", member))
            raise Violation(
                f"H2: provider.{member} is {observed}, expected a non-empty string",
                expected="a non-empty string",
                observed=observed,
                exchange=exchange,
            )
    return f"{show(ack['provider']['name'])} {show(ack['provider']['version'])} speaks {version}"


@check(
    "handshake",
    spec=SPEC.section("3"),
    always=True,
    core=True,
    fix="Answer `handshake` with a `handshake_ack` that gives your own 1.x version, a name and a version.",
)
async def handshake(provider: Session) -> str:
    """A handshake is answered with an ack in the host's version family, naming the provider (H1, H2)."""
    try:
        exchange = await provider.opening()
    except NoAnswer as failure:
        exchange = failure.exchange
    if type_of(exchange.reply) != "handshake_ack":
        printed = f"; it printed {show(exchange.meanwhile[0].body, 80)}" if exchange.meanwhile else ""
        raise Violation(
            f"H1: expected a handshake_ack, got: {describe_reply(exchange)}{printed}",
            expected="a handshake_ack",
            observed=describe_reply(exchange),
            exchange=exchange,
        )
    return judge_identity(exchange.object, exchange)


def judge_consent(ack: JsonObject, exchange: Exchange) -> str:
    data_flow = object_at(ack, "provider", "data_flow")
    scopes = strings_at(data_flow, "egress_scopes")
    for scope in scopes:
        if scope not in _BASE_SCOPES and not is_namespaced(scope):
            raise Violation(
                f"U3: the egress scope {show(scope)} is neither a base scope nor of the form vendor:name",
                expected=f"{', '.join(_BASE_SCOPES)} or vendor:name",
                observed=show(scope),
                exchange=exchange,
            )
        if scope != "local-only" and data_flow.get("egress") is not True:
            raise Violation(
                f"C5: the egress scope {show(scope)} is off this machine, yet egress is "
                f"{show(data_flow.get('egress'))}",
                expected="egress: true",
                observed=f"egress: {show(data_flow.get('egress'))}",
                exchange=exchange,
            )
    return f"egress is {show(data_flow.get('egress'))}, with the scopes {show(scopes)}"


@check("consent-scope", spec=SPEC.section("4"), fix="Declare `egress: true` with any scope but `local-only`.")
async def consent_scope(provider: Session) -> str:
    """Declared egress scopes are well formed, and none is off the machine unless egress is declared (C5)."""
    return judge_consent(await provider.ack(), await provider.opening())


@check(
    "version-mismatch",
    spec=SPEC.section("3"),
    isolation=Isolation.ALONE,
    probes=(greet_early,),
    fix="Answer another family with the error `incompatible_version`, or with an ack of your own version.",
)
async def version_mismatch(provider: Session) -> str:
    """A host of another version family gets a named error or the provider's own version, never a hang (H3).

    Shakes hands as contextgraph/99.0 on a new connection.
    """
    exchange = await greeting(provider, _FOREIGN_HELLO)
    claimed = text_at(exchange.json, "protocol_version") or ""
    got = f"an ack of {show(claimed)}" if type_of(exchange.reply) == "handshake_ack" else describe_reply(exchange)
    if type_of(exchange.reply) not in ("error", "handshake_ack") or family(claimed) == family(_FOREIGN):
        raise Violation(
            f"H3: a handshake as {_FOREIGN} should get incompatible_version or the provider's own version; got: {got}",
            expected="the error incompatible_version, or an ack of the provider's own version",
            observed=got,
            exchange=exchange,
        )
    return f"a handshake as {_FOREIGN} got {got}"


@check(
    "version-family",
    spec=SPEC.section("3.1"),
    isolation=Isolation.ALONE,
    fix="Compare only the text before the first `.` of a version.",
)
async def version_family(provider: Session) -> str:
    """Any host in the provider's version family is accepted (H1).

    Shakes hands as contextgraph/1.9-draft on a new connection; if that is refused, as 1.9 and as 1.0-draft.
    """
    later = await greeting_like(provider, {"protocol_version": "contextgraph/1.9"})
    if type_of(later.reply) != "handshake_ack":
        raise Violation(
            f"H1: contextgraph/1.9 is in the provider's family and should get an ack; got: {describe_reply(later)}",
            expected="a handshake_ack",
            observed=describe_reply(later),
            exchange=later,
        )
    draft = await greeting_like(provider, {"protocol_version": "contextgraph/1.0-draft"})
    if type_of(draft.reply) != "handshake_ack":
        raise Concern(
            f"§3.1: released hosts say contextgraph/1.0-draft, which should get an ack; got: {describe_reply(draft)}",
            expected="a handshake_ack",
            observed=describe_reply(draft),
            exchange=draft,
        )
    return "a later minor version and a draft version were acknowledged"
