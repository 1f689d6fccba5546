"""Token and frame budgets."""

from collections.abc import Iterator

from wireproof import Cases, Level, NotTested, Outcome, Violation, check, count, gather, probe, show
from wireproof.outcomes import Finding
from wireproof.rawjson import is_number
from wireproof_suite.cgp.answers import Answer, canonical_cost, content_bytes
from wireproof_suite.cgp.frame_rules import cost_findings
from wireproof_suite.cgp.frames import judge_frames
from wireproof_suite.cgp.session import PIPELINED, Session
from wireproof_suite.cgp.spec import SPEC


@probe
async def tight_answers(provider: Session) -> list[Answer]:
    """Budgets one short of what the sample took, so that something has to go; then the smallest budgets."""
    sample = await provider.served_sample()
    spent = sum(map(canonical_cost, sample.frames))
    tokens = [{"max_tokens": budget} for budget in dict.fromkeys([max(spent - 1, 0), 1, 0])]
    frames = [{"max_frames": budget} for budget in dict.fromkeys([len(sample.frames) - 1, 0])]
    return await gather(*(provider.query(**budget) for budget in tokens + frames))


def limit_findings(answer: Answer) -> Iterator[Finding]:
    max_tokens, max_frames = answer.query["max_tokens"], answer.query["max_frames"]
    spent = sum(
        frame["token_cost"]
        for frame in answer.frames
        if is_number(frame.get("token_cost")) and frame["token_cost"] < 2**32
    )
    if spent > max_tokens:
        yield Violation(
            f"B1: frames cost {spent} tokens, max_tokens is {max_tokens}",
            expected=f"at most {max_tokens}",
            observed=str(spent),
            exchange=answer.exchange,
        )
    if len(answer.frames) > max_frames:
        yield Violation(
            f"B4: {count(len(answer.frames), 'frame')} came back, max_frames is {max_frames}",
            expected=f"at most {max_frames}",
            observed=str(len(answer.frames)),
            exchange=answer.exchange,
        )


@check(
    "budget-honesty",
    spec=SPEC.section("7"),
    watch=True,
    probes=(tight_answers,),
    fix="Count `ceil(UTF-8 bytes / 4)` for each frame, and drop frames until both of the query's limits hold.",
)
async def budget_honesty(provider: Session) -> Outcome | str:
    """Every answer fits the query's max_tokens and max_frames, and each token_cost is the canonical count (B1, B3, B4).

    Asks again with budgets one short of what the sample took, and with budgets of 1 and 0.
    """
    cases = Cases()
    for answer in provider.answers:
        if PIPELINED not in answer.exchange.tags:
            for finding in limit_findings(answer):
                cases.add(f"max_tokens {answer.query['max_tokens']}, max_frames {answer.query['max_frames']}", finding)
    frames = judge_frames(provider, cost_findings, cases)
    if cases.outcomes:
        return cases.conclude()
    tight = await tight_answers(provider)
    tight[0].required("budget_unsatisfiable", "bad_request")
    has_wide_text = any(not content_bytes(frame).isascii() for _, frame in provider.served())
    return (
        f"{count(len(provider.answers), 'answer')} fit their budgets, {len(tight)} of them tight; "
        f"{count(frames, 'frame')} cost what they declare"
        + ("" if has_wide_text else " (all ASCII, so counting characters for bytes would not show)")
    )


@check(
    "truncation",
    spec=SPEC.section("5"),
    level=Level.SHOULD,
    fix="Set `truncated` to true whenever a candidate was left out for lack of room.",
)
async def truncation(provider: Session) -> str:
    """An answer that a budget has cut says so in `truncated`."""
    sample = await provider.served_sample()
    cut = [one for one in await tight_answers(provider) if one.has_frames and len(one.frames) < len(sample.frames)]
    if not cut:
        raise NotTested("no tighter budget made the provider leave a frame out")
    for answer in cut:
        if answer.result.get("truncated") is False:
            budget = {name: answer.query[name] for name in ("max_tokens", "max_frames")}
            raise Violation(
                f"§5: the budget {show(budget)} cut {len(sample.frames)} frames to {len(answer.frames)}, "
                "yet truncated is false",
                expected="truncated: true",
                observed="truncated: false",
                exchange=answer.exchange,
            )
    return f"{count(len(cut), 'cut answer')} said so"
