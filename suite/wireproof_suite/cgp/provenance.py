"""Re-hashing the files that frames cite."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wireproof import Cases, Concern, NotApplicable, NotTested, Outcome, Status, Violation, check, count, limits, show
from wireproof.rawjson import JsonObject, objects_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof_spec.cgp.ranges import bytes_in_range, digest, parse_range, split_lines
from wireproof_suite.cgp.answers import named
from wireproof_suite.cgp.frame_rules import is_digest
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC

_MOST_LINKS = 200


def local_path(provider: Session, uri: str) -> Path | None:
    """Where a cited file is, if we may read it: a stranger's provider must not learn about the user's files."""
    try:
        parts = urlsplit(uri)
        if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
            return None
        path = Path(unquote(parts.path, errors="surrogateescape"))
        for theirs, ours in provider.options.provenance_root:
            if path.is_relative_to(theirs):
                mapped = Path(os.path.realpath(ours / path.relative_to(theirs)))
                return mapped if mapped.is_relative_to(ours) else None
    except ValueError:
        return None
    return path if provider.run.started_provider else None


def measure(path: Path | None, lines: str | None) -> JsonObject:
    """The file's line count and the digest of the range, or why there is neither."""
    if path is None:
        return {"unread": "it is not a file: URI that this run may read; name its folder with --provenance-root"}
    try:
        if not path.exists():
            return {"unread": "no such file on this machine; map its folder with --provenance-root", "missing": True}
        if (
            not path.is_file()
            or not 0 <= path.stat().st_size <= limits.MESSAGE_BYTES
            or path.parts[1] in ("proc", "sys")
        ):
            return {"unread": f"it is not a plain file of at most {limits.MESSAGE_BYTES // limits.MIB} MiB"}
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        return {"unread": str(getattr(error, "strerror", error))}
    covered = bytes_in_range(data, lines)
    return {"lines": len(split_lines(data)) if lines else 0, "digest": None if covered is None else digest(covered)}


def _judge_link(frame: JsonObject, link: JsonObject, found: JsonObject, exchange: Exchange, shares_disk: bool) -> None:
    cited = f"{named(frame)} cites {show(link.get('uri'))}" + (f" {link['range']}" if link.get("range") else "")
    if found.get("missing") and shares_disk:
        raise Concern(
            f"F5: {cited}, which does not exist, though other cited files do",
            expected="a file that exists",
            observed="no such file",
            exchange=exchange,
        )
    if "unread" in found:
        raise NotTested(f"{cited}, which was not re-hashed: {found['unread']}")
    if found["digest"] not in (None, link["digest"]):
        raise Violation(
            f"F5: {cited} with the digest {link['digest']}, but those bytes hash to {found['digest']}",
            expected=found["digest"],
            observed=link["digest"],
            exchange=exchange,
        )
    span = parse_range(link.get("range") or "")
    if span and span[1] > found["lines"]:
        raise Concern(
            f"F17: {cited}, but the file has only {count(found['lines'], 'line')}",
            expected=f"a range within {found['lines']} lines",
            observed=link["range"],
            exchange=exchange,
        )


@check(
    "provenance-fixture-consistency",
    spec=SPEC.section("6.2"),
    watch=True,
    fix="Hash the stored bytes of exactly the cited lines, line feeds included, with no normalisation.",
)
async def provenance_fixture_consistency(provider: Session) -> Outcome:
    """A `file` provenance link's digest is that of the bytes it names (F5, F17).

    Re-hashes each cited file for a provider that Wireproof started; for a URL, only under --provenance-root.
    """
    links: dict[tuple[str, str | None, str], tuple[JsonObject, JsonObject, Exchange]] = {}
    for answer, frame in provider.served():
        for link in objects_at(frame, "provenance"):
            lines = link.get("range")
            is_well_formed = is_digest(link.get("digest")) and (
                lines is None or parse_range(text_at(link, "range") or "")
            )
            if link.get("type") == "file" and is_well_formed and len(links) < _MOST_LINKS:
                links.setdefault((text_at(link, "uri") or "", lines, link["digest"]), (frame, link, answer.exchange))
    if not links:
        raise NotApplicable("no frame has a well-formed file provenance link")

    async def measure_all() -> list[JsonObject]:
        return [measure(local_path(provider, uri), lines) for uri, lines, _ in links]

    measured = await provider.run.observe(measure_all)
    shares_disk = any("digest" in found for found in measured)
    cases = Cases()
    for (uri, lines, _), (frame, link, exchange), found in zip(links, links.values(), measured, strict=True):
        with cases.of(f"{uri} {lines or ''}".strip(), "the digest matches"):
            _judge_link(frame, link, found, exchange, shares_disk)
    matched = sum(outcome.status is Status.PASS for _, outcome in cases.outcomes)
    return cases.conclude(f"{count(matched, 'cited range')} hash to their digests")
