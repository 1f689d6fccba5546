"""Recognising secrets, and removing them from text in the forms a provider may echo them."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from itertools import pairwise
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

REDACTED = "[redacted]"
PLACEHOLDER = re.compile(r"redacted-\d+-x*")

_SECRET_NAME = re.compile(r"key|token|secret|passw|passphrase|pwd|auth|bearer|cookie|credential|signature|^sig$", re.I)
_TOKEN_LIKE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=~-]{20,}|(sk|pk|ghp|gho|xox[a-z]|glpat|eyJ)[\w.-]{16,}")
_SHORTEST = 4  # a shorter value would blank out ordinary words
_SHORTEST_UNNAMED = 8


class Secrets:
    """The secrets of one run: those that the user gave, and those that the provider issues."""

    def __init__(self) -> None:
        self._secret_of: dict[str, int] = {}
        self._longest_first: list[str] | None = None

    def add(self, value: object) -> None:
        """Keep `value` out of every output. Anything but a string is ignored, so raw JSON can be passed."""
        if isinstance(value, str) and len(value) >= _SHORTEST and value not in self._secret_of:
            number = len(self._secret_of)
            for form in _forms(value):
                self._secret_of.setdefault(form, number)
            self._longest_first = None

    def add_named(self, name: str, value: str) -> None:
        """A header or variable that the user passed: secret unless it is both short and plainly named."""
        if not _SECRET_NAME.search(name) and len(value) < _SHORTEST_UNNAMED:
            return
        self.add(value)
        scheme, _, credential = value.partition(" ")
        if scheme.lower() in ("bearer", "basic", "token", "dpop", "apikey"):
            self.add(credential.strip())
        if name.lower() == "cookie":
            for pair in value.split(";"):
                self.add_named(*pair.strip().partition("=")[::2])
        self.add_url(value)

    def add_environment(self, environ: Mapping[str, str], credentials: Sequence[str] = ()) -> None:
        """Variables that were inherited: only the name says which are secret. `credentials` are the protocol's own."""
        for name, value in environ.items():
            is_plausible = name in credentials or (len(value) >= _SHORTEST_UNNAMED and not value.startswith("/"))
            if _SECRET_NAME.search(name) and is_plausible:
                self.add(value)
            elif "@" in value:
                self.add_url(value)

    def add_url(self, url: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            return
        if not parts.netloc:
            return
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        self.add(password or user)
        self.add(parts.password)
        if password:
            self.add(f"{user}:{password}")
        for name, value in parse_qsl(parts.query):
            if _SECRET_NAME.search(name) or _TOKEN_LIKE.fullmatch(value):
                self.add(value)
        for segment in parts.path.split("/"):
            if _TOKEN_LIKE.fullmatch(segment):
                self.add(segment)

    def add_arguments(self, argv: Sequence[str]) -> None:
        for before, word in pairwise(["", *argv]):
            name, separator, value = re.split(r"(=|: )|$", word, maxsplit=1)
            if before.startswith("-") and "=" not in before and _SECRET_NAME.search(before):
                if not word.startswith("-"):
                    self.add_named(before, word)
            elif separator and _SECRET_NAME.search(name) and "/" not in name:
                self.add_named(name, value)
            elif _TOKEN_LIKE.fullmatch(value or word) and not re.fullmatch(
                r"[a-z0-9]{1,12}([-_][a-z0-9]{1,12})+", word
            ):
                self.add(value or word)
            elif " " in word:
                self.add_arguments(word.split())  # the script of `sh -c`
            self.add_url(word)
            self.add_url(value)

    def redact(self, text: str, *, numbered: bool = False) -> str:
        """`numbered` keeps secrets distinct and of their length, so that a recording can be judged again."""
        if self._longest_first is None:
            self._longest_first = sorted(self._secret_of, key=len, reverse=True)
        for form in self._longest_first:
            if form in text:
                placeholder = f"redacted-{self._secret_of[form]}-".ljust(len(form), "x")
                text = text.replace(form, placeholder if numbered else REDACTED)
        return text


def _forms(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="backslashreplace")
    escaped = json.dumps(secret)[1:-1]
    yield from (secret, escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
    yield from (json.dumps(secret, ensure_ascii=False)[1:-1], quote(raw, safe=""), quote(raw), quote_plus(raw))
    yield secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    yield from (raw.hex(), raw.hex().upper())
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        # Inside a longer base64 text the secret has three alignments; its edge characters mix with its neighbours.
        for shift in range(3):
            inner = encode(b"\0" * shift + raw).decode()[(shift * 4 + 2) // 3 : (shift + len(raw)) * 4 // 3]
            if len(inner) >= _SHORTEST_UNNAMED:
                yield inner


active_secrets: ContextVar[Secrets | None] = ContextVar("wireproof_secrets", default=None)


def redact_now(text: str) -> str:
    """Redact with the secrets of the run in progress, if there is one."""
    secrets = active_secrets.get()
    return secrets.redact(text) if secrets else text
