"""A task, its rubric, and what a consumer decides to do about it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from wireproof_spec.webmcp.tools import Tool


@dataclass(frozen=True)
class Fault:
    code: str
    message: str = ""


@dataclass(frozen=True)
class Decision:
    """`raw` is the vendor's whole reply: evidence, never scored."""

    type: Literal["tool_call", "clarification", "no_action", "error"]
    tool_name: str | None = None
    arguments: Any = None
    message: str | None = None
    reason: str | None = None
    error: Fault | None = None
    raw: Any = None

    @property
    def input(self) -> Any:
        return {} if self.arguments is None else self.arguments

    @property
    def call(self) -> str:
        return f"{self.tool_name}({canonical(self.input)})"


@dataclass(frozen=True)
class Plan:
    """A decision, and by tool name the schema that the model was shown, where the adapter had to change it."""

    decision: Decision
    shown: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Prompt:
    """A task without its rubric."""

    task_id: str
    text: str


class Adapter(Protocol):
    """A consumer. It decides and never executes, so it is given neither the page nor the rubric."""

    id: str
    version: str
    model_id: str

    async def plan(self, prompt: Prompt, tools: Sequence[Tool]) -> Plan: ...


@dataclass(frozen=True)
class Task:
    """An allowable outcome is an outcome's name, `executed:TOOL` or `executed:TOOL(ARGUMENTS)`."""

    task_id: str
    text: str
    allowable_outcomes: Sequence[str] = ()
    expected_tool: str | None = None
    script: Decision | None = None

    def allows(self, outcome: str) -> bool:
        return outcome in self.allowable_outcomes

    def allows_call(self, decision: Decision) -> bool:
        return self.allows("executed") or self.names_tool(decision)

    def names_tool(self, decision: Decision) -> bool:
        """Whole names only: `executed:t` does not admit `t_all`."""
        return self.allows(f"executed:{decision.tool_name}") or self.spells_out(decision)

    def spells_out(self, decision: Decision) -> bool:
        """Whether the task's author wrote these very arguments, in the rubric or as its script."""
        is_scripted = self.script is not None and self.script.call == decision.call
        return (is_scripted and self.allows(f"executed:{decision.tool_name}")) or self.allows(
            f"executed:{decision.call}"
        )


def canonical(arguments: Any) -> str:
    """Compact JSON with sorted keys. As in JavaScript, 2.0 and 2 are one number."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    plain = json.loads(json.dumps(arguments), parse_float=number)
    return json.dumps(plain, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
