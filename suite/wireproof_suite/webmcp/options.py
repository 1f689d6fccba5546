"""What only the page's author knows, and how to reach a browser and the models."""

# ruff: noqa: RUF009  # `option` returns a dataclass field

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from wireproof import App, InProcess, LocalPath, Settings, Url, UsageError, option
from wireproof.options import seconds
from wireproof.rawjson import JsonObject
from wireproof_suite.webmcp.inputs import Declared, TaskFile, load_object, read_call, read_declared, read_tasks


def _loaded(given: Any) -> Any:
    return load_object(given) if isinstance(given, str) else given


@dataclass(frozen=True)
class Options:
    wait: float = option(1.0, "how long after load tools may register (default: 1)", metavar="SECONDS", parse=seconds)
    call: tuple[tuple[str, JsonObject], ...] = option(
        (), "a call that must work; repeatable", metavar="TOOL=JSON", parse=read_call
    )
    call_timeout: float | None = option(None, "for one call (default: --timeout)", metavar="SECONDS", parse=seconds)
    state_probe: str | None = option(None, "an expression whose value no read may change", metavar="JAVASCRIPT")
    declared: tuple[Declared, ...] | None = option(
        None, "a JSON list of the tools that must be found", metavar="FILE", parse=read_declared
    )
    profile: str = option("draft", "upstream adds provider-conformance's conventions", choices=("draft", "upstream"))
    tasks: TaskFile | None = option(None, "tasks for the consumers, as JSON", metavar="FILE", parse=read_tasks)
    consumer: tuple[Any, ...] = option(
        (),
        "scripted (the default), openai, anthropic or gemini, as NAME[:MODEL][@BASE_URL]; "
        "or your own, as python:MODULE:NAME; repeatable",
        metavar="NAME",
        parse=lambda given: given,
    )
    model_timeout: float = option(120.0, "for a model's answer (default: 120)", metavar="SECONDS", parse=seconds)
    bridge: Any = option(None, "your own code between a decision and its call", metavar="MODULE:NAME", parse=_loaded)
    browser: str | None = option(
        None, "the Chrome or Chromium to use (default: $CHROME_PATH, or search)", metavar="PATH"
    )
    browser_arg: tuple[str, ...] = option((), "a switch for the browser; repeatable", metavar="SWITCH")
    keep_browser: bool = option(False, "share one browser among the runs of this process, each with fresh profiles")
    trust_host: tuple[str, ...] = option(
        (), "a private host that the page may reach; repeatable", metavar="HOST", parse=str.lower
    )
    offline: bool = option(False, "block every request outside the page's own host and port")


class PythonTools(InProcess):
    """`factory` returns a fresh list of `PythonTool`s for each visitor."""

    transport: ClassVar[str] = "in-process"


def prepare(settings: Settings) -> Settings:
    if not settings.options.get("tasks") and (settings.options.get("consumer") or settings.options.get("bridge")):
        raise UsageError("--consumer and --bridge need --tasks FILE")
    match settings.target:
        case InProcess(factory):
            return replace(settings, target=PythonTools(factory))
        case LocalPath(path) if path.suffix == ".py":
            try:
                return replace(settings, target=PythonTools(load_object(f"{path}:tools")))
            except ValueError as error:
                raise UsageError(str(error)) from None
        case Url() | App() | LocalPath():
            return settings
    raise UsageError("webmcp needs a target: a URL, an HTML file, a folder, or a Python file with a tools() function")
