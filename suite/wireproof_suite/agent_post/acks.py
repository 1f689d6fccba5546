"""What an ACK answers while its lease is live."""

from wireproof import Outcome
from wireproof.rawjson import JsonObject
from wireproof.wire.exchange import succeeded
from wireproof_suite.agent_post.access import items
from wireproof_suite.agent_post.capabilities import ACK_READ, ACKS
from wireproof_suite.agent_post.judging import Refusal, expect, expect_refusals, outcome
from wireproof_suite.agent_post.reading import reading
from wireproof_suite.agent_post.scenes import Scene

_WRONG_TOKENS = (
    "a made-up token",
    "another message's token",
    "an empty token for a message never claimed",
    "a made-up token for a read message",
)


def _batch(scene: Scene) -> dict[str, JsonObject]:
    """Each result under the name of its item, which `ack-batch` has seen to be in order."""
    return dict(zip(scene.facts["batch"], items(scene.all("batch"), "results"), strict=False))


@ACKS.check("ack-marks-read", reading, needs=("claim-exclusive",), fix="Test and set the read mark in one step.")
async def ack_marks_read(scene: Scene) -> str:
    """An ACK with the current token is `read` once, and `already_read` from then on (REQ-30).

    Sends the same ACK twice at once.
    """
    statuses = sorted(scene.statuses("two ACKs"), key=str)
    expect("two ACKs with one live token give", statuses, ["already_read", "read"], scene.all("two ACKs"))
    return "one was read and the other already_read"


@ACKS.check("ack-batch", reading, needs=("ack-marks-read",), fix="Judge each item alone, and answer 200 with them all.")
async def ack_batch(scene: Scene) -> str:
    """The items of an ACK are independent, and each has its result in the order of the request.

    Sends one good item among five that must be turned away.
    """
    batch = scene["batch"]
    sent = [scene.name_of(lease.message_id) for lease in scene.facts["batch"].values()]
    got = (
        [scene.name_of(one.get("message_id")) for one in items([batch], "results")]
        if succeeded(batch)
        else outcome(batch)
    )
    expect("a batch of good and bad ACKs has results for the messages", got, sent, batch)
    expect("the good item of a mixed batch is", _batch(scene)["the current token"].get("status"), "read", batch)
    return "six results in order, and the good item read"


@ACKS.check("ack-token", reading, needs=("ack-batch",), fix="Compare the token with the delivery's current one first.")
async def ack_token(scene: Scene) -> str:
    """An ACK with any token but the message's current one is `claim_replaced` (REQ-29).

    Uses a made-up token, another message's, and an empty one for a message that was never claimed.
    """
    for item in _WRONG_TOKENS:
        expect(f"REQ-29: an ACK with {item} is", _batch(scene)[item].get("status"), "claim_replaced", scene["batch"])
    return "four wrong tokens are claim_replaced"


@ACKS.check("ack-no-delivery", reading, needs=("ack-batch",), fix="Look a delivery up by caller and message together.")
async def ack_no_delivery(scene: Scene) -> str:
    """An ACK of a message that was not delivered to the caller is `message_purged`.

    Acknowledges an unknown id; and, as its sender, a message with the recipient's token.
    """
    for what, statuses, step in (
        ("an unknown message", [_batch(scene)["an unknown message"].get("status")], "batch"),
        (
            "the caller's own message, with the recipient's token,",
            scene.statuses("the sender's ACK"),
            "the sender's ACK",
        ),
    ):
        expect(f"an ACK of {what} gives", statuses, ["message_purged"], scene[step])
    return "an unknown message and the caller's own are message_purged"


@ACKS.check(
    "ack-counts",
    reading,
    needs=("ack-token", "ack-no-delivery"),
    fix="Mark a message read exactly when you say `read`.",
)
async def ack_counts(scene: Scene) -> str:
    """Only an ACK that answers `read` takes a message out of the inbox (REQ-30).

    Reads the inbox after two of six messages were read, and ACKs of two others were turned away.
    """
    step = "counts after ACKs"
    expect(
        "of six messages, after ACKs that read two and were turned away for two, unread is",
        scene.counts(step)["unread"],
        4,
        scene.all("batch", step),
    )
    return "four of six messages are still unread"


@ACKS.check("ack-validation", reading, fix="Refuse a batch that is empty or longer than claim_batch.")
async def ack_validation(scene: Scene) -> Outcome:
    """An ACK with no items, or more than `claim_batch`, is 400 `invalid_ack_batch`.

    Sends both, naming no real message.
    """
    steps = ("an empty batch", "a batch over claim_batch")
    return expect_refusals(scene.refused(dict.fromkeys(steps, Refusal(400, "invalid_ack_batch")))).conclude(
        "both got 400"
    )


@ACK_READ.check("ack-read-state", reading, needs=("ack-counts",), fix="Give the delivery's state, or null without one.")
async def ack_read_state(scene: Scene) -> str:
    """Each ACK result says in `read` whether the caller's delivery is read, or null if there is none.

    Looks at the results of a mixed batch.
    """
    states = {"the current token": True, "an unknown message": None} | dict.fromkeys(_WRONG_TOKENS, False)
    for item, state in (states | {"a made-up token for a read message": True}).items():
        expect(f"for an ACK with {item}, `read` is", _batch(scene)[item].get("read", "absent"), state, scene["batch"])
    return "read is true, false and null where each is due"
