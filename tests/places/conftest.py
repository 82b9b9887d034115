import re

import pytest

from toponym_ner.documents import Document, Span


@pytest.fixture(scope="session")
def tagged():
    """Make a document from text whose places stand in square brackets."""

    def build(marked, label="LOC", id="a.txt"):
        text, spans = "", []
        for number, part in enumerate(re.split(r"[\[\]]", marked)):
            if number % 2:
                spans.append(Span(len(text), len(text) + len(part), label, part))
            text += part
        return Document(text, tuple(spans), id)

    return build
