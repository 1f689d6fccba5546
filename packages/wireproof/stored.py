"""Reading the documents that users keep: reports, baselines and configuration."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from wireproof.errors import UsageError
from wireproof.files import read_text
from wireproof.report import Report
from wireproof.text import inert, show

_adapter = cache(TypeAdapter)


def load_report(path: str | os.PathLike[str]) -> Report:
    """A report that `--json` or `--report FILE.json` wrote. Anyone may have edited it, so its text is made inert."""
    document = read_json(Path(path), Report.format)
    try:
        return parse(Report, _made_inert(document), Path(path), extra="ignore")
    except RecursionError:
        raise UsageError(f"{path} nests too deeply to be a report") from None


def report_schema() -> dict[str, Any]:
    """What docs/report.schema.json publishes."""
    schema = TypeAdapter(Report).json_schema(mode="serialization")
    schema["required"].insert(0, "format")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def read_json(path: Path, format: str) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {error}") from None
    require_format(document.get("format") if isinstance(document, dict) else None, format, path)
    return dict(document)


def require_format(found: object, wanted: str, path: Path) -> None:
    family = wanted.partition("/")[0]
    if found == wanted:
        return
    if isinstance(found, str) and found.startswith(f"{family}/"):
        raise UsageError(f"{path} is in the format {show(found)}, and this Wireproof reads {wanted}: upgrade Wireproof")
    has = "it has none" if found is None else f"it has {show(found, 60)}"
    raise UsageError(f'{path} is not a {family.replace("-", " ")}: its "format" must be "{wanted}", and {has}')


def parse[Document](
    kind: type[Document], document: Any, path: Path, *, extra: Literal["ignore", "forbid"], at: tuple[str, ...] = ()
) -> Document:
    """A dataclass from its stored form. An error names the place, never the value, which may be a secret."""
    adapter: TypeAdapter[Document] = _adapter(kind)  # type: ignore[arg-type]
    try:
        return adapter.validate_python(document, extra=extra)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key is also a missing one, and its spelling is the better clue.
    stray = [one for one in problems if one["type"] == "unexpected_keyword_argument"]
    problem = (stray or problems)[0]
    place = ".".join(map(str, (*at, *problem["loc"]))) or "the document"
    raise UsageError(f"{path}: unknown key {place}" if stray else f"{path}: {place}: {problem['msg']}")


def _made_inert(value: Any) -> Any:
    if isinstance(value, str):
        return inert(value)
    if isinstance(value, dict):
        return {inert(name): _made_inert(member) for name, member in value.items()}
    return [_made_inert(item) for item in value] if isinstance(value, list) else value
