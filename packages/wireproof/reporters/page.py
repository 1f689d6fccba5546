"""One self-contained HTML page. Text is escaped unless it is `Markup`, and the page can load nothing."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from html import escape
from importlib.resources import files

from wireproof.reporters.wording import spoken


class Markup(str):
    """Text that is already HTML."""


Content = str | None | Iterable["Content"]


def markup(content: Content) -> Markup:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else Markup(escape(content, quote=False))
    return Markup("".join(map(markup, content or ())))


def tag(element: str, /, *content: Content, **attributes: str | bool | None) -> Markup:
    """`class_` and `data_status` spell `class` and `data-status`. An attribute of None or False is left out."""
    spelt = "".join(
        f" {name.rstrip('_').replace('_', '-')}" + ("" if value is True else f'="{escape(str(value))}"')
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    return Markup(f"<{element}{spelt}>" + ("" if element == "input" else f"{markup(content)}</{element}>"))


def badge(word: str) -> Markup:
    return tag("span", spoken(word), class_=f"badge {word}")


def facts(rows: Mapping[str, Content]) -> Markup:
    return tag("dl", ([tag("dt", name), tag("dd", value)] for name, value in rows.items() if value))


def table(caption: str, headings: Iterable[Content], rows: Iterable[Markup], class_: str = "list") -> Markup:
    """In a box that scrolls, by keyboard too, where the screen is narrower than the table."""
    head = tag("thead", tag("tr", (tag("th", heading, scope="col") for heading in headings)))
    whole = tag("table", head, tag("tbody", rows), class_=class_)
    return tag("div", whole, class_="scroll", tabindex="0", role="region", aria_label=caption)


def filters(counts: Mapping[str, int], layers: Iterable[str], layer_name: str = "Layer") -> Markup:
    """Controls for the elements that have `data-status` and `data-layer`. The script reveals them."""
    boxes = [
        tag("label", tag("input", type="checkbox", name="status", value=word, checked=True), badge(word), f" {number}")
        for word, number in counts.items()
        if number
    ]
    options = [tag("option", layer, value=layer) for layer in dict.fromkeys(layers)]
    chooser = tag("select", tag("option", "all", value=""), options, name="layer")
    return tag(
        "form",
        tag("fieldset", tag("legend", "Show"), boxes),
        tag("label", f"{layer_name} ", chooser) if len(options) > 1 else None,
        tag("label", "Search ", tag("input", type="search", name="search")),
        tag("output", name="shown"),
        id="filters",
        hidden=True,
    )


def page(title: str, *body: Content, wide: bool = False) -> str:
    (style, style_hash), (script, script_hash) = _asset("page.css"), _asset("page.js")
    policy = (
        f"default-src 'none'; style-src {style_hash}; script-src {script_hash}; base-uri 'none'; form-action 'none'"
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="referrer" content="no-referrer">\n{tag("title", title)}\n<style>{style}</style></head>\n'
        f"<body>{tag('main', body, class_='wide' if wide else None)}\n<script>{script}</script></body></html>\n"
    )


@cache
def _asset(name: str) -> tuple[str, str]:
    text = files("wireproof.reporters").joinpath(name).read_text(encoding="utf-8")
    return text, f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
