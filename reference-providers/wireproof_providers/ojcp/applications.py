"""The three tools that apply: begin, submit and status.

An apply path may carry three members of this site's own: `screening_questions`, `requires_user_mandate` and
`proof_delivery`.
"""

import hmac
import math
import secrets
import uuid
from functools import cached_property

from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.jobs import Jobs
from wireproof_providers.ojcp.mandates import Mandates
from wireproof_providers.ojcp.screening import answer_error
from wireproof_providers.ojcp.sessions import Application
from wireproof_providers.ojcp.verification import Verification
from wireproof_spec.ojcp.attribution import evaluate_submit_attribution
from wireproof_spec.ojcp.encoding import timestamp

_POLL_SECONDS = 30
_MOST_APPLICATIONS = 10_000


class Applications(Jobs, Mandates, Verification):
    @cached_property
    def applications(self) -> dict[str, Application]:
        return {}

    async def begin_application(self, arguments: Json, agent: Agent | None) -> Json:
        self.require_declaration(arguments)
        posting = self.find_job(arguments["job_id"], agent)
        application = Application(
            id=self.new_application_id(),
            token=self.new_session_token(),
            posting=posting,
            path=self.choose_path(posting, arguments.get("apply_path")),
            agent=agent,
            attribution=self.credit(self.evidence(posting["ojcp_id"], arguments, agent)),
            updated_at=self.clock(),
            expires_at=math.ceil(self.clock() + self.session_seconds),
        )
        application.steps = self.verification_steps(application)
        if application.steps:
            application.status = "pending_verification"
        if application.path.get("requires_user_mandate"):
            application.mandate_nonce = self.new_mandate_nonce()
        self.keep(application)
        return self.opened(application)

    async def submit_application(self, arguments: Json, agent: Agent | None) -> Json:
        """Nothing here waits, so a mandate is checked and consumed in one step."""
        application = self.find_application(arguments["application_id"])
        self.check_token(application, arguments["session_token"])
        self.check_signer(application, agent)
        answer = {"application_id": application.id}
        if not application.is_open:
            return answer | {"status": application.status}  # a retry makes no second application
        mandate_id = (
            self.require_mandate(application, arguments, agent)
            if application.path.get("requires_user_mandate")
            else None
        )
        if errors := self.verification_errors(application, arguments.get("verification_proofs", [])):
            return answer | {"status": "verification_failed", "verification_errors": errors}
        if errors := self.screening_errors(application, arguments.get("application_data", {})):
            return answer | {"status": "validation_failed", "screening_errors": errors}
        late_evidence = self.evidence(application.posting["ojcp_id"], arguments, agent)
        application.attribution = evaluate_submit_attribution(application.attribution, late_evidence)
        if mandate_id:
            self.used_mandates.add(mandate_id)
        self.accept(application, arguments)
        return answer | {"status": "submitted", "message": "Your application has been received."}

    async def check_application_status(self, arguments: Json, agent: Agent | None) -> Json:
        application = self.find_application(arguments["application_id"])
        self.limit_polling(application)
        status: Json = {
            "application_id": application.id,
            "status": application.status,
            "updated_at": timestamp(application.updated_at),
        }
        if application.status == "pending_verification":
            status["verification_status"] = {
                "steps_total": len(application.steps),
                "steps_completed": len(application.verified_steps),
                "pending_steps": [step["step_id"] for step in application.pending_steps],
                "completed_steps": sorted(application.verified_steps),
            }
        return status

    def accept(self, application: Application, arguments: Json) -> None:
        """Where a real site hands the application to its ATS. This one keeps no candidate's data."""
        application.status, application.updated_at = "submitted", self.clock()

    def receive_proof(self, application_id: str, proof: Json) -> None:
        """A verifier's callback, for a step whose proof the agent never sees."""
        application = self.find_application(application_id)
        step = next((step for step in application.pending_steps if step["step_id"] == proof["step_id"]), None)
        if not (application.is_open and step) or self.proof_error(proof, step, application):
            raise Refusal("invalid_field_value", "That proof completes no step of this application.")
        application.verified_steps.add(step["step_id"])
        if not application.pending_steps:
            application.status, application.updated_at = "pending_submission", self.clock()

    def require_declaration(self, arguments: Json) -> None:
        if "agent_declaration" not in arguments:
            raise Refusal("missing_required_field", "agent_declaration is required.")

    def choose_path(self, posting: Json, preferred: str | None) -> Json:
        usable: list[Json] = [
            path
            for path in posting.get("apply_paths", ())
            if path["supports_agent_submission"] and (not path.get("requires_verification") or self.verifiers_for(path))
        ]
        if not usable:
            raise Refusal("no_agent_apply_path", "This job has no path that an agent can submit through.")
        return next((path for path in usable if path["type"] == preferred), usable[0])

    def new_application_id(self) -> str:
        return str(uuid.uuid4())

    def new_session_token(self) -> str:
        return secrets.token_urlsafe(32)

    def new_mandate_nonce(self) -> str:
        return secrets.token_urlsafe(18)

    def keep(self, application: Application) -> None:
        if len(self.applications) >= _MOST_APPLICATIONS:
            ended = (id for id, one in self.applications.items() if one.expires_at < self.clock())
            if (oldest := next(ended, None)) is None:
                raise Refusal("provider_error", "Too many applications are open.")
            del self.applications[oldest]
        self.applications[application.id] = application

    def opened(self, application: Application) -> Json:
        credited = application.attribution
        members = {
            "application_id": application.id,
            "status": application.status,
            "apply_path": {name: value for name, value in application.path.items() if name != "screening_questions"},
            "session_token": application.token,
            "expires_at": timestamp(application.expires_at),
            "mandate_nonce": application.mandate_nonce,
            "screening_questions": application.path.get("screening_questions"),
            "verification_steps": application.steps,
            "verification_deadline": application.steps and timestamp(application.expires_at),
            "attribution": {"method": credited.method}
            | ({"referred_by": credited.referred_by} if credited.referred_by else {}),
        }
        return {name: value for name, value in members.items() if value}

    def find_application(self, id: str) -> Application:
        if id not in self.applications:
            raise Refusal("application_not_found", "No application has that id.")
        self.expire_if_due(self.applications[id])
        return self.applications[id]

    def expire_if_due(self, application: Application) -> None:
        if application.is_open and self.clock() >= application.expires_at:
            application.status, application.updated_at = "expired", application.expires_at

    def holds_token(self, application: Application, token: str) -> bool:
        return token.isascii() and hmac.compare_digest(token, application.token)

    def check_token(self, application: Application, token: str) -> None:
        if not self.holds_token(application, token):
            raise Refusal("invalid_session_token", "That is not this application's session token.")

    def check_signer(self, application: Application, agent: Agent | None) -> None:
        if application.agent and agent is None:
            raise Refusal("agent_signature_missing", "A signed request began this application.")
        if application.agent and agent and agent.id != application.agent.id:
            raise Refusal("forbidden", "Another agent began this application.")

    def screening_errors(self, application: Application, data: Json) -> list[Json]:
        answers = data.get("answers", {})
        return [
            {"question_id": question["question_id"], "error": error, "message": error.replace("_", " ")}
            for question in application.path.get("screening_questions", ())
            if (error := answer_error(question, answers.get(question["question_id"])))
        ]

    def limit_polling(self, application: Application) -> None:
        """A change of status may be read at once; only asking again for the same news is throttled."""
        last = application.polled_at
        if last is not None and application.updated_at <= last and (wait := last + _POLL_SECONDS - self.clock()) > 0:
            raise Refusal("rate_limited", "Poll once in 30 seconds at most.", retry_after=math.ceil(wait), status=429)
        application.polled_at = self.clock()
