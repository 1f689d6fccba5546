"""Verifying a signed request (RFC 9421), in the order that the protocol lays down."""

import hashlib
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import http_sf
from http_message_signatures import HTTPMessageVerifier, HTTPSignatureKeyResolver, InvalidSignature, algorithms
from joserfc import jwk
from joserfc.errors import JoseError

from wireproof_providers.mcp.server import HttpCall
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.web import Web
from wireproof_spec.ojcp import binding
from wireproof_spec.ojcp.vocabulary import KEY_DIRECTORY_PATH

ALGORITHMS: dict[str, Any] = {
    "Ed25519": algorithms.ED25519,
    "P-256": algorithms.ECDSA_P256_SHA256,
    "P-384": algorithms.ECDSA_P384_SHA384,
    "RSA": algorithms.RSA_PSS_SHA512,
}

_PARAMETERS = {"created": int, "expires": int, "nonce": str, "keyid": str}
_SKEW_SECONDS = 60
_LONGEST_WINDOW = 300


class _Verifier(HTTPMessageVerifier, HTTPSignatureKeyResolver):
    """Checks the signature alone: freshness has an error code of its own."""

    def __init__(self, key: Json, algorithm: Any) -> None:
        super().__init__(signature_algorithm=algorithm, key_resolver=self)
        self._key = jwk.import_key(key).public_key

    def resolve_public_key(self, key_id: str) -> Any:
        return self._key

    def validate_created_and_expires(self, sig_input: Any, max_age: Any = None) -> None:
        pass


class Identity(Web):
    @cached_property
    def seen_nonces(self) -> dict[tuple[str, str], int]:
        return {}

    async def identify(self, call: HttpCall, arguments: Json) -> Agent | None:
        """None for an unsigned request, whatever id it claims. A signature that fails is never ignored."""
        if "signature" not in call.headers or "agent_declaration" not in arguments:
            return None
        origin, components, parameters = self.read_signature(call)
        key = await self.find_key(origin, parameters["keyid"])
        self.check_signature(call, key, self.algorithm_for(key, parameters))
        self.check_coverage(components)
        self.check_digest(call)
        self.check_freshness(parameters["created"], parameters["expires"])
        self.check_nonce(parameters)
        agent_id = arguments["agent_declaration"]["agent_id"]
        await self.check_binding(agent_id, origin)
        return Agent(agent_id, parameters["keyid"], key)

    def read_signature(self, call: HttpCall) -> tuple[str, set[str], Json]:
        try:
            origin, _ = _structured(call, "signature-agent", "item")
            inputs = _structured(call, "signature-input", "dictionary").values()
            members, parameters = next(one for one in inputs if one[1].get("tag") == "web-bot-auth")
            if isinstance(origin, str) and all(
                type(parameters.get(name)) is kind for name, kind in _PARAMETERS.items()
            ):
                return origin, {name for name, _ in members}, parameters
        except KeyError, ValueError, TypeError, StopIteration:
            pass
        raise Refusal("agent_signature_invalid", "The signature's headers are incomplete.")

    async def find_key(self, origin: str, thumbprint: str) -> Json:
        signer = binding.https_origin(origin)
        directory = await self.load(f"{signer}{KEY_DIRECTORY_PATH}") if signer else None
        keys = directory.get("keys") if isinstance(directory, dict) else None
        for key in keys if isinstance(keys, list) else ():
            try:
                if jwk.import_key(key).thumbprint() == thumbprint:
                    return dict(key)
            except JoseError, ValueError, TypeError, KeyError:
                continue
        raise Refusal("agent_key_not_found", "The signer's directory has no key with that thumbprint.")

    def algorithm_for(self, key: Json, parameters: Json) -> Any:
        """The key decides, and the request may only agree."""
        algorithm = ALGORITHMS.get(key.get("crv") or key["kty"])
        if algorithm is None or parameters.get("alg", algorithm.algorithm_id) != algorithm.algorithm_id:
            raise Refusal("agent_algorithm_unsupported", "The algorithm is not accepted for that key.")
        return algorithm

    def check_signature(self, call: HttpCall, key: Json, algorithm: Any) -> None:
        url = call.request.url
        target = self.origin + url.path + (f"?{url.query}" if url.query else "")
        message = SimpleNamespace(method=call.request.method, url=target, headers=dict(call.headers))
        try:
            _Verifier(key, algorithm).verify(message, expect_tag="web-bot-auth")
        except InvalidSignature:
            raise Refusal("agent_signature_invalid", "The signature does not verify.") from None

    def check_coverage(self, components: set[str]) -> None:
        covers_target = "@target-uri" in components or components >= {"@authority", "@path", "@query"}
        if not (covers_target and components >= {"@method", "content-digest", "signature-agent"}):
            raise Refusal("agent_signature_invalid", "The signature leaves out a component that it must cover.")

    def check_digest(self, call: HttpCall) -> None:
        try:
            claimed, _ = _structured(call, "content-digest", "dictionary")["sha-256"]
        except KeyError, ValueError:
            claimed = None
        if claimed != hashlib.sha256(call.body).digest():
            raise Refusal("agent_digest_mismatch", "Content-Digest is not that of the body.")

    def check_freshness(self, created: int, expires: int) -> None:
        if not (created - _SKEW_SECONDS <= self.clock() <= expires and expires - created <= _LONGEST_WINDOW):
            raise Refusal("agent_signature_expired", "The signature is not current, or is valid for too long.")

    def check_nonce(self, parameters: Json) -> None:
        seen = self.seen_nonces
        while seen and next(iter(seen.values())) < self.clock():
            del seen[next(iter(seen))]
        if (parameters["keyid"], parameters["nonce"]) in seen:
            raise Refusal("agent_nonce_replayed", "That nonce has been used.")
        seen[parameters["keyid"], parameters["nonce"]] = parameters["expires"]

    async def check_binding(self, agent_id: str, origin: str) -> None:
        wanted: list[str] = []  # the evaluator cannot wait, so it is first asked what it would load
        outcome = self.evaluate_binding(agent_id, origin, wanted.append)
        if wanted:
            document = await self.load(wanted[0])
            outcome = self.evaluate_binding(agent_id, origin, lambda url: document)
        if outcome.failure:
            raise Refusal(outcome.failure, "The signer may not speak for that agent_id.")

    def evaluate_binding(self, agent_id: str, origin: str, fetch: binding.Fetch) -> binding.Binding:
        return binding.evaluate_binding(agent_id, origin, fetch)


def _structured(call: HttpCall, header: str, kind: str) -> Any:
    return http_sf.parse(call.headers[header].encode(), tltype=kind)
