"""Speaking to an engine over HTTP."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from wireproof import NotTested, Outcome, Run, show
from wireproof.rawjson import Json, dig, is_integer, text_at
from wireproof.wire.exchange import OPAQUE, Exchange, WireFailure, succeeded
from wireproof_spec.schema import Shape
from wireproof_suite.algenta.options import KEY, KEYS, Options, key_in
lazy from wireproof_suite.algenta.adapters import Adapter

MAY_FAIL = "may-fail"  # a 5xx here says that a capability is switched off, or is judged by its own check
NO_KEY: Mapping[str, str | None] = {"x-api-key": None, "authorization": None, "cookie": None}

_OTHER_PEOPLES = ("/v1/audit-logs", "/v1/agent/runs?")  # these list the organisation's real records


class Sent(NamedTuple):
    route: str
    exchange: Exchange
    shape: Shape | None


class Session:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.options: Options = run.options
        self.base = run.url.rstrip("/")
        self.mcp_url = self.options.mcp_url or f"{self.base}/mcp"
        self.keys = {variable: key_in(run.settings, variable) for variable in KEYS}
        self.adapters: list[Adapter] = []
        self.cells: dict[tuple[str, str], Outcome] = {}  # by adapter and column of the framework matrix
        self.out_of_reach: WireFailure | None = None  # why the first request got no answer
        self._sent: list[Sent] = []
        for key in self.keys.values():
            run.secrets.add(key)

    @property
    def key(self) -> str:
        return self.keys[KEY]

    @property
    def sent(self) -> list[Sent]:
        """Every answered request to the HTTP API, in probe order."""
        return sorted(self._sent, key=lambda one: one.exchange.rank)

    def require_contact(self) -> None:
        if self.out_of_reach:
            raise self.out_of_reach

    async def call(
        self,
        route: str,
        id: str = "",
        *,
        shape: Shape | None = None,
        headers: Mapping[str, str | None] | None = None,
        **options: Any,
    ) -> Exchange:
        """`route` is a method and a path, with `{id}` where the id goes. A success should have `shape`.

        As from upstream's runner, the key is in X-API-Key, and even an empty body is labelled JSON.
        """
        self.require_contact()
        method, path = route.split()
        url = self.base + path.replace("{id}", quote(id, safe="", errors="replace"))
        usual = {"x-api-key": self.key, "content-type": "application/json"}
        exchange = await self.run.http.request(method, url, headers={**usual, **(headers or {})}, **options)
        if path.startswith(_OTHER_PEOPLES) and succeeded(exchange):
            exchange.tags.add(OPAQUE)
        self._sent.append(Sent(route.partition("?")[0], exchange, shape))
        return exchange

    async def attempt(self, route: str, *, lacking: str, **options: Any) -> Exchange:
        """The first call to a part of the API that an engine need not have. Raises NotTested if it is turned down."""
        exchange = await self.call(route, tags=[MAY_FAIL], **options)
        if not succeeded(exchange) or not isinstance(exchange.json, dict):
            raise Blocked(
                f"{route.partition('?')[0]} answered {answer_of(exchange)}: this needs {lacking}",
                "needs_capability" if is_absent(exchange) else "needs_infra",
                exchange,
            )
        return exchange


class Blocked(NotTested):
    """`need` is upstream's word for what is missing."""

    def __init__(self, evidence: str, need: str, exchange: Exchange | None = None) -> None:
        super().__init__(evidence, exchange=exchange, details={"need": need})


def was_refused(exchange: Exchange) -> bool:
    return 400 <= exchange.status < 500


def is_absent(exchange: Exchange) -> bool:
    return exchange.status in (404, 405, 501)


def code_of(exchange: Exchange) -> str:
    """As upstream's runner reads it: from `error`, else from `detail`."""
    holder = "error" if isinstance(exchange.object.get("error"), dict) else "detail"
    return text_at(exchange.json, holder, "code") or ""


def answer_of(exchange: Exchange) -> str:
    """For example: `409 "plan_not_approved"`."""
    code = code_of(exchange)
    return f"{exchange.status} {show(code, 60)}" if code else str(exchange.status)


def id_at(value: Json, member: str) -> str:
    """Empty if there is none."""
    id = dig(value, member)
    return str(id) if isinstance(id, str) or is_integer(id) else ""


def require(holds: object, what: str, owner: str) -> None:
    """Stand aside where the fault is another check's to report."""
    if not holds:
        raise NotTested(f"{what}: see {owner}")
