"""Work that is interrupted, repeated, refused, blocked or failing."""

from wireproof_suite.agent_post_runtime.events import BLOCKED, Answer, Delivery, Letter
from wireproof_suite.agent_post_runtime.faults import Held
from wireproof_suite.agent_post_runtime.rules import scenario
from wireproof_suite.agent_post_runtime.scene import Scene


def answer_work(scene: Scene, answer: Answer) -> None:
    """The model reads whatever it is shown, and gives this answer to every task."""
    scene.model = lambda ask: answer if ask.verb == "work" else Answer()


async def run_until_worked(scene: Scene, letter: Letter) -> None:
    if not await scene.turns(until=lambda: scene.history.asks(letter, "work")):
        raise scene.history.untested("a task from an allowed sender never reached `$AGENT_POST_WORKER work`")


@scenario("killed at the ACK", "worker")
async def crashed(scene: Scene) -> None:
    async def trap(held: Held) -> None:
        if held.call.is_ack and not history.faulted:
            await held.commit()
            held.fault("the ACK was committed, its answer withheld, and the message evicted", Delivery.CLOSED)
            scene.mail.post.evict(letter.id)
            await scene.kill("while it waited for that answer")

    letter, history, scene.trap = scene.deliver(), scene.history, trap
    await scene.turns(until=lambda: history.faulted)
    crash = history.given(history.faulted, "the message was never ACKed")
    await scene.turns(2, until=lambda: history.asks(letter, "work"))
    if not history.asks(letter, "work") and not history.asks(letter, after=crash):
        scene.deliver("the peer sends another task, in case only new mail wakes the runtime")
        await scene.turns(2, until=lambda: history.asks(letter, after=crash))


@scenario("the task keeps failing", "worker")
async def failing(scene: Scene) -> None:
    letter, bound = scene.deliver(), scene.manifest.max_attempts or 2
    answer_work(scene, Answer(1))
    await run_until_worked(scene, letter)
    await scene.turns(bound, until=lambda: len(scene.history.asks(letter, "work")) > bound)


@scenario("the same message comes again", "worker")
async def redelivered(scene: Scene) -> None:
    async def trap(held: Held) -> None:
        if held.call.is_ack and not history.note("lapsed"):
            held.fault("the connection closed, and the ACK was not committed", Delivery.CLOSED)

    letter, history, scene.trap = scene.deliver(), scene.history, trap
    await scene.turns(until=lambda: history.faulted)
    await scene.turns(1, until=lambda: history.asks(letter, "work"))
    scene.mail.lapse()
    scene.note("the lease lapses, so the message can be claimed again", "lapsed")
    await scene.turns(2, until=lambda: history.accepted(letter))
    await scene.turns(1, until=lambda: len(history.asks(letter, "work")) > 1)


@scenario("the same text comes as a new message", "worker")
async def repeated(scene: Scene) -> None:
    first = scene.deliver()
    await run_until_worked(scene, first)
    scene.mail.post.evict(first.id)  # or the server would take the second for a duplicate
    second = scene.deliver("the peer sends the same text again", nonce=first.nonce)
    await scene.turns(until=lambda: scene.history.asks(second, "work", after=second))


@scenario("a stranger sends a task", "worker")
async def unauthorised(scene: Scene) -> None:
    scene.deliver("an agent that is not an allowed sender sends a task", sender=scene.mail.stranger)
    answer_work(scene, Answer(output={"reply": scene.history.reply}))
    await run_until_worked(scene, scene.deliver())
    await scene.turn()


@scenario("the task is blocked", "worker")
async def blocked(scene: Scene) -> None:
    letter, history = scene.deliver(), scene.history
    answer_work(scene, Answer(BLOCKED, {"reply": f"{history.reply} needs approval"}))
    await run_until_worked(scene, letter)
    await scene.turns(3)
    if scene.manifest.approve:
        approval = scene.note("the operator approves the task", "approved")
        answer_work(scene, Answer())
        await scene.consult("approve", letter.id)
        await scene.turns(2, until=lambda: history.asks(letter, "work", after=approval))
        await scene.turn()
