"""A report in each of its formats."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

from wireproof.errors import unknown
from wireproof.report import Report

_FORMATS = {".json": "wireproof.report:Report.to_json"}


def renderer_for(path: Path) -> Callable[[Report], str]:
    suffix = path.suffix.lower()
    if suffix not in _FORMATS:
        raise unknown("report extension", suffix, _FORMATS)
    return cast(Callable[[Report], str], resolve_name(_FORMATS[suffix]))
