"""`wireproof validate cgp`: envelopes, frames and recorded exchanges, by the rules of the live suite."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from wireproof import Status
from wireproof.outcomes import Finding
from wireproof.rawjson import Json, JsonObject, dig, encode, list_at, object_at, text_at
from wireproof.validation import ABSENT, Defect, Judge, Judgement, Validator, departure
from wireproof.wire.exchange import Exchange, Message
from wireproof_spec.cgp.schemas import HOST_ENVELOPES, PROVIDER_ENVELOPES
from wireproof_suite.cgp.answers import Answer
from wireproof_suite.cgp.attestation import Evidence, is_readable
from wireproof_suite.cgp.budget import limit_findings
from wireproof_suite.cgp.filters import judge_kinds, judge_window
from wireproof_suite.cgp.frame_rules import cost_findings, validity_findings
from wireproof_suite.cgp.handshake import judge_consent, judge_identity

_ENVELOPES = HOST_ENVELOPES | PROVIDER_ENVELOPES


class ExchangeJudge(Judge):
    """An answer is judged against the handshake and the query that came before it in the same file."""

    def __init__(self, type: str | None, options: object) -> None:
        self._type = type
        self._ack: JsonObject | None = None
        self._unanswered: list[JsonObject] = []

    def judge(self, document: Json) -> Judgement:
        looks_like_frame = (
            "type" not in object_at(document) and {"kind", "token_cost", "score"} & object_at(document).keys()
        )
        if self._type == "frame" or (self._type is None and looks_like_frame):
            return Judgement("frame", list(_frame_defects(document, "")))
        if "type" not in object_at(document) and {"from", "request_body"} & object_at(document).keys():
            return Judgement("envelope", list(self._logged_defects(document)))
        return Judgement("envelope", list(self._envelope_defects(document)))

    def _logged_defects(self, entry: JsonObject) -> Iterator[Defect]:
        """A log of raw text: `from` and `line` on stdio, `request_body` and `response_body` over HTTP."""
        for member in ("request_body", "line", "response_body"):
            if text := text_at(entry, member):
                message = Message(text.encode(errors="surrogatepass"))
                is_hosts = member == "request_body" or entry.get("from") == "host"
                for defect in self._envelope_defects(message.json):
                    # A host may send bad input on purpose, to see how it is answered.
                    yield defect._replace(is_warning=defect.is_warning or is_hosts)

    def _envelope_defects(self, envelope: Json) -> Iterator[Defect]:
        kind = text_at(envelope, "type") or ""
        if kind not in _ENVELOPES:
            rule = f"an envelope is an object whose type is one of {', '.join(_ENVELOPES)}"
            yield Defect("/type", rule, value=object_at(envelope).get("type", ABSENT))
            return
        problems = list(_ENVELOPES[kind].problems(envelope))
        yield from map(departure, problems)
        exchange = Exchange(None, Message(encode(envelope)))
        if kind == "handshake_ack" and not problems:
            self._ack = envelope
            yield from _raised(partial(judge, envelope, exchange) for judge in (judge_identity, judge_consent))
        elif kind == "query":
            self._unanswered.append({} if problems else envelope)
        elif kind in ("frames", "error"):
            yield from self._answer_defects(exchange)

    def _answer_defects(self, exchange: Exchange) -> Iterator[Defect]:
        id = exchange.object.get("id")
        request = next((one for one in self._unanswered if one.get("id") == id), None)
        if request is not None:
            self._unanswered.remove(request)
        elif self._unanswered and all(self._unanswered) and exchange.object["type"] == "frames":
            if dig(self._ack, "capabilities", "correlation"):
                yield Defect("/id", "H4: no unanswered query has this id", value=exchange.object.get("id", ABSENT))
            request = self._unanswered.pop(0) if id is None else None

        for index, frame in enumerate(list_at(exchange.json, "result", "frames")):
            if isinstance(frame, dict):
                yield from _frame_defects(frame, f"/result/frames/{index}")
        answer = Answer(exchange, object_at(request, "query"), self._ack or {})
        if answer.query:
            yield from map(_defect, limit_findings(answer))
            yield from _raised(partial(judge, answer) for judge in (judge_window, judge_kinds))
        if self._ack and answer.has_frames and is_readable(answer):
            yield from _raised([Evidence(answer).judge])


def _frame_defects(frame: Json, within: str) -> Iterator[Defect]:
    for finding in [*validity_findings(frame), *cost_findings(object_at(frame))]:
        pointer = finding.details["pointer"]
        *parents, last = [int(step) if step.isdigit() else step for step in pointer.split("/")[1:]] or [""]
        value = object_at(frame, *parents).get(str(last), ABSENT) if pointer else frame
        rule = f"{finding.details.get('rule', '§6')}: expected {finding.expected}"
        yield Defect(within + pointer, rule, value=value, is_warning=finding.status is Status.WARN)


def _raised(judges: Iterable[Callable[[], object]]) -> Iterator[Defect]:
    for judge in judges:
        try:
            judge()
        except Finding as finding:
            yield _defect(finding)


def _defect(finding: Finding) -> Defect:
    return Defect("", finding.evidence, is_warning=finding.status is Status.WARN)


VALIDATOR = Validator(types=["envelope", "frame"], judge=ExchangeJudge)
