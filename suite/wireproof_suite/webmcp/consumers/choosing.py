"""From `--consumer` to adapters."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from wireproof import Run, UsageError
from wireproof.errors import unknown
from wireproof.rawjson import JsonObject
from wireproof.wire.exchange import MAY_GO_UNANSWERED, WireFailure
from wireproof.wire.origins import origin_of
from wireproof_spec.webmcp.tasks import Adapter, Task
from wireproof_suite.webmcp.consumers.adapters import VENDORS, Reply, Scripted, Transport, Vendor
from wireproof_suite.webmcp.inputs import load_object

_CHOICE = re.compile(r"(?P<name>[^:@]*)(:(?P<model>.*?))?(@(?P<base>\w+://.*))?", re.S)


def adapters_for(run: Run, tasks: Sequence[Task]) -> dict[str, Adapter]:
    """By the id under which each is reported. Two of one kind are told apart by a number."""
    chosen, seen = {}, Counter[str]()
    for choice in run.options.consumer or ["scripted"]:
        adapter = _adapter(run, choice, tasks) if isinstance(choice, str) else choice
        if not all(hasattr(adapter, member) for member in ("id", "version", "model_id", "plan")):
            raise UsageError(f"--consumer: {choice} needs id, version, model_id and plan")
        seen[adapter.id] += 1
        chosen[adapter.id + (f"#{seen[adapter.id]}" if seen[adapter.id] > 1 else "")] = adapter
    return chosen


def _adapter(run: Run, choice: str, tasks: Sequence[Task]) -> Any:
    if choice == "scripted":
        for task in tasks:
            if task.script is None:
                raise UsageError(f"the task {task.task_id!r} has no script: add one, or pass --consumer with a model")
        return Scripted(tasks)
    if choice.startswith("python:"):
        try:
            found = load_object(choice.removeprefix("python:"))
            return found() if isinstance(found, type) else found
        except (ValueError, TypeError) as error:
            raise UsageError(f"--consumer: {error}") from None
    parts = _CHOICE.fullmatch(choice)
    if not parts or parts["name"] not in VENDORS:
        raise unknown("consumer", parts["name"] if parts else choice, ["scripted", *VENDORS])
    return _vendor(run, parts["name"], parts["model"], parts["base"])


def _vendor(run: Run, name: str, model: str | None, base_url: str | None) -> Vendor:
    vendor, variable = VENDORS[name], run.settings.variable
    base_url = base_url or variable(f"{name.upper()}_BASE_URL")
    key = next(filter(None, map(variable, vendor.key_variables)), "").strip()
    if not key and not base_url:
        raise UsageError(f"--consumer {name} needs {vendor.key_variables[0]}, or @BASE_URL for a server with no key")
    run.secrets.add(key)
    run.secrets.add_url(base_url or "")
    if base_url and not origin_of(base_url):
        raise UsageError(f"--consumer {name}: the base URL must start with http:// or https://")
    run.http.trust(base_url or vendor.default_base_url)
    return vendor(_over_http(run), key, model or variable(f"{name.upper()}_MODEL"), base_url)


def _over_http(run: Run) -> Transport:
    async def post(url: str, headers: Mapping[str, str], body: JsonObject) -> Reply:
        try:
            exchange = await run.http.request(
                "POST",
                url,
                headers=headers,
                json=body,
                credentials=False,
                accept=range(400, 600),
                tags=[MAY_GO_UNANSWERED],
                timeout=run.options.model_timeout,
            )
        except WireFailure as failure:
            raise ConnectionError(failure.evidence) from None
        answer = exchange.answer
        return Reply(
            answer.status, answer.text if answer.json_error else answer.json, answer.headers.get("retry-after", "")
        )

    return post
