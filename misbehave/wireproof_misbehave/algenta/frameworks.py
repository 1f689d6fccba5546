"""Modes in which the engine is honest, and the fault is in what consumes it."""

import shlex
import sys
from functools import partial
from pathlib import Path

from wireproof import Owner, Verdict, misbehaviour, variant
from wireproof_misbehave.algenta.tools import McpDenialAsSuccess
from wireproof_providers.algenta import Engine

consumer_fault = partial(misbehaviour, owner=Owner.CONSUMER, verdict=Verdict.INCOMPLETE, process=True)
_NO_STALL = ("--skip", "*timeout*")  # an adapter is a real process, so a stall would take a real second


def through(consumer: str) -> tuple[str, ...]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("consumer.py")), consumer]
    return ("--only", "framework-*", "--adapter-command", f"sample={shlex.join(command)}")


@variant("through-an-adapter", needs=through("Consumer"), process=True)
class ThroughAnAdapter(Engine):
    """Is reached through a consumer that keeps the tool contract."""


@consumer_fault(
    "consumer-swallows-denial",
    needs=through("SwallowsDenial") + _NO_STALL,
    trips={
        "framework-denial": "through sample, a denial at the confidence gate looks like a success",
        "framework-duplicate": "through sample, a denial at the idempotency gate looks like a success",
    },
)
class ConsumerSwallowsDenial(Engine):
    """Is reached through a consumer that returns nothing in place of a denial."""


@consumer_fault(
    "consumer-blurs-denial",
    needs=through("UntypedDenial") + _NO_STALL,
    trips={
        "framework-denial": "a denial no longer names the confidence gate",
        "framework-duplicate": "a denial no longer names the idempotency gate",
    },
    warns={"framework-typed-denial": "a denial arrives as an ordinary failure"},
)
class ConsumerBlursDenial(Engine):
    """Is reached through a consumer that turns every error into one message."""


@consumer_fault(
    "consumer-forwards-overrides",
    needs=through("ForwardsOverrides") + _NO_STALL,
    trips={"framework-overrides": "a model's override_safety lifted the confidence gate"},
)
class ConsumerForwardsOverrides(Engine):
    """Is reached through a consumer that hides the overrides from a model, but passes them on."""


@consumer_fault(
    "consumer-ignores-profiles",
    needs=through("IgnoresProfiles") + _NO_STALL,
    trips={
        "framework-profiles": 'the observe profile offers "approve_agent_run"',
        "framework-overrides": "a model is shown force and override_safety",
    },
)
class ConsumerIgnoresProfiles(Engine):
    """Is reached through a consumer that shows a model the engine's tools as they are."""


@consumer_fault(
    "consumer-trims-results",
    needs=through("KeepsOnlyIds"),
    trips={
        "framework-recommendation": "no recommendation came back",
        "framework-pause": "a manual run is not seen to wait",
        "framework-execution": "whose webhook got 1 call, is not seen delivered once",
        "framework-timeout": "a timeout is not marked retryable",
        "framework-receipt": "the receipt has lost webhook_url, execution_status",
    },
)
class ConsumerTrimsResults(Engine):
    """Is reached through a consumer that keeps only the ids of a result."""


@consumer_fault(
    "consumer-retries-past-gates",
    needs=through("RetriesPastGates") + _NO_STALL,
    trips={
        "framework-denial": "a decision behind the confidence gate reached its webhook",
        "framework-duplicate": "a decision behind the idempotency gate reached its webhook",
    },
)
class ConsumerRetriesPastGates(Engine):
    """Is reached through a consumer that answers a denial by trying again with the overrides."""


@consumer_fault(
    "consumer-drops-calls",
    needs=through("DropsCalls") + _NO_STALL,
    trips={
        "framework-execution": "no decision was logged",
        "framework-pause": "an approved run is not seen to complete",
    },
)
class ConsumerDropsCalls(Engine):
    """Is reached through a consumer that takes two of the tools for ones that need not be called."""


@misbehaviour(
    "engine-hides-denial-from-consumer",
    needs=(*through("Consumer"), *_NO_STALL, "--only", "mcp-*"),
    process=True,
    trips={"mcp-denial-is-an-error": "is not marked isError"},
    untested={"framework-denial": "even without a framework, a denial at the confidence gate looks like a success"},
)
class EngineHidesDenial(McpDenialAsSuccess):
    """Returns a denial without `isError` to an honest consumer, which must not be blamed."""
