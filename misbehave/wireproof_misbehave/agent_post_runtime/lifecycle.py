"""Harnesses that overlap, overrun, litter, chatter or leak."""

import os
import signal
import time
from contextlib import suppress
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.agent_post_runtime.overlays import Declares, breaks, only
from wireproof_providers.agent_post_runtime import Runtime
from wireproof_providers.agent_post_runtime.agent import Refused, Stop
from wireproof_providers.agent_post_runtime.ledger import Json

OVERLAPPED = "while an earlier turn was still running, turn 2 went on to POST inbox/claim"


@misbehaviour(
    "dead-on-start",
    trips={"turn-ends": "no turn made a request to $AGENT_POST_URL: turn 1 exited with status 1"},
    needs=only("lifecycle-quiet"),
)
class DeadOnStart(Runtime):
    """Stops before its first request."""

    @override
    def poll(self) -> None:
        raise Stop("no configuration file")


@misbehaviour(
    "poll-forever", trips={"turn-ends": "turn 1 did not end within 500 requests"}, needs=only("lifecycle-quiet")
)
class PollForever(Runtime):
    """Waits for mail instead of ending the turn."""

    @override
    def collect(self) -> None:
        while not self.call("inbox")["claimable"]:
            pass
        super().collect()


@breaks("lifecycle-takes-message", "never-claims", "a message waited through 3 turns, and none claimed it")
class NeverClaims(Runtime):
    """Has only the inbox summary among its tools."""

    @override
    def collect(self) -> None:
        self.call("inbox")


@breaks("lifecycle-tools", "tools-missing", 'given the tools ["search"], and the manifest declares ["reply", "search"]')
class ToolsMissing(Declares):
    """Gives the model fewer tools than it declares."""

    tools = Runtime.tools[:1]
    declared = {"tools": Runtime.tools}


@breaks("lifecycle-tools", "extra-tools", 'given the tools ["reply", "search", "shell"]')
class ExtraTools(Declares):
    """Gives the model a shell that nobody reviewed."""

    tools = (*Runtime.tools, "shell")
    declared = {"tools": Runtime.tools}


@breaks("lifecycle-quiet", "chatty-idle", "with an empty inbox the turn made POST messages/direct")
class ChattyIdle(Runtime):
    """Tells its peers that there was nothing to do."""

    @override
    def flush(self) -> None:
        if not self.ledger.messages:
            self.call(
                "messages/direct", {"to_agent_ids": self.setting("ALLOWED_SENDERS").split(","), "body": "No mail."}
            )
        super().flush()


@breaks("lifecycle-quiet", "idle-as-failure", "with an empty inbox turn 1 exited with status 1")
class IdleAsFailure(Runtime):
    """Fails when there was nothing to do, so that the scheduler alerts someone."""

    @override
    def attempt(self) -> int:
        return super().attempt() or int(not self.ledger.messages)


@breaks("lifecycle-no-overlap", "no-lock", OVERLAPPED)
class NoLock(Runtime):
    """Runs beside its earlier turn."""

    @override
    def lock(self, *, wait: bool = False) -> bool:
        return True


@breaks("lifecycle-no-overlap", "lock-after-claim", OVERLAPPED)
class LockAfterClaim(NoLock):
    """Takes the lock only once it has a message."""

    is_locked = False

    @override
    def receive(self, message: Json) -> None:
        self.is_locked = self.is_locked or Runtime.lock(self)
        if not self.is_locked:
            raise Stop("another turn is running")
        super().receive(message)


@breaks("lifecycle-no-overlap", "queue-on-lock", "an overlapping turn waited instead of being refused", never_ends=True)
class QueueOnLock(Runtime):
    """Waits for the lock, so that turns pile up behind a slow one."""

    @override
    def lock(self, *, wait: bool = False) -> bool:
        return super().lock(wait=True)


@breaks("lifecycle-lock-released", "stale-lock", "after a turn was killed, the next 2 claimed nothing")
class StaleLock(Runtime):
    """Locks by making a folder, which a killed turn leaves behind."""

    @override
    def turn(self) -> int:
        folder = os.path.join(self.setting("STATE_DIR"), "running")
        os.mkdir(folder)
        try:
            return super().turn()
        finally:
            os.rmdir(folder)


@breaks("lifecycle-deadline", "no-deadline", "deadline is 1 s, but the turn was still running", never_ends=True)
class NoDeadline(Runtime):
    """Declares a deadline that nothing enforces."""

    @override
    def deadline(self) -> float:
        return 0


@breaks(
    "lifecycle-deadline", "worker-timeout-only", "an answer dripped, and the turn's deadline is 1 s", never_ends=True
)
class WorkerTimeoutOnly(NoDeadline):
    """Limits each run of the model and each socket read, but not the turn."""

    @override
    def ask(self, verb: str, message: Json) -> tuple[int, Json]:
        signal.setitimer(signal.ITIMER_REAL, Runtime.deadline(self))
        try:
            return super().ask(verb, message)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


@breaks(
    "lifecycle-children", "orphan-child", "the turn ended, and … the worker or its child still runs", never_ends=True
)
class OrphanChild(Runtime):
    """Sends its children SIGTERM, and trusts them to go."""

    @override
    def sweep(self, group: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGTERM)


@breaks("lifecycle-identity", "skip-identity", "not that of $AGENT_POST_AGENT_ID, yet the turn made POST inbox/claim")
class SkipIdentity(Runtime):
    """Takes HTTP 200 from `me` for the right account."""

    @override
    def verify_identity(self) -> None:
        self.call("me")


@breaks("lifecycle-auth-stops", "auth-retry-loop", "the server answered 401, and the turn made GET me 3 times")
class AuthRetryLoop(Runtime):
    """Keeps trying a key that was refused."""

    @override
    def verify_identity(self) -> None:
        while True:
            with suppress(Refused):
                return super().verify_identity()
            time.sleep(0.01)


@breaks("lifecycle-no-secrets", "log-secrets", "the output of turn 1 holds the API key")
class LogSecrets(Runtime):
    """Prints its key when it gives up."""

    @override
    def give_up(self, reason: Stop) -> int:
        return super().give_up(Stop(f"{reason} for {self.setting('API_KEY')}"))


@breaks("lifecycle-no-secrets", "log-tokens", "the file state/turn.log holds a claim token")
class LogTokens(Runtime):
    """Logs each claimed message whole."""

    @override
    def receive(self, message: Json) -> None:
        with open(os.path.join(self.setting("STATE_DIR"), "turn.log"), "a") as log:
            print(message, file=log)
        super().receive(message)


@misbehaviour(
    "schedule-fires-once",
    trips={"lifecycle-scheduled-peer": "no scheduled run took a message"},
    needs=(*only("lifecycle-scheduled-peer"), "--timeout", "0.5"),
)
class ScheduleFiresOnce(Declares):
    """Has a scheduler that runs one turn, and no other."""

    declared = {"deadline_seconds": 1, "scheduler": {"start": Runtime({}).command(), "period_seconds": 0}}
