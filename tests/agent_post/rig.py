"""A reference server in this process, with a log of what it was asked."""

import asyncio
import threading
from contextlib import contextmanager

import anyio

import wireproof
from wireproof import clock
from wireproof.hosting import HttpServer
from wireproof.proof.fast_clock import FastLoop
from wireproof_providers.agent_post import AgentPost

PASSWORD = "pässword-for-the-tests"
SERVER_ENV = {"AGENT_POST_ADMIN_PASSWORD": PASSWORD, "AGENT_POST_DATA_DIR": ":memory:", "AGENT_POST_API_KEYS": ""}


class Rig:
    def __init__(self, provider=AgentPost, **settings):
        self.post = provider(admin_password=PASSWORD, clock=clock.now)
        if settings:
            self.post.change_settings(**settings)
        self.host = self.post.create_host("the-operators-host", ["127.0.0.1"])["id"]
        made = [self.post.create_agent(name, self.host) for name in ("ada", "bea", "cal", "private-party")]
        self.ids = [one["agent"]["id"] for one in made]
        self.keys = [one["api_key"] for one in made]
        self.requests = []
        self._app = self.post.http_app()

    async def app(self, scope, receive, send):
        if scope["type"] == "http":
            self.requests.append(f"{scope['method']} {scope['path']}")
        await self._app(scope, receive, send)

    def run(self, *, keys=False, allow="write", password=PASSWORD, **choices):
        """On the proof's fast clock, so that a lease costs no time."""
        environ = {"AGENT_POST_API_KEYS": ",".join(self.keys[:3])} if keys else {"AGENT_POST_ADMIN_PASSWORD": password}

        async def check():
            target = wireproof.App(self.app)
            return await wireproof.run_async("agent-post", target, allow=allow, environ=environ, **choices)

        return anyio.run(check, backend_options={"loop_factory": FastLoop})

    def rows(self, query, *values):
        return [tuple(row) for row in self.post.sql(query, *values)]


@contextmanager
def serving_app(app):
    """On a thread, for a caller that has an event loop of its own."""
    loop, server = asyncio.new_event_loop(), HttpServer()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(server.start(app), loop).result()
        yield server.origin
    finally:
        asyncio.run_coroutine_threadsafe(server.stop(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def findings(report):
    return {result.id: result.evidence for result in report.having("fail", "warn", "error")}
