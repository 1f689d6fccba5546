"""Rules that every message keeps, judged on all the run's traffic."""

from collections.abc import Iterator

from wireproof import NotApplicable, NotTested, Violation, check, count, judge_liveness, show
from wireproof.rawjson import JsonObject, object_at, objects_at
from wireproof.wire.exchange import OPAQUE
from wireproof_spec.mcp.formats import META_KEY
from wireproof_spec.mcp.names import LISTS
from wireproof_spec.mcp.schemas import notification_shape
from wireproof_spec.schema import INTEGER, STRING, Shape, record
from wireproof_suite.mcp.client import Connection
from wireproof_suite.mcp.evidence import misshapen, quote, seen
from wireproof_suite.mcp.replies import is_same_id, unbatched
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import JSON_RPC, modern
from wireproof_suite.mcp.traffic import Said

_BASE = modern("basic")
_RESPONSE = JSON_RPC.section("JSON-RPC 5", "#response_object")
_ERROR = Shape(record({"error": record({"code": INTEGER, "message": STRING})}))


async def messages(session: Session) -> list[Said]:
    await session.eras()
    return session.traffic


async def responses(session: Session) -> list[Said]:
    return [said for said in await messages(session) if said.is_response]


@check("rpc-version", spec=_BASE, watch=True, fix='Put `"jsonrpc": "2.0"` in every message.')
async def rpc_version(session: Session) -> str:
    """Every message has `"jsonrpc": "2.0"`."""
    for said in await messages(session):
        if said.message.get("jsonrpc") != "2.0":
            observed = show(said.message["jsonrpc"], 40) if "jsonrpc" in said.message else "absent"
            raise Violation(**seen(f"in {said.subject}, jsonrpc is", observed, '"2.0"', said.exchange))
    return f"{count(len(session.traffic), 'message')}, all JSON-RPC 2.0"


@check(
    "rpc-result-or-error",
    spec=_RESPONSE,
    watch=True,
    fix="Send a `result` object or an `error`, and leave the other out.",
)
async def rpc_result_or_error(session: Session) -> str:
    """A response has exactly one of `result` and `error`, and a result is an object."""
    for said in (judged := await responses(session)):
        present = said.message.keys() & {"result", "error"}
        if len(present) != 1:
            observed = "both result and error" if present else "neither result nor error"
            raise Violation(**seen(f"{said.subject} has", observed, "exactly one of them", said.exchange))
        if not isinstance(result := said.message.get("result", {}), dict):
            raise Violation(
                **seen(f"in {said.subject}, result is", quote(result, said.exchange), "an object", said.exchange)
            )
    return f"{count(len(judged), 'response')}, each with a result or an error"


@check("rpc-error-shape", spec=_BASE, watch=True, fix="Give every error an integer `code` and a string `message`.")
async def rpc_error_shape(session: Session) -> str:
    """An error has an integer `code` and a string `message`."""
    errors = [said for said in await responses(session) if "error" in said.message and "result" not in said.message]
    for said in errors:
        if problem := _ERROR.first_problem(said.message):
            raise Violation(**misshapen(said.subject, problem, said.exchange))
    if not errors:
        raise NotTested("the server sent no JSON-RPC error; see rpc-unknown-method")
    return f"{count(len(errors), 'error')}, each with a code and a message"


def _judge_handlers_ids(connection: Connection) -> None:
    """A server that echoes ids may still lose one where a tool, resource or prompt builds the response."""
    opening = connection.opening
    if not opening or not is_same_id(opening.sent.get("id"), opening.response.get("id")):
        return  # the checks of ids own that
    for reply in connection.link.replies:
        if OPAQUE not in reply.exchange.tags or (sent := reply.sent.get("id")) is None:
            continue
        meanwhile = (one for line in reply.exchange.meanwhile for one in unbatched(line.json) if one.get("id") is None)
        for response in [reply.response] if reply.response else meanwhile:
            if "result" in response and not is_same_id(sent, response.get("id")):
                observed = f"the id {show(response['id'], 40)}" if "id" in response else "no id"
                raise Violation(**seen(f"the result of {reply.method} has", observed, show(sent), reply.exchange))


@check("rpc-one-response", spec=_RESPONSE, watch=True, fix="Send exactly one response for each request.")
async def rpc_one_response(session: Session) -> str:
    """No request is answered twice, and no response is for a request that was never sent."""
    sent = {(id(one), str(sent_id)) for one in session.connections for sent_id in one.link.ids}
    answered: set[tuple[int, str]] = set()
    for said in (judged := await responses(session)):
        key = (id(said.connection), str(said.message.get("id")))
        if said.message.get("id") is None or (said.reply and not said.reply.sent):
            continue  # for unreadable input, or else a fault that the checks of ids, notifications and GET own
        is_awaited = said.reply is not None and said.reply.response is said.message
        if key in answered and not is_awaited:
            raise Violation(
                **seen(
                    f"the request with the id {show(said.message['id'], 40)} got",
                    "a second response",
                    "one",
                    said.exchange,
                )
            )
        if key not in sent and not is_awaited:
            raise Violation(
                **seen("a response has the id", show(said.message["id"], 40), "that of a request", said.exchange)
            )
        answered.add(key)
    for connection in session.in_order():
        _judge_handlers_ids(connection)
    return f"{count(len(judged), 'response')}, none repeated or unasked"


def judge_notifications(notifications: list[Said], none: str) -> str:
    if not notifications:
        raise NotApplicable(none)
    for said in notifications:
        shape = notification_shape(said.method or "", said.connection.revision)
        if shape and (problem := shape.first_problem(said.message)):
            raise Violation(**misshapen(said.subject, problem, said.exchange))
    return f"{count(len(notifications), 'notification')}, all of the right shape"


@check(
    "rpc-notification-shape",
    spec=_BASE,
    watch=True,
    fix="Leave `id` out of a notification, and give its params their types.",
)
async def rpc_notification_shape(session: Session) -> str:
    """A notification has no `id`, and matches its definition. One that MCP does not define is allowed."""
    notifications = [said for said in await messages(session) if not said.is_response and not said.is_request]
    for said in notifications:
        if "id" in said.message:
            raise Violation(
                **seen(f"{said.subject} has", f"the id {show(said.message['id'], 40)}", "none", said.exchange)
            )
    others = [said for said in notifications if said.method != "notifications/message"]
    return judge_notifications(others, "the server sent no notification other than logs")


@check(
    "logging-message-shape",
    spec=modern("server/utilities/logging"),
    watch=True,
    fix="Give each log message one of the eight syslog levels, and `data`.",
)
async def logging_message_shape(session: Session) -> str:
    """A log message has a known `level`, and `data`."""
    logs = [said for said in await messages(session) if said.method == "notifications/message"]
    return judge_notifications(logs, "the server sent no log message")


def _holders_of_meta(said: Said) -> Iterator[JsonObject]:
    """Where the protocol defines `_meta`. Inside a schema or a tool's data it is an ordinary name."""
    yield from (said.result, said.params)
    for member in (*LISTS.values(), "content", "contents"):
        yield from objects_at(said.result, member)
    yield from (object_at(message, "content") for message in objects_at(said.result, "messages"))


@check("rpc-meta-keys", spec=_BASE, watch=True, fix="Name a `_meta` key as in `com.example/some-name`.")
async def rpc_meta_keys(session: Session) -> str:
    """A `_meta` key is an optional dotted prefix and a slash, then a name that starts and ends alphanumeric."""
    keys: set[str] = set()
    for said in await session.heard(since="2025-06-18"):
        for key in (
            key for holder in _holders_of_meta(said) if "_meta" in holder for key in object_at(holder, "_meta")
        ):
            if key not in keys and not META_KEY.fullmatch(key[:1000]):
                expected = "[prefix/]name, where the name starts and ends with a letter or digit"
                raise Violation(**seen(f"{said.subject} has the _meta key", show(key, 60), expected, said.exchange))
            keys.add(key)
    if not keys:
        raise NotApplicable("the server sent no _meta")
    return f"{count(len(keys), '_meta key')}, all well formed"


@check(
    "liveness",
    spec=_RESPONSE,
    watch=True,
    always=True,
    fix="Answer every request, with an error if need be; the server's stderr may say why it did not.",
)
async def liveness(session: Session) -> str:
    """Every valid request is answered: the server neither dies nor falls silent."""
    return judge_liveness(session.run)
