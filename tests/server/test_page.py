"""The server's page and its API docs, in headless Chromium."""

import pytest

from tests.report.test_page import browser, marked  # noqa: F401
from tests.server.conftest import PREDICT

TEXT = "Ana may be here. It is here.\n\nAna thinks so!"


@pytest.fixture
def opened(browser, client):  # noqa: F811
    """Opens a page, and fails the test if its script fails or it asks any other server."""
    faults, pages = [], []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(path="/", **options):
        pages.append(page := browser.new_page(**options))
        page.route(lambda url: not url.startswith(f"{client.url}/"), refuse)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "status of 4" in note.text or faults.append(note.text))
        page.goto(client.url + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def submit(page, text):
    page.get_by_label("Paste some text").fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Mark it").click()


def test_pasted_text_is_marked_as_in_the_report(opened):
    page = opened()
    submit(page, TEXT)
    assert page.locator(".total").inner_text() == "2 of 3 sentences (66.7%) are hedged."
    assert page.locator("#texts p").count() == 2
    assert marked(page) == ["possibility", "belief"]
    assert page.locator("#texts .open:not(.off)").count() == 2
    page.get_by_label("possibility").uncheck()
    assert marked(page) == ["belief"]

    page.get_by_label("Paste some text").press_sequentially("np")
    assert page.locator("mark.current").count() == 0, "typing is not jumping"
    page.get_by_role("button", name="Next").click()
    assert page.locator("#status").inner_text().startswith("1 of 1: belief, probability")
    submit(page, "It is here.")
    assert page.locator(".total").inner_text().startswith("0 of 1 sentence")


@pytest.mark.slow
def test_it_works_on_a_phone_without_scripts_and_text_stays_text(opened):
    page = opened(java_script_enabled=False, viewport={"width": 360, "height": 700})
    text = "\n</textarea><img src=x> &amp; {{ 1 }} café 🤔 100%+\nAna may be <b>here</b>."
    submit(page, text)
    assert page.get_by_label("Paste some text").input_value() == text
    assert page.locator("#texts").text_content().split() == text.split()
    assert page.locator("#texts mark").all_text_contents() == ["may"]
    assert page.locator("img, #texts b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_a_refusal_keeps_the_text(opened, limits, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SENTENCES", 2)
    page = opened()
    for text, reason in ((TEXT, "more than 2 sentences"), ("  ", "no text to mark")):
        submit(page, text)
        assert reason in page.get_by_role("alert").inner_text()
        assert page.get_by_label("Paste some text").input_value() == text


@pytest.mark.slow
def test_the_api_docs_open_and_their_example_runs(opened):
    page = opened()
    page.get_by_role("link", name="The API").click()
    page.get_by_text(PREDICT).click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(lambda response: response.url.endswith(":predict")) as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.json()["predictions"][0]["label"] == 1


def test_the_openapi_description_fits_the_answers(client):
    paths = client.ask("/openapi.json")["paths"]
    assert {"/health", PREDICT, "/v1/documents", "/v1/files/{name}"} <= paths.keys()
    for path in (PREDICT, "/v1/documents"):
        route, json = paths[path]["post"], "application/json"
        [(name, rows)] = client.ask(path, route["requestBody"]["content"][json]["example"]).items()
        schema = route["responses"]["200"]["content"][json]["schema"]["properties"][name]
        assert list(rows[0]) == list(schema["items"]["properties"])
