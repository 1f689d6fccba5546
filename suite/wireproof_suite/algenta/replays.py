"""The same computation gives the same result."""

from contextlib import suppress

from wireproof import Level, NotTested, Outcome, Passed, Violation, gather, probe, show
from wireproof.rawjson import JsonObject, object_at
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_spec.algenta import schemas
from wireproof_suite.algenta import agent_runs
from wireproof_suite.algenta.session import MAY_FAIL, Blocked, Session, require
from wireproof_suite.algenta.spec import SDK, probe_check, scenario, scenario_check
from wireproof_suite.algenta.upstream import recorded

_SEED = 20_240_229
_HASHES = ("request_hash", "decision_hash", "content_hash")


async def _simulate(engine: Session, seed: int, shift: int = 0) -> Exchange:
    variables = {"revenue": {"low": 80 + shift, "high": 200 + shift}, "cost": {"low": 40, "high": 120}}
    scenario = {"variables": variables, "objective": "maximize_net_value"}
    body = {"mode": "auto", "runs": 200, "seed": seed, "scenario": scenario}
    lacking = "an engine that simulates, with its compute worker on"
    try:
        answer = await engine.attempt("POST /v1/simulate", lacking=lacking, json=body, shape=schemas.SIMULATION)
    except Blocked as blocked:
        raise Blocked(blocked.evidence, "needs_infra", blocked.exchanges[0]) from None
    require(object_at(answer.json, "metrics"), "a simulation gave no metrics", "answer-shapes")
    return answer


@probe
async def _original(engine: Session) -> Exchange:
    return await _simulate(engine, _SEED)


@probe
async def _variations(engine: Session) -> list[Exchange]:
    """The same again; with a range moved far away; with another seed."""
    await _original(engine)
    return await gather(_simulate(engine, _SEED), _simulate(engine, _SEED, shift=100_000), _simulate(engine, _SEED + 1))


def _figures(simulation: Exchange) -> JsonObject:
    """What a seed decides: not the id or the timings."""
    groups = ("metrics", "percentiles")
    figures = {
        f"{group}.{name}": value for group in groups for name, value in object_at(simulation.json, group).items()
    }
    return figures | {"result_hash": simulation.object.get("result_hash")}


def _same_metrics(one: Exchange, other: Exchange) -> bool:
    return bool(one.object["metrics"] == other.object["metrics"])


@probe
async def _replays(engine: Session) -> list[Exchange]:
    """Two replays of a completed agent run; none if the engine has no such thing."""
    with suppress(NotTested):
        pause = await agent_runs.pause(engine)
        if pause.approval.object.get("status") == "completed":
            route, body = "POST /v1/agent/runs/{id}/replay", {"checkpoint_id": None}
            replays = [
                await engine.call(route, pause.run.id, json=body, shape=schemas.REPLAY, tags=[MAY_FAIL]) for _ in "12"
            ]
            return replays if all(map(succeeded, replays)) else []
    return []


@scenario_check(
    "replay-is-deterministic",
    spec=scenario(12),
    probes=(_variations,),
    fix="Let the request and its seed decide the result: no clock, shared generator or unordered sum.",
)
async def replay_is_deterministic(engine: Session) -> Outcome:
    """A computation that is repeated from the same input and seed gives the same result.

    Simulates twice with one seed and, as a control, with a range moved far away. An agent run's replay must match
    too; but that is the engine's own claim, so it can fail the scenario and never pass it.
    """
    replays = await _replays(engine)
    for replay in replays:
        if replay.object.get("replay_status") == "mismatch":
            code = replay.object.get("failure_code")
            raise Violation(
                'replaying a completed agent run gave "mismatch", expected "matched"'
                + (f"; its failure_code is {show(code)}" if code else ""),
                expected='"matched"',
                observed='"mismatch"',
                exchange=replay,
            )
    original, (again, control, _) = await _original(engine), await _variations(engine)
    first, second = _figures(original), _figures(again)
    for name in first | second:
        if first.get(name) != second.get(name):
            raise Violation(
                f"two simulations with one input and seed differ: {name} is {show(first.get(name))}, "
                f"then {show(second.get(name))}",
                expected=show(first.get(name)),
                observed=show(second.get(name)),
                exchange=[original, again],
            )
    if _same_metrics(original, control):
        raise Violation(
            "the metrics stay the same when the revenue rises by 100,000, so they repeat only because they "
            "are constant",
            expected="other metrics for another input",
            observed=show(control.object["metrics"]),
            exchange=[original, control],
        )
    claims = [replay.object.get("replay_status") for replay in replays]
    details = recorded(
        "repeat=identical control=different", surface="simulate", result_hash=first["result_hash"], replays=claims
    )
    seen = "a seeded simulation repeated exactly, and another input changed it"
    return Passed(seen + (f"; an agent run's replays gave {show(claims)}" if claims else ""), details=details)


@probe_check("seed-is-used", spec=SDK, level=Level.SHOULD, fix="Seed the generator with the request's `seed`.")
async def seed_is_used(engine: Session) -> str:
    """Another seed gives another sample."""
    original, (again, control, reseeded) = await _original(engine), await _variations(engine)
    is_sound = _same_metrics(original, again) and not _same_metrics(original, control)
    require(is_sound, "the input does not decide the result", "replay-is-deterministic")
    if _same_metrics(original, reseeded):
        raise Violation(
            f"the seeds {_SEED} and {_SEED + 1} give the very same metrics",
            expected="other metrics",
            observed=show(reseeded.object["metrics"]),
            exchange=[original, reseeded],
        )
    return "another seed gave other metrics"


@probe_check(
    "replay-hashes-stable", spec=SDK, level=Level.SHOULD, fix="Hash the run's record, not the replay's own id or time."
)
async def replay_hashes_stable(engine: Session) -> str:
    """Two replays of one agent run give the same hashes."""
    replays = await _replays(engine)
    if not replays or not all(replays[0].object.get(name) for name in _HASHES):
        raise NotTested("no replay gave hashes: this needs an engine that replays a completed agent run")
    is_mismatch = any(replay.object.get("replay_status") == "mismatch" for replay in replays)
    require(not is_mismatch, "a replay does not match", "replay-is-deterministic")
    for name in _HASHES:
        first, second = (show(replay.object.get(name)) for replay in replays)
        if first != second:
            raise Violation(
                f"two replays of one agent run differ in {name}: {first}, then {second}",
                expected=first,
                observed=second,
                exchange=replays,
            )
    return "two replays gave the same three hashes"
