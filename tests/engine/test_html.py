"""The HTML pages, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.engine.reports import report, result, saved
from tests.engine.test_reporters import hostile_report
from tests.support import cli
from wireproof import load_report
from wireproof.report import TraceEntry
from wireproof.reporters import html

pytestmark = [pytest.mark.interop, pytest.mark.xdist_group("html")]

MIXED = report(
    result("fine", "pass", group="wire"),
    result("unseen", "not_tested", group="tools"),
    result("wrong", "fail", group="tools", observed='"doc"', trace=[TraceEntry("{}", '{"kind":"doc"}' + "x" * 900)]),
)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("not run: chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page, and afterwards demand that it fetched nothing, raised no dialog and logged no error."""
    pages, events = [], []

    def opened(text, **options):
        path = tmp_path / "page.html"
        path.write_text(text, encoding="utf-8")
        pages.append(page := browser.new_page(**options))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda happened: events.append(happened))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert events == []


def visible(page):
    return page.locator(".result:visible > summary > code").all_inner_texts()


def test_a_failure_comes_first_with_its_link_and_its_value_marked(show):
    page = show(html.render(MIXED))
    assert page.inner_text("h1") == "cgp: nonconformant"
    assert visible(page) == ["wrong", "unseen", "fine"]
    assert page.locator("pre mark:visible").all_inner_texts() == ['"doc"']
    assert page.locator("a:visible").get_attribute("href") == "https://spec.example/#one"


def test_the_filters_work_by_keyboard(show):
    page = show(html.render(MIXED))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("Tab", "Space")
    assert visible(page) == ["unseen", "fine"]
    press("Tab", "Tab", "Tab", "ArrowDown")
    assert visible(page) == ["fine"]
    assert page.inner_text("output") == "1 of 3 shown"
    press("Tab", "Tab", "Enter")
    assert page.locator("#check-fine dl").is_visible()
    page.fill("[name=search]", "nothing like it")
    assert visible(page) == []


def test_it_fits_a_phone_in_light_and_dark(show):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = show(html.render(MIXED), viewport={"width": 320, "height": 640}, color_scheme=scheme)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 320
        backgrounds.add(page.evaluate("() => getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_hostile_text_is_only_text(show, tmp_path):
    page = show(html.render(load_report(saved(tmp_path / "r.json", hostile_report()))))
    assert "<script>alert(1)</script>" in page.inner_text("h1")
    assert (page.locator("img, a").count(), page.locator("script").count()) == (0, 1)


def test_the_matrix_puts_a_mode_s_failure_under_its_check(show, tmp_path):
    path = tmp_path / "matrix.html"
    assert cli("prove", "cgp", "--mode", "ignore-kinds", "--report", path).returncode == 0
    page = show(path.read_text())
    cells = page.locator("tbody tr").first.locator("th, td").all_inner_texts()
    row = dict(zip(page.locator("thead th").all_inner_texts(), cells, strict=True))
    assert row["Mode"].startswith("ignore-kinds")
    assert [check for check, sign in row.items() if sign == "F"] == ["kinds-filter"]
