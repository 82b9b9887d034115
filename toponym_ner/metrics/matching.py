"""Gold and predicted spans, grouped by where they meet in the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError


@dataclass(frozen=True, slots=True)
class Overlap:
    """Spans of one document that overlap one another and no others. One side may be empty."""

    gold: list[Span]
    predicted: list[Span]

    @property
    def spans(self) -> list[Span]:
        return self.gold + self.predicted

    @property
    def is_right(self) -> bool:
        return list(map(identity, self.gold)) == list(map(identity, self.predicted))


def identity(span: Span) -> tuple[int, int, str]:
    """What a prediction must share with a gold span to be right."""
    return span.start, span.end, span.label


def paired(gold: Sequence[Document], predicted: Sequence[Document]) -> Iterator[tuple[Document, Document]]:
    """The two sides' documents in pairs. They must hold the same texts in the same order."""
    if len(gold) != len(predicted):
        raise InputError(f"there are {len(gold)} gold documents but {len(predicted)} predicted ones")
    for number, (truth, guess) in enumerate(zip(gold, predicted, strict=True), 1):
        if truth.text != guess.text:
            raise InputError(f"the gold and the predicted text of document {truth.id or number} differ")
        yield truth, guess


def overlaps(gold: Document, predicted: Document) -> list[Overlap]:
    """All the spans of both documents, grouped, in the order of the text."""
    spans = [(span, True) for span in gold.spans] + [(span, False) for span in predicted.spans]
    groups: list[Overlap] = []
    end = 0
    for span, is_gold in sorted(spans, key=lambda entry: entry[0].start):
        if span.start >= end:
            groups.append(Overlap([], []))
        side = groups[-1].gold if is_gold else groups[-1].predicted
        if side and span.start < side[-1].end:
            raise InputError(f"{side[-1].name} and {span.name} overlap, at {span.start} in document {gold.id}")
        side.append(span)
        end = max(end, span.end)
    return groups
