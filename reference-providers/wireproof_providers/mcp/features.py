"""Resources, prompts, completion, logging and change notifications, on top of a server of tools."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from wireproof_providers.mcp.protocol import Handler
from wireproof_providers.mcp.server import Json, Request, RpcError, Server
from wireproof_spec.mcp.names import INVALID_PARAMS, LOG_LEVELS, RESOURCE_NOT_FOUND, SUBSCRIPTION_KEY


@dataclass
class Resource:
    uri: str
    name: str
    media_type: str
    content: str | bytes


@dataclass
class Template:
    """`read` is given the value of the template's one variable, and returns text, or None if there is none."""

    template: str
    name: str
    media_type: str
    read: Callable[[str], str | None]

    def resolve(self, uri: str) -> Resource | None:
        before, after = re.split(r"\{.*\}", self.template)
        if uri.startswith(before) and uri.endswith(after):
            text = self.read(uri.removeprefix(before).removesuffix(after))
            return None if text is None else Resource(uri, self.name, self.media_type, text)
        return None


@dataclass
class Prompt:
    """`render` returns content blocks. `arguments` are all required, and map to the values to suggest."""

    name: str
    description: str
    render: Callable[[Json], list[Json]]
    arguments: dict[str, Sequence[str]] = field(default_factory=dict)


class FullServer(Server):
    def resources(self) -> Sequence[Resource]:
        return ()

    def templates(self) -> Sequence[Template]:
        return ()

    def prompts(self) -> Sequence[Prompt]:
        return ()

    @cached_property
    def listeners(self) -> list[Request]:
        """The `subscriptions/listen` requests that are open."""
        return []

    def capabilities(self, request: Request) -> Json:
        return {
            "tools": {"listChanged": True},
            "prompts": {"listChanged": True},
            "resources": {"subscribe": True},
            "completions": {},
            "logging": {},
        }

    def handlers(self, request: Request) -> dict[str, Handler]:
        offered: dict[str, dict[str, Handler]] = {
            "resources": {
                "resources/list": self.list_resources,
                "resources/templates/list": self.list_templates,
                "resources/read": self.read_resource,
            },
            "prompts": {"prompts/list": self.list_prompts, "prompts/get": self.get_prompt},
            "completions": {"completion/complete": self.complete},
        }
        handlers = super().handlers(request)
        if request.is_modern:
            handlers["subscriptions/listen"] = self.listen
        else:
            offered["resources"] |= {"resources/subscribe": self.subscribe, "resources/unsubscribe": self.unsubscribe}
            offered["logging"] = {"logging/setLevel": self.set_level}
        for feature in self.capabilities(request):
            handlers |= offered.get(feature, {})
        return handlers

    async def list_resources(self, request: Request) -> Json:
        return self.page(
            request, [{"uri": one.uri, "name": one.name, "mimeType": one.media_type} for one in self.resources()]
        )

    async def list_templates(self, request: Request) -> Json:
        listed = [
            {"uriTemplate": one.template, "name": one.name, "mimeType": one.media_type} for one in self.templates()
        ]
        return self.page(request, listed)

    async def read_resource(self, request: Request) -> Json:
        uri = request.text("uri")
        for resource in (*self.resources(), *(template.resolve(uri) for template in self.templates())):
            if resource and resource.uri == uri:
                return {"contents": [contents_of(resource)]}
        return await self.unknown_resource(request)

    async def unknown_resource(self, request: Request) -> Json:
        code = INVALID_PARAMS if request.is_modern else RESOURCE_NOT_FOUND
        raise RpcError(code, "resource not found", {"uri": request.text("uri")})

    async def subscribe(self, request: Request) -> Json:
        request.session.subscriptions.add(request.text("uri"))
        return {}

    async def unsubscribe(self, request: Request) -> Json:
        request.session.subscriptions.discard(request.text("uri"))
        return {}

    async def list_prompts(self, request: Request) -> Json:
        def describe(prompt: Prompt) -> Json:
            arguments = [{"name": name, "required": True} for name in prompt.arguments]
            return {"name": prompt.name, "description": prompt.description, "arguments": arguments}

        return self.page(request, [*map(describe, self.prompts())])

    def find_prompt(self, name: object) -> Prompt:
        for prompt in self.prompts():
            if prompt.name == name:
                return prompt
        raise RpcError(INVALID_PARAMS, "unknown prompt")

    async def get_prompt(self, request: Request) -> Json:
        prompt, arguments = self.find_prompt(request.text("name")), request.object("arguments")
        for name in prompt.arguments:
            if not isinstance(arguments.get(name), str):
                raise RpcError(INVALID_PARAMS, f"the argument {name} is required")
        return {"messages": [{"role": "user", "content": block} for block in prompt.render(arguments)]}

    async def complete(self, request: Request) -> Json:
        reference, argument = request.object("ref"), request.object("argument")
        known = self.find_prompt(reference.get("name")).arguments if reference.get("type") == "ref/prompt" else {}
        values = [one for one in known.get(str(argument.get("name")), ()) if one.startswith(str(argument.get("value")))]
        return {"completion": {"values": values[:100], "total": len(values), "hasMore": len(values) > 100}}

    async def set_level(self, request: Request) -> Json:
        if request.text("level") not in LOG_LEVELS:
            raise RpcError(INVALID_PARAMS, "unknown log level")
        request.session.log_level = request.text("level")
        return {}

    async def tell_subscriber(self, listener: Request, method: str, params: Json) -> None:
        await listener.notify(f"notifications/{method}", {**params, "_meta": {SUBSCRIPTION_KEY: listener.id}})

    async def acknowledge(self, request: Request) -> None:
        honoured = ("toolsListChanged", "promptsListChanged", "resourceSubscriptions")
        granted = {kind: wanted for kind, wanted in request.object("notifications").items() if kind in honoured}
        await self.tell_subscriber(request, "subscriptions/acknowledged", {"notifications": granted})

    async def listen(self, request: Request) -> Json:
        await self.acknowledge(request)
        self.listeners.append(request)
        try:
            await request.channel.wait_closed()
        finally:
            self.listeners.remove(request)
        return {"_meta": {SUBSCRIPTION_KEY: request.id}}

    async def announce(self, cause: Request, feature: str) -> None:
        """Tell every client that wants to know that the list of tools or prompts has changed."""
        for listener in list(self.listeners):
            if listener.object("notifications").get(f"{feature}ListChanged"):
                await self.tell_subscriber(listener, f"{feature}/list_changed", {})
        for session in list(self.sessions.values()) if cause.http else [cause.session]:
            if session.revision and session.stream:
                await session.stream.send({"jsonrpc": "2.0", "method": f"notifications/{feature}/list_changed"})

    async def announce_update(self, cause: Request, uri: str) -> None:
        """Tell the subscribers of a resource that it has changed."""
        for listener in list(self.listeners):
            if uri in (listener.object("notifications").get("resourceSubscriptions") or ()):
                await self.tell_subscriber(listener, "resources/updated", {"uri": uri})
        for session in list(self.sessions.values()) if cause.http else [cause.session]:
            if uri in session.subscriptions and session.stream:
                update = {"method": "notifications/resources/updated", "params": {"uri": uri}}
                await session.stream.send({"jsonrpc": "2.0", **update})


def contents_of(resource: Resource) -> Json:
    content = resource.content
    body = {"text": content} if isinstance(content, str) else {"blob": base64.b64encode(content).decode()}
    return {"uri": resource.uri, "mimeType": resource.media_type, **body}


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}
