import re

import pytest

from toponym_ner import Document, Span


def _marked(markup, **fields):
    text, spans = "", []
    for index, part in enumerate(re.split(r"[\[\]]", markup)):
        if index % 2:
            part, label, score = [*part.split("|"), None, None][:3]
            spans.append(Span(len(text), len(text) + len(part), label or "LOC", part, score and float(score)))
        text += part
    return Document(text, tuple(spans), **fields)


@pytest.fixture(scope="session")
def marked():
    """Makes a document from `至[绍兴]`, `[守仁|PER]` or `[绍兴|LOC|0.9]`."""
    return _marked


@pytest.fixture(scope="session")
def random_sides():
    """Makes gold and predicted documents with the same texts and crowded, often adjacent spans."""

    def document(rng):
        spans, start = [], rng.randrange(2)
        while (end := start + rng.randint(1, 3)) <= 30:
            spans.append(Span(start, end, rng.choice(["LOC", "PER"]), "山" * (end - start)))
            start = end + rng.choice([0, 0, 1, 3])
        return Document("山" * 30, tuple(spans))

    return lambda rng: [[document(rng) for _ in range(5)] for _ in range(2)]
