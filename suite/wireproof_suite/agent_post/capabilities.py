"""The capabilities by which results are grouped. Each stands alone: there is no certificate for the whole."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from wireproof import Allow, Isolation, NotApplicable, Outcome, Passed, Status, check
from wireproof.checks import Check
from wireproof.outcomes import Finding
from wireproof_suite.agent_post.scenes import Scenario, Scene
from wireproof_suite.agent_post.session import Session
from wireproof_suite.agent_post.spec import PROFILE, SPEC

Verdict = Outcome | str


@dataclass(frozen=True)
class Capability:
    group: str
    section: str
    page: str = "requirements.md"
    feature: str = ""

    def check(
        self, id: str, scenario: Scenario, *, fix: str, alone: bool = False, **options: Any
    ) -> Callable[[Callable[[Scene], Awaitable[Verdict]]], Check]:
        """Declare a check that judges a scenario. Unless it plays `alone`, that starts without waiting for `needs`."""

        def declare(judge: Callable[[Scene], Awaitable[Verdict]]) -> Check:
            @wraps(judge)
            async def on_scene(session: Session) -> Verdict:
                await session.ready()
                if self.feature and not session.advertises(self.feature):
                    raise NotApplicable(f"GET limits does not advertise {self.feature}")
                return await judge(await scenario(session))

            when: dict[str, Any] = {"isolation": Isolation.ALONE} if alone else {"probes": (scenario,)}
            return self._declare(id, on_scene, fix=fix, **{"allow": Allow.WRITE, **when, **options})

        return declare

    def watch(self, id: str, *, fix: str, **options: Any) -> Callable[[Callable[[Session], Awaitable[Verdict]]], Check]:
        return lambda judge: self._declare(id, judge, fix=fix, watch=True, **options)

    def _declare(self, id: str, judge: Callable[[Session], Awaitable[Verdict]], **options: Any) -> Check:
        """Upstream's record wants the scenario, the expected and the observed result of a pass as well."""

        @wraps(judge)
        async def recorded(session: Session) -> Outcome:
            try:
                verdict = await judge(session)
            except Finding as finding:
                verdict = finding
            outcome = Passed(verdict) if isinstance(verdict, str) else verdict
            if outcome.status is Status.PASS:
                outcome.expected, outcome.observed = declared.rule, outcome.evidence
            outcome.details = {"scenario": declared.probe, **outcome.details}
            return outcome

        declared = check(id, spec=SPEC.section(self.section, self.page), group=self.group, **options)(recorded)
        return declared


AUTHENTICATION = Capability(f"{PROFILE}/authentication", "REQ-03 to REQ-11")
LEASES = Capability(f"{PROFILE}/leases", "REQ-24 to REQ-32")
ACKS = Capability(f"{PROFILE}/acks", "REQ-29, REQ-30")
FAN_OUT = Capability(f"{PROFILE}/fan-out", "REQ-15 to REQ-17")
DEDUPLICATION = Capability(f"{PROFILE}/deduplication", "REQ-43 to REQ-46")
RETENTION = Capability(f"{PROFILE}/retention", "REQ-33 to REQ-42")
PERSISTENCE = Capability(f"{PROFILE}/persistence", "Storage and lifecycle", "runtime.md#storage-and-lifecycle")

_SHAPES = ("HTTP request and response shapes", "runtime.md#http-request-and-response-shapes")
MESSAGES = Capability("api/messages", "REQ-12, REQ-35, REQ-36")
GROUPS = Capability("api/groups", "REQ-18 to REQ-23")
ATTACHMENTS = Capability("api/attachments", *_SHAPES)
PAGING = Capability("api/paging", *_SHAPES)
WIRE = Capability("api/wire", *_SHAPES)

CONTEXT = Capability("features/agent-context", *_SHAPES, feature="message_context_v1")
REPLY = Capability("features/route-reply", *_SHAPES, feature="route_reply_v1")
ACK_READ = Capability("features/ack-read", *_SHAPES, feature="ack_read_v1")
