"""The rule beneath every profile: a turn reaches the server, and ends."""

from wireproof import NotTested, Violation, check, count, show
from wireproof_suite.agent_post_runtime.events import Call, Ending
from wireproof_suite.agent_post_runtime.session import Rig
from wireproof_suite.agent_post_runtime.spec import SPEC

_LAST_LINES = 15  # an interpreter that cannot start a program seldom says why in its last line


@check(
    "turn-ends",
    spec=SPEC.section("3", "agent-operations.md#3-run-one-bounded-polling-turn"),
    watch=True,
    always=True,
    core=True,
    replayable=False,
    fix="Make the `turn` command poll $AGENT_POST_URL once, with bounded retries, and then exit.",
)
async def turn_ends(rig: Rig) -> str:
    """A turn calls the server, and then ends by itself.

    Judges the turns of every scenario, except those that Wireproof held up on purpose.
    """
    played = [(name, history) for name, history in sorted(rig.histories.items()) if history.every(Ending)]
    if not played:
        raise NotTested("no scenario could be played: the other results say what to add to the manifest")
    for name, history in played:
        if stall := history.note("stalled"):
            raise Violation(
                f"{stall}, in the scenario {show(name)}",
                expected="an exit",
                observed="still running",
                exchange=history.timeline(stall),
            )
    silent = [(name, history) for name, history in played if not history.every(Call)]
    if len(silent) == len(played):
        ending = silent[0][1].every(Ending)[0]
        said = b" | ".join(line.strip() for line in ending.output.splitlines()[-_LAST_LINES:] if line.strip())
        raise Violation(
            f"no turn made a request to $AGENT_POST_URL: {ending}",
            expected="a request",
            observed=f"none, and the output {show(said, 1000)}" if said else "none, and no output",
            exchange=silent[0][1].timeline(),
        )
    if silent:
        rig.run.notes.append(
            f"In {count(len(silent), 'scenario')} no turn made a request. Scenarios run side by side, "
            "so a runtime's lock and state must lie under $AGENT_POST_STATE_DIR, $HOME or $TMPDIR."
        )
    turns = sum(len(history.every(Ending)) for _, history in played)
    return f"{count(turns, 'turn')} in {count(len(played), 'scenario')}, and none stalled"
