"""Joining scenarios, which act and record, to judges, which are pure functions of the record."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import wraps

from wireproof import Allow, Outcome, check, each, probe
from wireproof.checks import Check
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.scene import Scene, open_scene
from wireproof_suite.agent_post_runtime.session import Rig
from wireproof_suite.agent_post_runtime.spec import SPEC

Script = Callable[[Scene], Awaitable[None]]
Judge = Callable[[History], Outcome | str]


@dataclass(frozen=True)
class Scenario:
    name: str
    hooks: tuple[str, ...] = field(repr=False)
    script: Script = field(repr=False)


def scenario(name: str, *hooks: str) -> Callable[[Script], Scenario]:
    """Declare a script, and the manifest's members without which it cannot be played."""
    return lambda script: Scenario(name, hooks, script)


@probe
async def play(rig: Rig, scenario: Scenario) -> History:
    rig.manifest.require(*scenario.hooks)
    async with open_scene(rig) as scene:
        rig.histories[scenario.name] = scene.history
        await scenario.script(scene)
    return scene.history


def rule(
    id: str,
    profile: str,
    *scenarios: Scenario,
    fix: str,
    hooks: tuple[str, ...] = (),
    needs: tuple[str, ...] = (),
    allow: Allow = Allow.READ,
) -> Callable[[Judge], Check]:
    """Declare a judge as a check of one profile. It is given the history of each scenario in turn.

    `allow` is applied here, not by the engine, so that a profile which is not claimed asks for no permission.
    """

    def declare(judge: Judge) -> Check:
        @wraps(judge)
        async def judged(rig: Rig) -> Outcome | str:
            async def case(scenario: Scenario) -> Outcome | str:
                return judge(await play(rig, scenario))

            rig.manifest.require_claim(profile)
            rig.manifest.require(*hooks, *scenarios[0].hooks)
            rig.run.require(allow)
            if len(scenarios) == 1:
                return await case(scenarios[0])
            return (await each(scenarios, case, name=lambda scenario: scenario.name)).conclude()

        spec = SPEC.section(profile, "conformance.md#profiles")
        return check(id, spec=spec, fix=fix, needs=needs, group=profile, replayable=False)(judged)

    return declare
