"""What a server answers on each route. Every object is open, and ids are opaque."""

import re

from wireproof_spec.schema import (
    BOOLEAN,
    COUNT,
    INTEGER,
    NON_EMPTY,
    STRING,
    Schema,
    Shape,
    array,
    matching,
    nullable,
    one_of,
    record,
)

ID = matching("^[^/]+$")  # clients put one into a path
TIME: Schema = {"type": "string", "format": "date-time"}
KIND = one_of("private", "group")
FEATURES = ("message_context_v1", "route_reply_v1", "ack_read_v1")
SETTING_NAMES = (
    *("revision", "message_count", "body_codepoints", "file_bytes", "file_count", "claim_seconds", "claim_batch"),
    *("page_size", "direct_recipients", "group_members", "groups_owned"),
)


def _when(member: str, value: str, then: Schema, otherwise: Schema) -> Schema:
    return {"if": record({member: {"const": value}}), "then": then, "else": otherwise}


def _page(member: str, item: Schema, **others: Schema) -> Schema:
    return record({member: array(item), "next_cursor": STRING, **others})


HOST = record({"id": ID, "name": STRING, "ips": array(STRING), "enabled": BOOLEAN})
_LISTED = {"id": ID, "name": STRING, "host_id": ID, "last_access": nullable(TIME)}
AGENT = record({**_LISTED, "enabled": BOOLEAN})
SETTINGS = record(dict.fromkeys(SETTING_NAMES, COUNT))
_FEATURES = record({}, dict.fromkeys(FEATURES, BOOLEAN))
CHANNEL = record({"id": ID, "kind": KIND}) | _when(
    "kind", "private", record({"agent_ids": array(ID, minItems=2, maxItems=2)}), record({"group_id": ID})
)
_MEMBERS: Schema = {"type": "object", "additionalProperties": one_of("active", "pending", "left")}
GROUP = record({"id": ID, "name": STRING, "owner_id": ID, "members": _MEMBERS})
_MEMBERSHIP = record({"id": ID, "name": STRING, "owner_id": ID, "membership": one_of("active", "pending")})
FILE = record({"id": ID, "filename": STRING, "media_type": STRING, "size": COUNT, "sha256": matching("^[0-9a-f]{64}$")})
_MESSAGE = {"id": ID, "sequence": INTEGER, "channel_id": ID, "sender_id": ID, "body": STRING, "created_at": TIME}
MESSAGE = record(_MESSAGE, {"attachment": nullable(FILE)})
CLAIMED = record({**_MESSAGE, "claim_token": NON_EMPTY, "claim_expires_at": TIME}, {"attachment": nullable(FILE)})
_COUNTS = dict.fromkeys(("unread", "claimable", "leased"), COUNT)
_ACK_STATUS = one_of("read", "already_read", "claim_expired", "claim_replaced", "message_purged")
RECEIPT = record({"status": one_of("sent", "duplicate"), "message_id": ID, "channel_id": ID})
_ERROR = record({"error": record({"code": NON_EMPTY})})
_TARGET_RESULT = record({"target_agent_id": STRING}) | _when("status", "rejected", _ERROR, RECEIPT)

ERROR = Shape(_ERROR)

_ANSWERS = {
    "GET /healthz": record({"status": STRING}),
    "GET /api/v1/me": AGENT,
    "GET /api/v1/limits": record({"settings": SETTINGS}, {"features": nullable(_FEATURES)}),
    "GET /api/v1/directory": _page("agents", record({**_LISTED, "host": HOST})),
    "GET /api/v1/channels": _page("channels", CHANNEL),
    "GET /api/v1/channels/*/messages": _page("messages", MESSAGE),
    "GET /api/v1/channels/*/files": _page("files", record({"message_id": ID, "file": FILE})),
    "GET /api/v1/inbox": _page("channels", record({"channel_id": ID, "kind": KIND, **_COUNTS}), **_COUNTS),
    "POST /api/v1/inbox/claim": record({"messages": array(CLAIMED)}),
    "POST /api/v1/inbox/ack": record({"results": array(record({"message_id": STRING, "status": _ACK_STATUS}))}),
    "POST /api/v1/messages/direct": record({"request_id": NON_EMPTY, "results": array(_TARGET_RESULT)}),
    "GET /api/v1/groups": _page("groups", _MEMBERSHIP),
    "POST /api/v1/groups": record({"group": GROUP, "channel_id": ID}),
    "GET /api/v1/groups/*": _when("membership", "active", record({"group": GROUP, "channel_id": ID}), _MEMBERSHIP),
    "POST /api/v1/groups/*/invitations": record({"group": GROUP}),
    "POST /api/v1/groups/*/join": record({"membership": one_of("active"), "channel_id": ID}),
    "POST /api/v1/groups/*/leave": record({"membership": one_of("left")}),
    "POST /api/v1/groups/*/messages": RECEIPT,
    "POST /admin/api/login": record({"csrf_token": NON_EMPTY}),
    "POST /admin/api/hosts": record({"host": HOST}),
    "PATCH /admin/api/hosts/*": record({"host": HOST}),
    "POST /admin/api/agents": record({"agent": AGENT, "api_key": NON_EMPTY}),
    "PATCH /admin/api/agents/*": record({"agent": AGENT}),
    "POST /admin/api/agents/*/rotate-key": record({"api_key": NON_EMPTY}),
    "PUT /admin/api/settings": record({"settings": SETTINGS}),
    "GET /admin/api/channels/*/messages": _page("messages", MESSAGE),
}
_SHAPES = {route: Shape(schema) for route, schema in _ANSWERS.items()}
_ID_IN_PATH = re.compile(r"/(channels|files|groups|hosts|agents|messages)/(?!direct$)[^/]+")


def route_of(method: str, path: str) -> str:
    """For example `GET /api/v1/channels/*/messages`."""
    return method + " " + _ID_IN_PATH.sub(r"/\1/*", path, count=1)


def shape_of_answer(route: str) -> Shape | None:
    """None for a download, and for what a feature adds."""
    return _SHAPES.get(route)
