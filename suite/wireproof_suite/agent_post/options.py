"""What only the server's operator knows."""

from dataclasses import dataclass
from ipaddress import ip_address

from wireproof import option
from wireproof.options import seconds

ADMIN_PASSWORD = "AGENT_POST_ADMIN_PASSWORD"
API_KEYS = "AGENT_POST_API_KEYS"


@dataclass(frozen=True)
class Options:
    source_ip: tuple[str, ...] = option(
        (),
        "this machine's address as the server sees it, behind NAT, a proxy or a container's port; repeatable",
        metavar="ADDRESS",
        parse=lambda text: str(ip_address(text)),
    )
    lease_wait: float = option(
        90.0,
        "the longest lease to wait out where it cannot be shortened (default: 90)",
        metavar="SECONDS",
        parse=seconds,
    )
    source_revision: str | None = option(
        None, "the server's revision, for the run record: no route gives it", metavar="REVISION"
    )
