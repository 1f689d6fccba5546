"""The shapes of what a server sends, by revision. Objects are open, and an optional member may not be null.

URIs, templates and base64 are plain strings here; `formats` has their rules.
"""

from functools import cache

from wireproof_spec.mcp.names import CACHEABLE, LISTS, LOG_LEVELS, MODERN, SERVER_KEY, SUBSCRIPTION_KEY
from wireproof_spec.schema import (
    ANY,
    BOOLEAN,
    COUNT,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    Schema,
    Shape,
    array,
    one_of,
    record,
)

Members = dict[str, Schema]

_ID: Schema = {"type": ["string", "integer"]}
_ROLE = one_of("user", "assistant")
_OBJECTS: Schema = {"type": "object", "additionalProperties": OBJECT}
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


@cache
def result_shape(method: str, revision: str) -> Shape:
    """For a modern revision, the shape of a complete result."""
    required, optional = _Revision(revision).result(method)
    if revision < MODERN:
        return Shape(record(required, {"_meta": OBJECT, **optional}))
    hints = {"ttlMs": COUNT, "cacheScope": one_of("public", "private")} if method in CACHEABLE else {}
    meta = record({}, {SERVER_KEY: _Revision(revision).implementation()})
    return Shape(record({**required, "resultType": STRING, **hints}, {"_meta": meta, **optional}))


@cache
def notification_shape(method: str, revision: str) -> Shape | None:
    """None for a method that the protocol does not define."""
    members = _Revision(revision).notification(method)
    if members is None:
        return None
    required, optional = members
    meta = record({}, {SUBSCRIPTION_KEY: _ID}) if revision >= MODERN else OBJECT
    has_meta = revision >= "2025-11-25" or not (required or optional)
    params = {"params": record(required, optional | ({"_meta": meta} if has_meta else {}))}
    return Shape(record(params) if required or optional else record({}, params))


class _Revision:
    def __init__(self, revision: str) -> None:
        self.revision = revision

    def since(self, first: str, members: Members, until: str = "9999") -> Members:
        return members if first <= self.revision <= until else {}

    def result(self, method: str) -> tuple[Members, Members]:
        """The required and the optional members."""
        if method in LISTS:
            return {LISTS[method]: array(self.listed(method))}, {"nextCursor": STRING}
        match method:
            case "initialize":
                opening = {"protocolVersion": STRING, "serverInfo": self.implementation()}
                return opening | {"capabilities": self.capabilities()}, {"instructions": STRING}
            case "server/discover":
                return {"supportedVersions": array(STRING), "capabilities": self.capabilities()}, {
                    "instructions": STRING
                }
            case "tools/call":
                structured = self.since("2025-06-18", {"structuredContent": OBJECT}, until="2025-11-25")
                return {"content": array(self.block())}, {"isError": BOOLEAN, **structured}
            case "resources/read":
                return {"contents": array(self.contents())}, {}
            case "prompts/get":
                return {"messages": array(record({"role": _ROLE, "content": self.block()}))}, {"description": STRING}
            case "completion/complete":
                values = array(STRING, maxItems=100)  # the text has always said so; the schema only from 2026-07-28
                return {"completion": record({"values": values}, {"total": INTEGER, "hasMore": BOOLEAN})}, {}
        return {}, {}

    def notification(self, method: str) -> tuple[Members, Members] | None:
        match method.removeprefix("notifications/"):
            case "progress":
                text = self.since("2025-03-26", {"message": STRING})
                return {"progressToken": _ID, "progress": NUMBER}, {"total": NUMBER, **text}
            case "message":
                return {"level": one_of(*LOG_LEVELS), "data": ANY}, {"logger": STRING}
            case "resources/updated":
                return {"uri": STRING}, {}
            case "cancelled" if self.revision == "2025-11-25":
                return {}, {"requestId": _ID, "reason": STRING}
            case "cancelled":
                return {"requestId": _ID}, {"reason": STRING}
            case "tools/list_changed" | "prompts/list_changed" | "resources/list_changed":
                return {}, {}
            case "subscriptions/acknowledged" if self.revision >= MODERN:
                changes = {f"{feature}ListChanged": BOOLEAN for feature in ("tools", "prompts", "resources")}
                return {"notifications": record({}, {**changes, "resourceSubscriptions": array(STRING)})}, {}
        return None

    def implementation(self) -> Schema:
        about = self.since("2025-11-25", {"description": STRING, "websiteUrl": STRING})
        return record({"name": STRING, "version": STRING}, self.display() | about)

    def capabilities(self) -> Schema:
        changing = record({}, {"listChanged": BOOLEAN})
        task_requests = record({}, {"tools": record({}, {"call": OBJECT})})
        tasks = record({}, {"list": OBJECT, "cancel": OBJECT, "requests": task_requests})
        return record(
            {},
            {
                "tools": changing,
                "prompts": changing,
                "resources": record({}, {"listChanged": BOOLEAN, "subscribe": BOOLEAN}),
                "logging": OBJECT,
                "experimental": _OBJECTS,
                **self.since("2025-03-26", {"completions": OBJECT}),
                **self.since("2025-11-25", {"tasks": tasks}, until="2025-11-25"),
                **self.since(MODERN, {"extensions": _OBJECTS}),
            },
        )

    def display(self) -> Members:
        icon = record({"src": STRING}, {"mimeType": STRING, "sizes": array(STRING), "theme": one_of("light", "dark")})
        return self.since("2025-06-18", {"title": STRING}) | self.since("2025-11-25", {"icons": array(icon)})

    def meta(self) -> Members:
        return self.since("2025-06-18", {"_meta": OBJECT})

    def annotated(self) -> Members:
        members = {"audience": array(_ROLE), "priority": NUMBER | {"minimum": 0, "maximum": 1}}
        return {"annotations": record({}, members | self.since("2025-06-18", {"lastModified": STRING})), **self.meta()}

    def listed(self, method: str) -> Schema:
        common = {"description": STRING, **self.display(), **self.meta()}
        if method == "tools/list":
            return self.tool(common)
        if method == "prompts/list":
            about = {"description": STRING, "required": BOOLEAN, **self.since("2025-06-18", {"title": STRING})}
            return record({"name": STRING}, common | {"arguments": array(record({"name": STRING}, about))})
        common |= {"mimeType": STRING, **self.annotated()}
        if method == "resources/list":
            return record({"name": STRING, "uri": STRING}, common | {"size": INTEGER})
        return record({"name": STRING, "uriTemplate": STRING}, common)

    def tool(self, common: Members) -> Schema:
        dialect = self.since("2025-11-25", {"$schema": STRING})
        members = self.since("2024-11-05", {"properties": _OBJECTS, "required": array(STRING)}, until="2025-11-25")
        of_object = record({"type": {"const": "object"}}, dialect | members)
        execution = record({}, {"taskSupport": one_of("forbidden", "optional", "required")})
        return record(
            {"name": STRING, "inputSchema": of_object},
            common
            | self.since("2025-03-26", {"annotations": record({}, {"title": STRING, **dict.fromkeys(_HINTS, BOOLEAN)})})
            | self.since("2025-06-18", {"outputSchema": of_object if self.revision < MODERN else record({}, dialect)})
            | self.since("2025-11-25", {"execution": execution}, until="2025-11-25"),
        )

    def contents(self) -> Schema:
        # Either member will do; the branches are for naming the one at fault.
        is_binary = {"required": ["blob"], "anyOf": [record({"blob": STRING}), {"not": {"required": ["text"]}}]}
        either = {"if": is_binary, "then": record({"blob": STRING}), "else": record({"text": STRING})}
        return record({"uri": STRING}, {"mimeType": STRING, **self.meta()}) | either

    def block(self) -> Schema:
        media = record({"data": STRING, "mimeType": STRING}, self.annotated())
        kinds = {
            "text": record({"text": STRING}, self.annotated()),
            "image": media,
            "resource": record({"resource": self.contents()}, self.annotated()),
            **self.since("2025-03-26", {"audio": media}),
            **self.since("2025-06-18", {"resource_link": self.listed("resources/list")}),
        }
        branches = [{"if": record({"type": {"const": kind}}), "then": shape} for kind, shape in kinds.items()]
        return record({"type": one_of(*kinds)}, allOf=branches)
