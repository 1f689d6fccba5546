"""How many requests a provider is given at once."""

import anyio
import pytest
from starlette.responses import Response

from tests.engine.toy import judged
from wireproof import App, gather
from wireproof.wire import origins


@pytest.mark.parametrize(
    ("is_loopback", "connection", "most"),
    [(True, "keep-alive", 16), (False, "keep-alive", 6), (True, "close", 4), (False, "close", 4)],
)
def test_requests_in_flight_reach_the_bound_and_never_pass_it(monkeypatch, is_loopback, connection, most):
    monkeypatch.setattr(origins, "is_loopback", lambda url: is_loopback)
    monkeypatch.setenv("no_proxy", "*")
    waiting, peaks = set(), [0]

    async def app(scope, receive, send):
        if scope["type"] != "http":
            return
        if scope["path"] != "/first":
            waiting.add(scope["path"])
            peaks.append(len(waiting))
            while max(peaks) < most:
                await anyio.sleep(0.01)
            await anyio.sleep(0.02)  # room for one too many to arrive
            waiting.remove(scope["path"])
        await Response(headers={"connection": connection})(scope, receive, send)

    async def flood(run):
        await run.http.request("POST", f"{run.url}/first")
        return str(len(await gather(*(run.http.request("POST", f"{run.url}/{number}") for number in range(40)))))

    assert (judged(flood, App(app)).evidence, max(peaks)) == ("40", most)
