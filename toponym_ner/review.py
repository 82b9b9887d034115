"""Passages of a length to read, and those among them in which the model is least sure of a name."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from toponym_ner.documents import Document, Span

PASSAGE_CHARACTERS = 300

# The last place to cut in a stretch, from the best kind to the worst.
_CUTS = [re.compile(pattern, re.DOTALL) for pattern in (r".*[。！？.!?][」』”’）)]*\s*", r".*[\r\n]", r".*\W", r".*")]


def stretches(document: Document, size: int) -> Iterator[tuple[int, int, tuple[Span, ...]]]:
    """Start, end and names of stretches of about `size` characters, never cut inside a name. There is at least one."""
    text, spans, start, first = document.text, document.spans, 0, 0
    while len(text) - start > size:
        end = next(cut.end() for pattern in _CUTS if (cut := pattern.match(text, start + size // 3, start + size)))
        last = bisect_left(spans, end, key=lambda span: span.start)
        end = max(end, spans[last - 1].end) if last else end
        yield start, end, spans[first:last]
        start, first = end, last
    if start < len(text) or not text:
        yield start, len(text), spans[first:]


def passages(document: Document, size: int = PASSAGE_CHARACTERS) -> Iterator[Document]:
    """A short document itself, or a long one's stretches as documents of their own."""
    if len(document.text) <= size:
        yield document
        return
    for start, end, spans in stretches(document, size):
        names = tuple(span.shifted(-start) for span in spans)
        yield Document(document.text[start:end], names, f"{document.id}#{start}-{end}", document.meta, document.path)


def opening(documents: Iterable[Document], characters: int) -> list[Document]:
    """The first documents, or their first passages, with about so many `characters` in all."""
    sample, total = [], 0
    for passage in (passage for document in documents for passage in passages(document, characters // 10)):
        sample.append(passage)
        if (total := total + len(passage.text)) >= characters:
            break
    return sample


def least_confident(documents: Iterable[Document], count: int) -> list[Document]:
    """The `count` passages with the lowest-scoring names, worst first. Passages without names come last."""
    candidates = (passage for document in documents for passage in passages(document) if passage.text.strip())
    return heapq.nsmallest(count, candidates, key=lambda doc: min((span.score or 0 for span in doc.spans), default=2))
