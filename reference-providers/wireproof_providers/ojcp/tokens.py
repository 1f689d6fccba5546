"""Reading and verifying a compact JWS."""

import json
from collections.abc import Collection

from joserfc import jwk, jws
from joserfc.errors import JoseError

from wireproof_providers.ojcp.basis import Json
from wireproof_spec.ojcp.encoding import from_base64url


def read_token(token: str) -> tuple[Json, Json]:
    """The header and the claims, not yet to be believed. Raises ValueError."""
    encoded_header, encoded_claims, _ = token.split(".")
    header, claims = json.loads(from_base64url(encoded_header)), json.loads(from_base64url(encoded_claims))
    if not (isinstance(header, dict) and isinstance(claims, dict)):
        raise ValueError("not a JWT")
    return header, claims


def is_signed_by(token: str, key: Json, algorithms: Collection[str]) -> bool:
    try:
        jws.deserialize_compact(token, jwk.import_key(key), algorithms=list(algorithms))
    except JoseError, ValueError, TypeError:
        return False
    return True
