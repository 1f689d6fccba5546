"""Agent runs: work that can wait for a person, with events and checkpoints from which it can be replayed."""

import json
import re

from starlette.responses import Response

from wireproof_providers.algenta.decisions import Decisions
from wireproof_providers.algenta.service import Call, Refusal, digest, new_id, paging
from wireproof_providers.algenta.store import Json, Record
from wireproof_spec.algenta.models import EventsWanted, NewAgentRun, Page, Replay

_TOOL = "add_numbers"


class AgentRuns(Decisions):
    async def create_agent_run(self, call: Call) -> Json:
        request = call.parse(NewAgentRun).model_dump()
        body: Json = {**request, **self.snapshots(call), "request_hash": digest(request), "result": None}
        with self.store.transaction():
            run = self.create(call, "agent_run", "paused", body)
            self.emit(run, "run_created")
            return self.checkpointed(run if request["start_paused"] else self.start(run))

    async def resume_agent_run(self, call: Call) -> Json:
        with self.store.transaction():
            return self.checkpointed(self.start(self.release(call, "resumed", "paused")))

    async def approve_agent_run(self, call: Call) -> Json:
        with self.store.transaction():
            return self.checkpointed(self.complete(self.release(call, "approved", "requires_approval")))

    async def cancel_agent_run(self, call: Call) -> Json:
        run = self.store.get(call.caller.org, "agent_run", call.id)
        if run is None or run.state == "cancelled":
            return (self.run_view(run) if run else {"run_id": call.id}) | {"already_absent": True}
        with self.store.transaction():
            run = self.release(call, "cancelled", "paused", "requires_approval", into="cancelled")
            return self.checkpointed(run)

    def release(self, call: Call, what: str, *waiting: str, into: str = "running") -> Record:
        """Take a run out of the state in which it waits, at a person's word."""
        run = self.find(call, "agent_run")
        if run.state not in waiting:
            raise Refusal(409, "agent_run_invalid_state", f"a run that is {run.state} cannot be {what}")
        run = self.moved(run, into, f"run_{what}")
        self.audit(call, run, what)
        return run

    def start(self, run: Record) -> Record:
        run = self.moved(run, "running", "tool_selected")
        if run.body["approval_mode"] == "manual":
            return self.moved(run, "requires_approval", "approval_required")
        return self.complete(run)

    def complete(self, run: Record) -> Record:
        self.emit(run, "tool_executed")
        return self.moved(run, "completed", "run_completed", result=self.use_tool(run), tools_used=[_TOOL])

    def use_tool(self, run: Record) -> str:
        """This agent has one tool: it adds up the whole numbers in its task."""
        return str(sum(map(int, re.findall(r"\b\d{1,15}\b", run.body["task"]))))

    def moved(self, run: Record, state: str, event: str, **changes: object) -> Record:
        if not (moved := self.store.move(run, run.state, state, updated_at=self.now(), **changes)):
            raise Refusal(409, "agent_run_invalid_state", "another request moved the run first")
        self.emit(moved, event)
        return moved

    def emit(self, run: Record, event: str) -> None:
        entry = {"event_id": new_id(), "event_type": event, "status": run.state, "created_at": self.now()}
        self.store.append(run.org, f"events/{run.id}", entry | {"message": event.replace("_", " ")})

    def events(self, run: Record) -> list[Json]:
        return self.store.read(run.org, f"events/{run.id}")

    def checkpointed(self, run: Record) -> Json:
        """Record what a replay of the run so far must arrive at, and return the run."""
        log, events = f"checkpoints/{run.id}", self.events(run)
        checkpoint = {
            "checkpoint_id": new_id(),
            "checkpoint_index": self.store.length(run.org, log),
            "run_id": run.id,
            "status": run.state,
            "event_start_index": 0,
            "event_end_index": len(events),
            "decision_hash": digest(run.body["result"]),
            "content_hash": digest(events),
            "created_at": self.now(),
        }
        lineage = ("request_hash", "policy_snapshot_id", "schema_snapshot_id", "manifest_version")
        self.store.append(run.org, log, checkpoint | {name: run.body[name] for name in lineage})
        return self.run_view(run)

    async def replay_agent_run(self, call: Call) -> Json:
        run, wanted = self.find(call, "agent_run"), call.parse(Replay).checkpoint_id
        checkpoints = self.store.read(run.org, f"checkpoints/{run.id}", newest_first=True)
        if not (checkpoint := next((one for one in checkpoints if wanted in (None, one["checkpoint_id"])), None)):
            raise Refusal(404, "checkpoint_not_found", "the run has no such checkpoint")
        events = self.events(run)[: checkpoint["event_end_index"]]
        result = self.use_tool(run) if checkpoint["status"] == "completed" else None
        again = checkpoint | {"decision_hash": digest(result), "content_hash": digest(events)}
        return again | {
            "replay_status": "matched" if again == checkpoint else "mismatch",
            "compared_event_count": len(events),
            "checkpoint_count": len(checkpoints),
        }

    async def get_agent_run(self, call: Call) -> Json:
        return self.run_view(self.find(call, "agent_run"))

    async def list_agent_runs(self, call: Call) -> Json:
        page, status = call.parse(Page), call.body.get("status", "None")  # the SDK spells an unset filter so
        runs = [run for run in self.store.all(call.caller.org, "agent_run") if status in ("None", run.state)]
        shown = runs[(page.page - 1) * page.limit :][: page.limit]
        return {"data": [self.run_view(run) for run in shown], **paging(page, len(runs))}

    async def get_agent_run_events(self, call: Call) -> Json | Response:
        run, wanted = self.find(call, "agent_run"), call.parse(EventsWanted)
        events = self.events(run)
        summary = {"run_id": run.id, "total_events": len(events)}
        if not wanted.stream:
            return summary | {"data": events[: wanted.limit]}
        frames: list[Json] = [{"type": "agent.run.event", "run_id": run.id, "event": one} for one in events]
        frames = [*frames[: wanted.limit], summary | {"type": "agent.run.completed", "status": run.state}]
        return Response("".join(f"data: {json.dumps(frame)}\n\n" for frame in frames), media_type="text/event-stream")

    async def get_agent_run_checkpoints(self, call: Call) -> Json:
        run = self.find(call, "agent_run")
        checkpoints = self.store.read(run.org, f"checkpoints/{run.id}")
        return {"run_id": run.id, "data": checkpoints, "total_checkpoints": len(checkpoints)}

    def run_view(self, run: Record) -> Json:
        pending = {"paused": "resume", "requires_approval": "approve"}.get(run.state)
        return {"run_id": run.id, "status": run.state, "pending_action": pending, "replayable": True, **run.body}
