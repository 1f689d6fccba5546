"""What a tab is pointed at: a URL with the user's headers, or a folder that is served with no socket."""

import mimetypes
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from wireproof import UsageError
from wireproof.rawjson import JsonObject
from wireproof.wire.origins import origin_of

# Names under .localhost are secure contexts, and belong to nobody.
OWN_DOMAIN = ".wireproof.localhost"
OWN_PAGE = f"http://self-test{OWN_DOMAIN}/"
_FOLDER_ORIGIN = f"http://page{OWN_DOMAIN}"


@dataclass(frozen=True)
class Site:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    folder: Path | None = None

    @classmethod
    def of_path(cls, path: Path) -> Site:
        page = (path / "index.html" if path.is_dir() else path).resolve()
        if not page.is_file():
            raise UsageError(f"{path} has no index.html: name the HTML file")
        return cls(f"{_FOLDER_ORIGIN}/{quote(page.name)}", folder=page.parent)

    @property
    def is_intercepted(self) -> bool:
        return bool(self.folder or self.headers)

    @property
    def cookies(self) -> list[JsonObject]:
        """The browser writes the Cookie header itself, so the user's goes into its jar, bound to one port."""
        header = next((value for name, value in self.headers.items() if name.lower() == "cookie"), "")
        scheme, host, port = origin_of(self.url) or ("", "", 0)
        place = {"url": f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/", "path": "/", "sourcePort": port}
        pairs = (pair.strip().partition("=") for pair in header.split(";") if pair.strip())
        return [{"name": name, "value": value, "httpOnly": True, **place} for name, _, value in pairs]

    def answer(self, request: JsonObject) -> tuple[str, JsonObject]:
        """The DevTools command that settles a paused request. Headers set here do not follow a redirect."""
        url = request["url"]
        if url.startswith(OWN_PAGE):
            return _fulfilled(200, "text/html", b"<!doctype html><link rel=icon href=data:,>")
        if origin_of(url) != origin_of(self.url):
            return "Fetch.continueRequest", {}
        if self.folder:
            return self._from_folder(self.folder, url)
        headers = {name.lower(): value for name, value in [*request["headers"].items(), *self.headers.items()]}
        headers.pop("cookie", None)
        return "Fetch.continueRequest", {"headers": [{"name": name, "value": text} for name, text in headers.items()]}

    def _from_folder(self, folder: Path, url: str) -> tuple[str, JsonObject]:
        try:
            path = (folder / unquote(urlsplit(url).path).lstrip("/")).resolve()
            path = (path / "index.html").resolve() if path.is_dir() else path
            if url == self.url or not any(part.startswith(".") for part in path.relative_to(folder).parts):
                return _fulfilled(200, mimetypes.guess_type(path)[0] or "text/html", path.read_bytes())
        except OSError, ValueError:  # missing, or outside the folder
            pass
        return _fulfilled(404, "text/plain", b"not found")


def _fulfilled(status: int, media_type: str, body: bytes) -> tuple[str, JsonObject]:
    headers = [{"name": "content-type", "value": media_type}]
    return "Fetch.fulfillRequest", {
        "responseCode": status,
        "responseHeaders": headers,
        "body": b64encode(body).decode(),
    }
