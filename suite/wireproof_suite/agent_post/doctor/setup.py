"""What can be said of a client's configuration without running anything."""

import stat
from collections.abc import Mapping
from pathlib import Path

from wireproof import EvidenceKind, UsageError, __version__
from wireproof.redaction import Secrets
from wireproof_spec.agent_post import config
from wireproof_suite.agent_post.doctor.diagnosis import OK, PROBLEM, UNKNOWN, Item


def read_setup(
    url: str | None, named: str | None, env: Mapping[str, str], secrets: Secrets
) -> tuple[config.Credentials, list[Item]]:
    """The argument wins over the variable, and that over the file."""
    secrets.add(env.get(config.API_KEY))
    named = named or env.get(config.CONFIG)
    path = Path(named or config.default_path(env))
    saved, mode = _read(path, is_required=bool(named))
    secrets.add(saved.get("api_key"))
    url_from, url = _first({"the command line": url, config.URL: env.get(config.URL), str(path): saved.get("url")})
    key_from, key = _first({config.API_KEY: env.get(config.API_KEY), str(path): saved.get("api_key")})
    try:
        credentials = config.credentials(url, key)
    except ValueError as error:
        raise UsageError(str(error)) from None
    findings = [
        ("configuration", OK, f"the URL comes from {url_from}, and the key from {key_from}"),
        ("permissions", *_permissions(path, mode)),
        ("local-state", UNKNOWN, "a client's configuration binds no work store or outbox, so none was looked at"),
        ("versions", UNKNOWN, f"this is wireproof {__version__}; no route gives the server's version"),
    ]
    return credentials, [Item(*finding, EvidenceKind.STATIC) for finding in findings]


def _read(path: Path, *, is_required: bool) -> tuple[dict[str, str], int | None]:
    try:
        if not is_required and not path.exists():
            return {}, None
        if not stat.S_ISREG(mode := path.stat().st_mode):
            raise ValueError("is not a regular file")
        return config.parse(path.read_bytes()), stat.S_IMODE(mode)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path} {error}") from None


def _first(sources: dict[str, str | None]) -> tuple[str, str | None]:
    return next(((source, value) for source, value in sources.items() if value), ("", None))


def _permissions(path: Path, mode: int | None) -> tuple[str, str]:
    if mode is None:
        return UNKNOWN, "there is no config file; who can read this process's environment was not looked at"
    if not config.is_private(mode):
        return PROBLEM, f"{path} has mode {mode:04o}, which exposes the key and which clients refuse: chmod 600 it"
    return OK, f"{path} has mode {mode:04o}: a static permission, whose enforcement was not tested"
