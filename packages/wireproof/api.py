"""Running a suite from Python."""

from dataclasses import fields
from functools import partial
from typing import Any

import anyio

from wireproof.errors import unknown
from wireproof.registry import suite_for
from wireproof.report import Report
from wireproof.runner import Runner
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import TargetLike, as_target
from wireproof.terms import Allow


def settings_for(suite: Suite, target: TargetLike | None, **choices: Any) -> Settings:
    """Settings from keywords named as the command line's options are, the protocol's own included."""
    common = {member.name for member in fields(Settings)} - {"target", "options"}
    engine = {name: value for name, value in choices.items() if name in common}
    if engine.setdefault("allow", Allow.READ) not in list(Allow):
        raise unknown("--allow level", engine["allow"], Allow)
    engine["allow"] = Allow(engine["allow"])
    for name in ("only", "skip"):
        if isinstance(engine.get(name), str):
            engine[name] = [engine[name]]
    return Settings(
        target=None if target is None else as_target(target, suite.transports),
        options={name: value for name, value in choices.items() if name not in common},
        **engine,
    )


async def run_async(protocol: str | Suite, target: TargetLike | None = None, **choices: Any) -> Report:
    """Check a provider: a URL, a command as a list, `InProcess(factory)` or `App(asgi_app)`.

    Raises UsageError for a mistake in the call. A provider that cannot be reached gives an `untested` report.
    """
    suite = suite_for(protocol) if isinstance(protocol, str) else protocol
    return await Runner(suite, settings_for(suite, target, **choices)).report()


def run(protocol: str | Suite, target: TargetLike | None = None, **choices: Any) -> Report:
    """`run_async` for code that has no event loop."""
    return anyio.run(partial(run_async, protocol, target, **choices))
