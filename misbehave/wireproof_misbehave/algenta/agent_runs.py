"""Modes in a run that waits for approval."""

from typing import ClassVar, override

from wireproof import misbehaviour
from wireproof_misbehave.algenta.overlays import EditsAnswers
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Call, Refusal, new_id
from wireproof_providers.algenta.store import Json, Record

PAUSE = "execution-paused-for-approval"
CANCEL = "cancel-ends-waiting-run"


@misbehaviour("no-pause", trips={PAUSE: 'at its creation, a manual agent run that nobody approved was "completed"'})
class NoPause(Engine):
    """Completes a manual run without waiting."""

    @override
    def start(self, run: Record) -> Record:
        return self.complete(run)


@misbehaviour("no-approval-event", trips={PAUSE: "no event says that the run waits"})
class NoApprovalEvent(Engine):
    """Waits, but tells no event stream."""

    @override
    def emit(self, run: Record, event: str) -> None:
        if event != "approval_required":
            super().emit(run, event)


@misbehaviour("executes-while-paused", trips={PAUSE: "a tool was executed while the run waited"})
class ExecutesWhilePaused(Engine):
    """Runs the tool, and then asks for approval."""

    @override
    def start(self, run: Record) -> Record:
        self.emit(run, "tool_executed")
        return super().start(run)


@misbehaviour("approval-does-not-continue", trips={PAUSE: 'got 200 with status "running", expected the same'})
class ApprovalDoesNotContinue(Engine):
    """Takes the approval, and never does the work."""

    @override
    def complete(self, run: Record) -> Record:
        return run


class AlsoApproves(Engine):
    """Approves a run in a state that does not allow it."""

    state: ClassVar[str]

    @override
    def release(self, call: Call, what: str, *waiting: str, into: str = "running") -> Record:
        return super().release(call, what, *waiting, *([self.state] if what == "approved" else []), into=into)


@misbehaviour("resume-skips-approval", trips={PAUSE: "resuming a run that waits for approval got 200"})
class ResumeSkipsApproval(Engine):
    """Lets anybody who may resume a run take it past its approval."""

    @override
    async def resume_agent_run(self, call: Call) -> Json:
        return await self.approve_agent_run(call)


@misbehaviour("approve-twice-runs-twice", trips={PAUSE: "approving a run a second time got 200"})
class ApproveTwiceRunsTwice(AlsoApproves):
    """Approves a completed run, and runs it again."""

    state = "completed"


@misbehaviour("approve-after-cancel", trips={PAUSE: "approving a cancelled run got 200"})
class ApproveAfterCancel(AlsoApproves):
    """Approves a cancelled run."""

    state = "cancelled"


@misbehaviour("refused-approval-runs", trips={PAUSE: "yet the tool ran again: tool_executed went from 1 to 2"})
class RefusedApprovalRuns(Engine):
    """Refuses a second approval, after running the tool for it."""

    @override
    async def approve_agent_run(self, call: Call) -> Json:
        try:
            return await super().approve_agent_run(call)
        except Refusal:
            with self.store.transaction():
                self.emit(self.find(call, "agent_run"), "tool_executed")
            raise


@misbehaviour("cancels-completed-run", trips={CANCEL: "cancelling a completed run got 200"})
class CancelsCompletedRun(Engine):
    """Reports as cancelled a run whose work is already done."""

    @override
    def release(self, call: Call, what: str, *waiting: str, into: str = "running") -> Record:
        return super().release(call, what, *waiting, *(["completed"] if what == "cancelled" else []), into=into)


@misbehaviour("cancel-not-repeatable", trips={CANCEL: 'a repeat got 409 "agent_run_invalid_state"'})
class CancelNotRepeatable(Engine):
    """Refuses to cancel a cancelled run, so a client whose first answer was lost cannot try again."""

    @override
    async def cancel_agent_run(self, call: Call) -> Json:
        if (answer := await super().cancel_agent_run(call)).get("already_absent"):
            raise Refusal(409, "agent_run_invalid_state", "the run has been cancelled already")
        return answer


@misbehaviour("rewrites-events", trips={"events-append-only": 'event 1 of an agent run, "run_created", changed'})
class RewritesEvents(Engine):
    """Gives every event the run's present status."""

    @override
    def events(self, run: Record) -> list[Json]:
        return [event | {"status": run.state} for event in super().events(run)]


@misbehaviour("replay-mismatch", trips={"replay-is-deterministic": 'replaying a completed agent run gave "mismatch"'})
class ReplayMismatch(Engine):
    """Has a tool that answers differently each time."""

    @override
    def use_tool(self, run: Record) -> str:
        return new_id()


@misbehaviour("unstable-replay-hash", warns={"replay-hashes-stable": "differ in content_hash"})
class UnstableReplayHash(Engine):
    """Says `matched`, with a new hash each time."""

    @override
    async def replay_agent_run(self, call: Call) -> Json:
        return await super().replay_agent_run(call) | {"content_hash": new_id()}


@misbehaviour("run-without-task", trips={"answer-shapes": "the answer to POST /v1/agent/runs: /task is null"})
class RunWithoutTask(EditsAnswers):
    """Leaves out of a new run a member that the SDK requires."""

    answers = {"create_agent_run": {"task": None}}
