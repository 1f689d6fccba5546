"""The base for modes that change one thing in the shop's files."""

from pathlib import Path
from typing import ClassVar, override

from wireproof_providers.webmcp import Shop

UPSTREAM = ("--profile", "upstream")
REGISTER = "registerTools();"  # the last line of main.js


def given(option: str, name: str) -> tuple[str, str]:
    return option, str(Path(__file__).parent / "inputs" / name)


class Patched(Shop):
    """script: runs at the end of tools.js, before the tools are registered. edits: text to replace in any file."""

    script: ClassVar[str] = ""
    edits: ClassVar[dict[str, str]] = {}
    more_files: ClassVar[dict[str, str]] = {}
    more_headers: ClassVar[dict[str, str]] = {}

    @override
    def file(self, name: str) -> str | None:
        text = self.more_files.get(name) or super().file(name)
        for old, new in self.edits.items():
            text = text and text.replace(old, new)
        return f"{text}\n{self.script}" if name == "tools.js" else text

    @override
    def headers(self) -> dict[str, str]:
        return super().headers() | self.more_headers


class WithoutForm(Patched):
    @override
    def file(self, name: str) -> str | None:
        text = super().file(name)
        return text and text.replace(" toolname=", " data-name=").replace(" tooldescription=", " data-description=")


def before(tool: str, statement: str) -> str:
    """A script that runs a statement, which may use `input`, ahead of a tool's own code."""
    own = f"const own = tools.{tool}.execute;"
    return f"{{ {own} tools.{tool}.execute = async (input, call) => {{ {statement}; return own(input); }}; }}"
