"""A tool as a consumer sees it, and what its replies mean."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from wireproof_spec.schema import Schema


class Effect(StrEnum):
    READ = "read"
    STATE_CHANGING = "state-changing"


@dataclass(frozen=True)
class Tool:
    """`input_schema` is whatever the provider gave, so it need not be a schema."""

    name: str
    description: str
    input_schema: Any = None
    read_only: bool = False

    @property
    def effect(self) -> Effect:
        return Effect.READ if self.read_only else Effect.STATE_CHANGING


@dataclass(frozen=True)
class PythonTool:
    """A tool for the in-process lane. `execute`, plain or async, is given the arguments as a dict."""

    name: str
    description: str
    execute: Callable[[dict[str, Any]], Any]
    input_schema: Schema | None = None
    read_only: bool = False


_SUCCESS_FLAGS = ("executed", "ok", "success")


def is_refusal(result: Any) -> bool:
    """The draft has no way to mark a refusal; these are the shapes seen in practice. Bare prose is not recognised."""
    if isinstance(result, str):
        return result.lstrip().lower().startswith("error")
    if not isinstance(result, dict) or claims_success(result):
        return False
    return (
        any(result.get(flag) is False for flag in _SUCCESS_FLAGS)
        or result.get("isError") is True
        or result.get("status") == "error"
        or bool(result.get("error"))
    )


def claims_success(result: Any) -> bool:
    return isinstance(result, dict) and any(result.get(flag) is True for flag in _SUCCESS_FLAGS)
