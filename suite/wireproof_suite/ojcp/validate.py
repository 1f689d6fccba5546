"""`wireproof validate ojcp`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wireproof import option, rawjson
from wireproof.files import read_text
from wireproof.rawjson import Json, text_at
from wireproof.validation import Defect, Judge, Judgement, Validator, departure
from wireproof_spec.ojcp.prose import prose_problems
from wireproof_spec.ojcp.validation import SHAPES, detect, official_shapes, validate
from wireproof_spec.schema import Shape


def _schemas(folder: str) -> dict[str, Shape]:
    """Each type is named as its file is. A type that the folder lacks keeps our schema."""
    found = {}
    for path in sorted(Path(folder).rglob("*.json")):
        try:
            schema = rawjson.parse(read_text(path))
        except ValueError as error:
            raise ValueError(f"{path} is not JSON: {error}") from None
        if text_at(schema, "$id") or text_at(schema, "$schema"):
            found[path.relative_to(folder).as_posix()] = schema
    shapes = official_shapes(found)
    if not shapes.keys() & SHAPES.keys():
        raise ValueError(f"{folder} holds no OJCP schema, such as manifest.json or job-posting.json")
    return SHAPES | shapes


@dataclass(frozen=True)
class Options:
    schemas: Mapping[str, Shape] | None = option(
        None, "a copy of the official schemas, to use in place of ours", metavar="DIR", parse=_schemas
    )


class DocumentJudge(Judge):
    """Where the text asks more than the schemas do, it warns: the verdict is the official schemas' own."""

    def __init__(self, type: str | None, options: Options) -> None:
        self._type = type
        self._shapes = options.schemas or SHAPES

    def judge(self, document: Json) -> Judgement:
        kind = self._type or detect(document)
        if kind is None:
            return Judgement(
                "unknown", [Defect("", "expected an OJCP document; if it is one, name its --type", document)]
            )
        if problems := validate(document, kind, self._shapes):
            return Judgement(kind, [departure(problem) for problem in problems])
        if self._shapes is not SHAPES:
            return Judgement(kind)
        return Judgement(kind, [departure(problem, is_warning=True) for problem in prose_problems(kind, document)])


VALIDATOR = Validator(list(SHAPES), DocumentJudge, Options)
