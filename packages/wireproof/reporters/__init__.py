"""A report in each of its formats."""

from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from wireproof.errors import UsageError

_RUN_FORMATS = {
    ".json": "wireproof.report:Report.to_json",
    ".xml": "wireproof.reporters.junit:render",
    ".md": "wireproof.reporters.markdown:render",
    ".html": "wireproof.reporters.html:render",
}


def renderer_for(path: Path, formats: Mapping[str, str] = _RUN_FORMATS) -> Callable[[Any], str]:
    """The function that writes a file of this extension. Only its module is imported."""
    suffix = path.suffix.lower()
    if suffix not in formats:
        raise UsageError(f"{path}: a report extension names the format; choose from {', '.join(sorted(formats))}")
    return cast(Callable[[Any], str], resolve_name(formats[suffix]))
