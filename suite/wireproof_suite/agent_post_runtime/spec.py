"""Where the rules are written."""

from wireproof import Spec

SPEC = Spec("https://github.com/leoli-dev/agent-post/blob/main/docs/")
