"""Which addresses a provider may send us to, and by which proxy."""

import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit
lazy from urllib.request import getproxies, proxy_bypass

import anyio

Address = IPv4Address | IPv6Address
Origin = tuple[str, str, int]
Resolver = Callable[[str], Awaitable[list[str]]]

_NAT64 = ip_network("64:ff9b::/96")


def origin_of(url: str) -> Origin | None:
    """Scheme, host and port; None for anything but an HTTP URL."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        pass
    return None


def is_loopback(url: str) -> bool:
    """By spelling alone: a name that merely resolves to loopback could be anybody's."""
    origin = origin_of(url)
    if origin is None:
        return False
    try:
        return _unwrapped(ip_address(origin[1])).is_loopback
    except ValueError:
        return origin[1] == "localhost" or origin[1].endswith(".localhost")


def proxy_for(url: str) -> str | None:
    """The proxy that the user's environment names for a URL. Loopback never goes through one."""
    origin = origin_of(url)
    if origin is None or is_loopback(url) or proxy_bypass(f"{origin[1]}:{origin[2]}"):
        return None
    proxies = getproxies()
    proxy = proxies.get(origin[0]) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


async def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


async def permitted_address(host: str, *, loopback: bool, resolver: Resolver) -> str | None:
    """An address of `host` to connect to, if all of them are public (or loopback, where that is allowed).

    The caller connects to this very address, so that a second look-up cannot give another.
    """
    try:
        addresses = [ip_address(host)]
    except ValueError:
        addresses = [ip_address(found) for found in await resolver(host)]
    plain = [_unwrapped(address) for address in addresses]
    if plain and all((one.is_global and not one.is_multicast) or (loopback and one.is_loopback) for one in plain):
        return str(min(addresses, key=lambda address: address.version))
    return None


def _unwrapped(address: Address) -> Address:
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address
