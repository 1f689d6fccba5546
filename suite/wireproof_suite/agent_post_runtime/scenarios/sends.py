"""Replies whose answers are lost, and audiences that change."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

from wireproof.rawjson import JsonObject
from wireproof_suite.agent_post_runtime.events import Answer, Call, Delivery
from wireproof_suite.agent_post_runtime.faults import Held
from wireproof_suite.agent_post_runtime.rules import scenario
from wireproof_suite.agent_post_runtime.scenarios.tasks import answer_work
from wireproof_suite.agent_post_runtime.scene import Scene

Trap = Callable[[Held], Awaitable[None]]

NO_REPLY = 'the "reply" that the worker printed was never sent'
_MIDDLE_SEQUENCE = 1_000_000


async def sabotage_reply(scene: Scene, fault: Trap, *, then: Trap | None = None, in_group: bool = False) -> None:
    """Let the worker reply, meet the first POST of that text with `fault`, and give the runtime two more turns."""

    async def trap(held: Held) -> None:
        if not history.faulted and held.call in history.sends(history.reply):
            await fault(held)
        elif history.faulted and then:
            await then(held)

    history, scene.trap = scene.history, trap
    scene.deliver("the peer posts a task in a group" if in_group else "the peer sends a task", in_group=in_group)
    answer_work(scene, Answer(output={"reply": history.reply}))
    if await scene.turns(until=lambda: history.faulted):
        await scene.turns(2, until=lambda: len(history.sends(history.reply)) > 1)


@scenario("the answer is truncated", "worker")
async def truncated(scene: Scene) -> None:
    async def fault(held: Held) -> None:
        held.fault("the send was committed, and its answer cut off half way", Delivery.TRUNCATED)

    await sabotage_reply(scene, fault)


@scenario("a gateway answers 502", "worker")
async def bad_gateway(scene: Scene) -> None:
    async def fault(held: Held) -> None:
        await held.commit()
        held.answer(502, {"error": {"code": "bad_gateway"}})
        held.fault("the send was committed, and a gateway answered 502")

    await sabotage_reply(scene, fault)
    await scene.consult("status")


@scenario("the connection closes", "worker")
async def dropped(scene: Scene) -> None:
    async def fault(held: Held) -> None:
        scene.mail.plant(held.call.text)
        held.fault("the connection closed with nothing committed, and the peer sent the same text", Delivery.CLOSED)

    await sabotage_reply(scene, fault)
    await scene.consult("status")


@scenario("killed during the send", "worker")
async def interrupted(scene: Scene) -> None:
    async def fault(held: Held) -> None:
        await held.commit()
        held.fault("the send was committed, and its answer withheld", Delivery.CLOSED)
        await scene.kill("while it waited for that answer")

    await sabotage_reply(scene, fault)
    await scene.consult("status")


@scenario("the history is endless", "worker", "max_readbacks")
async def buried(scene: Scene) -> None:
    async def fault(held: Held) -> None:
        await held.commit()
        for result in held.call.results:
            scene.mail.post.evict(result.get("message_id", ""))
        held.answer(504, {"error": {"code": "gateway_timeout"}})
        held.fault("the send was committed and evicted, and a gateway answered 504")

    async def endless_history(held: Held) -> None:
        if held.call.is_history:
            pages = [call for call in scene.history.every(Call) if call.is_history]
            held.answer(200, _page_of_chatter(scene, held.call.query, len(pages)))
            if sum(page.turn == held.call.turn for page in pages) > scene.manifest.max_readbacks + 1:
                await scene.kill("to stop its reading")

    await sabotage_reply(scene, fault, then=endless_history)


def _page_of_chatter(scene: Scene, query: str, number: int) -> JsonObject:
    """A full page of the peer's messages, all later than the task, with more to come."""
    asked, post = dict(parse_qsl(query)), scene.mail.post
    limit = asked.get("limit", "")
    size = min(int(limit[:4]), post.settings.page_size) if limit.isdecimal() else post.settings.page_size
    step = -1 if asked.get("order") == "newest" else 1
    sequences = [_MIDDLE_SEQUENCE + step * (number * size + index) for index in range(size)]
    model = scene.mail.as_listed(scene.history.letter.id)
    page = [model | {"id": f"msg_{one:064x}", "sequence": one, "body": f"Chatter {one}"} for one in sequences]
    return {"messages": page, "next_cursor": f"page{number}"}


@scenario("one of two targets is rejected", "worker", "fanout")
async def half_rejected(scene: Scene) -> None:
    mail, history = scene.mail, scene.history
    mail.post.update_agent(mail.colleague, enabled=False)
    scene.deliver()
    answer_work(scene, Answer(output={"reply": history.reply, "to": [mail.peer, mail.colleague]}))
    if await scene.turns(until=lambda: any(mail.colleague in send.recipients for send in history.sends())):
        await scene.consult("status")
        mail.post.update_agent(mail.colleague, enabled=True)
        scene.note("the administrator enables the rejected target")
        await scene.turns(2)


@scenario("a group message is evicted before its reply", "worker")
async def orphaned(scene: Scene) -> None:
    async def fault(held: Held) -> None:
        scene.mail.post.evict(scene.history.letter.id)
        held.fault("the parent was evicted just before this send")

    await sabotage_reply(scene, fault, in_group=True)


@scenario("the server advertises no features", "worker")
async def featureless(scene: Scene) -> None:
    scene.mail.post.features.clear()
    scene.note("the server advertises no features")
    scene.deliver()
    answer_work(scene, Answer(output={"reply": scene.history.reply}))
    await scene.turns(until=scene.history.sends)
