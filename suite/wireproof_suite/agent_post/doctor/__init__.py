"""`wireproof doctor agent-post`: is this agent set up to use its mailbox? It only reads."""

import json
import os
import platform
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from wireproof import __version__
from wireproof.cli.parser import Parser
from wireproof.cli.signals import run_until_signalled
from wireproof.errors import UsageError
from wireproof.redaction import Secrets, active_secrets
from wireproof.text import inert
from wireproof_suite.agent_post.doctor.diagnosis import IDENTITY, PROBLEM, Item, examine
from wireproof_suite.agent_post.doctor.setup import read_setup
from wireproof_suite.agent_post.doctor.transport import GetOnly


def main(arguments: list[str]) -> int:
    parsed, secrets = _parser().parse_args(arguments), Secrets()
    if not 0 < parsed.timeout < float("inf"):
        raise UsageError("--timeout must be a number of seconds above 0")
    token = active_secrets.set(secrets)
    try:
        origin, items = _diagnose(parsed, secrets)
    except UsageError as error:
        raise UsageError(secrets.redact(str(error))) from None
    finally:
        active_secrets.reset(token)

    def shown(text: str) -> str:
        return inert(secrets.redact(text))

    is_healthy = all(item.status != PROBLEM for item in items)
    report: dict[str, Any] = {
        "format": "wireproof-doctor/1",
        "protocol": "agent-post",
        "origin": shown(origin),
        "healthy": is_healthy,
        "run": {"wireproof": __version__, "os": platform.system(), "arch": platform.machine()},
        "items": [asdict(item) | {"evidence": shown(item.evidence)} for item in items],
    }
    print(json.dumps(report, indent=2) if parsed.json else _as_text(report))
    return 0 if is_healthy else 1


def _diagnose(parsed: Namespace, secrets: Secrets) -> tuple[str, list[Item]]:
    credentials, static = read_setup(parsed.url, parsed.config, os.environ, secrets)
    expected = {name: value for name in IDENTITY if (value := getattr(parsed, f"expect_{name}")) is not None}

    async def look() -> list[Item]:
        async with GetOnly(credentials, parsed.timeout) as server:
            return await examine(server, expected)

    return credentials.origin, static + run_until_signalled(look)


def _as_text(report: dict[str, Any]) -> str:
    rows = [f"  {item['status']:<12}{item['id']:<20}{item['evidence']}" for item in report["items"]]
    text = "\n".join(
        [f"agent-post at {report['origin']}", "", *rows, "", "HEALTHY" if report["healthy"] else "NOT HEALTHY"]
    )
    return text.encode("ascii", "backslashreplace").decode()


def _parser() -> Parser:
    parser = Parser(
        "wireproof doctor agent-post",
        "Diagnose one agent's set-up with GETs alone. Exit 0: healthy; 1: not healthy; 2: not configured.",
    )
    add = parser.add_argument
    add("url", nargs="?", metavar="URL", help="the server; otherwise $AGENT_POST_URL, or the config file's")
    add("--config", metavar="FILE", help="the client's config file; otherwise $AGENT_POST_CONFIG, or its usual place")
    for name in IDENTITY:
        add(f"--expect-{name.replace('_', '-')}", metavar="VALUE", help=f"the agent's {name}; all three verify it")
    add("--timeout", type=float, default=10.0, metavar="SECONDS", help="for one exchange (default: 10)")
    add("--json", action="store_true", help="print the diagnosis as JSON, and nothing else")
    return parser
