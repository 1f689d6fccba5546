"""Signing requests (RFC 9421) and tokens, rightly or with one chosen fault."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

lazy from joserfc import jwk
lazy from joserfc.errors import JoseError
lazy from joserfc.jws import JWSRegistry

from wireproof import Run, rawjson
from wireproof.rawjson import JsonObject
from wireproof_spec.ojcp.encoding import to_base64url
lazy from wireproof_spec.ojcp.keyring import derive_key

COVERED = ("@method", "@authority", "@path", "@query", "content-digest", "signature-agent")

# For each kind of key: its RFC 9421 algorithm, and the JWS algorithm that signs the same way.
_ALGORITHMS = {
    "Ed25519": ("ed25519", "Ed25519"),
    "P-256": ("ecdsa-p256-sha256", "ES256"),
    "P-384": ("ecdsa-p384-sha384", "ES384"),
    "RSA": ("rsa-pss-sha512", "PS512"),
}


class Key:
    """A private JWK. Raises ValueError if it cannot sign."""

    def __init__(self, members: JsonObject) -> None:
        try:
            self.algorithm, self._jws_algorithm = _ALGORITHMS[members.get("crv") or members["kty"]]
            self._key: Any = jwk.import_key(members)
            self.thumbprint: str = self._key.thumbprint()
            self.sign(b"")
        except JoseError, KeyError, TypeError, ValueError:
            raise ValueError(f"each key must be a private JWK that may sign, of {', '.join(_ALGORITHMS)}") from None
        self._members = members

    def sign(self, data: bytes, jws_algorithm: str | None = None) -> bytes:
        return JWSRegistry.algorithms[jws_algorithm or self._jws_algorithm].sign(data, self._key)

    def token(self, claims: JsonObject, **header: str) -> str:
        """A compact JWS."""
        algorithm = "RS256" if self._jws_algorithm == "PS512" and "typ" not in header else self._jws_algorithm
        named = {"kid": self._members["kid"]} if "kid" in self._members else {}
        signed = ".".join(
            to_base64url(rawjson.encode(part)) for part in ({"alg": algorithm, **named, **header}, claims)
        )
        return f"{signed}.{to_base64url(self.sign(signed.encode(), algorithm))}"


@dataclass(frozen=True)
class Signer:
    """An agent. The members after `key` depart from the usual signature; a parameter set to None is left out."""

    agent_id: str
    origin: str
    key: Key = field(repr=False)
    covered: tuple[str, ...] = COVERED
    parameters: Mapping[str, str | None] = field(default_factory=dict)
    valid_from: int = -5  # a slow clock on the other side must not refuse it
    valid_for: int = 240
    digest_of: bytes | None = None
    corrupt: bool = False

    def headers(self, run: Run, url: str, body: bytes) -> dict[str, str]:
        created = int(run.now()) + self.valid_from
        usual = {"created": created, "expires": created + self.valid_for, "nonce": f"{run.token()}{run.now():.6f}"}
        chosen = usual | {"keyid": self.key.thumbprint, "tag": "web-bot-auth", **self.parameters}
        return self.headers_with(url, body, {name: value for name, value in chosen.items() if value is not None})

    def headers_with(self, url: str, body: bytes, parameters: Mapping[str, object]) -> dict[str, str]:
        parts = urlsplit(url)
        authority = parts.netloc.rpartition("@")[2].lower().removesuffix(":443" if parts.scheme == "https" else ":80")
        values = {
            "@method": "POST",
            "@authority": authority,
            "@path": parts.path or "/",
            "@query": f"?{parts.query}",
            "@target-uri": parts._replace(netloc=authority, path=parts.path or "/", fragment="").geturl(),
            "content-digest": f"sha-256=:{_base64(hashlib.sha256(self.digest_of or body).digest())}:",
            "signature-agent": json.dumps(self.origin),
        }
        listed = " ".join(map(json.dumps, self.covered))
        described = f"({listed})" + "".join(f";{name}={json.dumps(value)}" for name, value in parameters.items())
        base = "".join(f'"{name}": {values[name]}\n' for name in self.covered) + f'"@signature-params": {described}'
        signature = self.key.sign(base.encode(errors="replace") + (b"!" if self.corrupt else b""))
        return {
            "Signature-Agent": values["signature-agent"],
            "Content-Digest": values["content-digest"],
            "Signature-Input": f"ojcp={described}",
            "Signature": f"ojcp=:{_base64(signature)}:",
        }


def stranger_key(run: Run) -> Key:
    """One that no provider has heard of."""
    return Key(derive_key(run.token(32).encode()))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
