import shutil
from dataclasses import replace

import pytest

from toponym_ner.documents import Document, Link
from toponym_ner.report.page import write_report


@pytest.fixture(scope="session")
def tagged():
    """Build a document from text and (name, label, score, place) tuples, each part one after the other."""

    def build(*parts, id="a.txt"):
        document = Document("".join(part if isinstance(part, str) else part[0] for part in parts), id=id)
        spans, position = [], 0
        for part in parts:
            text, label, score, place = (part, None, None, None) if isinstance(part, str) else _with_defaults(part)
            if label:
                span = document.span(position, position + len(text), label, score)
                spans.append(replace(span, link=place and Link(place)))
            position += len(text)
        return replace(document, spans=tuple(spans))

    return build


def _with_defaults(part):
    return (*part, *(None, "LOC", None, None)[len(part) :])


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not executable:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=["--disable-quic"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Open the report on some documents. Every other request is aborted, and listed in `page.aborted`."""
    path = tmp_path / "report.html"
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(20_000)
    page.aborted, errors = [], []

    def intercept(route):
        if route.request.url == path.as_uri():
            route.continue_()
        else:
            page.aborted.append(route.request.url)
            route.abort()

    page.route("**/*", intercept)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))

    def open_(*documents):
        write_report(documents, path)
        page.goto(path.as_uri())
        return page

    yield open_
    page.close()
    assert errors == []
