"""Recognising secrets, and removing them from text in the forms a provider may echo them."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, unquote_plus, urlsplit

REDACTED = "[redacted]"
PLACEHOLDER = re.compile(r"redacted-\d+-x*")

_SECRET_NAME = re.compile(
    r"key|token|secret|passw|passphrase|pass$|pwd|auth|bearer|cookie|credential|signature|^sig$", re.I
)
_TOKEN_LIKE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=~-]{20,}|(sk|pk|ghp|gho|xox[a-z]|glpat|eyJ)[\w.-]{16,}")
_PAIR = re.compile(r"""([\w.-]++)\\?["']?\s*[:=]\s*\\?["']?(?=((?:(?i:bearer|basic|token) +)?[^\s"'\\;,&}]+))""")
_ESCAPABLE = re.compile(r"[^A-Za-z0-9_.~-]")
_ALSO = {" ": ["+"], "'": ["&apos;", "&#039;", "'\"'\"'"]}
_SHORTEST = 4  # a shorter value would blank out ordinary words
_SHORTEST_UNNAMED = 8


class Secrets:
    """The secrets of one run: those that the user gave, and those that the provider issues."""

    def __init__(self) -> None:
        self._secret_of: dict[str, int] = {}
        self._longest_first: list[str] | None = None
        self._escaped: dict[str, re.Pattern[str]] = {}

    def add(self, value: object) -> None:
        """Keep `value` out of every output. Anything but a string is ignored, so raw JSON can be passed."""
        if not isinstance(value, str) or len(value) < _SHORTEST or value in self._secret_of:
            return
        number = len(self._secret_of)
        for form in _forms(value):
            self._secret_of.setdefault(form, number)
        if _ESCAPABLE.search(value):
            self._escaped[value] = re.compile("".join(map(_spellings, value)))
        self._longest_first = None
        self.add(value.strip())
        for line in value.splitlines():  # a key in PEM form is printed, and recorded, line by line
            if len(line) >= _SHORTEST_UNNAMED:
                self.add(line)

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
        for name, _, value in (pair.partition("=") for pair in parts.query.split("&")):
            if _SECRET_NAME.search(name) or _TOKEN_LIKE.fullmatch(unquote(value)):
                for reading in (value, unquote(value), unquote_plus(value)):
                    self.add(reading)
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
            for inner_name, inner_value in _PAIR.findall(word):  # a header, a JSON object, a connection string
                if _SECRET_NAME.search(inner_name) and not inner_value.startswith(("/", "${")):
                    self.add_named(inner_name, inner_value)
            self.add_url(word)
            self.add_url(value)

    def redact(self, text: str, *, numbered: bool = False) -> str:
        """`numbered` keeps secrets distinct and of their length, so that a recording can be judged again."""
        if self._longest_first is None:
            self._longest_first = sorted(self._secret_of, key=len, reverse=True)
        for form in self._longest_first:
            if form in self._escaped or form in text:
                placeholder = f"redacted-{self._secret_of[form]}-".ljust(len(form), "x") if numbered else REDACTED
                escaped = self._escaped.get(form)
                text = escaped.sub(placeholder, text) if escaped else text.replace(form, placeholder)
        return text


@cache
def _spellings(character: str) -> str:
    """A pattern for one character as JSON (once or twice over), URLs, HTML and shells may escape it."""
    if not _ESCAPABLE.match(character):
        return re.escape(character)
    code = ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    percent = "".join(f"%{byte:02x}" for byte in character.encode(errors="surrogatepass"))
    in_json = [json.dumps(character)[1:-1], "".join(f"\\u{unit}" for unit in units), "\\" + character]
    others = [character, percent, html.escape(character), f"&#{code};", f"&#x{code:x};", *_ALSO.get(character, ())]
    spellings = {*in_json, *(json.dumps(one)[1:-1] for one in in_json), *others}
    return f"(?i:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})"


def _forms(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="backslashreplace")
    yield from (secret, raw.hex(), raw.hex().upper())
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
