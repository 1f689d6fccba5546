"""What happens when a lease runs out."""

import math
from datetime import datetime

from wireproof import NotTested, Passed, Violation
from wireproof.rawjson import JsonObject, is_integer
from wireproof_suite.agent_post.access import STRANGER, WRITER, Room, items
from wireproof_suite.agent_post.capabilities import ACK_READ, ACKS, DEDUPLICATION, LEASES
from wireproof_suite.agent_post.judging import answer, expect, receipt, route
from wireproof_suite.agent_post.scenes import Scene, scenario
from wireproof_suite.agent_post.spec import POLL_SECONDS

_SHORT_LEASE = 2
_LEASE_IN_ROUND_TRIPS = 8
_EARLY = 0.6  # of the lease
_POLLS = 6
_QUIET_SECONDS = 5  # a longer wait is announced
_CLOCK_SLACK = 1.0  # a server may keep its times in whole seconds


@scenario
async def expiry(scene: Scene) -> None:
    scene.requires(message_count=3, claim_batch=3)
    seconds = scene.setting("claim_seconds")
    if not scene.session.may_change_settings and seconds > scene.run.options.lease_wait:
        raise NotTested(f"a lease lasts {seconds} s: raise --lease-wait, or use the password and --allow disposable")
    room = await scene.room(WRITER, STRANGER)
    if not scene.session.may_change_settings:
        if seconds >= scene.run.settings.deadline:
            raise NotTested(f"a lease lasts {seconds} s, which is longer than the run may: raise --deadline")
        if seconds > _QUIET_SECONDS:
            scene.run.announce(f"waiting {seconds} s for a lease to lapse; --lease-wait 0 leaves those checks out")
        await _outlast(scene, room, seconds)
        return
    began = scene.run.now()
    await scene.send(room, "leased before the change")
    short = min(seconds, max(_SHORT_LEASE, math.ceil(_LEASE_IN_ROUND_TRIPS * (scene.run.now() - began))))
    scene.facts["long"] = max(seconds, 10 * short + 30)
    admin = scene.session.admin
    async with admin.changing_settings():
        if scene.facts["long"] != seconds:
            answer(await admin.put_settings(claim_seconds=scene.facts["long"]))
        await scene.claim(room)
        answer(await admin.put_settings(claim_seconds=short))
        await _outlast(scene, room, short)


async def _outlast(scene: Scene, room: Room, seconds: int) -> None:
    run = scene.run
    began = run.now()
    await scene.send(room, "unread")
    await scene.send(room, "read")
    asked = run.now()
    scene.leases_end = math.inf
    claim = await scene.claim(room, limit=2)
    answered = run.now()
    scene.facts |= {"seconds": seconds, "slack": answered - began + _CLOCK_SLACK}
    scene.leases_end = math.inf
    scene["claim"] = claim
    unread, read = scene.lease(room, "unread"), scene.lease(room, "read")
    scene["ACK in time"] = await scene.ack(read)
    if scene.statuses("ACK in time") != ["read"]:
        raise NotTested(f"needs an ACK within the {seconds} s lease to be read", exchange=scene["ACK in time"])
    is_rounded = "." not in str(scene.message("claim", "unread").get("claim_expires_at"))
    scene.facts["surely"] = seconds - _CLOCK_SLACK * is_rounded
    await run.http.pause(max(0, asked + _EARLY * scene.facts["surely"] - run.now()))
    early = await scene.claim(room, limit=3)
    scene.facts["early"], scene.leases_end = run.now() - asked, math.inf
    scene["early claim"] = early
    await run.http.pause(max(0, answered + seconds - run.now()))
    await _until_claimable(scene, room)
    scene["late ACKs"] = await scene.ack(unread, read)
    scene["repeat"] = await scene.offer(room, scene.body("read"))
    asked = run.now()
    scene["second claim"] = await scene.claim(room, limit=3)
    scene.leases_end = asked + seconds
    scene["old and new token"] = await scene.ack(unread, scene.lease(room, "unread"))


async def _until_claimable(scene: Scene, room: Room) -> None:
    """The server's clock decides, so its inbox is asked."""
    for _ in range(_POLLS):
        scene["counts"] = await scene.inbox(room)
        if not _is_still_leased(scene):
            return
        await scene.run.http.pause(POLL_SECONDS)


def _is_still_leased(scene: Scene) -> bool:
    """One message may be under the long lease from before the change."""
    leased = scene.counts("counts")["leased"]
    return not is_integer(leased) or leased > ("long" in scene.facts)


def _timing(scene: Scene) -> JsonObject:
    seconds = scene.facts["seconds"]
    deadline = seconds + _POLLS * POLL_SECONDS
    return {"lease_seconds": seconds, "poll_interval_seconds": POLL_SECONDS, "deadline_seconds": deadline}


@LEASES.check(
    "lease-deadline", expiry, alone=True, needs=("inbox-filters",), fix="Add claim_seconds to the claim's time."
)
async def lease_deadline(scene: Scene) -> str:
    """`claim_expires_at` is `claim_seconds` after the claim (REQ-28).

    Claims a message just after sending it, and compares two of the server's own times.
    """
    message, seconds = scene.message("claim", "read"), scene.facts["seconds"]
    try:
        created, expires = (datetime.fromisoformat(message[name]) for name in ("created_at", "claim_expires_at"))
        lasts = (expires - created).total_seconds()
    except KeyError, TypeError, ValueError:
        raise NotTested("needs created_at and claim_expires_at to be times", exchange=scene["claim"]) from None
    if not seconds - _CLOCK_SLACK <= lasts <= seconds + scene.facts["slack"]:
        evidence = f"REQ-28: claim_expires_at is {lasts:.0f} s after a message that was claimed at once"
        wanted, claim = f"{seconds} s", scene["claim"]
        raise Violation(
            f"{evidence}, expected {wanted} ({route(claim)})",
            expected=wanted,
            observed=f"{lasts:.0f} s",
            exchange=claim,
        )
    return f"claim_expires_at is {seconds} s ahead"


@LEASES.check("lease-holds", expiry, alone=True, needs=("inbox-filters",), fix="Withhold a message until its deadline.")
async def lease_holds(scene: Scene) -> Passed:
    """A claimed message is withheld for the whole of its lease (REQ-27).

    Claims again well into the lease.
    """
    names, seconds, early = scene.names("early claim", ["unread"]), scene.facts["seconds"], scene.facts["early"]
    if early >= scene.facts["surely"]:
        raise NotTested(f"the server answered too slowly to look within its {seconds} s lease")
    what = f"REQ-27: {early:.1f} s into its lease of {seconds} s, a message is"
    expect(what, "claimed again" if names else "withheld", "withheld", scene["early claim"])
    return Passed(f"still withheld within a lease of {seconds} s", details=_timing(scene))


@LEASES.check("lease-lapses", expiry, alone=True, needs=("lease-holds",), fix="Free an unread message at its deadline.")
async def lease_lapses(scene: Scene) -> Passed:
    """Once its lease has lapsed, an unread message can be claimed again (REQ-27).

    Waits out the lease, polls the inbox until the server agrees, and claims.
    """
    seen, seconds = scene.all("counts", "late ACKs", "second claim"), scene.facts["seconds"]
    got = {"counted as claimable": not _is_still_leased(scene)}
    if scene.statuses("late ACKs")[:1] != ["read"]:  # or it is gone, which is for ack-expired to judge
        got["claimed again"] = "unread" in scene.names("second claim")
    expect(f"REQ-27: after its lease of {seconds} s, an unread message is", got, dict.fromkeys(got, True), seen)
    return Passed(f"free again after a lease of {seconds} s", details=_timing(scene))


@ACKS.check("ack-expired", expiry, alone=True, needs=("lease-lapses",), fix="Test the deadline before the read mark.")
async def ack_expired(scene: Scene) -> str:
    """An ACK with a lapsed token is `claim_expired`, even for a message that was read with it (REQ-29).

    After the deadline, acknowledges an unread message and one that was read in time.
    """
    what = "REQ-29: after the deadline, ACKs of an unread and of a read message give"
    expect(what, scene.statuses("late ACKs"), ["claim_expired"] * 2, scene["late ACKs"])
    return "both are claim_expired"


@ACKS.check("read-stays-read", expiry, alone=True, needs=("lease-lapses",), fix="Never clear the read mark.")
async def read_stays_read(scene: Scene) -> str:
    """The end of a lease does not make a read message unread (REQ-30).

    Claims after the deadline of a message that was read in time.
    """
    seen = scene.all("ACK in time", "second claim")
    got = "claimed again" if scene.names("second claim", ["read"]) else "withheld"
    expect("REQ-30: after its lease's deadline, a message that was read in time is", got, "withheld", seen)
    return "a read message was not given out again"


@LEASES.check(
    "lease-new-token", expiry, alone=True, needs=("ack-expired", "ack-token"), fix="Make a new token for every claim."
)
async def lease_new_token(scene: Scene) -> str:
    """A new claim replaces the token, so the earlier reader can no longer acknowledge (REQ-29).

    Claims a message a second time, and acknowledges with the old token and then the new.
    """
    step = "old and new token"
    what = "REQ-29: after a second claim, ACKs with the old token and then the new give"
    expect(what, scene.statuses(step), ["claim_replaced", "read"], scene.all("second claim", step))
    return "the old token is claim_replaced, and the new one reads"


@LEASES.check(
    "lease-keeps-deadline",
    expiry,
    alone=True,
    needs=("lease-lapses",),
    fix="Store each lease's deadline when it is made.",
)
async def lease_keeps_deadline(scene: Scene) -> str:
    """Changing `claim_seconds` leaves a live lease alone (REQ-28).

    Claims a message, shortens `claim_seconds`, and claims again when a short lease would have lapsed.
    """
    name, seen = "leased before the change", scene.all("early claim", "second claim")
    if name not in scene.ids:
        raise NotTested("needs the admin password and --allow disposable, to change claim_seconds")
    taken = scene.names("early claim", [name]) + scene.names("second claim", [name])
    what = (
        f"REQ-28: with claim_seconds cut to {scene.facts['seconds']}, a message leased for {scene.facts['long']} s is"
    )
    expect(what, "claimed again" if taken else "withheld", "withheld", seen)
    return "a lease made before the change kept its deadline"


@DEDUPLICATION.check(
    "dedup-no-window",
    expiry,
    alone=True,
    needs=("dedup-after-ack", "inbox-filters"),
    fix="Compare with the last message at any age.",
)
async def dedup_no_window(scene: Scene) -> str:
    """A repeat is a duplicate however long ago the message was sent (REQ-45).

    Repeats a message after a lease's length. A longer window than that goes unseen.
    """
    repeat, seconds = scene["repeat"], scene.facts["seconds"]
    status = receipt(repeat).get("status") if answer(repeat) else None
    expect(f"REQ-45: a repeat after {seconds} s is", status, "duplicate", scene.all("read", "repeat"))
    return f"still a duplicate after {seconds} s"


@ACK_READ.check(
    "ack-read-expired",
    expiry,
    alone=True,
    needs=("ack-read-state", "ack-expired", "read-stays-read"),
    fix="Take `read` from the delivery, not from the status.",
)
async def ack_read_expired(scene: Scene) -> str:
    """`read` tells the delivery's state even when the token has expired.

    After the deadline, acknowledges an unread message and one that was read in time.
    """
    states = [result.get("read", "absent") for result in items(scene.all("late ACKs"), "results")]
    expect("for late ACKs of an unread and of a read message, read is", states, [False, True], scene["late ACKs"])
    return "false for the unread message and true for the read one"
