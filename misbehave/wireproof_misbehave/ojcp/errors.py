"""Faults in refusals, in throttling, and on the wire."""

from typing import override

import anyio
from starlette.requests import Request as WebRequest

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import EditsAnswers, EditsManifest, Site, patched
from wireproof_providers.mcp.server import HttpCall, Request, RpcError, Tool, structured_result, text_result
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_spec.schema import Problem


class FailsInResults(Site):
    is_error = False

    @override
    async def call_tool(self, request: Request) -> Json:
        try:
            return await super().call_tool(request)
        except RpcError as error:
            if error.code != -32000:
                raise
            return text_result(str(error), is_error=True) if self.is_error else structured_result(error.data)


@misbehaviour("errors-as-is-error", trips={"error-envelope": "gave an isError result"})
class ErrorsAsIsError(FailsInResults):
    """Reports failures as MCP SDKs do by default."""

    is_error = True


@misbehaviour("errors-as-success", trips={"error-envelope": "an error envelope in a successful result"})
class ErrorsAsSuccess(FailsInResults):
    """Puts the error envelope in a successful result."""


@misbehaviour("bare-invalid-params", trips={"error-envelope": "gave error -32602"})
class BareInvalidParams(Site):
    """Lets its framework refuse bad arguments."""

    @override
    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        raise RpcError(-32602, "Invalid params")


@misbehaviour("invented-error-code", trips={"error-envelope": '/error_code is "no_such_thing"'})
class InventedErrorCode(Site):
    """Has an error code of its own."""

    @override
    def envelope(self, refusal: Refusal) -> Json:
        return super().envelope(refusal) | ({"error_code": "no_such_thing"} if "not_found" in refusal.code else {})


@misbehaviour("unknown-employer-crashes", trips={"not-found-codes": "gave provider_error…expected employer_not_found"})
class UnknownEmployerCrashes(Site):
    """Calls an unknown employer an internal fault."""

    @override
    def envelope(self, refusal: Refusal) -> Json:
        return super().envelope(refusal) | ({"error_code": "provider_error"} if "employer" in refusal.code else {})


@misbehaviour("invents-a-job", trips={"not-found-codes": "get_job_detail of an unknown id gave a result"})
class InventsAJob(Site):
    """Answers an unknown id with some job."""

    @override
    def find_job(self, job_id: str, agent: Agent | None) -> Json:
        return super().find_job(job_id if job_id in self.postings else next(iter(self.postings)), agent)


@misbehaviour("query-optional", trips={"bad-input-refused": "no query gave a result"})
class QueryOptional(Site):
    """Searches for everything when the query is missing."""

    @override
    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        if problem.is_missing:
            return await tool.handler({"query": ""}, request)
        return await super().invalid_arguments(tool, problem, request)


@misbehaviour("errors-quote-arguments", trips={"errors-hold-no-candidate-data": "repeats the candidate's name"})
class ErrorsQuoteArguments(Site):
    """Quotes the whole call in an error."""

    @override
    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        raise Refusal("invalid_request", f"Cannot read {request.object('arguments')}.")


@misbehaviour("auth-only-on-paper", trips={"auth-required-enforced": "without a credential was served"})
class AuthOnlyOnPaper(EditsManifest):
    """Declares that a credential is required, and serves anybody."""

    edits = {"auth": {"required": True}}


@misbehaviour("replies-as-text", trips={"tool-content-type": 'served as "text/plain"'})
class RepliesAsText(Site):
    """Serves its JSON-RPC as text/plain."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        call.reply_headers["content-type"] = "text/plain"
        await super().deliver(call, reply)


@misbehaviour("constant-reply-id", trips={"replies-match-requests": "has id 1"})
class ConstantReplyId(Site):
    """Gives every response the id 1."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return response and response | {"id": 1}


@misbehaviour("no-jsonrpc-member", trips={"replies-match-requests": 'has jsonrpc null, expected "2.0"'})
class NoJsonrpcMember(Site):
    """Leaves `jsonrpc` out of its replies to tool calls."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return dict(patched(response, {"jsonrpc": None})) if request.method == "tools/call" else response


@misbehaviour("versions-differ", warns={"versions-agree": "declares OJCP 0.3, but a search response 0.2"})
class VersionsDiffer(EditsAnswers):
    """Answers as 0.2 under a manifest of 0.3."""

    searched = {"ojcp_version": "0.2"}


@misbehaviour("never-throttles", trips={"rate-limit-enforced": "were all served, though anonymous_rps is 10"})
class NeverThrottles(Site):
    """Declares a rate limit that it does not enforce."""

    anonymous_rps = 10

    @override
    def meter(self, agent: Agent | None, request: WebRequest) -> None:
        pass


@misbehaviour("throttles-without-retry-time", trips={"rate-limit-enforced": "error -32029 with no retry_after_seconds"})
class ThrottlesWithoutRetryTime(Site):
    """Does not say how long to wait."""

    @override
    def envelope(self, refusal: Refusal) -> Json:
        return dict(patched(super().envelope(refusal), {"retry_after_seconds": None}))


@misbehaviour("throttles-with-bare-429", warns={"rate-limit-enforced": "a bare HTTP 429"})
class ThrottlesWithBare429(Site):
    """Leaves throttling to its proxy."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        if isinstance(reply, dict) and reply.get("error", {}).get("code") == -32029:
            call.status, reply = 429, None
        await super().deliver(call, reply)


@misbehaviour("employer-context-hangs", trips={"requests-answered": "no answer within"})
class EmployerContextHangs(Site):
    """Never answers get_employer_context."""

    @override
    async def get_employer_context(self, arguments: Json, agent: Agent | None) -> Json:
        await anyio.sleep_forever()
        return {}
