"""Choosing what to correct: the passages in which the model is least sure of a name."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace

from toponym_ner.documents import Document

PASSAGE_CHARACTERS = 300

# The last place to cut in a stretch, from the best kind to the worst.
_CUTS = [re.compile(pattern, re.DOTALL) for pattern in (r".*[。！？.!?][」』”’）)]*\s*", r".*[\r\n]", r".*\W", r".*")]


def passages(document: Document, size: int = PASSAGE_CHARACTERS) -> Iterator[Document]:
    """A short document itself; a long one in pieces of about `size` characters, never cut inside a name."""
    text, spans, start, first = document.text, document.spans, 0, 0
    if len(text) <= size:
        yield document
        return
    while start < len(text):
        end = len(text)
        if end - start > size:
            end = next(cut.end() for pattern in _CUTS if (cut := pattern.match(text, start + size // 3, start + size)))
        last = bisect_left(spans, end, key=lambda span: span.start)
        end = max(end, spans[last - 1].end) if last else end
        names = tuple(replace(span, start=span.start - start, end=span.end - start) for span in spans[first:last])
        yield Document(text[start:end], names, f"{document.id}#{start}-{end}", document.meta, document.path)
        start, first = end, last


def least_confident(documents: Iterable[Document], count: int) -> list[Document]:
    """The `count` passages with the lowest-scoring names, worst first. Passages without names come last."""
    candidates = (passage for document in documents for passage in passages(document) if passage.text.strip())
    return heapq.nsmallest(count, candidates, key=lambda doc: min((span.score or 0 for span in doc.spans), default=2))
