"""Steps of mandate verification, each skipped or given away."""

from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import KEYRING, MANDATE_JOB, EditsAnswers, Site
from wireproof_providers.mcp.server import Tool
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.sessions import Application
from wireproof_spec.ojcp.mandates import Decision, MandateCase

_SIGNED = (*MANDATE_JOB, *KEYRING)


class Overlooks(Site):
    overlooked = ""

    @override
    def decide(self, case: MandateCase) -> Decision:
        decision = super().decide(case)
        return Decision(True) if decision.failure == self.overlooked else decision


@misbehaviour(
    "mandate-undocumented", trips={"mandate-documented": "no tool description mentions one"}, needs=MANDATE_JOB
)
class MandateUndocumented(Site):
    """Needs a mandate, and does not say so."""

    @override
    def describe_tool(self, tool: Tool) -> Json:
        return super().describe_tool(tool) | {"description": tool.name}


@misbehaviour("no-mandate-nonce", trips={"mandate-nonce": "/mandate_nonce is missing"}, needs=MANDATE_JOB)
class NoMandateNonce(EditsAnswers):
    """Gives no nonce to bind a mandate to."""

    begun = {"mandate_nonce": None}


@misbehaviour("constant-mandate-nonce", trips={"mandate-nonce": "mandate nonces can be guessed"}, needs=MANDATE_JOB)
class ConstantMandateNonce(Site):
    """Gives every application the same nonce."""

    @override
    def new_mandate_nonce(self) -> str:
        return "nonce"


@misbehaviour(
    "mandate-for-any-key", trips={"mandate-fixtures": "the fixture wrong-agent-key gave a result"}, needs=_SIGNED
)
class MandateForAnyKey(Overlooks):
    """Lets any agent key use a mandate."""

    overlooked = "mandate_agent_key_mismatch"


@misbehaviour(
    "mandate-for-any-action",
    trips={"mandate-fixtures": "the fixture wrong-employer-on-shared-ats gave a result"},
    needs=_SIGNED,
)
class MandateForAnyAction(Overlooks):
    """Does not compare the action statement."""

    overlooked = "mandate_action_mismatch"


@misbehaviour(
    "mandates-never-expire", trips={"mandate-fixtures": "the fixture expired-mandate gave a result"}, needs=_SIGNED
)
class MandatesNeverExpire(Overlooks):
    """Ignores a mandate's times."""

    overlooked = "mandate_expired"


@misbehaviour(
    "mandates-reusable", trips={"mandate-fixtures": "the fixture replayed-mandate gave a result"}, needs=_SIGNED
)
class MandatesReusable(Overlooks):
    """Takes a mandate id twice."""

    overlooked = "mandate_replayed"


@misbehaviour(
    "mandate-signature-unchecked", trips={"mandate-fixtures": "forged-issuer-signature gave a result"}, needs=_SIGNED
)
class MandateSignatureUnchecked(Site):
    """Believes whatever names an admitted issuer."""

    @override
    def is_from_its_issuer(self, credential: str, claims: Json) -> bool:
        return True


@misbehaviour("names-mandate-failure", trips={"mandate-failures-alike": "reveals which step failed"}, needs=_SIGNED)
class NamesMandateFailure(Site):
    """Says which step a mandate failed."""

    @override
    def mandate_refusal(self, failure: str) -> Refusal:
        return Refusal("user_mandate_required", f"The mandate was refused: {failure}.")


@misbehaviour(
    "mandate-without-signature",
    trips={"mandate-needs-verified-agent": "an unsigned request gave user_mandate_required"},
    needs=_SIGNED,
)
class MandateWithoutSignature(Site):
    """Treats an unsigned request as one that merely lacks a good mandate."""

    @override
    def check_signer(self, application: Application, agent: Agent | None) -> None:
        if agent:
            super().check_signer(application, agent)

    @override
    def require_mandate(self, application: Application, arguments: Json, agent: Agent | None) -> str | None:
        if agent is None:
            raise self.mandate_refusal("unsigned")
        return super().require_mandate(application, arguments, agent)
