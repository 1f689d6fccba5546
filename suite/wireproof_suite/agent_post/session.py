"""One run against a server: its level of access, its limits, and the run record."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wireproof import Allow, NotTested, Run, Untestable, UsageError, gather, probe
from wireproof.rawjson import dig
from wireproof.wire.exchange import Exchange
from wireproof_spec.agent_post.schemas import FEATURES
from wireproof_suite.agent_post.access import Access
from wireproof_suite.agent_post.api import Api
from wireproof_suite.agent_post.judging import answer
from wireproof_suite.agent_post.options import ADMIN_PASSWORD, API_KEYS
from wireproof_suite.agent_post.provisioned import Provisioned
from wireproof_suite.agent_post.spec import POLL_SECONDS, PROFILE, REVISION
from wireproof_suite.agent_post.supplied import Supplied, supplied_keys


class Session:
    def __init__(self, run: Run, access: Access) -> None:
        self.run = run
        self.access = access
        self.api = access.api

    @property
    def admin(self) -> Provisioned:
        if not isinstance(self.access, Provisioned):
            raise NotTested(f"needs the admin API: set {ADMIN_PASSWORD} in place of {API_KEYS}")
        return self.access

    @property
    def may_change_settings(self) -> bool:
        return isinstance(self.access, Provisioned) and self.run.allows(Allow.DISPOSABLE)

    def advertises(self, feature: str) -> bool:
        return dig(self.access.limits, "features", feature) is True

    @probe
    async def ready(self) -> Exchange:
        """Sign in and read the limits. Returns the answer to `GET me`."""
        agent = await self.access.sign_in()
        me, limits = await gather(agent.get("me"), agent.get("limits"))
        if dig(me.json, "error", "code") == "source_ip_denied":
            raise Untestable("the server sees this machine at another address than its own: pass that with --source-ip")
        self.access.limits = answer(limits)
        self.run.details["features"] = {name: self.advertises(name) for name in FEATURES}
        return me


async def _access(run: Run) -> Access:
    password = run.settings.variable(ADMIN_PASSWORD)
    run.secrets.add(password)
    if keys := await run.observe(lambda: supplied_keys(run)):  # a recording keeps a placeholder for each
        return Supplied(Api(run), keys)
    if password:
        return Provisioned(Api(run), password)
    raise UsageError(f"set {ADMIN_PASSWORD}, or {API_KEYS} to the keys of three test agents")


def _record(run: Run, access: Access) -> None:
    """The parts of upstream's run record that the report's own header lacks."""
    context = "a server that was already running"
    if run.started_provider:
        context = "a server in Wireproof's own process" if run.is_fixture else "a server that Wireproof started"
    run.source_revision = run.options.source_revision
    run.details |= {
        "profile": PROFILE,
        "contract_revision": REVISION,
        "source_revision": run.source_revision or "unknown: no route gives it, and --source-revision was not passed",
        "execution_context": f"{context}, over HTTP, with the {access.description}",
        "origin": access.api.origin,
        "label": access.label,
        "observer": "Wireproof, as each test agent",
        "order": "scenarios side by side, or in turn with supplied keys; then leases, retention, settings and restart",
        "poll_interval_seconds": POLL_SECONDS,
        "deadline_seconds": {"exchange": run.settings.timeout, "run": run.settings.deadline},
    }
    run.notes.append("Each result holds for its own capability on this server. None certifies a client or a runtime.")


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Session]:
    access = await _access(run)
    _record(run, access)
    try:
        yield Session(run, access)
    finally:
        access.api.is_closed = True
        await access.close()
