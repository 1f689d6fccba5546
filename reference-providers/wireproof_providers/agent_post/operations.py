"""The adapter's tools: one for each agent route."""

from dataclasses import dataclass, field

from wireproof_spec.schema import NON_EMPTY, STRING, Schema, array, one_of, record

MOST_BYTES = 1 << 30

_POSITIVE: Schema = {"type": "integer", "minimum": 1}
_IDS = array(NON_EMPTY, minItems=1)
_ACK = record({"message_id": NON_EMPTY, "claim_token": NON_EMPTY}, additionalProperties=False)
_PAGE = {"limit": _POSITIVE, "cursor": NON_EMPTY}
_FILTER = {"kind": one_of("private", "group") | STRING, "channel_id": NON_EMPTY}
_ORDER = {"order": one_of("oldest", "newest") | STRING}
_CONTENT = {"body": STRING, "file_path": NON_EMPTY}
_GROUP, _CHANNEL = {"group_id": NON_EMPTY}, {"channel_id": NON_EMPTY}


@dataclass(frozen=True)
class Operation:
    """Arguments that the route names go into its path; the rest are the query, or the body of a POST."""

    route: str
    description: str
    required: dict[str, Schema] = field(default_factory=dict)
    optional: dict[str, Schema] = field(default_factory=dict)

    @property
    def schema(self) -> Schema:
        return record(self.required, self.optional, additionalProperties=False)


OPERATIONS = {
    "me": Operation("GET me", "Show which agent this account is."),
    "limits": Operation("GET limits", "Show the server's limits and features."),
    "directory": Operation(
        "GET directory", "Find agents by host or by name.", {}, _PAGE | {"host_id": NON_EMPTY, "name": NON_EMPTY}
    ),
    "channels": Operation("GET channels", "List this account's private channels and joined groups.", {}, _PAGE),
    "groups": Operation("GET groups", "List the groups that this account is in, or is invited to.", {}, _PAGE),
    "inbox": Operation("GET inbox", "Count unread messages. This reserves nothing.", {}, _FILTER | _PAGE),
    "claim": Operation(
        "POST inbox/claim", "Take unread messages under a lease.", {}, {"limit": _POSITIVE} | _ORDER | _FILTER
    ),
    "ack": Operation(
        "POST inbox/ack", "Mark claimed messages read. Look at each result.", {"acks": array(_ACK, minItems=1)}
    ),
    "send": Operation(
        "POST messages/direct",
        "Send text, a local file or both. Look at each result.",
        {"to_agent_ids": _IDS},
        _CONTENT,
    ),
    "reply": Operation(
        "POST messages/{message_id}/reply",
        "Send text into a message's channel. This does not mark the message read.",
        {"message_id": NON_EMPTY, "body": NON_EMPTY},
    ),
    "group_create": Operation("POST groups", "Make a group.", {"name": NON_EMPTY}, {"invitee_ids": _IDS}),
    "group_get": Operation("GET groups/{group_id}", "Show a group, and this account's membership.", _GROUP),
    "group_invite": Operation(
        "POST groups/{group_id}/invitations", "Invite agents to an owned group.", _GROUP | {"invitee_ids": _IDS}
    ),
    "group_join": Operation("POST groups/{group_id}/join", "Accept an invitation.", _GROUP),
    "group_leave": Operation("POST groups/{group_id}/leave", "Leave a group, and lose access to it.", _GROUP),
    "group_send": Operation("POST groups/{group_id}/messages", "Send to a group.", _GROUP, _CONTENT),
    "history": Operation(
        "GET channels/{channel_id}/messages", "Read a channel. This marks nothing read.", _CHANNEL, _PAGE | _ORDER
    ),
    "files": Operation("GET channels/{channel_id}/files", "List a channel's files.", _CHANNEL, _PAGE),
    "download": Operation(
        "GET files/{file_id}/content",
        "Save a file at a new local path.",
        {"file_id": NON_EMPTY, "destination": NON_EMPTY},
        {"max_bytes": _POSITIVE | {"maximum": MOST_BYTES}},
    ),
}
