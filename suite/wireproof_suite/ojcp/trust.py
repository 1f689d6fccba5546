"""The manifest's signature, and the key set that verifies it."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

lazy import rfc8785
lazy from cryptography.exceptions import InvalidSignature
lazy from cryptography.hazmat.primitives import hashes
lazy from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from wireproof import Concern, NotApplicable, NotTested, Violation, check, count, probe, show
from wireproof.rawjson import JsonObject, objects_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof.wire.origins import is_loopback, origin_of
from wireproof_spec.ojcp.documents import MANIFEST, texts
from wireproof_spec.ojcp.encoding import from_base64url, seconds_of
from wireproof_spec.ojcp.vocabulary import KEY_SET_PATH
from wireproof_spec.schema import Shape, array, record
from wireproof_suite.ojcp.judging import require_shape
from wireproof_suite.ojcp.manifest import require_media_type, served_from
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_SIGNATURE = Shape(MANIFEST["properties"]["signature"])
_KEY_SET = Shape(record({"keys": array(record(texts("kid kty alg")))}))
_SKEW_SECONDS = 60


async def _signature(site: Session) -> JsonObject:
    manifest = await site.manifest()
    if "signature" not in manifest:
        raise NotApplicable("the manifest is not signed")
    if not _SIGNATURE.accepts(manifest["signature"]):
        raise NotTested("the signature is malformed: see manifest-valid")
    return dict(manifest["signature"])


@probe
async def key_set(site: Session) -> Exchange:
    return await site.request("GET", urljoin(served_from(await site.discovery()), KEY_SET_PATH))


@check(
    "manifest-key-set",
    spec=cite("trust-jwks"),
    fix="Serve the public keys at /.well-known/ojcp-keys.json as application/jwk-set+json, each with kid, kty and alg.",
)
async def manifest_key_set(site: Session) -> str:
    """A provider that signs its manifest publishes a JWK Set of public keys, each with kid, kty and alg."""
    await _signature(site)
    exchange = await key_set(site)
    keys = objects_at(exchange.json, "keys")
    private = [key[name] for key in keys for name in ("d", "p", "q", "dp", "dq", "qi", "k") if name in key]
    for value in private:
        site.run.secrets.add(value)
    if exchange.status != 200 or private:
        seen = "a private key, with which anybody can sign" if private else f"HTTP {exchange.status}"
        raise Violation(
            f"GET {KEY_SET_PATH} gave {seen}, expected the public keys that verify the manifest",
            expected="a set of public keys",
            observed=seen,
            exchange=exchange,
        )
    require_shape("the key set", _KEY_SET, exchange.json, exchange)
    require_media_type("the key set", exchange, "application/jwk-set+json")
    return f"{count(len(keys), 'key')}, each with kid, kty and alg"


@check(
    "manifest-signature",
    spec=cite("trust-validation"),
    fix="Sign the RFC 8785 form of the manifest without `signature`, after its last edit, and sign again before "
    "expires_at.",
)
async def manifest_signature(site: Session) -> str:
    """A manifest's signature names the serving domain, verifies with a published key, and has not expired."""
    signature, exchange = await _signature(site), await site.discovery()
    keys = await key_set(site)
    if keys.status != 200 or not _KEY_SET.accepts(keys.json):
        raise NotTested("there is no usable key set: see manifest-key-set")
    key = next((key for key in objects_at(keys.json, "keys") if key["kid"] == signature["kid"]), {})
    encoding = _verifying_encoding(await site.manifest(), key, signature)
    for failure, expected, seen in _failures(signature, served_from(exchange), key, encoding, site.run.now()):
        raise Violation(
            f"the manifest's signature fails with {failure}: {seen}, expected {expected}",
            expected=expected,
            observed=seen,
            exchange=[exchange, keys],
        )
    if encoding == "DER":
        raise Concern(
            "the manifest's signature verifies only as DER; a JWS library expects R and S, joined",
            expected="R and S",
            observed="DER",
            exchange=exchange,
        )
    return f"{signature['alg']} by key {show(signature['kid'], 50)}, valid until {signature['expires_at']}"


def _failures(
    signature: JsonObject, url: str, key: JsonObject, encoding: str | None, now: float
) -> Iterator[tuple[str, str, str]]:
    """In the order of the validation procedure, under its names."""
    issuer, host = text_at(signature, "iss"), urlsplit(url).hostname
    if issuer is not None and not _names_host(issuer, url):
        yield "domain_mismatch", f"the serving domain, {show(host)}", f"iss is {show(issuer)}"
    if not key:
        yield "key_resolution_failed", "a kid of the key set", f"kid is {show(signature['kid'])}"
    if key.get("alg") != signature["alg"]:
        yield "algorithm_mismatch", f"the key's, {show(key.get('alg'))}", f"alg is {show(signature['alg'])}"
    if encoding is None:
        yield "invalid_signature", "a signature over the manifest as served", "the value does not verify"
    if (seconds_of(signature["expires_at"]) or now) < now - _SKEW_SECONDS:
        yield "expired_signature", "a time in the future", f"expires_at is {show(signature['expires_at'])}"


def _names_host(issuer: str, url: str) -> bool:
    """`iss` may be a domain or an origin, and loopback has several names."""
    named = issuer if "//" in issuer else f"https://{issuer}"
    origin = origin_of(named)
    return origin is not None and (origin[1] == urlsplit(url).hostname or (is_loopback(named) and is_loopback(url)))


def _verifying_encoding(manifest: JsonObject, members: JsonObject, signature: JsonObject) -> str | None:
    """The text cites JWS, whose ECDSA signatures are R and S, but its example is DER. None if neither verifies."""

    def number(name: str) -> int:
        return int.from_bytes(from_base64url(text_at(members, name) or ""))

    is_256 = signature["alg"].endswith("256")
    hashing: Any = hashes.SHA256() if is_256 else hashes.SHA384()
    try:
        signed = rfc8785.dumps({name: value for name, value in manifest.items() if name != "signature"})
        value = from_base64url(signature["value"])
        if signature["alg"].startswith("RS"):
            rsa.RSAPublicNumbers(number("e"), number("n")).public_key().verify(
                value, signed, padding.PKCS1v15(), hashing
            )
            return "JWS"
        half = hashing.digest_size
        is_raw = len(value) == 2 * half
        der = (
            utils.encode_dss_signature(int.from_bytes(value[:half]), int.from_bytes(value[half:])) if is_raw else value
        )
        point = ec.EllipticCurvePublicNumbers(number("x"), number("y"), ec.SECP256R1() if is_256 else ec.SECP384R1())
        point.public_key().verify(der, signed, ec.ECDSA(hashing))
        return "JWS" if is_raw else "DER"
    except InvalidSignature, ValueError:
        return None
