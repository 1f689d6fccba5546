"""Delivering a decision to the URL that a caller names."""

import json
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address

import anyio
import httpx

from wireproof_providers.algenta.service import Refusal
from wireproof_providers.algenta.store import Json

_JSON = {"content-type": "application/json"}


def permitted_url(text: str, hosts: Collection[str]) -> httpx.URL:
    """Loopback and the operator's hosts only: otherwise any caller could aim the engine at its own network."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        is_http = url.scheme in ("http", "https") and 0 < (url.port or 80) < 65536
        if is_http and (url.host in ("localhost", *hosts) or ip_address(url.host).is_loopback):
            return url
    raise Refusal(422, "validation_error", "webhook_url: must be an HTTP URL on loopback or on a --webhook-host")


async def post(url: httpx.URL, payload: Json, seconds: float) -> Json:
    """The members of a receipt that say how the delivery went. Redirects are not followed."""
    # Loading the certificate authorities takes longer than a whole delivery, so plain HTTP goes without.
    async with httpx.AsyncClient(verify=url.scheme == "https", trust_env=False, timeout=None) as client:
        try:
            with anyio.fail_after(seconds):
                async with client.stream("POST", url, content=json.dumps(payload), headers=_JSON) as response:
                    status = response.status_code
        except TimeoutError:
            return _failed("provider_timeout", retryable=True)
        except httpx.TransportError:
            return _failed("webhook_unreachable", retryable=True)
    if response.is_success:
        return {"execution_status": "delivered", "response_code": status}
    return _failed("webhook_refused", retryable=status == 429 or status >= 500) | {"response_code": status}


def _failed(code: str, *, retryable: bool) -> Json:
    return {"execution_status": "failed", "response_code": None, "code": code, "retryable": retryable}
