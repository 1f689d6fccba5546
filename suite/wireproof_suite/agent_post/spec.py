"""Where the rules are written, and what a run record says of them."""

from wireproof import Spec

REVISION = "69d91f670fa625b5394ad384c20c7127318bef93"
SPEC = Spec("https://github.com/leoli-dev/agent-post/blob/main/docs/")

PROFILE = "transport-invariants"
POLL_SECONDS = 0.5  # between looks at an inbox, for a lease that should have lapsed
