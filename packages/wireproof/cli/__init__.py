"""The `wireproof` command. Each subcommand is a module with `main(arguments)`, imported only when called."""

import errno
import gc
import os
import sys
from importlib import import_module
lazy import traceback

from wireproof import __version__
lazy from wireproof.errors import UsageError, unknown
lazy from wireproof.text import inert

COMMANDS = {
    "run": ("run", "PROTOCOL (URL | -- COMMAND...)", "check a provider"),
    "serve": ("serve", "PROTOCOL [--http PORT]", "run a reference provider, honest or broken"),
    "prove": ("prove", "[PROTOCOL...]", "run every check against every mode"),
    "list": ("listing", "[PROTOCOL]", "protocols, or a protocol's checks and modes"),
    "explain": ("explain", "PROTOCOL CHECK", "a check's rule, probe, fix and modes"),
    "validate": ("validate", "PROTOCOL FILE...", "check documents offline"),
    "doctor": ("doctor", "PROTOCOL [URL]", "diagnose a client's set-up, changing nothing"),
    "fixtures": ("fixtures", "PROTOCOL", "export a protocol's fixture families as JSON"),
    "fleet": ("fleet", "TARGETS", "check many providers at once"),
    "diff": ("diff", "OLD.json NEW.json", "what regressed, was fixed or went untested"),
    "render": ("render", "REPORT.json --report FILE", "write a stored report in another format"),
    "example": ("example", "PROTOCOL DIR", "copy a reference provider as a project of its own"),
}


def main() -> int:
    # httpx imports click and rich for a command line of its own, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.set_threshold(500_000)  # imports and parsed replies make many objects, and no garbage
    try:
        status = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("wireproof: interrupted", file=sys.stderr)
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains
        if isinstance(error, BrokenPipeError):
            return 141
        print(f"wireproof: cannot write the output: {error.strerror}", file=sys.stderr)
        return 2
    gc.freeze()  # or the interpreter spends a tenth of a short run on collecting as it exits
    return status


def dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["help"] and arguments[1:]:
        arguments = [*arguments[1:], "--help"]
    if not arguments or arguments[0] in ("-h", "--help", "help"):
        print(_help(), file=sys.stdout if arguments else sys.stderr)
        return 0 if arguments else 2
    if arguments[0] in ("-V", "--version"):
        print(f"wireproof {__version__}")
        return 0

    try:
        if arguments[0].startswith("-"):
            raise UsageError("the command comes first, then its options; `wireproof --help` lists the commands")
        if arguments[0] not in COMMANDS:
            raise unknown("command", arguments[0], COMMANDS)
        return int(import_module(f"wireproof.cli.{COMMANDS[arguments[0]][0]}").main(arguments[1:]))
    except UsageError as error:
        print(f"wireproof: {inert(str(error))}", file=sys.stderr)
        return 2
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.ENOSPC):
            raise
        traceback.print_exc()
        print("wireproof: Wireproof itself broke; please report the lines above", file=sys.stderr)
        return 3


def _help() -> str:
    rows = "\n".join(f"  {f'{name} {usage}':<38}{summary}" for name, (_, usage, summary) in COMMANDS.items())
    return (
        "usage: wireproof COMMAND ...\n\n"
        "Check that an agent-facing provider keeps its protocol.\n\n"
        f"{rows}\n\n"
        "`wireproof COMMAND --help` gives a command's options; `wireproof list` names the protocols."
    )
