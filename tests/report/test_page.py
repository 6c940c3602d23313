"""The page, in headless Chromium."""

import shutil

import pytest

from keras_uncertainty.report import contents, render_page
from tests.report.samples import DOCUMENTS, MARKUP, predicted, report_of


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, and fails the test if its script fails or it asks for any other file."""
    path, faults, pages = tmp_path / "report.html", [], []

    def open_report(report=None, **options):
        path.write_text(render_page(report or report_of(DOCUMENTS)), "utf-8")
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not faults


def rows(page):
    return page.locator("tbody th:visible").all_text_contents()


def marked(page):
    """Return the kinds of the cues that are drawn."""
    return page.evaluate(
        """[...document.querySelectorAll("#texts mark[data-p]")]
        .filter((mark) => getComputedStyle(mark).borderBottomStyle === "solid")
        .map((mark) => mark.dataset.kind)"""
    )


def test_sorting_by_mouse_and_by_keyboard(opened):
    page = opened()
    assert rows(page) == ["wall.pdf", "notes 10.txt", "notes 9.txt"]
    page.get_by_role("button", name="Share").click()
    assert rows(page) == ["notes 10.txt", "wall.pdf", "notes 9.txt"]
    page.get_by_role("button", name="Sentences").press("Enter")
    page.keyboard.press("Enter")
    assert rows(page) == ["notes 10.txt", "notes 9.txt", "wall.pdf"]
    assert page.locator("[aria-sort=ascending]").text_content() == "Sentences"
    page.get_by_role("button", name="Document").click()
    assert rows(page) == ["notes 9.txt", "notes 10.txt", "wall.pdf"]


def test_a_long_table_sorts_its_hidden_rows_too(opened):
    page = opened(report_of({f"{i}.txt": [predicted("It is.")] * i for i in range(1, 61)}))
    page.get_by_role("button", name="Sentences").click()
    assert (len(rows(page)), rows(page)[0]) == (50, "60.txt")
    page.get_by_role("button", name="Show all 60 rows").click()
    assert len(rows(page)) == 60


def test_filtering_by_kind_and_by_probability(opened):
    page = opened()
    assert marked(page) == ["belief", "possibility", "investigation", "possibility"]
    page.get_by_label("negation").check()
    page.get_by_label("belief").uncheck()
    assert marked(page) == ["possibility", "negation", "investigation", "possibility"]
    page.locator("#least").fill("0.95")
    assert marked(page) == ["possibility", "negation"]
    assert page.locator("#texts .open:not(.off)").count() == 2
    assert page.locator("#status").text_content() == "2 cues marked"

    page.get_by_label("Only marked sentences").check()
    page.emulate_media(media="print")  # Lays out the text that is out of sight, too.
    shown = page.locator("#texts").inner_text()
    assert "There is no crack." in shown
    assert "quay" not in shown
    assert "whether" not in shown


def test_jumping_follows_the_filters_and_wraps_around(opened):
    page = opened(viewport={"width": 900, "height": 600})
    page.get_by_label("investigation").uncheck()
    visited = []
    for key in "nnnnp":
        page.keyboard.press(key)
        visited.append(page.locator(":focus").text_content())
    assert visited == ["believe", "may", "might", "believe", "might"]
    assert 0 < page.locator(":focus").bounding_box()["y"] < 600
    status = page.locator("#status").text_content()
    assert status == "3 of 3: possibility, probability 0.85, in notes 10.txt"

    page.get_by_role("link", name="wall.pdf").click()
    page.get_by_role("button", name="Next").press("Enter")
    page.keyboard.press("Enter")
    assert page.locator(".current").text_content() == "may"


def test_a_link_leads_to_its_document_past_text_that_was_never_laid_out(opened):
    filler = [predicted("The quay is dry.")] * 300
    page = opened(report_of({"a.txt": filler, "b.txt": filler, "c.txt": filler}))
    page.get_by_role("link", name="c.txt").click()
    for _ in range(8):
        page.evaluate("new Promise(requestAnimationFrame)")
    controls = page.locator("#controls").bounding_box()
    assert controls["height"] <= page.locator("#document-3 h2").bounding_box()["y"] < 200


def test_users_text_stays_text(opened):
    text = f"It may {MARKUP}"
    report = report_of({MARKUP: [predicted(text, ("may", MARKUP, 0.9, text))]})
    report.model, report.skipped = MARKUP, [MARKUP]
    report.documents[0].cues[MARKUP] = 1
    page = opened(report)
    page.locator("#kinds input").check()
    page.keyboard.press("n")
    assert page.title() == "Hedge report"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.locator(".marked").text_content() == text
    assert rows(page) == [MARKUP]
    for place in ("h2", "#status", ".notice li", "td.cues", "#kinds", "header .faint"):
        assert MARKUP in page.locator(place).text_content()


def test_a_phone_needs_no_sideways_scrolling(opened):
    long = {"folder/" * 20 + "a.txt": [predicted("A" * 300)]}
    page = opened(report_of(DOCUMENTS | long), viewport={"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#next").bounding_box()["y"] < 600


def test_print_has_all_the_text_and_tells_kinds_apart_without_colour(opened):
    pdfium = pytest.importorskip("pypdfium2")
    filler = {"long.txt": [predicted("The quay is dry.")] * 400 + [predicted("The very end.")]}
    pages = pdfium.PdfDocument(opened(report_of(DOCUMENTS | filler)).pdf())
    text = "".join("".join(page.get_textpage().get_text_range().split()) for page in pages)
    assert "DiversbelieveBthatitmayPleak" in text
    assert text.endswith("Theveryend.")
    assert "Previous" not in text


def test_the_page_says_what_it_left_out(opened, monkeypatch):
    monkeypatch.setattr(contents, "MAX_SENTENCES", 4)
    page = opened()
    notices = [" ".join(text.split()) for text in page.locator(".notice").all_text_contents()]
    assert "the text of the last 11 sentences" in notices[0]
    assert notices[1] == "Left out: the last 6 sentences of this document."
    assert "3 of 15 sentences" in " ".join(page.locator(".total").text_content().split())
    assert len(rows(page)) == 3
