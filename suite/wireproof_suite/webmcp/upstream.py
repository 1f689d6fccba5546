"""The report of zioladev/provider-conformance: `provider-conformance-report/1`."""

import json
from collections import defaultdict

from wireproof import Report, Status, __version__
from wireproof.rawjson import dig
from wireproof_spec.webmcp.attribution import Grade, Layer, assessed_grade, worst

_GRADES = {Status.PASS: Grade.PASS, Status.WARN: Grade.WARN, Status.FAIL: Grade.FAIL}
_A_CONSUMERS_OWN = (Layer.CONSUMER_ADAPTER, Layer.MODEL_TOOL_SELECTION, Layer.MODEL_ARGUMENTS)


def render(report: Report) -> str:
    """The summary also counts the checks that need no task. If no tool was reached, the provider is NOT_REACHED."""
    cases = report.details.get("cases", [])
    grades: defaultdict[str, list[Grade]] = defaultdict(list, {layer: [] for layer in Layer})
    notes = []
    for path in (path for case in cases for path in case["paths"]):
        verdicts = {layer: Grade(grade) for layer, grade in path["derived"]["signalVerdicts"].items()}
        for layer, grade in verdicts.items():
            grades[layer].append(grade)
        grades[path["adapterId"]] += [verdicts[layer] for layer in _A_CONSUMERS_OWN if layer in verdicts]
        notes += [
            {"layer": one["category"], "verdict": one["verdict"], "signal": one["signal"], "detail": one["detail"]}
            for one in path["derived"]["attribution"]
        ]
    for result in report.results:
        layer, statuses = Layer(result.group or ""), [result.status, *(case.status for case in result.cases)]
        grades[layer] += [_GRADES[status] for status in statuses if status in _GRADES]
        is_a_paths_finding = any(note["detail"] in result.evidence for note in notes)
        if result.status in (Status.FAIL, Status.WARN) and not is_a_paths_finding:
            notes.append(
                {"layer": layer, "verdict": _GRADES[result.status], "signal": result.id, "detail": result.evidence}
            )
    by_layer = {name: worst(found) for name, found in grades.items()}
    provider = assessed_grade({layer: by_layer[layer] for layer in Layer})
    surface = report.details.get("surface", {})
    document = {
        "reportVersion": "provider-conformance-report/1",
        "reportGenerator": "wireproof",
        "reportGeneratorVersion": __version__,
        "generatedAt": report.run.started,
        "provider": {
            "name": report.run.provider.name or report.target,
            "providerDefHash": surface.get("providerDefHash"),
            "declaredTools": surface.get("tools", []),
        },
        "lane": {name: dig(report.details, "lane", name) for name in ("runtimeId", "browserVersion")}
        | {"toolSurfaceHash": surface.get("toolSurfaceHash")},
        "cases": cases,
        "summary": {"provider": provider, "byLayer": by_layer | {"provider": provider}, "notes": notes},
    }
    return json.dumps(document, indent=2) + "\n"
