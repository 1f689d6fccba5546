"""Steps of request verification, each skipped or bent."""

from typing import Any, override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import KEYRING, TEST_JOB, Site
from wireproof_providers.mcp.server import HttpCall
from wireproof_providers.ojcp.basis import Json
from wireproof_spec.ojcp import binding


@misbehaviour("search-needs-signature", warns={"unsigned-search-open": "gave agent_signature_missing"})
class SearchNeedsSignature(Site):
    """Serves no unsigned search."""

    @override
    def needs_signature(self, tool: str, arguments: Json) -> bool:
        return tool == "search_jobs"


@misbehaviour("required-for-unenforced", trips={"required-signatures-enforced": "full_profile gave a result"})
class RequiredForUnenforced(Site):
    """Serves unsigned calls in a context that needs a signature."""

    @override
    def needs_signature(self, tool: str, arguments: Json) -> bool:
        return False


@misbehaviour(
    "unsigned-begin-served", trips={"required-signatures-enforced": "begin_application gave a result"}, needs=TEST_JOB
)
class UnsignedBeginServed(Site):
    """Lists begin_application in required_for, and does not enforce it."""

    signature_required_for = ("restricted_feed", "begin_application")

    @override
    def needs_signature(self, tool: str, arguments: Json) -> bool:
        return False


@misbehaviour(
    "refuses-target-uri",
    trips={"signature-accepted": "signed over @target-uri gave agent_signature_invalid"},
    needs=KEYRING,
)
class RefusesTargetUri(Site):
    """Knows only one of the two lawful ways to cover the URL."""

    @override
    def check_coverage(self, components: set[str]) -> None:
        super().check_coverage(components - {"@target-uri"})


@misbehaviour("skips-signature", trips={"signature-faults-refused": "a corrupt signature gave a result"}, needs=KEYRING)
class SkipsSignature(Site):
    """Never verifies the signature itself."""

    @override
    def check_signature(self, call: HttpCall, key: Json, algorithm: Any) -> None:
        pass


@misbehaviour(
    "skips-digest", trips={"signature-faults-refused": "the digest of another body gave a result"}, needs=KEYRING
)
class SkipsDigest(Site):
    """Never compares the digest with the body."""

    @override
    def check_digest(self, call: HttpCall) -> None:
        pass


@misbehaviour("skips-nonce", trips={"signature-faults-refused": "a used nonce gave a result"}, needs=KEYRING)
class SkipsNonce(Site):
    """Keeps no replay cache."""

    @override
    def check_nonce(self, parameters: Json) -> None:
        pass


@misbehaviour("skips-coverage", trips={"signature-faults-refused": "@query uncovered gave a result"}, needs=KEYRING)
class SkipsCoverage(Site):
    """Takes a signature over any components."""

    @override
    def check_coverage(self, components: set[str]) -> None:
        pass


@misbehaviour(
    "any-signature-window", trips={"signature-faults-refused": "a window of 301 s gave a result"}, needs=KEYRING
)
class AnySignatureWindow(Site):
    """Takes a signature however long it is valid for."""

    @override
    def check_freshness(self, created: int, expires: int) -> None:
        super().check_freshness(created, min(expires, created + 300))


@misbehaviour(
    "ignores-wire-algorithm",
    trips={"signature-faults-refused": "an alg that is not its key's gave agent_signature_invalid"},
    needs=KEYRING,
)
class IgnoresWireAlgorithm(Site):
    """Leaves an alg that contradicts the key to its signature library, which gives another code."""

    @override
    def algorithm_for(self, key: Json, parameters: Json) -> Any:
        return super().algorithm_for(key, {})


@misbehaviour("skips-binding", trips={"agent-binding-fixtures": "a stranger's id…gave a result"}, needs=KEYRING)
class SkipsBinding(Site):
    """Lets any signer claim any id."""

    @override
    async def check_binding(self, agent_id: str, origin: str) -> None:
        pass


@misbehaviour(
    "folds-agent-id", trips={"agent-binding-fixtures": "in capitals…expected agent_id_malformed"}, needs=KEYRING
)
class FoldsAgentId(Site):
    """Lower-cases an id that it must refuse."""

    @override
    def evaluate_binding(self, agent_id: str, origin: str, fetch: binding.Fetch) -> binding.Binding:
        return super().evaluate_binding(agent_id.lower(), origin, fetch)


@misbehaviour(
    "no-delegation",
    trips={"agent-binding-fixtures": "delegated-signer-listed…gave agent_identity_mismatch"},
    needs=KEYRING,
)
class NoDelegation(Site):
    """Never loads an agent's identity document."""

    @override
    def evaluate_binding(self, agent_id: str, origin: str, fetch: binding.Fetch) -> binding.Binding:
        return super().evaluate_binding(agent_id, origin, lambda url: None)


@misbehaviour(
    "binds-by-prefix",
    trips={"agent-binding-fixtures": "namespace-matches-on-label-boundary…gave a result"},
    needs=KEYRING,
)
class BindsByPrefix(Site):
    """Compares namespaces as plain text, not by labels."""

    @override
    def evaluate_binding(self, agent_id: str, origin: str, fetch: binding.Fetch) -> binding.Binding:
        if binding.is_agent_id(agent_id) and agent_id.startswith(binding.reverse(origin.removeprefix("https://"))):
            return binding.Binding(True, "namespace")
        return super().evaluate_binding(agent_id, origin, fetch)


@misbehaviour("loads-keys-from-loopback", trips={"keys-not-loaded-from-loopback": "made the provider connect"})
class LoadsKeysFromLoopback(Site):
    """Follows Signature-Agent to an internal address."""

    @override
    def may_reach(self, address: str) -> bool:
        return address == "127.0.0.1"
