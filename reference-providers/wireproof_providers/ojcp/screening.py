"""Judging the answers to screening questions."""

import re
from datetime import date
from typing import Any

from wireproof_providers.ojcp.basis import Json

_TYPES = {"boolean": (bool,), "number": (int, float), "multi_select": (list,)}


def answer_error(question: Json, answer: Any) -> str | None:
    kind = question["answer_type"]
    if answer is None:
        return "required_missing" if question.get("required") else None
    if type(answer) not in _TYPES.get(kind, (str,)) or (kind == "date" and not _is_date(answer)):
        return "invalid_format"
    if kind == "number" and not question.get("min", answer) <= answer <= question.get("max", answer):
        return "out_of_range"
    if kind.endswith("_select"):
        chosen = answer if kind == "multi_select" else [answer]
        return None if all(one in question.get("options", ()) for one in chosen) else "invalid_option"
    return _text_error(question, answer) if kind == "text" else None


def _text_error(question: Json, text: str) -> str | None:
    if len(text) < question.get("min_length", 0):
        return "too_short"
    if len(text) > question.get("max_length", len(text)):
        return "too_long"
    return None if re.search(question.get("pattern", ""), text) else "invalid_format"


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
