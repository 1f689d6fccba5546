"""All the traffic of a run, and the bounds on it."""

from collections.abc import Awaitable, Callable
from typing import Any

from wireproof import limits, rawjson
from wireproof.scope import current_scope
from wireproof.wire.exchange import Exchange


class Trace:
    def __init__(self) -> None:
        self._exchanges: list[Exchange] = []
        self.observations: dict[str, Any] = {}
        self._bytes = 0
        self._values = 0

    @property
    def exchanges(self) -> list[Exchange]:
        """In probe order, whatever the order of arrival: shared probes as defined, then checks as reported."""
        self._exchanges.sort(key=lambda exchange: exchange.rank)
        return list(self._exchanges)

    def add(self, exchange: Exchange) -> Exchange:
        exchange.name, exchange.rank = current_scope().step()
        self._exchanges.append(exchange)
        return exchange

    def remember[Value](self, look: Callable[[], Value]) -> Value:
        name, _ = current_scope().step()
        self.observations[name] = value = look()
        return value

    async def observe[Value](self, look: Callable[[], Awaitable[Value]]) -> Value:
        name, _ = current_scope().step()
        self.observations[name] = value = await look()
        return value

    def excess_bytes(self, arrived: int, message_so_far: int) -> str | None:
        """Count bytes as they arrive, and name the limit that they pass, if any."""
        self._bytes += arrived
        if message_so_far > limits.MESSAGE_BYTES:
            return f"a message is larger than Wireproof's limit of {limits.MESSAGE_BYTES // limits.MIB} MiB"
        if self._bytes > limits.RUN_BYTES:
            return f"the provider sent more than Wireproof's limit of {limits.RUN_BYTES // limits.MIB} MiB a run"
        return None

    def excess_structure(self, body: bytes) -> str | None:
        """Name the limit that parsing a whole message would pass, if any."""
        values, too_deep = rawjson.measure(body)
        if too_deep:
            return f"a message nests deeper than Wireproof's limit of {limits.JSON_DEPTH} levels"
        if self._values + values > limits.RUN_JSON_VALUES:
            return f"the provider sent more than Wireproof's limit of {limits.RUN_JSON_VALUES:,} JSON values a run"
        self._values += values
        return None
