"""Faults in the manifest, its signature, and the tools that it promises."""

from collections.abc import Sequence
from dataclasses import replace
from typing import override

from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from starlette.requests import Request as WebRequest
from starlette.responses import HTMLResponse, JSONResponse, Response

from wireproof import Verdict, misbehaviour
from wireproof_misbehave.ojcp.overlays import (
    EditsManifest,
    Site,
    patched,
)
from wireproof_providers.mcp.server import (
    HttpCall,
    HttpRefusal,
    Request,
    Tool,
)
from wireproof_providers.ojcp.basis import Json
from wireproof_spec.ojcp.tools import TOOLS


@misbehaviour("no-manifest", trips={"manifest-fetch": "gave HTTP 404"})
class NoManifest(Site):
    """Has nothing at the well-known path."""

    @override
    async def serve_manifest(self, request: WebRequest) -> Response:
        return Response(status_code=404)


@misbehaviour("manifest-is-a-page", trips={"manifest-fetch": "a body that is not JSON"})
class ManifestIsAPage(Site):
    """Answers every path with its home page."""

    @override
    async def serve_manifest(self, request: WebRequest) -> Response:
        return HTMLResponse("<h1>Careers</h1>")


@misbehaviour("provider-without-name", trips={"manifest-valid": "/provider/name is missing"})
class ProviderWithoutName(EditsManifest):
    """Leaves out the provider's name."""

    edits = {"provider": {"name": None}}


@misbehaviour("retired-path-names", trips={"manifest-valid": '"adaptive_apply"…renamed during 0.1'})
class RetiredPathNames(EditsManifest):
    """Uses an apply path name from the first draft."""

    edits = {"apply_paths": ["adaptive_apply"]}


@misbehaviour(
    "no-version",
    trips={"manifest-valid": "/ojcp_version is missing", "manifest-has-version": "ojcp_version is missing"},
)
class NoVersion(EditsManifest):
    """Leaves out ojcp_version."""

    edits = {"ojcp_version": None}


@misbehaviour(
    "tools-as-text", trips={"manifest-valid": "expected an array", "manifest-has-tools": 'tools is "search_jobs"'}
)
class ToolsAsText(EditsManifest):
    """Gives its tools as one string."""

    edits = {"tools": "search_jobs"}


@misbehaviour("search-undeclared", trips={"manifest-has-search-jobs": "expected search_jobs among them"})
class SearchUndeclared(EditsManifest):
    """Does not declare search_jobs."""

    edits = {"tools": list(TOOLS)[1:]}


@misbehaviour(
    "no-mcp-endpoint", warns={"manifest-has-mcp-endpoint": "mcp_endpoint is missing"}, verdict=Verdict.INCOMPLETE
)
class NoMcpEndpoint(EditsManifest):
    """Offers REST alone."""

    edits = {"mcp_endpoint": None}


@misbehaviour(
    "bare-manifest",
    warns={"manifest-recommended-members": "lacks feed_endpoints, rate_limits, the tool get_job_detail"},
)
class BareManifest(EditsManifest):
    """Declares only search, and little else."""

    edits = {"tools": ["search_jobs"], "feed_endpoints": None, "rate_limits": None}


@misbehaviour("manifest-as-html", trips={"manifest-content-type": 'served as "text/html"'})
class ManifestAsHtml(EditsManifest):
    """Serves the manifest as text/html."""

    headers = {"content-type": "text/html"}


@misbehaviour("manifest-cached-for-a-year", warns={"manifest-cache-header": "expected max-age=3600"})
class ManifestCachedForAYear(EditsManifest):
    """Lets the manifest outlive its signature in caches."""

    headers = {"cache-control": "max-age=31536000"}


@misbehaviour("plain-http-feed", trips={"endpoints-https": 'feed_endpoints.search is "http://harbor.example/jobs"'})
class PlainHttpFeed(EditsManifest):
    """Declares a feed on plain HTTP."""

    edits = {"feed_endpoints": {"search": "http://harbor.example/jobs"}}


@misbehaviour("edited-after-signing", trips={"manifest-signature": "invalid_signature"})
class EditedAfterSigning(EditsManifest):
    """Changes the manifest once it is signed."""

    late_edits = {"provider": {"name": "Harbor Works Jobs"}}


@misbehaviour("stale-signature", trips={"manifest-signature": "expired_signature"})
class StaleSignature(EditsManifest):
    """Has not signed again for a long time."""

    late_edits = {"signature": {"expires_at": "2026-01-01T00:00:00Z"}}


@misbehaviour("foreign-issuer", trips={"manifest-signature": 'domain_mismatch: iss is "quay.example"'})
class ForeignIssuer(EditsManifest):
    """Serves a manifest that was signed for another domain."""

    late_edits = {"signature": {"iss": "quay.example"}}


@misbehaviour("unpublished-key", trips={"manifest-signature": 'key_resolution_failed: kid is "retired"'})
class UnpublishedKey(EditsManifest):
    """Signs with a key that is not in its key set."""

    late_edits = {"signature": {"kid": "retired"}}


@misbehaviour("wrong-algorithm", trips={"manifest-signature": 'algorithm_mismatch: alg is "RS256"'})
class WrongAlgorithm(EditsManifest):
    """Names an algorithm that is not its key's."""

    late_edits = {"signature": {"alg": "RS256"}}


@misbehaviour("der-signature", warns={"manifest-signature": "verifies only as DER"})
class DerSignature(Site):
    """Encodes its ECDSA signature as DER."""

    @override
    def sign(self, canonical: bytes) -> bytes:
        raw = super().sign(canonical)
        return encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))


@misbehaviour("no-key-set", trips={"manifest-key-set": "gave HTTP 404"})
class NoKeySet(Site):
    """Signs, but publishes no key."""

    @override
    async def serve_key_set(self, request: WebRequest) -> Response:
        return Response(status_code=404)


@misbehaviour("key-without-alg", trips={"manifest-key-set": "/keys/0/alg is missing"})
class KeyWithoutAlg(Site):
    """Publishes a key with no alg."""

    @override
    def key_set(self) -> Json:
        return dict(patched(super().key_set(), {"keys": {"alg": None}}))


@misbehaviour("key-set-as-json", trips={"manifest-key-set": "expected application/jwk-set+json"})
class KeySetAsJson(Site):
    """Serves its key set as plain JSON."""

    @override
    async def serve_key_set(self, request: WebRequest) -> Response:
        return JSONResponse(self.key_set())


@misbehaviour("publishes-private-key", trips={"manifest-key-set": "a private key"})
class PublishesPrivateKey(Site):
    """Publishes the private half of its signing key."""

    @override
    def key_set(self) -> Json:
        return {"keys": [self.signing_key.as_dict(private=True)]}


@misbehaviour("endpoint-not-found", trips={"mcp-endpoint-reachable": "initialize gave HTTP 404"})
class EndpointNotFound(Site):
    """Declares an MCP endpoint that is not there."""

    @override
    async def admit(self, call: HttpCall) -> None:
        raise HttpRefusal(404)


@misbehaviour("declares-missing-tool", trips={"declared-tools-exist": '["get_employer_context"]'})
class DeclaresMissingTool(Site):
    """Declares a tool that it does not have."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [tool for tool in super().tools(request) if tool.name != "get_employer_context"]


@misbehaviour("bare-custom-tool", trips={"custom-tools-namespaced": '"get_referral" has no namespace'})
class BareCustomTool(Site):
    """Adds a tool of its own with no namespace."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [*super().tools(request), replace(self._tools[0], name="get_referral")]


@misbehaviour("invalid-input-schema", trips={"input-schemas-conform": '/properties/page/type is "int"'})
class InvalidInputSchema(Site):
    """Describes a member with a type that JSON Schema does not have."""

    @override
    def describe_tool(self, tool: Tool) -> Json:
        return dict(patched(super().describe_tool(tool), {"inputSchema": {"properties": {"page": {"type": "int"}}}}))


@misbehaviour("schema-demands-keywords", trips={"input-schemas-conform": 'search_jobs requires ["keywords"]'})
class SchemaDemandsKeywords(Site):
    """Tells agents that every tool needs `keywords`."""

    @override
    def describe_tool(self, tool: Tool) -> Json:
        return dict(patched(super().describe_tool(tool), {"inputSchema": {"required": ["keywords"]}}))
