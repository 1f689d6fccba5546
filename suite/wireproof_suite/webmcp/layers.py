"""Declaring a check in one of the nine layers."""

from collections.abc import Callable

from wireproof import Level, check
from wireproof.checks import Check, Citation, Judge
from wireproof_spec.webmcp.attribution import Layer

BROWSER = ("browser-capable",)
PAGE = ("page-responds",)
TOOLS = ("tools-discovered",)


def layer_check(
    id: str,
    layer: Layer,
    spec: Citation,
    *,
    fix: str,
    level: Level = Level.MUST,
    needs: tuple[str, ...] = TOOLS,
    core: bool = False,
) -> Callable[[Judge], Check]:
    """None can be replayed: a recording holds no browser."""
    return check(id, spec=spec, fix=fix, level=level, group=str(layer), needs=needs, core=core, replayable=False)
