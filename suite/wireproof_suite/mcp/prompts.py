"""Prompts, and completing their arguments."""

from wireproof import Level, NotApplicable, NotTested, Outcome, Violation, check, count, each, show
from wireproof.rawjson import JsonObject, objects_at, text_at
from wireproof.wire.exchange import OPAQUE
from wireproof_spec.mcp.names import INVALID_PARAMS, METHOD_NOT_FOUND
from wireproof_suite.mcp.content import judge_content
from wireproof_suite.mcp.era import Era, per_era
from wireproof_suite.mcp.evidence import got
from wireproof_suite.mcp.resources import judge_list_shape, texts_listed
from wireproof_suite.mcp.spec import modern

_PROMPTS = modern("server/prompts")
_COMPLETION = modern("server/utilities/completion")
_SAMPLE = 3


def required_arguments(prompt: JsonObject) -> list[str]:
    return [str(one.get("name")) for one in objects_at(prompt, "arguments") if one.get("required") is True]


async def named_prompts(era: Era) -> list[JsonObject]:
    return [prompt for prompt in await era.items("prompts/list") if text_at(prompt, "name") is not None]


@check("prompts-list-shape", spec=_PROMPTS, fix="Give each prompt a `name`, and its `arguments` as an array.")
@per_era()
async def prompts_list_shape(era: Era) -> str:
    """Every page of `prompts/list` has its shape."""
    listing = await era.listing("prompts/list")
    judge_list_shape(era, listing)
    return f"{count(len(listing.items), 'prompt')} on {count(len(listing.pages), 'page')}"


@check(
    "prompts-get-shape",
    spec=_PROMPTS,
    fix="Return `messages`, each with the role `user` or `assistant` and one content block.",
)
@per_era()
async def prompts_get_shape(era: Era) -> Outcome:
    """The result of `prompts/get` has its shape.

    Gets up to three prompts, those that need no arguments first. Invented arguments may be refused.
    """

    async def judge(prompt: JsonObject) -> str:
        params = {"name": prompt["name"], "arguments": dict.fromkeys(required_arguments(prompt), "1")}
        return judge_content(
            era, await era.ask("prompts/get", params, tags=[OPAQUE]), f"the prompt {show(prompt['name'])}"
        )

    sample = sorted(await named_prompts(era), key=lambda prompt: bool(required_arguments(prompt)))[:_SAMPLE]
    cases = await each(sample, judge, name=lambda prompt: show(prompt["name"]))
    return cases.conclude(f"{count(len(sample), 'prompt')} asked for", any_pass=True)


@check(
    "prompts-unknown",
    spec=_PROMPTS,
    level=Level.SHOULD,
    fix="Answer a prompt name that you do not have with error -32602.",
)
@per_era()
async def prompts_unknown(era: Era) -> str:
    """A prompt that does not exist gets error -32602."""
    await era.listing("prompts/list")
    reply = await era.ask("prompts/get", {"name": era.absent_name()}, tags=[OPAQUE])
    if reply.lacks_code(INVALID_PARAMS):
        raise Violation(**got("a prompt that does not exist", reply, "error -32602"))
    return "a prompt that does not exist got error -32602"


@check(
    "prompts-missing-argument",
    spec=_PROMPTS,
    level=Level.SHOULD,
    fix="Answer a request that lacks a required argument with error -32602.",
)
@per_era()
async def prompts_missing_argument(era: Era) -> str:
    """A prompt that is asked for without a required argument gets error -32602."""
    prompt = next(filter(required_arguments, await named_prompts(era)), None)
    if prompt is None:
        raise NotApplicable("no prompt has a required argument")
    reply = await era.ask_wrongly("prompts/get", {"name": prompt["name"], "arguments": {}}, OPAQUE)
    asked = f"the prompt {show(prompt['name'])} without {show(required_arguments(prompt)[0])}"
    if reply.lacks_code(INVALID_PARAMS):
        raise Violation(**got(asked, reply, "error -32602"))
    return f"{asked} got error -32602"


async def completable(era: Era) -> tuple[JsonObject, str]:
    """A reference to a listed prompt or template, and the name of one of its arguments."""
    listings = await era.served_listings()
    for prompt in listings["prompts/list"].items if "prompts/list" in listings else ():
        if (argument := text_at(prompt, "arguments", 0, "name")) and text_at(prompt, "name"):
            return {"type": "ref/prompt", "name": prompt["name"]}, argument
    if listing := listings.get("resources/templates/list"):
        for template, _ in texts_listed(listing, "uriTemplate"):
            if (variable := template.partition("{")[2].partition("}")[0]).isidentifier():
                return {"type": "ref/resource", "uri": template}, variable
    raise NotApplicable("no prompt or template has an argument to complete")


@check(
    "completion-shape",
    spec=_COMPLETION,
    fix="Return `completion.values`, at most 100 strings; or do not declare `completions`.",
)
@per_era()
async def completion_shape(era: Era) -> str:
    """A server that declares `completions` answers `completion/complete` with at most 100 strings.

    2024-11-05 has no such capability, so there the method may be absent.
    """
    is_declarable = era.revision >= "2025-03-26"
    if is_declarable:
        era.require("completions")
    reference, argument = await completable(era)
    await era.require_refusals()
    params = {"ref": reference, "argument": {"name": argument, "value": ""}}
    reply = await era.ask("completion/complete", params, tags=[OPAQUE])
    if reply.code == METHOD_NOT_FOUND and not is_declarable:
        raise NotApplicable("the server does not offer completion")
    if reply.code == METHOD_NOT_FOUND:
        raise Violation(**got("completions is declared, but completion/complete", reply, "a result"))
    return judge_content(era, reply, f"completing {show(argument)}")


@check(
    "completion-unknown-ref",
    spec=_COMPLETION,
    level=Level.SHOULD,
    fix="Answer a reference to a prompt that you do not have with error -32602.",
)
@per_era(since="2025-03-26")
async def completion_unknown_ref(era: Era) -> str:
    """Completing an argument of a prompt that does not exist gets error -32602."""
    era.require("completions")
    await era.require_refusals()
    params = {"ref": {"type": "ref/prompt", "name": era.absent_name()}, "argument": {"name": "a", "value": ""}}
    reply = await era.ask("completion/complete", params)
    if reply.code == METHOD_NOT_FOUND:
        raise NotTested("completion/complete is not served; see completion-shape")
    if reply.lacks_code(INVALID_PARAMS):
        raise Violation(**got("completing for a prompt that does not exist", reply, "error -32602"))
    return "completing for a prompt that does not exist got error -32602"
