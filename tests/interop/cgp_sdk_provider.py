"""A careful provider on the `contextgraph-sdk` package, so that every finding is the SDK's: `[http]`."""

import sys
from wsgiref.simple_server import make_server

from contextgraph_sdk import ProviderError, budget_tokens, make_wsgi_app, run_stdio_provider

NOTES = {"tide": "High water is at 06:40.", "café": "The café opens at eight."}


class Notes:
    def info(self):
        return {"name": "notes", "version": "1", "data_flow": {"reads": True, "writes": False, "egress": False}}

    def capabilities(self):
        return {"query": {"kinds": ["fact"]}, "correlation": True}

    def query(self, query):
        if not (
            query.get("goal") and isinstance(query.get("max_tokens"), int) and query.get("as_of", "Z").endswith("Z")
        ):
            raise ProviderError("malformed query", "bad_request")
        wanted = NOTES if "fact" in (query.get("kinds") or ["fact"]) else {}
        frames, room = [], query["max_tokens"]
        for id, text in wanted.items():
            if len(frames) < query["max_frames"] and budget_tokens(text) <= room:
                room -= budget_tokens(text)
                labels = {"id": id, "title": id, "citation_label": id}
                frames.append(
                    {**labels, "kind": "fact", "score": 1, "content": text, "token_cost": budget_tokens(text)}
                )
        return {"frames": frames, "truncated": len(frames) < len(wanted)}


if sys.argv[1:] == ["http"]:
    server = make_server("127.0.0.1", 0, make_wsgi_app(Notes()))
    print(f"listening on http://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
    server.serve_forever()
else:
    run_stdio_provider(Notes())
