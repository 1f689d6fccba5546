"""What a protocol supplies to `wireproof validate`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from wireproof.options import NoOptions
from wireproof.rawjson import Json
from wireproof.shapes import Departure

ABSENT = sentinel("ABSENT")


class Defect(NamedTuple):
    """A broken rule, at a JSON pointer within one document. A warning leaves the document valid."""

    pointer: str
    rule: str
    value: Json = ABSENT
    is_warning: bool = False


class Judgement(NamedTuple):
    """The type that a document was judged as, and what is wrong with it."""

    type: str
    defects: Sequence[Defect] = ()


class Judge(ABC):
    """Judges one file's documents in order, so it may remember the earlier ones."""

    @abstractmethod
    def judge(self, document: Json) -> Judgement: ...

    def finish(self) -> Sequence[Defect]:
        """What is wrong with the file as a whole, once it has ended."""
        return ()


@dataclass(frozen=True)
class Validator:
    """types: the values of `--type`.
    judge: called for each file with the chosen type (None: detect it) and an instance of `options`.
    options: a dataclass of `option` fields, which become further command-line options.
    """

    types: Sequence[str]
    judge: Callable[[str | None, Any], Judge]
    options: type[Any] = NoOptions


def departure(problem: Departure, within: str = "", *, is_warning: bool = False) -> Defect:
    """A `Shape`'s problem as a defect. `within` points at the part of the document that the shape was given."""
    pointer = within + (problem.where if problem.where.startswith("/") else "")
    if problem.is_missing:
        return Defect(pointer, "this member is required", is_warning=is_warning)
    return Defect(pointer, f"expected {problem.expected}", problem.value, is_warning)
