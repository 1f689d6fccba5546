"""The options that say what to run and how, turned into settings."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wireproof.cli.parser import Parser
from wireproof.errors import UsageError
from wireproof.options import declared, flag
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import Command, Target, Url, as_target
from wireproof.terms import Allow

_PLAIN = ("only", "skip", "inherit_env", "timeout", "start_timeout", "deadline", "strict", "seed")
_RECORDING = ("record", "record_output", "replay")


def add_settings_arguments(parser: ArgumentParser, suite: Suite | None) -> None:
    """Every default is None, so that what the user did not say can come from elsewhere."""
    add = parser.add_argument_group("what to run").add_argument
    add("--only", action="append", metavar="GLOB", help="run only these checks; repeatable")
    add("--skip", action="append", metavar="GLOB", help="leave these checks out; repeatable")
    add(
        "--allow", choices=[str(level) for level in Allow], help="what Wireproof may do to the provider (default: read)"
    )
    add("--strict", action="store_true", default=None, help="warn and not_tested also give exit 1")
    add("--seed", type=int, metavar="N", help="repeat an earlier run's random ids")

    add = parser.add_argument_group("reaching the provider").add_argument
    add("--header", action="append", metavar="'Name: value'", help="repeatable; ${NAME} reads a variable")
    add("--env", action="append", metavar="NAME[=value]", help="for a started provider; repeatable; NAME passes yours")
    add("--inherit-env", action="store_true", default=None, help="pass a started provider your whole environment")
    add("--start", metavar="'COMMAND'", help="launch the server at URL, wait for it, and stop it afterwards")
    add("--timeout", type=float, metavar="SECONDS", help="for one exchange (default: 10)")
    add("--start-timeout", type=float, metavar="SECONDS", help="for a started program's first answer (default: 60)")
    add("--deadline", type=float, metavar="SECONDS", help="for the whole run (default: 600)")

    add = parser.add_argument_group("recording").add_argument
    add("--record", type=Path, metavar="FILE", help="save the run's exchanges, redacted")
    add("--record-output", action="store_true", default=None, help="keep tools' output too; it may hold secrets")
    add("--replay", type=Path, metavar="FILE", help="judge a recording again, with no provider")

    if suite:
        add = parser.add_argument_group(suite.title).add_argument
        for name, spec in declared(suite.options).items():
            help = spec.help.replace("%", "%%")
            if spec.is_switch:
                add(flag(name), action="store_true", default=None, help=help)
            else:
                metavar = "|".join(spec.choices) or spec.metavar
                add(flag(name), action="append" if spec.repeats else "store", metavar=metavar, help=help)


def split_command(arguments: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """Our own arguments, and the provider's command after `--`."""
    words = list(arguments)
    return (words[: words.index("--")], words[words.index("--") + 1 :]) if "--" in words else (words, None)


def target_from(suite: Suite, named: str | None, command: list[str] | None, start: str | None) -> Target | None:
    if named and command is not None:
        raise UsageError("give a URL or a command after --, not both")
    target = Command(command) if command is not None else as_target(named, suite.transports) if named else None
    if start is None:
        return target
    if not isinstance(target, Url):
        raise UsageError("--start needs the URL at which the command will listen")
    try:
        return replace(target, start=shlex.split(start))
    except ValueError as error:
        raise UsageError(f"--start: {error}") from None


def settings_from(suite: Suite, parsed: Namespace, base: Settings) -> Settings:
    """`base`, with whatever the command line says laid over it."""
    given = {name: value for name, value in vars(parsed).items() if value is not None}
    return replace(
        base,
        allow=Allow(given.get("allow", base.allow)),
        headers={**base.headers, **dict(map(_header, given.get("header", ())))},
        env={**base.env, **dict(map(_variable, given.get("env", ())))},
        options={**base.options, **{name: given[name] for name in declared(suite.options) if name in given}},
        **{name: given[name] for name in _PLAIN + _RECORDING if name in given},
    )


def parse_settings(suite: Suite, arguments: Sequence[str]) -> Settings:
    """Settings without a target, from `run` arguments."""
    parser = Parser(f"wireproof run {suite.name}")
    add_settings_arguments(parser, suite)
    return settings_from(suite, parser.parse_args(arguments), Settings())


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise UsageError("--header takes 'Name: value'")
    return name.strip(), value.strip()


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name:
        raise UsageError("--env takes NAME=value, or NAME to pass on your own")
    return name, value if equals else f"${{{name}}}"
