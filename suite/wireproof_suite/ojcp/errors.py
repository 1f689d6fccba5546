"""Refusals: that they come, with the right code, in the right form."""

from wireproof import NotApplicable, NotTested, Outcome, Violation, check, count, each, probe
from wireproof.rawjson import JsonObject, dig
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_spec.ojcp.vocabulary import INPUT_ERRORS, TOOL_ERROR
from wireproof_suite.mcp.client import CredentialsNeeded, NotOpened, connect
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.judging import GATES, require_refusal, require_shape
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_ERRORS = cite("tool-errors")
_LOOKUPS = {"get_job_detail": "job", "get_employer_context": "employer", "check_application_status": "application"}
_BAD_SEARCHES: dict[str, JsonObject] = {"no query": {}, "a number for its query": {"query": 7}}


@probe
async def unknown(site: Session, tool: str, attempt: int = 1) -> Answer:
    return await site.call(tool, {f"{_LOOKUPS[tool]}_id": site.unknown_id()})


@probe
async def bad_search(site: Session, flaw: str = "no query") -> Answer:
    await site.first_search()
    return await site.call("search_jobs", _BAD_SEARCHES[flaw])


async def _unknown_job(site: Session) -> Answer:
    return await unknown(site, "get_job_detail")


@check(
    "not-found-codes",
    spec=_ERRORS,
    fix="Answer an unknown id with job_not_found, employer_not_found or application_not_found.",
)
async def not_found_codes(site: Session) -> Outcome:
    """An unknown job, employer or application draws its own not-found code.

    A provider that checks the form of an id first may answer invalid_field_value, which shows nothing.
    """

    async def judge(tool: str) -> str:
        answer = await unknown(site, tool)
        return require_refusal(
            f"{tool} of an unknown id", answer, [f"{_LOOKUPS[tool]}_not_found"], gates=(*GATES, *INPUT_ERRORS)
        )

    return (await each(_LOOKUPS, judge)).conclude("each unknown id drew its not-found code", any_pass=True)


@check(
    "bad-input-refused",
    spec=_ERRORS,
    fix="Check the arguments, and answer invalid_request, missing_required_field or invalid_field_value.",
)
async def bad_input_refused(site: Session) -> Outcome:
    """A search without a query, or with one that is not text, draws an input error."""

    async def judge(flaw: str) -> str:
        return require_refusal(f"a search with {flaw}", await bad_search(site, flaw), INPUT_ERRORS)

    return (await each(_BAD_SEARCHES, judge)).conclude("both faulty searches drew an input error")


@check(
    "error-envelope",
    spec=_ERRORS,
    watch=True,
    probes=(_unknown_job, bad_search),
    fix="Fail a call with a JSON-RPC error of code -32000 whose data has ojcp_version, error_code and message. "
    "MCP SDKs turn exceptions into isError results, so send the error yourself.",
)
async def error_envelope(site: Session) -> str:
    """Every failed tool call is a JSON-RPC error with code -32000, and a valid envelope as its data."""
    refusals = [
        one for one in site.traffic() if one.is_refusal and not one.is_throttled and not one.reply.needs_credentials
    ]
    if not refusals:
        raise NotTested("no call was refused: see bad-input-refused")
    for answer in refusals:
        if answer.reply.code != TOOL_ERROR:
            seen = (
                "an error envelope in a successful result"
                if answer.reply.describe() == "a result"
                else answer.reply.describe()
            )
            raise Violation(
                f"a failed {answer.tool} gave {seen}, expected JSON-RPC error -32000",
                expected="error -32000",
                observed=seen,
                exchange=answer.exchange,
            )
        data = answer.reply.error.get("data")
        require_shape(f"the error data of {answer.tool}", SHAPES["error"], data, answer.exchange)
    return f"{count(len(refusals), 'refusal')}, each error -32000 with a valid envelope"


@check(
    "auth-required-enforced",
    spec=cite("manifest-format"),
    fix="Refuse a call that has no credential, or declare auth.required as false.",
)
async def auth_required_enforced(site: Session) -> str:
    """A provider that declares auth.required serves no search without a credential."""
    if dig(await site.manifest(), "auth", "required") is not True:
        raise NotApplicable("the manifest does not declare auth.required")
    if "@" in site.run.url or "?" in await site.endpoint():
        raise NotTested("the URL may itself hold the credential, so it cannot be left out")
    arguments = (await site.sample()).arguments
    try:  # on a connection of its own, since a session may stand for the credential that opened it
        async with (await site.pace()).turn():
            mcp = await connect(
                site.run, await site.endpoint(), revision=(await site.connection()).revision, credentials=False
            )
    except CredentialsNeeded, NotOpened:
        return "no session opens without a credential"
    async with (await site.pace()).turn():
        answer = Answer("search_jobs", arguments, await mcp.call_tool("search_jobs", arguments))
        await mcp.close()
    if not answer.is_refusal:
        raise Violation(
            "auth.required is true, but a search without a credential was served",
            expected="unauthorized",
            observed=answer.outcome,
            exchange=answer.exchange,
        )
    return f"a search without a credential gave {answer.outcome}"
