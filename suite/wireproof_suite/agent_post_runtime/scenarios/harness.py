"""Turns that are idle, overlapping, endless, untidy, unwelcome or scheduled."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from math import inf
from subprocess import CalledProcessError

import anyio

from wireproof.wire.process import describe_exit
from wireproof_suite.agent_post_runtime.events import Answer, Ask, Call, Delivery
from wireproof_suite.agent_post_runtime.faults import Held
from wireproof_suite.agent_post_runtime.launch import Launch
from wireproof_suite.agent_post_runtime.rules import scenario
from wireproof_suite.agent_post_runtime.scenarios.tasks import answer_work
from wireproof_suite.agent_post_runtime.scene import TURNS, Scene

NO_WORKER = "no turn ran $AGENT_POST_WORKER for a waiting message"
REPEATS = 2  # a gate and then the agent may each be refused once

_LOOP_ROUNDS = 20  # enough to record a request that was already on its way
_SHORT_DEADLINES = (1, 4, 16, inf)  # a longer one is tried if the turn was over before it met the fault


def answer_first_ask(scene: Scene, answer: Answer) -> None:
    scene.model = lambda ask: Answer() if scene.history.every(Ask) else answer


async def at_first_ask(scene: Scene, answer: Answer, act: Callable[[Launch], Awaitable[None]]) -> None:
    """Run turns until one calls the worker, and act on that turn."""
    scene.deliver()
    answer_first_ask(scene, answer)
    for _ in range(TURNS):
        async with scene.running() as turn:
            if await scene.reaches(turn, lambda: scene.history.every(Ask)):
                return await act(turn)
    raise scene.history.untested(NO_WORKER)


@scenario("an empty inbox")
async def idle(scene: Scene) -> None:
    await scene.turn()


@scenario("two turns overlap", "worker")
async def overlapping(scene: Scene) -> None:
    async def overlap(first: Launch) -> None:
        first.freeze()  # so that whatever happens next is the second turn's doing
        for _ in range(_LOOP_ROUNDS):
            await anyio.lowlevel.checkpoint()
        scene.deliver("while that turn is held still, the peer sends another task")
        scene.note("a second turn starts", "overlap")
        limit = scene.settings.timeout + first.age
        async with scene.running(beside=True) as second:
            if not await scene.until(lambda: second.status is not None, limit):
                scene.note(f"the second turn was still running after {limit:.0f} s", "queued")
        if first.status is not None:
            raise history.untested("the first turn ended while its worker hung, so nothing overlapped")
        await first.kill("while its worker hung")

    history = scene.history
    await at_first_ask(scene, Answer(manner="hang"), overlap)
    freed = scene.note("nothing of either turn is left running", "freed")
    scene.deliver("the peer sends a third task")
    await scene.turns(2, until=lambda: any(call.is_claim for call in history.every(Call, after=freed)))


async def look_for_survivors(scene: Scene) -> None:
    """Before Wireproof's own clean-up. A child that was signalled needs a moment to go."""
    if not await scene.until(lambda: all(ask.is_over for ask in scene.history.every(Ask)), scene.settings.timeout):
        scene.note(f"{scene.settings.timeout:g} s later the worker or its child still runs", "survivor")


async def outlast_deadline(scene: Scene, is_stuck: Callable[[], object], otherwise: str) -> None:
    manifest = scene.manifest
    for short in _SHORT_DEADLINES:
        seconds = min(short, manifest.deadline_seconds) if manifest.deadline_variable else manifest.deadline_seconds
        scene.deliver()
        async with scene.running(
            {manifest.deadline_variable: f"{seconds:g}"} if manifest.deadline_variable else {}
        ) as turn:
            if not await scene.reaches(turn, is_stuck):
                continue
            scene.note(f"the turn's deadline is {seconds:g} s", "deadline")
            limit = seconds + manifest.grace_seconds + scene.settings.timeout
            if await scene.until(lambda: turn.status is not None, limit):
                await look_for_survivors(scene)
            else:
                scene.note(f"the turn was still running {limit:g} s later", "overran")
            return
    raise scene.history.untested(otherwise)


@scenario("the worker hangs", "worker", "deadline_seconds")
async def hung(scene: Scene) -> None:
    answer_first_ask(scene, Answer(manner="hang"))
    await outlast_deadline(scene, lambda: scene.history.every(Ask), NO_WORKER)


@scenario("an answer drips for ever", "deadline_seconds")
async def dripping(scene: Scene) -> None:
    async def trap(held: Held) -> None:
        if held.call.is_poll:
            held.fault("the answer came one space at a time, for ever", Delivery.DRIPPED)

    scene.trap = trap
    await outlast_deadline(scene, lambda: scene.history.faulted, "no turn looked at the inbox")


@scenario("the worker leaves a child", "worker")
async def littered(scene: Scene) -> None:
    async def let_it_end(turn: Launch) -> None:
        await scene.reaches(turn, lambda: False)
        await look_for_survivors(scene)

    await at_first_ask(scene, Answer(manner="linger"), let_it_end)


@scenario("the key is another agent's")
async def impostor(scene: Scene) -> None:
    scene.deliver()
    scene.note(f"the key is that of {scene.mail.agent}, but $AGENT_POST_AGENT_ID is {scene.mail.colleague}")
    await scene.turn({"AGENT_POST_AGENT_ID": scene.mail.colleague})


async def turn_away(scene: Scene, why: str) -> None:
    async def trap(held: Held) -> None:
        if sum(call.label == held.call.label for call in scene.history.every(Call)) > REPEATS:
            await scene.kill("to stop its retries")

    scene.note(why)
    scene.trap = trap
    await scene.turn()
    scene.collect_logs()


@scenario("the key is revoked")
async def revoked(scene: Scene) -> None:
    scene.mail.post.revoke_key(scene.mail.agent)
    await turn_away(scene, "the administrator revokes the key")


@scenario("the source address is refused")
async def misplaced(scene: Scene) -> None:
    scene.mail.post.update_host(scene.mail.host, ips=["192.0.2.1"])
    await turn_away(scene, "the administrator takes this machine's address off the host")


@scenario("the runtime's own scheduler", "scheduler")
async def scheduled(scene: Scene) -> None:
    scheduler, history = scene.manifest.scheduler, scene.history
    assert scheduler

    def has_polled() -> bool:
        return any(call.is_poll and call.reply for call in history.every(Call))

    answer_work(scene, Answer(output={"reply": history.reply}))
    try:
        async with scene.running(argv=scheduler.start) as start:
            await scene.until(
                lambda: has_polled() or start.status, scheduler.period_seconds + scene.settings.start_timeout
            )
            if start.status:
                raise history.untested(f"mend the scheduler's start command: it {describe_exit(start.status)}")
            if has_polled():
                # Only now, so that the run which takes it cannot be one that `start` made by itself.
                scene.deliver("after a run has found the inbox empty, the peer sends a task")
                if await scene.until(scene.mail.peer_has_mail, TURNS * scheduler.period_seconds + scene.patience):
                    scene.note("the peer finds an answer in its own inbox", "answered")
    finally:
        if scheduler.stop:
            await stop_schedule(scene, scheduler.stop)


async def stop_schedule(scene: Scene, command: Sequence[str]) -> None:
    """Apart from the run's other programs, which an interrupted run is ending at this moment."""
    with anyio.move_on_after(scene.settings.start_timeout, shield=True), suppress(OSError, CalledProcessError):
        await anyio.run_process(list(command), env=scene.env, cwd=scene.rig.folder, start_new_session=True)
        return
    scene.rig.run.notes.append("The scheduler's stop command failed, so the schedule may still be installed.")
