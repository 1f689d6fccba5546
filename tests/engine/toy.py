"""Suites of one or two checks, and scripted servers, for testing the engine by itself."""

import threading
from contextlib import contextmanager, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import ModuleType, SimpleNamespace

import wireproof
from wireproof import InProcess, Spec, Suite, check


def toy_check(id, judge, **options):
    return check(id, spec=Spec("https://example.org/toy").section("1"), fix="Mend it.", **options)(judge)


def toy_suite(*checks, **options):
    """Its checks are given the run itself as their session."""
    topic = ModuleType("toy")
    vars(topic).update({one.id: one for one in checks})
    return Suite("toy", title="Toy", topics=[topic], **{"session": nullcontext, **options})


def run_toy(*checks, target=None, **choices):
    return wireproof.run(toy_suite(*checks), target or InProcess(object), **choices)


def judged(judge, target=None, **choices):
    """The result of one function run as a check."""
    return run_toy(toy_check("only", judge), target=target, **choices)["only"]


@contextmanager
def scripted(respond):
    """A loopback server whose answers come from `respond(request) -> (status, headers, body)`."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            requests.append(request := SimpleNamespace(method=self.command, path=self.path, headers=headers, body=body))
            status, headers, body = respond(request)
            self.send_response(status)
            for name, value in {"content-length": len(body), **headers}.items():
                self.send_header(name, value)
            with suppress(OSError):  # the checker may have given up
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_DELETE = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()
