"""JUnit XML. Only a check that was exercised is a plain test case."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from wireproof.report import Report, Result
from wireproof.reporters.wording import baseline_note, exchange_rows, spoken
from wireproof.terms import Status


def render(report: Report) -> str:
    suite = Element("testsuite", name=f"wireproof {report.protocol}", timestamp=report.run.started.removesuffix("Z"))
    properties = SubElement(suite, "properties")
    for name, value in (("target", report.target), ("verdict", report.verdict), ("command", report.run.command)):
        SubElement(properties, "property", name=name, value=value)
    suite.extend([_case(report, result) for result in report.results])
    if why := report.reason or report.cut_short:  # or a run that reached nothing would be all skips, and green
        whole = SubElement(suite, "testcase", classname=report.protocol, name="the run", time="0")
        SubElement(whole, "error", type="untested", message=f"untested: {why}")

    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    totals = {name: str(len(suite.findall(path))) for name, path in paths.items()}
    totals["time"] = _seconds(report.run.duration_ms)
    suite.attrib |= totals
    root = Element("testsuites", totals, name="wireproof")
    root.append(suite)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _case(report: Report, result: Result) -> Element:
    classname = ".".join(filter(None, [report.protocol, result.group]))
    case = Element("testcase", classname=classname, name=result.id, time=_seconds(result.duration_ms))
    note = baseline_note(report, result)
    message = f"{spoken(result.status)}: {result.evidence}" + (f" (baseline: {note})" if note else "")
    if tag := _outcome(report, result):
        SubElement(case, tag, type=result.status, message=message).text = "\n".join(_explanation(result))
    else:
        SubElement(case, "system-out").text = "\n".join([message, *_explanation(result)])
    return case


def _outcome(report: Report, result: Result) -> str | None:
    if result.status is Status.ERROR:
        return "error"
    is_stale = result.status is Status.PASS and baseline_note(report, result)
    if result.status is Status.FAIL or is_stale or (report.counts_against(result) and not report.reason):
        return "failure"
    return "skipped" if result.status in (Status.NOT_TESTED, Status.NOT_APPLICABLE) else None


def _explanation(result: Result) -> Iterator[str]:
    if result.status in (Status.PASS, Status.NOT_APPLICABLE):
        return
    rows = [("rule", result.rule), ("owner", result.owner), ("expected", result.expected)]
    rows += [("observed", result.observed), *exchange_rows(result), *(("stderr", line) for line in result.stderr)]
    rows += [("fix", result.fix), ("spec", f"{result.spec.section}: {result.spec.url}"), ("rerun", result.rerun)]
    yield from (f"{name}: {text}" for name, text in rows if text)


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"
