"""Doing what is declared, and nothing that is not."""

from wireproof import Concern, Level, NotApplicable, Outcome, Violation, check, count, each, show
from wireproof.rawjson import objects_at
from wireproof_spec.mcp.names import INVALID_PARAMS, LEGACY, LOG_LEVEL_KEY, METHOD_NOT_FOUND
from wireproof_suite.mcp.client import FEELER
from wireproof_suite.mcp.era import FEATURES, Era, in_legacy, per_era
from wireproof_suite.mcp.evidence import finding, got, seen
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import legacy, modern

_LIFECYCLE = legacy("basic/lifecycle")
_CLIENT_FEATURES = {"sampling/createMessage": "sampling", "roots/list": "roots", "elicitation/create": "elicitation"}
_NEEDED = {
    "notifications/message": ("logging",),
    "notifications/resources/updated": ("resources", "subscribe"),
    **{f"notifications/{feature}/list_changed": (feature, "listChanged") for feature in FEATURES},
}


@check(
    "caps-served",
    spec=modern("server/tools"),
    fix="Implement the feature's list method, or do not declare the feature.",
)
@per_era()
async def caps_served(era: Era) -> Outcome:
    """Each of tools, resources and prompts that is declared answers its list method. The list may be empty."""

    async def judge(feature: str) -> str:
        first = (await era.walk(f"{feature}/list")).pages[0].required()
        if first.code == METHOD_NOT_FOUND:
            raise Violation(**got(f"{feature} is declared, but {feature}/list", first, "a result"))
        if first.has_error:
            raise Concern(**got(f"{feature}/list", first, "a result"))
        return "served"

    declared = list(filter(era.declares, FEATURES))
    if not declared:
        raise NotApplicable("the server declares no tools, resources or prompts")
    return (await each(declared, judge)).conclude(f"declared and served: {', '.join(declared)}")


@check(
    "caps-declared",
    spec=modern("server/tools"),
    fix="Declare every feature that you serve: clients do not look for others.",
)
@per_era()
async def caps_declared(era: Era) -> Outcome:
    """A feature that is not declared lists nothing. An error or an empty list is fine."""

    async def judge(feature: str) -> str:
        await era.require_refusals()
        reply = await era.send(era.message(f"{feature}/list"), tags=FEELER)
        if items := objects_at(reply.result, feature):
            observed = count(len(items), "item")
            raise Violation(
                **seen(f"{feature} is not declared, yet {feature}/list has", observed, "none", reply.exchange)
            )
        return f"got {reply.describe()}"

    undeclared = [feature for feature in FEATURES if not era.declares(feature)]
    if not undeclared:
        raise NotApplicable("the server declares tools, resources and prompts")
    return (await each(undeclared, judge)).conclude(f"neither declared nor served: {', '.join(undeclared)}")


@check(
    "init-client-capabilities",
    spec=_LIFECYCLE,
    watch=True,
    fix="Look at the client's capabilities before you send it a request.",
)
async def init_client_capabilities(session: Session) -> str:
    """The server asks for no sampling, roots or elicitation that the client has not declared.

    Wireproof declares none. Before 2025-06-18 this is a warning.
    """
    for said in (heard := await session.heard(until=LEGACY[0])):
        if said.is_request and said.method in _CLIENT_FEATURES:
            subject = f"the client did not declare {_CLIENT_FEATURES[said.method]}, yet the server sent"
            raise finding(said.connection.revision >= "2025-06-18")(
                **seen(subject, said.method, "no such request", said.exchange)
            )
    return f"{count(len(heard), 'message')}, and no request for an undeclared capability"


@check(
    "init-server-capabilities",
    spec=_LIFECYCLE,
    watch=True,
    fix="Declare the capability, or stop sending its notification.",
)
async def init_server_capabilities(session: Session) -> str:
    """Logs need `logging`, `list_changed` needs `listChanged`, and `resources/updated` needs `subscribe`.

    It is a warning if Wireproof's malformed input provoked it, or, except for logs, before 2025-06-18.
    """
    (era,) = await session.eras(until=LEGACY[0])
    for said in sorted(heard := await session.heard(until=LEGACY[0]), key=lambda one: one.is_provoked):
        needed = _NEEDED.get(said.method or "")
        if needed and said.connection.greeting and not era.declares(*needed):
            sent = f"{said.method}{' after malformed input' * said.is_provoked}"
            evidence = seen(f"the server does not declare {'.'.join(needed)}, yet it sent", sent, "none", said.exchange)
            if said.is_provoked or (era.revision < "2025-06-18" and needed != ("logging",)):
                raise Concern(**evidence)
            raise Violation(**evidence)
    return f"{count(len(heard), 'message')}, and no notification of an undeclared capability"


@check(
    "logging-set-level",
    spec=legacy("server/utilities/logging"),
    fix="Implement `logging/setLevel`, or do not declare `logging`.",
)
@in_legacy
async def logging_set_level(era: Era) -> str:
    """A server that declares `logging` accepts `logging/setLevel`."""
    era.require("logging")
    reply = await era.ask("logging/setLevel", {"level": "info"})
    if not reply.has_result:
        raise Violation(**got("logging is declared, but logging/setLevel", reply, "an empty result"))
    return 'the level "info" was accepted'


@check(
    "logging-bad-level",
    spec=modern("server/utilities/logging"),
    level=Level.SHOULD,
    fix="Refuse a level that is not one of the eight with -32602.",
)
@per_era()
async def logging_bad_level(era: Era) -> str:
    """An unknown log level gets error -32602."""
    era.require("logging")
    if era.is_modern:
        reply = await era.ask_wrongly("server/discover", {"_meta": {LOG_LEVEL_KEY: "loud"}})
    else:
        reply = await era.ask_wrongly("logging/setLevel", {"level": "loud"})
    if reply.code == METHOD_NOT_FOUND:
        raise NotApplicable("logging/setLevel is not served; see logging-set-level")
    if reply.lacks_code(INVALID_PARAMS):
        raise Violation(**got(f"the log level {show('loud')}", reply, "error -32602"))
    return "an unknown level got error -32602"
