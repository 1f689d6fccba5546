"""Where the rules are written."""

from wireproof import Spec

SPEC = Spec("https://github.com/macanderson/context-graph-protocol/blob/main/SPEC.md")
