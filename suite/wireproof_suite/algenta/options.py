"""What only the engine's operator knows."""

import shlex
from dataclasses import dataclass, replace

from wireproof import Settings, Url, UsageError, option
from wireproof_suite.algenta.launch import DRIVERS, Launch, bundled, custom

BASE_URL = "ALGENTA_BASE_URL"
KEY, VIEWER_KEY, OTHER_ORG_KEY = KEYS = ("ALGENTA_API_KEY", "ALGENTA_VIEWER_API_KEY", "ALGENTA_OTHER_ORG_API_KEY")
VARIABLES = (BASE_URL, *KEYS)


def _url(text: str) -> str:
    try:
        return Url(text.strip()).url
    except UsageError:
        raise ValueError("not an http:// or https:// URL") from None


def _address(text: str) -> tuple[str, int]:
    host, _, port = str(text).rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) < 65536):
        raise ValueError(f"write PORT or HOST:PORT, not {text!r}")
    return host.strip("[]") or "127.0.0.1", int(port)


def _adapter(text: str) -> Launch:
    name, _, environment = text.partition("=")
    return bundled(name, environment)


def _adapter_command(text: str) -> Launch:
    name, _, command = text.partition("=")
    if not name.replace("-", "_").isidentifier() or not command.strip():
        raise ValueError("write NAME=COMMAND")
    return custom(name, shlex.split(command))


@dataclass(frozen=True)
class Options:
    adapter: tuple[Launch, ...] = option(
        (),
        f"also drive the engine through a framework ({', '.join(DRIVERS)}) that is installed in DIR; repeatable",
        metavar="NAME[=DIR]",
        parse=_adapter,
    )
    adapter_command: tuple[Launch, ...] = option(
        (), "the same, through an adapter of your own; repeatable", metavar="NAME=COMMAND", parse=_adapter_command
    )
    mcp_url: str | None = option(None, "the engine's MCP endpoint, if it is not at /mcp", metavar="URL", parse=_url)
    webhook_listen: tuple[str, int] | None = option(
        None, "where to listen for the engine's webhooks, if not on loopback", metavar="[HOST:]PORT", parse=_address
    )
    webhook_url: str | None = option(None, "how the engine reaches that listener", metavar="URL", parse=_url)
    engine_build: str | None = option(None, "the engine's commit, for the report and the exports", metavar="SHA")


def key_in(settings: Settings, variable: str) -> str:
    key = (settings.variable(variable) or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} must be printable ASCII")
    return key


def prepare(settings: Settings) -> Settings:
    """There is no default URL: one that led anywhere but to the operator's own engine would be given their key."""
    if settings.target is None:
        if not (url := settings.variable(BASE_URL)):
            raise UsageError(f"give the engine's URL, or set {BASE_URL}; there is no default")
        try:
            settings = replace(settings, target=Url(_url(url)))
        except ValueError as error:
            raise UsageError(f"{BASE_URL} is {error}") from None
    if not key_in(settings, KEY):
        raise UsageError(f"set {KEY} to a key that may propose, approve and execute plans")
    if settings.options.get("webhook_url") and not settings.options.get("webhook_listen"):
        raise UsageError("--webhook-url needs --webhook-listen, the port that it leads to")
    return settings
