"""Declaring a protocol's suite."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any

from wireproof.checks import Check
from wireproof.errors import unknown
from wireproof.options import NoOptions
from wireproof.terms import Allow
lazy from wireproof.context import Run
lazy from wireproof.report import Report
lazy from wireproof.settings import Settings


@dataclass(frozen=True)
class Export:
    """Another tool's file format, written from the finished report."""

    help: str
    render: Callable[[Report], str]


@dataclass(frozen=True)
class Suite:
    """What the `wireproof.suites` entry point of a protocol names.

    session: opens the object that every check is given, and shuts the provider down on exit.
    topics: modules whose checks are reported in this order, after the ids in `first`.
    transports: the targets that it takes: "stdio", "http", "path".
    options: a dataclass of `option` fields.
    variables: the protocol's own environment variables, which a started provider inherits.
    allow: below this level a run would say nothing, so it is refused.
    prepare: completes the settings before the run, for a target that comes from a variable or a file.
    exports: each key becomes a `run` option that takes a file.
    finders: functions that build a finding for their caller. The proof demands a mode for each call of one.
    """

    name: str
    title: str
    session: Callable[[Run], AbstractAsyncContextManager[Any]]
    topics: Sequence[ModuleType]
    first: Sequence[str] = ()
    transports: tuple[str, ...] = ("stdio", "http")
    options: type[Any] = NoOptions
    variables: tuple[str, ...] = ()
    allow: Allow = Allow.READ
    prepare: Callable[[Settings], Settings] | None = None
    exports: Mapping[str, Export] = field(default_factory=dict)
    finders: tuple[str, ...] = ()

    @cached_property
    def checks(self) -> dict[str, Check]:
        found: dict[str, Check] = {}
        for topic in self.topics:
            for member in vars(topic).values():
                if isinstance(member, Check) and found.setdefault(member.id, member) is not member:
                    raise ValueError(f"{self.name} declares the check {member.id!r} twice")
        return {id: found[id] for id in self.first} | found

    def check(self, id: str) -> Check:
        if id not in self.checks:
            raise unknown(f"{self.name} check", id, self.checks)
        return self.checks[id]
