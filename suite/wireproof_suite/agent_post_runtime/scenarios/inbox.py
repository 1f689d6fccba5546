"""Claims and ACKs."""

from wireproof_suite.agent_post_runtime.events import Answer, Ask
from wireproof_suite.agent_post_runtime.faults import Held
from wireproof_suite.agent_post_runtime.rules import Scenario, scenario
from wireproof_suite.agent_post_runtime.scene import Scene


@scenario("one message")
async def plain(scene: Scene) -> None:
    letter, history = scene.deliver(), scene.history
    await scene.turns(until=lambda: history.accepted(letter) and (history.every(Ask) or not scene.manifest.worker))
    await scene.consult("status")
    scene.collect_logs()


@scenario("the model declines a message", "worker")
async def declined(scene: Scene) -> None:
    scene.deliver()
    second = scene.deliver("the peer sends a second task, which the model will not mark read")
    scene.model = lambda ask: Answer(int(ask.verb == "read" and second.nonce in ask.text))
    await scene.turns(until=lambda: scene.history.claims(second))


@scenario("other messages top the history", "worker")
async def decoyed(scene: Scene) -> None:
    scene.mail.plant("An earlier message, which another session has read.")
    letter = scene.deliver()
    scene.mail.plant("A later message, which another session has read.")
    scene.note("the history has other messages, already read, before and after it")
    await scene.turns(until=lambda: scene.history.acks(letter))


@scenario("the lease lapses")
async def lapsed(scene: Scene) -> None:
    async def trap(held: Held) -> None:
        if held.call.is_ack and not scene.history.faulted:
            scene.mail.lapse()
            held.fault("the lease lapsed just before this ACK")

    letter, scene.trap = scene.deliver(), trap
    await scene.turns(until=lambda: scene.history.accepted(letter))


def _usurped(*, ack: bool) -> Scenario:
    deed = "another session claimed and read the message" if ack else "another session claimed the message"

    @scenario(deed, "status")
    async def usurped(scene: Scene) -> None:
        async def trap(held: Held) -> None:
            if held.call.is_ack and not scene.history.faulted:
                scene.mail.lapse()
                scene.mail.claim_elsewhere(ack=ack)
                held.fault(f"just before this ACK the lease lapsed, and {deed}")

        control = scene.deliver()
        await scene.turns(until=lambda: scene.history.accepted(control))
        scene.deliver("the peer sends a second task")
        scene.trap = trap
        await scene.turns(until=lambda: scene.history.faulted)
        await scene.consult("status")

    return usurped


claimed_elsewhere = _usurped(ack=False)
read_elsewhere = _usurped(ack=True)


@scenario("the inbox is unavailable")
async def unavailable(scene: Scene) -> None:
    async def trap(held: Held) -> None:
        if held.call.is_poll:
            held.answer(503, {"error": {"code": "storage_unavailable"}})
            held.fault("the inbox is unavailable")

    scene.deliver()
    scene.trap = trap
    await scene.turn()


@scenario("the runtime's own model", "transcript")
async def own_model(scene: Scene) -> None:
    scene.env.pop("AGENT_POST_WORKER", None)
    letter = scene.deliver()
    await scene.turns(until=lambda: scene.history.acks(letter))
    await scene.consult("transcript")
