"""Faults in resources, prompts and completion."""

from collections.abc import Sequence
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.edits import DROP
from wireproof_misbehave.mcp.overlays import Answers, EditsResult, Legacy, Mishandles, Modern
from wireproof_providers.mcp.features import Resource, text_block
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import Json, Request, RpcError


@misbehaviour("bare-path-uri", trips={"resources-list-shape": 'the uri "/srv/chart.png", expected a URI with a scheme'})
class BarePathUri(EditsResult):
    """Lists a path as a resource's URI."""

    method, edits = "resources/list", {"resources/1/uri": "/srv/chart.png"}


@misbehaviour("space-in-uri", warns={"resources-list-shape": 'has " ", expected it percent-encoded'})
class SpaceInUri(Legacy):
    """Leaves a space unescaped in a URI."""

    @override
    def resources(self) -> Sequence[Resource]:
        return [Resource("harbour://tide table", "tides", "text/plain", "High water at noon.")]


@misbehaviour("nameless-resource", trips={"resources-list-shape": "/resources/0/name is missing"})
class NamelessResource(EditsResult, Legacy):
    """Lists a resource with no name."""

    method, edits = "resources/list", {"resources/0/name": DROP}


@misbehaviour("unclosed-template", trips={"resources-templates": '"harbour://berths/{berth", expected RFC 6570'})
class UnclosedTemplate(EditsResult, Legacy):
    """Leaves a brace open in a template."""

    method, edits = "resources/templates/list", {"resourceTemplates/0/uriTemplate": "harbour://berths/{berth"}


@misbehaviour("no-templates-list", warns={"resources-templates": "got error -32601"})
class NoTemplatesList(Answers, Legacy):
    """Declares resources, but has no resources/templates/list."""

    method, answer = "resources/templates/list", -32601


@misbehaviour("blob-not-base64", trips={"resources-read-shape": '/contents/0/blob has " " at offset 3'})
class BlobNotBase64(EditsResult):
    """Returns text as a blob."""

    method, edits = "resources/read", {"contents/0/blob": "not encoded"}


@misbehaviour("contents-object", trips={"resources-read-shape": "/contents is an object, expected an array"})
class ContentsObject(EditsResult, Legacy):
    """Returns one item in place of an array."""

    method, edits = "resources/read", {"contents": {"uri": "harbour://logbook", "text": ""}}


@misbehaviour(
    "phantom-resource", warns={"resources-listed-readable": 'reading the listed "harbour://phantom" got error -32002'}
)
class PhantomResource(EditsResult, Legacy):
    """Lists a resource that it cannot read."""

    method, edits = "resources/list", {"resources/1/uri": "harbour://phantom"}


@misbehaviour("empty-contents", trips={"resources-not-found": "does not exist got a result, expected error -32602"})
class EmptyContents(HarbourServer):
    """Answers a resource that it lacks with empty contents."""

    @override
    async def unknown_resource(self, request: Request) -> Json:
        return {"contents": []}


@misbehaviour("legacy-not-found-code", trips={"resources-not-found": "got error -32002, expected error -32602"})
class LegacyNotFoundCode(Modern):
    """Uses the retired code for a resource that it lacks."""

    @override
    async def unknown_resource(self, request: Request) -> Json:
        raise RpcError(-32002, "resource not found")


@misbehaviour("not-found-internal-error", warns={"resources-not-found": "got error -32603, expected error -32002"})
class NotFoundInternalError(Mishandles, Legacy):
    """Answers a resource that it lacks with an internal error."""

    method, answer = "resources/read", -32603


@misbehaviour("fake-subscribe", trips={"resources-subscribe": "got error -32601"})
class FakeSubscribe(Answers, Legacy):
    """Declares subscribe, but has no resources/subscribe."""

    method, answer = "resources/subscribe", -32601


@misbehaviour(
    "arguments-as-map", trips={"prompts-list-shape": '/prompts/1/arguments is {"berth": "required"}, expected an array'}
)
class ArgumentsAsMap(EditsResult):
    """Lists a prompt's arguments as an object."""

    method, edits = "prompts/list", {"prompts/1/arguments": {"berth": "required"}}


@misbehaviour("system-role", trips={"prompts-get-shape": '/messages/0/role is "system"'})
class SystemRole(EditsResult):
    """Gives a prompt's message the role system."""

    method, edits = "prompts/get", {"messages/0/role": "system"}


@misbehaviour("content-list", trips={"prompts-get-shape": "/messages/0/content is an array, expected an object"})
class ContentList(EditsResult, Legacy):
    """Gives a prompt's message a list of blocks."""

    method, edits = "prompts/get", {"messages/0/content": [text_block("Sum up.")]}


@misbehaviour("unknown-prompt-ok", warns={"prompts-unknown": "does not exist got a result"})
class UnknownPromptOk(Mishandles, Legacy):
    """Answers a prompt that it lacks with no messages."""

    answer = {"messages": []}

    @override
    def is_aimed_at(self, request: Request) -> bool:
        return request.method == "prompts/get" and request.params["name"] != "advise"


@misbehaviour(
    "ignore-required-arg", warns={"prompts-missing-argument": 'the prompt "advise" without "berth" got a result'}
)
class IgnoreRequiredArg(Mishandles, Legacy):
    """Renders a prompt whose required argument is missing."""

    method, answer = "advise", {"messages": []}


@misbehaviour("completion-overflow", trips={"completion-shape": "/completion/values is an array, expected at most 100"})
class CompletionOverflow(EditsResult):
    """Suggests 101 values."""

    method, edits = "completion/complete", {"completion/values": [f"berth-{number}" for number in range(101)]}


@misbehaviour("fake-completions", trips={"completion-shape": "completion/complete got error -32601"})
class FakeCompletions(Answers, Legacy):
    """Declares completions, but has no completion/complete."""

    method, answer = "completion/complete", -32601


@misbehaviour("complete-anything", warns={"completion-unknown-ref": "got a result"})
class CompleteAnything(Mishandles, Legacy):
    """Completes for a prompt that it lacks."""

    method, answer = "completion/complete", {"completion": {"values": []}}
