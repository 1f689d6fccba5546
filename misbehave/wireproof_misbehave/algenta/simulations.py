"""Modes in the seeded simulation."""

import secrets
from random import Random
from typing import override

from wireproof import misbehaviour
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Call, Refusal
from wireproof_providers.algenta.store import Json
from wireproof_spec.algenta.models import Simulation

REPLAY = "replay-is-deterministic"


@misbehaviour("nondeterministic-simulation", trips={REPLAY: "one input and seed differ: metrics.expected_value is"})
class NondeterministicSimulation(Engine):
    """Draws a new seed for every request."""

    @override
    def seed_for(self, request: Simulation) -> int:
        return secrets.randbits(63)


@misbehaviour("constant-result", trips={REPLAY: "they repeat only because they are constant"})
class ConstantResult(Engine):
    """Gives one result for every input."""

    @override
    def outcomes(self, request: Simulation, seed: int) -> list[float]:
        return [Random(0).random()] * request.runs


@misbehaviour("ignores-seed", warns={"seed-is-used": "give the very same metrics"})
class IgnoresSeed(Engine):
    """Uses one seed, whatever it is sent."""

    @override
    def seed_for(self, request: Simulation) -> int:
        return 42


@misbehaviour("compute-worker-off", untested={REPLAY: 'POST /v1/simulate answered 503 "worker_unavailable"'})
class ComputeWorkerOff(Engine):
    """Cannot simulate. Its agent runs still replay as `matched`, which must not pass the scenario."""

    @override
    async def simulate(self, call: Call) -> Json:
        raise Refusal(503, "worker_unavailable", "the compute worker is switched off")
