"""What a tagger got wrong, in context."""

from collections.abc import Sequence
from dataclasses import dataclass

from toponym_ner.documents import Document, Span
from toponym_ner.metrics.matching import Overlap, overlaps, paired

KINDS = ("missed", "spurious", "wrong_boundary", "wrong_type")
CONTEXT = 15  # characters on each side


@dataclass(frozen=True)
class Mistake:
    """One stretch of a document, `text`, on which the two sides disagree."""

    kind: str
    document: str
    start: int
    end: int
    before: str
    text: str
    after: str
    gold: Sequence[Span]
    predicted: Sequence[Span]


def mistakes(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Mistake]:
    """Every mistake, by kind and then in order. A name split in two, or two merged, is one mistake."""
    found = []
    for truth, guess in paired(gold, predicted):
        for group in overlaps(truth, guess):
            if not group.is_right:
                start, end = min(span.start for span in group.spans), max(span.end for span in group.spans)
                context = (
                    truth.text[max(start - CONTEXT, 0) : start],
                    truth.text[start:end],
                    truth.text[end : end + CONTEXT],
                )
                found.append(Mistake(_kind(group), truth.id, start, end, *context, group.gold, group.predicted))
    return sorted(found, key=lambda mistake: KINDS.index(mistake.kind))


def _kind(group: Overlap) -> str:
    if not group.predicted:
        return "missed"
    if not group.gold:
        return "spurious"
    return "wrong_type" if len({(span.start, span.end) for span in group.spans}) == 1 else "wrong_boundary"
