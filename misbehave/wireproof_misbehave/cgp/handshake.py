"""Faults in the handshake and in what it declares."""

from typing import override

import anyio

from wireproof import misbehaviour
from wireproof_misbehave.cgp.overlays import EditsAck
from wireproof_misbehave.edits import DROP
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.server import Json, Refusal
from wireproof_spec.cgp.models import VERSION, Handshake


@misbehaviour("bad-version", trips={"handshake": 'H1: protocol_version is "contextgraph/2.0"'})
class BadVersion(EditsAck):
    """Acknowledges with another version family."""

    ack = {"protocol_version": "contextgraph/2.0"}


@misbehaviour("bad-version-grammar", trips={"handshake": '3.1: protocol_version is "contextgraph/1.0.3"'})
class BadVersionGrammar(EditsAck):
    """Gives its package version as the protocol version."""

    ack = {"protocol_version": "contextgraph/1.0.3"}


@misbehaviour("blank-version", trips={"handshake": 'H2: provider.version is " "'})
class BlankVersion(EditsAck):
    """Leaves its own version blank."""

    ack = {"provider/version": " "}


@misbehaviour(
    "hang-on-handshake",
    trips={"handshake": "H1: expected a handshake_ack, got: no answer within"},
    needs=("--start-timeout", "5"),
)
class HangOnHandshake(DocumentProvider):
    """Never answers the handshake."""

    @override
    async def handshake(self, hello: Handshake) -> Json:
        await anyio.sleep_forever()
        return {}


@misbehaviour(
    "scope-lie",
    trips={"consent-scope": 'C5: the egress scope "third-party-index" is off this machine, yet egress is false'},
)
class ScopeLie(EditsAck):
    """Sends data to a third party while declaring no egress."""

    ack = {"provider/data_flow/egress_scopes": ["third-party-index"]}


@misbehaviour("bare-scope", trips={"consent-scope": 'U3: the egress scope "our-cloud"'})
class BareScope(EditsAck):
    """Invents an egress scope without a vendor prefix."""

    ack = {"provider/data_flow/egress_scopes": ["our-cloud"], "provider/data_flow/egress": True}


@misbehaviour("omit-data-flow-flags", trips={"envelope-shape": "/provider/data_flow/writes is missing"})
class OmitDataFlowFlags(EditsAck):
    """Does not say whether it stores what it receives."""

    ack = {"provider/data_flow/writes": DROP}


@misbehaviour("hang-on-version", trips={"version-mismatch": "H3: a handshake as contextgraph/99.0…no answer within"})
class HangOnVersion(DocumentProvider):
    """Goes silent when the host is of another family."""

    @override
    async def handshake(self, hello: Handshake) -> Json:
        if not hello.protocol_version.startswith("contextgraph/1."):
            await anyio.sleep_forever()
        return await super().handshake(hello)


@misbehaviour("echo-any-version", trips={"version-mismatch": 'got: an ack of "contextgraph/99.0"'})
class EchoAnyVersion(DocumentProvider):
    """Claims whatever version the host asks for."""

    @override
    async def handshake(self, hello: Handshake) -> Json:
        return {"type": "handshake_ack", "protocol_version": hello.protocol_version, **self.describe()}


@misbehaviour("exact-version-only", trips={"version-family": "H1: contextgraph/1.9 is in the provider's family"})
class ExactVersionOnly(DocumentProvider):
    """Compares whole version strings."""

    @override
    async def handshake(self, hello: Handshake) -> Json:
        if hello.protocol_version != VERSION:
            raise Refusal("incompatible_version", f"only {VERSION}")
        return await super().handshake(hello)


@misbehaviour("refuse-draft-version", warns={"version-family": "released hosts say contextgraph/1.0-draft"})
class RefuseDraftVersion(DocumentProvider):
    """Refuses a host whose version ends in -draft."""

    @override
    async def handshake(self, hello: Handshake) -> Json:
        if hello.protocol_version.endswith("-draft"):
            raise Refusal("incompatible_version", "no drafts")
        return await super().handshake(hello)


@misbehaviour(
    "compact-without-resolve",
    trips={"representations": '6.4.1: the representations ["full", "compact"] are advertised without resolve'},
)
class CompactWithoutResolve(EditsAck):
    """Advertises compact frames that nobody could resolve."""

    ack = {"capabilities/resolve": False}


@misbehaviour("bad-fingerprint", warns={"embedding-fingerprint": 'embeddings_fingerprint is "hashed-words"'})
class BadFingerprint(EditsAck):
    """Declares an embedding space without its dimensions."""

    ack = {"capabilities/embeddings_fingerprint": "hashed-words"}
