"""Test identities: the private keys that a run signs with, and the public half that a provider must be able to find.

A keyring is JSON. Only `agents` is needed; each further member lets more be tested.

    agents          [{agent_id, origin, key}]: a private JWK whose public half the origin's key directory holds
    mandate_issuer  {iss, key, revoked_jti}: a user's key that the provider admits, and a mandate id that it has revoked
    verifier        {verifier_id, key}: the key of an identity verifier that the provider accepts
    binding_zone    a domain beneath which the hosts of the binding fixtures exist, each with the first agent's key
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

lazy from cryptography.hazmat.primitives.asymmetric import ec
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wireproof_spec.ojcp.binding import https_origin, identity_document_url, is_agent_id, reverse
from wireproof_spec.ojcp.documents import texts
from wireproof_spec.ojcp.encoding import to_base64url
from wireproof_spec.ojcp.vocabulary import KEY_DIRECTORY_PATH
from wireproof_spec.schema import OBJECT, STRING, Shape, array, matching, record
lazy from wireproof_spec.ojcp.fixtures.binding import AGENT_IDENTITY_BINDING, BindingCase, BindingFixture

Json = dict[str, Any]

KEYRING_FORMAT = "wireproof-ojcp-keyring/1"
TEST_ZONE = "wireproof.test"  # reserved, so these names exist only where a provider is handed the public half
PRIVATE_MEMBERS = ("d", "p", "q", "dp", "dq", "qi")

_KEY = record(texts("kty d"))
KEYRING = Shape(
    record(
        {
            "agents": array(
                record({"agent_id": STRING, "origin": matching("^https://[!#-~]+$"), "key": _KEY}), minItems=1
            )
        },
        {
            "format": {"const": KEYRING_FORMAT},
            "mandate_issuer": record({"iss": STRING, "key": _KEY}, texts("revoked_jti")),
            "verifier": record({"verifier_id": STRING, "key": _KEY}),
            "binding_zone": matching("^[a-z0-9.-]+$"),
        },
    )
)
_PUBLIC_KEY = record(texts("kty"))
PUBLIC_HALF = Shape(
    record(
        {},
        {
            "documents": OBJECT,
            "mandate_issuers": OBJECT | {"additionalProperties": _PUBLIC_KEY},
            "revoked_mandates": array(STRING),
            "verifiers": OBJECT | {"additionalProperties": record({"keys": array(_PUBLIC_KEY)})},
            "restricted_feed": array(STRING),
        },
        additionalProperties=False,
    )
)


def derive_keyring(seed: bytes, zone: str = TEST_ZONE) -> Json:
    """A whole keyring, as secret as its seed."""
    agents = [
        {
            "agent_id": reverse(f"{name}.{zone}"),
            "origin": f"https://{name}.{zone}",
            "key": derive_key(seed + name.encode()),
        }
        for name in ("scout", "board")
    ]
    return {
        "format": KEYRING_FORMAT,
        "agents": agents,
        "mandate_issuer": {
            "iss": f"https://wallet.{zone}",
            "key": _derive_p256(seed + b"user"),
            "revoked_jti": "wireproof-revoked",
        },
        "verifier": {"verifier_id": f"verifier.{zone}", "key": _derive_p256(seed + b"verifier")},
        "binding_zone": zone,
    }


@cache
def sample_keyring() -> Json:
    """Keys that everybody knows, for the sample careers site."""
    return derive_keyring(b"sample")


def derive_key(seed: bytes) -> Json:
    secret = hashlib.sha256(seed).digest()
    public = Ed25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()
    return {"kty": "OKP", "crv": "Ed25519", "x": to_base64url(public), "d": to_base64url(secret)}


def _derive_p256(seed: bytes) -> Json:
    secret = int.from_bytes(hashlib.sha256(seed).digest()[:31])
    point = ec.derive_private_key(secret, ec.SECP256R1()).public_key().public_numbers()
    numbers = {name: to_base64url(n.to_bytes(32)) for name, n in (("x", point.x), ("y", point.y), ("d", secret))}
    return {"kty": "EC", "crv": "P-256", "alg": "ES256", "kid": "test-1", **numbers}


def public_key(key: Json) -> Json:
    return {name: value for name, value in key.items() if name not in PRIVATE_MEMBERS}


def public_half(keyring: Json) -> Json:
    """`documents` holds what must be found at each URL. The other members are the provider's own policy."""
    documents: Json = {}
    signers = [(agent["origin"], agent["key"]) for agent in keyring["agents"]]
    for fixture in staged_bindings(keyring["binding_zone"]) if "binding_zone" in keyring else ():
        signers.append((fixture.given.signature_agent_origin, keyring["agents"][0]["key"]))
        if fixture.given.identity_document:
            documents[str(identity_document_url(fixture.given.agent_id))] = fixture.given.identity_document
    for origin, key in signers:
        documents.setdefault(f"{https_origin(origin)}{KEY_DIRECTORY_PATH}", {"keys": []})["keys"].append(
            public_key(key)
        )
    issuer, verifier = keyring.get("mandate_issuer", {}), keyring.get("verifier")
    return {
        "documents": documents,
        "mandate_issuers": {issuer["iss"]: public_key(issuer["key"])} if issuer else {},
        "revoked_mandates": [issuer["revoked_jti"]] if "revoked_jti" in issuer else [],
        "verifiers": {verifier["verifier_id"]: {"keys": [public_key(verifier["key"])]}} if verifier else {},
    }


def staged_bindings(zone: str) -> Iterator[BindingFixture]:
    """The binding fixtures, each moved beneath a subdomain of its own so that all can be served at once.

    Left out are those that the move would change, and those whose signer can have no key directory.
    """
    for fixture in AGENT_IDENTITY_BINDING:
        case, home = fixture.given, f"{hashlib.sha256(fixture.id.encode()).hexdigest()[:8]}x.{zone}"
        origin = https_origin(case.signature_agent_origin)
        agent_id = f"{reverse(home)}.{case.agent_id}" if "." in case.agent_id else case.agent_id
        keeps_its_point = not is_agent_id(case.agent_id) or (
            is_agent_id(agent_id) and identity_document_url(case.agent_id)
        )
        if origin and not origin.is_address and "@" not in case.signature_agent_origin and keeps_its_point:
            document = json.loads(_moved(json.dumps(case.identity_document), home))
            if document:
                document["agent_id"] = f"{reverse(home)}.{document['agent_id']}"
            yield replace(fixture, given=BindingCase(agent_id, _moved(case.signature_agent_origin, home), document))


def _moved(text: str, home: str) -> str:
    return re.sub(r"https://[\w.-]+", rf"\g<0>.{home}", text)
