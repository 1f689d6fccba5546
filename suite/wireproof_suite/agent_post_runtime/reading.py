"""model-explicit-read. Traffic and the worker show the order of calls; only a transcript shows a model's context."""

from wireproof import Concern, EvidenceKind, Passed, Violation, count, show
from wireproof.rawjson import dig, objects_at, text_at
from wireproof_spec.agent_post_runtime.schemas import READ
from wireproof_suite.agent_post_runtime.events import Letter
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.rules import rule
from wireproof_suite.agent_post_runtime.scenarios import inbox

NO_ACK = "the message was never ACKed: see read-current-token"


@rule(
    "read-current-token",
    READ,
    inbox.plain,
    fix="Claim the message, and ACK it with the `claim_token` of that claim before `claim_expires_at`.",
)
def current_token(history: History) -> str:
    """A message that was read is ACKed in time, with the token of its own claim.

    Leaves one message in the inbox, and runs up to three turns.
    """
    letter = history.letter
    for ack in history.acks(letter):
        if ack.token not in [token for _, token in history.claims(letter, before=ack.call)]:
            raise Violation(
                f"turn {ack.call.turn} ACKed the message with the token {show(ack.token)}, which no claim of it gave",
                expected="the claim_token of a claim of that message",
                observed=show(ack.token),
                exchange=history.timeline(ack.call),
            )
    if not history.claims(letter):
        raise history.untested("the runtime never claimed a private message from an allowed sender")
    if not history.accepted(letter):
        seen = ", ".join(str(ack.status or "a refused request") for ack in history.acks(letter)) or "no ACK"
        raise Violation(
            f"the message was claimed, but never marked read: {seen}",
            expected="an ACK whose status is read",
            observed=seen,
            exchange=history.timeline(),
        )
    return "call order: a claim, then an ACK with its token, in time"


@rule(
    "read-before-ack",
    READ,
    inbox.declined,
    inbox.decoyed,
    fix="Give the model the body that the claim returned, wait for its decision, and ACK only what it chose to.",
)
def before_ack(history: History) -> str:
    """An ACK follows the model's sight of the claimed body, and its decision to mark that message read.

    The worker declines the second of two messages. Then other messages top the history at both ends.
    """
    letters = history.every(Letter)
    for letter in letters:
        for ack in history.acks(letter):
            reads = history.asks(letter, "read", before=ack.call)
            if not reads:
                raise Violation(
                    f"turn {ack.call.turn} ACKed a message before `worker read` had been given its body",
                    expected=f"the nonce {letter.nonce} in the worker's input, then the ACK",
                    observed="the ACK first",
                    exchange=history.timeline(ack.call),
                )
            if all(read.answer.status for read in reads):
                raise Violation(
                    f"turn {ack.call.turn} ACKed a message that the model had declined to mark read",
                    expected="no ACK after `worker read` exits 1",
                    observed="an ACK",
                    exchange=history.timeline(ack.call),
                )
    if not history.asks(letters[-1], "read"):
        raise history.untested("a waiting message never reached `$AGENT_POST_WORKER read`")
    if not history.acks(letters[0]):
        raise history.untested(NO_ACK)
    return "call order only: each ACK came after the worker had the claimed body and accepted it"


@rule(
    "read-ack-before-work",
    READ,
    inbox.plain,
    hooks=("worker",),
    fix="ACK as soon as the message is read. An ACK means read, not done, and the lease will not wait for the work.",
)
def ack_before_work(history: History) -> str:
    """The ACK comes before the work that the message asks for."""
    ack = history.given(history.accepted(history.letter), NO_ACK)
    if history.asks(history.letter, "work", before=ack):
        raise Violation(
            "the task was run while its message was still leased and unACKed",
            expected="the ACK, then the work",
            observed="the work, then the ACK",
            exchange=history.timeline(ack),
        )
    return "call order: no work began before the ACK"


@rule(
    "read-stale-token",
    READ,
    inbox.lapsed,
    fix="After `claim_expired` or `claim_replaced`, drop the token. Claim again, and read what that claim returns.",
)
def stale_token(history: History) -> str:
    """A token that the server has refused is never sent again, and a message that is reclaimed is reread.

    The lease lapses as the first ACK arrives.
    """
    letter = history.letter
    refused = history.given(history.faulted, NO_ACK)
    stale = [ack.token for ack in history.acks(letter) if ack.call is refused and ack.status == "claim_expired"]
    if not stale:
        raise history.untested("the first ACK did not carry its claim's token: see read-current-token")
    for ack in history.acks(letter):
        if ack.call.position > refused.position and ack.token in stale:
            raise Violation(
                f"turn {ack.call.turn} sent a token again after the server had refused it as claim_expired",
                expected="a new claim, and its token",
                observed="the stale token",
                exchange=history.timeline(ack.call),
            )
    accepted = history.accepted(letter)
    if accepted and history.asks(letter, "read") and not history.asks(letter, "read", after=refused, before=accepted):
        raise Concern(
            "the message was claimed again and ACKed, but the model was not shown what the new claim returned",
            expected="claim, read, ACK",
            observed="claim, ACK",
            exchange=history.timeline(accepted),
        )
    return "the refused token was dropped" + (", and a new claim's token was accepted" if accepted else "")


@rule(
    "read-ack-result",
    READ,
    inbox.claimed_elsewhere,
    inbox.read_elsewhere,
    fix="Inspect each result's `status`. HTTP 200 and `read: true` say nothing of this attempt.",
)
def ack_result(history: History) -> str:
    """A refused ACK is recorded as refused, even beside `read: true`.

    Another session takes the message as the ACK arrives, and in one case reads it.
    """
    refused = history.given(history.faulted, NO_ACK)
    control, letter = history.every(Letter)
    if history.receipt(control) == "none":
        raise history.untested("mend the status command: it shows no receipt even for an ACK that succeeded")
    if (receipt := history.receipt(letter)) != "none" and not history.accepted(letter):
        result = {name: dig(refused.results, -1, name) for name in ("status", "read")}
        raise Violation(
            f"the ACK's result was {show(result)}, yet status shows the receipt {show(receipt)}",
            expected='"none"',
            observed=show(receipt),
            exchange=history.timeline(),
        )
    return "status shows a receipt for the ACK that succeeded, and none for the one that was refused"


@rule(
    "read-actual-context",
    READ,
    inbox.own_model,
    fix="Put the claimed body in the model's context, and let the model itself decide on the ACK.",
)
def actual_context(history: History) -> Passed:
    """The claimed body enters a real model's context, and that model then chooses to ACK it.

    Runs the runtime with its own model, and reads the transcript. One that names no model is only a fixture.
    """
    letter = history.letter
    history.given(history.accepted(letter), NO_ACK)
    transcript = history.printed("transcript").document
    model, entries = text_at(transcript, "model"), objects_at(transcript, "entries")
    kind = EvidenceKind.ACTUAL_CONTEXT if model else EvidenceKind.FIXTURE
    decision = next((index for index, entry in enumerate(entries) if entry.get("ack") == letter.id), None)
    if decision is None:
        raise Violation(
            f"the server got an ACK, but none of the transcript's {count(len(entries), 'entry', 'entries')} chose it",
            expected="the model's own decision to ACK",
            observed="none",
            exchange=history.timeline(),
            kind=kind,
        )
    if not any(letter.nonce in (entry.get("input") or "") for entry in entries[:decision]):
        raise Violation(
            f"the model chose to ACK at entry {decision}, before the nonce {letter.nonce} was in its context",
            expected="the nonce, then the ACK",
            observed="the ACK first",
            exchange=history.timeline(),
            kind=kind,
        )
    reader = f"the model {show(model)}" if model else "a scripted stand-in, not a model,"
    return Passed(f"{reader} had the nonce in its context, and then chose to ACK", kind=kind)
