"""Opening and submitting test applications. Whatever changes the provider passes through here."""

from dataclasses import dataclass
from typing import Unpack

from wireproof import Allow, NotTested, probe, show
from wireproof.rawjson import Json, JsonObject, is_integer, is_number, object_at, objects_at, strings_at, text_at
from wireproof.wire.origins import origin_of
from wireproof_suite.mcp import client
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.session import AGENT_ID, Session
from wireproof_suite.ojcp.signing import Signer

LABEL = "Wireproof conformance test: not a real application."
TEST_JOB = "pass --test-job with the id of a job that may be applied to"


def usual_signer(site: Session) -> Signer | None:
    return next(iter(site.signers), None)


def job_for_tests(site: Session) -> str:
    if not site.options.test_job:
        raise NotTested(TEST_JOB)
    return site.options.test_job[0]


async def begin(
    site: Session,
    job_id: str,
    signer: Signer | None,
    arguments: JsonObject | None = None,
    **options: Unpack[client.Options],
) -> Answer:
    """An argument that is None is left out."""
    await site.require(Allow.WRITE)
    usual = {
        "job_id": job_id,
        "agent_declaration": site.declaration(signer.agent_id if signer else AGENT_ID, applying=True),
    }
    sent = {name: value for name, value in (usual | (arguments or {})).items() if value is not None}
    return await site.call("begin_application", sent, signer, **options)


@dataclass(frozen=True)
class Application:
    site: Session
    answer: Answer

    @property
    def opened(self) -> JsonObject:
        return self.answer.payload

    @property
    def id(self) -> str:
        return str(self.opened["application_id"])

    @property
    def job_id(self) -> str:
        return str(self.answer.arguments["job_id"])

    @property
    def token(self) -> str:
        if not (token := text_at(self.opened, "session_token")):
            raise NotTested("begin_application gave no session_token", exchange=self.answer.exchange)
        return token

    @property
    def questions(self) -> list[JsonObject]:
        return [one for one in objects_at(self.opened, "screening_questions") if text_at(one, "question_id")]

    def submission(self) -> JsonObject:
        """The operator's --submission, over an answer to each required question."""
        given = self.site.options.submission or {}
        data = object_at(given, "application_data")
        answers = {one["question_id"]: _answer_to(one) for one in self.questions if one.get("required")}
        content = {"cover_letter": LABEL, **data, "answers": answers | object_at(data, "answers")}
        return {"application_id": self.id, "session_token": self.token, **given, "application_data": content}

    async def submit(self, signer: Signer | None, arguments: JsonObject | None = None) -> Answer:
        self.site.run.require(Allow.DISPOSABLE)
        for proof in objects_at(arguments, "verification_proofs"):
            self.site.run.secrets.add(proof["proof_token"])
        declared = {"agent_declaration": self.site.declaration(signer.agent_id if signer else AGENT_ID, applying=True)}
        return await self.site.call("submit_application", declared | self.submission() | (arguments or {}), signer)

    async def status(self) -> Answer:
        return await self.site.call("check_application_status", {"application_id": self.id}, usual_signer(self.site))

    async def server_origin(self) -> str:
        scheme, host, port = origin_of(await self.site.endpoint()) or ("", "", 0)
        return f"{scheme}://{f'[{host}]' if ':' in host else host}" + ("" if port in (80, 443) else f":{port}")


def application_from(site: Session, answer: Answer) -> Application:
    if not text_at(answer.payload, "application_id"):
        hint = "see begin-application-returns-session, --keyring and --consent-token"
        raise NotTested(
            f"no application opened for {show(answer.arguments['job_id'])}: begin_application gave "
            f"{answer.outcome}; {hint}",
            exchange=answer.exchange,
        )
    return Application(site, answer)


async def new_application(site: Session, job_id: str | None = None) -> Application:
    site.run.require(Allow.DISPOSABLE)
    return application_from(site, await begin(site, job_id or job_for_tests(site), usual_signer(site)))


@probe
async def first_begin(site: Session) -> Answer:
    """The one application that --allow write opens."""
    await site.require_tool("begin_application")
    return await begin(site, job_for_tests(site), usual_signer(site))


def _answer_to(question: JsonObject) -> Json:
    options, least, most = strings_at(question, "options"), question.get("min"), question.get("max")
    shortest, longest = question.get("min_length"), question.get("max_length")
    text = LABEL.ljust(min(shortest, 10_000) if is_integer(shortest) else 0, ".")[
        : longest if is_integer(longest) else None
    ]
    answers = {
        "boolean": True,
        "number": least if is_number(least) else most if is_number(most) else 1,
        "date": "2030-01-01",
        "single_select": next(iter(options), text),
        "multi_select": options[:1],
    }
    return answers.get(str(question.get("answer_type")), text)
