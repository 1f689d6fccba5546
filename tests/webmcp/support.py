"""What the WebMCP tests share."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import wireproof
from tests.support import upstream_data
from wireproof_spec.webmcp.tools import PythonTool


def upstream(*parts):
    return json.loads(upstream_data("webmcp", *parts).read_bytes())


def cafe(calls=None):
    """The two tools that upstream's recorded run was made against."""
    orders, calls = count(1), [] if calls is None else calls

    def place_order(arguments):
        calls.append(("place_order", arguments))
        if not isinstance(arguments.get("item"), str) or arguments.get("size") not in ("S", "M", "L"):
            return {"executed": False, "error": {"code": "bad_order", "message": "Name an item and a size."}}
        return {"executed": True, "confirmationId": f"ORDER-{next(orders)}"}

    behaviours = {
        "place_order": place_order,
        "find_item": lambda arguments: {"executed": True, "data": {"found": True}},
    }
    return [
        PythonTool(
            one["name"], one["description"], behaviours[one["name"]], one["inputSchema"], one["effect"] == "read"
        )
        for one in upstream("three-way", "fixtures.json")["provider"]["tools"]
    ]


def in_process(tools, **choices):
    return wireproof.run("webmcp", wireproof.InProcess(tools if callable(tools) else lambda: tools), **choices)


def in_browser(target, **choices):
    return wireproof.run("webmcp", target, **{"wait": 0, "keep_browser": True, **choices})


def findings(report):
    return {result.id: str(result.status) for result in report.having("fail", "warn", "error")}


def page(*tools):
    """HTML that registers read-only tools, each given as a name and the body of its `execute`."""
    calls = (
        f'document.modelContext.registerTool({{name: "{name}", description: "A tool.", '
        f"annotations: {{readOnlyHint: true}}, async execute(input) {{ {body} }}}});"
        for name, body in tools
    )
    return f"<!doctype html><link rel=icon href=data:,><script>{''.join(calls)}</script>"


@contextmanager
def loopback(respond):
    """Yields an origin and the requests that it got. `respond(request)` gives a status, headers, and text or JSON."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.json = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
            requests.append(self)
            status, headers, body = respond(self)
            media_type, text = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
            self.send_response(status)
            for name, value in {"content-type": media_type, "content-length": len(text.encode()), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_CONNECT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
