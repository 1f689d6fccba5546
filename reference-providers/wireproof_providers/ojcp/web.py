"""Loading a document from an address that a stranger chose."""

import json
import socket
import ssl
from functools import cache, cached_property
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

import anyio
lazy import httpx

from wireproof_providers.ojcp.basis import Basis

_MOST_BYTES = 65_536
_MOST_CACHED = 1_000
_TIMEOUT_SECONDS = 5
_NAT64 = ip_network("64:ff9b::/96")


class Web(Basis):
    @cached_property
    def _loaded(self) -> dict[str, tuple[float, Any]]:
        return {}

    async def load(self, url: str) -> Any:
        """The parsed document, or None. What the operator handed us comes before the network."""
        if url in self.trust.get("documents", {}):
            return self.trust["documents"][url]
        stale_at, document = self._loaded.get(url, (0, None))
        if self.clock() >= stale_at:
            document = await self._download(url)
            if len(self._loaded) >= _MOST_CACHED:
                del self._loaded[next(iter(self._loaded))]
            self._loaded[url] = (self.clock() + (60 if document is None else 3600), document)
        return document

    async def resolve(self, host: str) -> list[str]:
        if host.endswith((".test", ".example", ".invalid")):
            return []
        try:
            return [str(ip_address(host))]
        except ValueError:
            return [str(found[4][0]) for found in await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)]

    def may_reach(self, address: str) -> bool:
        parsed = ip_address(address)
        wraps_another = isinstance(parsed, IPv6Address) and (parsed.ipv4_mapped or parsed.sixtofour or parsed in _NAT64)
        return parsed.is_global and not parsed.is_multicast and not wraps_another

    def tls(self) -> ssl.SSLContext:
        return _system_roots()

    async def _download(self, url: str) -> Any:
        """Connects to the very address that it vetted, so that no second look-up can swap it. Follows no redirect."""
        try:
            named = httpx.URL(url)
            host = named.raw_host.decode()
            with anyio.fail_after(_TIMEOUT_SECONDS):
                addresses = await self.resolve(host)
                if not addresses or not all(map(self.may_reach, addresses)):
                    return None
                headers = {"host": named.netloc.decode(), "accept-encoding": "identity"}
                async with (
                    httpx.AsyncClient(verify=self.tls(), trust_env=False) as client,
                    client.stream(
                        "GET", named.copy_with(host=addresses[0]), headers=headers, extensions={"sni_hostname": host}
                    ) as response,
                ):
                    body = b""
                    async for chunk in response.aiter_raw():
                        body += chunk
                        if len(body) > _MOST_BYTES:
                            return None
            return json.loads(body) if response.status_code == 200 else None
        except httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, RecursionError:
            return None


_system_roots = cache(ssl.create_default_context)
