"""Validating a document of any type, and telling which type it is.

>>> [problem.pointer for problem in validate({"ojcp_id": "a", "employer": {"name": "A"}, "datePosted": "2026-01-05"})]
['/title']
"""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from wireproof_spec.ojcp import documents, tools
from wireproof_spec.ojcp.vocabulary import OPEN_STATUSES, RETIRED_PATH_TYPES, UPLOAD_ERRORS
from wireproof_spec.schema import Problem, Schema, Shape

SCHEMAS: dict[str, Schema] = {
    "manifest": documents.MANIFEST,
    "job-posting": documents.JOB_POSTING,
    "candidate-context": documents.CANDIDATE_CONTEXT,
    "agent-declaration": documents.AGENT_DECLARATION,
    "agent-identity": documents.AGENT_IDENTITY,
    "eeo-data": documents.EEO_DATA,
    "verification-step": documents.VERIFICATION_STEP,
    "verification-proof": documents.VERIFICATION_PROOF,
    "verifier-manifest": documents.VERIFIER_MANIFEST,
    "search-jobs": tools.SEARCH_JOBS,
    "job-detail": tools.JOB_DETAIL,
    "employer-context": tools.EMPLOYER_CONTEXT,
    "begin-application": tools.BEGIN_APPLICATION,
    "submit-application": tools.SUBMIT_APPLICATION,
    "application-status": tools.APPLICATION_STATUS,
    "error": tools.ERROR,
    "resume-upload": tools.RESUME_UPLOAD,
    "upload-error": tools.UPLOAD_ERROR,
    **{f"{name.replace('_', '-')}-input": tool.input for name, tool in tools.TOOLS.items()},
}
SHAPES = {name: Shape(schema) for name, schema in SCHEMAS.items()}

_OFFICIAL = "https://ojcp.dev/schemas/v0.1/"
_MEMBERS = {name: frozenset(schema["properties"]) for name, schema in SCHEMAS.items() if name != "upload-error"}
_REQUIRED = {name: frozenset(schema.get("required", ())) for name, schema in SCHEMAS.items()}
_TELLING = {"ojcp_id": "job-posting", "datePosted": "job-posting", "tools": "manifest", "error_code": "error"}


def detect(document: Any) -> str | None:
    """The type that the document most resembles, so that a faulty one is still judged as what it was meant to be."""
    if not isinstance(document, dict):
        return None
    for member, kind in _TELLING.items():
        if member in document:
            return "upload-error" if document.get("error_code") in UPLOAD_ERRORS else kind
    if document.get("status") in OPEN_STATUSES and "updated_at" not in document and "application_id" in document:
        return "begin-application"
    likeness = {
        kind: (len(members & document.keys()), -len(_REQUIRED[kind] - document.keys()))
        for kind, members in _MEMBERS.items()
    }
    nearest = max(likeness, key=likeness.__getitem__)
    return nearest if likeness[nearest][0] else None


def validate(document: Any, type: str | None = None, shapes: Mapping[str, Shape] = SHAPES) -> list[Problem]:
    """Every way in which a parsed document departs from the schema of `type`, a key of `SCHEMAS`."""
    kind = type or detect(document)
    if kind is None:
        return [Problem("", document, "an OJCP document")]
    if kind not in shapes:
        raise ValueError(f"unknown OJCP document type {kind!r}; choose from {', '.join(shapes)}")
    return problems(shapes[kind], document)


def problems(shape: Shape, document: Any) -> list[Problem]:
    """One problem for each member, where a wrong type would otherwise break its enumeration too."""
    found: dict[str, Problem] = {}
    for problem in shape.problems(document):
        if problem.value in RETIRED_PATH_TYPES:
            problem = problem._replace(expected=f"{problem.expected} (the apply path types were renamed during 0.1)")
        found.setdefault(problem.pointer, problem)
    return list(found.values())


def official_shapes(files: Mapping[str, Schema]) -> dict[str, Shape]:
    """Shapes by type, from schemas by path that refer to one another. Raises ValueError; nothing is fetched."""
    identified = {path: {"$id": _OFFICIAL + path, **schema} for path, schema in files.items()}
    bundle = {schema["$id"]: schema for schema in identified.values()}
    shapes = {
        PurePosixPath(path).stem: Shape({"$ref": schema["$id"], "$defs": bundle}) for path, schema in identified.items()
    }
    for shape in shapes.values():
        try:
            shape.accepts({})
        except Exception as error:  # the compiler's errors have no common base
            raise ValueError(f"the schemas cannot be used: {str(error).splitlines()[0]}") from None
    return shapes
