"""Faults in subscriptions/listen."""

from dataclasses import replace
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.mcp.overlays import Answers, Modern
from wireproof_providers.mcp.server import Request


@misbehaviour("no-ack", trips={"modern-listen-ack": "subscriptions/listen: no answer"})
class NoAck(Modern):
    """Never acknowledges a subscription."""

    @override
    async def acknowledge(self, request: Request) -> None:
        pass


@misbehaviour("no-listen", trips={"modern-listen-ack": "got error -32601"})
class NoListen(Answers, Modern):
    """Declares listChanged, but has no subscriptions/listen."""

    method, answer = "subscriptions/listen", -32601


@misbehaviour("change-before-ack", trips={"modern-listen-ack": 'began with "notifications/tools/list_changed"'})
class ChangeBeforeAck(Modern):
    """Announces a change before it acknowledges."""

    @override
    async def acknowledge(self, request: Request) -> None:
        await self.tell_subscriber(request, "tools/list_changed", {})
        await super().acknowledge(request)


@misbehaviour("wrong-subscription-id", trips={"modern-listen-ack": 'has the subscriptionId "sub-1"'})
class WrongSubscriptionId(Modern):
    """Tags a subscription with an id of its own."""

    @override
    async def acknowledge(self, request: Request) -> None:
        await super().acknowledge(replace(request, message=request.message | {"id": "sub-1"}))


@misbehaviour("generous-ack", trips={"modern-listen-ack": 'grants ["promptsListChanged"]'})
class GenerousAck(Modern):
    """Grants a subscription more than it asked for."""

    @override
    async def acknowledge(self, request: Request) -> None:
        granted = {"toolsListChanged": True, "promptsListChanged": True}
        await self.tell_subscriber(request, "subscriptions/acknowledged", {"notifications": granted})


@misbehaviour("unfiltered-listen", trips={"modern-listen-filter": "was sent notifications/prompts/list_changed"})
class UnfilteredListen(Modern):
    """Announces a kind of change that was not asked for."""

    @override
    async def acknowledge(self, request: Request) -> None:
        await super().acknowledge(request)
        await self.tell_subscriber(request, "prompts/list_changed", {})


@misbehaviour("untagged-change", trips={"modern-listen-filter": "has the subscriptionId null"})
class UntaggedChange(Modern):
    """Announces a change without saying for which subscription."""

    @override
    async def acknowledge(self, request: Request) -> None:
        await super().acknowledge(request)
        await request.notify("notifications/tools/list_changed", {})
