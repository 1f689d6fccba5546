"""Monte Carlo simulation. A request and a seed decide the result, so that anybody can compute it again."""

import math
import secrets
from random import Random

from wireproof_providers.algenta.service import VERSION, Call, Service, digest, new_id
from wireproof_providers.algenta.store import Json
from wireproof_spec.algenta.models import Comparison, Simulation


class Simulations(Service):
    async def simulate(self, call: Call) -> Json:
        return self.envelope(call.parse(Simulation))

    async def plan_decision(self, call: Call) -> Json:
        envelope = self.envelope(call.parse(Simulation))
        figures = envelope["metrics"] | envelope["percentiles"]
        return {name: envelope[name] for name in ("recommended_action", "confidence", "rationale")} | {
            "expected_value": figures["expected_value"],
            "risk": {name: figures[name] for name in ("p5", "p95", "probability_of_loss")},
        }

    async def recommend(self, call: Call) -> Json:
        results = [(action.name, self.envelope(action.request)) for action in call.parse(Comparison).actions]
        results.sort(key=lambda result: -result[1]["metrics"]["expected_value"])
        ranking = [
            {"rank": rank, "name": name, "expected_value": one["metrics"]["expected_value"], "score": one["confidence"]}
            for rank, (name, one) in enumerate(results, 1)
        ]
        return {
            "recommended_action": ranking[0]["name"],
            "confidence": ranking[0]["score"],
            "rationale": f"it has the highest expected value of {len(ranking)} actions",
            "action_results": ranking,
        }

    def envelope(self, request: Simulation) -> Json:
        began, seed = self.clock(), self.seed_for(request)
        result = summarise(self.outcomes(request, seed))
        loss = result["metrics"]["probability_of_loss"]
        return result | {
            "run_id": new_id(),
            "status": "completed",
            "engine_version": VERSION,
            "recommended_action": "proceed" if loss < 0.5 else "hold",
            "confidence": max(loss, 1 - loss),
            "rationale": f"{loss:.0%} of {request.runs} outcomes are losses",
            "scenarios_run": request.runs,
            "execution_ms": round((self.clock() - began) * 1000),
            "metadata": {"mode": request.mode, "billing_units": 0, "engine_version": VERSION, "seed": seed},
            "request_hash": digest(request.model_dump()),
            "result_hash": digest(result),
        }

    def seed_for(self, request: Simulation) -> int:
        return secrets.randbits(31) if request.seed is None else request.seed

    def outcomes(self, request: Simulation, seed: int) -> list[float]:
        """Each outcome is a net value: variables with `cost` in their name count against it."""
        draw = Random(seed).triangular
        terms = [(-1 if "cost" in name else 1, span) for name, span in sorted(request.scenario.variables.items())]
        return [sum(sign * draw(span.low, span.high) for sign, span in terms) for _ in range(request.runs)]


def summarise(outcomes: list[float]) -> Json:
    ordered, size = sorted(outcomes), len(outcomes)
    mean = math.fsum(ordered) / size
    variance = math.fsum((value - mean) ** 2 for value in ordered) / size
    return {
        "metrics": {
            "expected_value": mean,
            "median": ordered[size // 2],
            "std_deviation": math.sqrt(variance),
            "variance": variance,
            "probability_of_loss": sum(value < 0 for value in ordered) / size,
        },
        "percentiles": {f"p{rank}": ordered[size * rank // 100] for rank in (5, 25, 50, 75, 95)},
    }
