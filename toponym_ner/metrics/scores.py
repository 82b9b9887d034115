"""Strict precision, recall and F1 of documents' spans."""

from collections.abc import Mapping, Sequence

from toponym_ner.documents import Document, Span
from toponym_ner.metrics.matching import overlaps, paired


def score(gold: Sequence[Document], predicted: Sequence[Document]) -> dict[str, float]:
    """seqeval's strict scores, as fractions; 0 where one is undefined.

    The keys are `precision`, `recall` and `f1` and, for each label on either side, `LOC_precision`, `LOC_recall`,
    `LOC_f1` and `LOC_number` (of gold names). Both sides hold the same texts in the same order.
    """
    from toponym_ner.metrics.seqeval_metric import StrictSeqeval  # evaluate imports torch

    labels = labels_of([*gold, *predicted])
    # seqeval strips hyphens from a label and mixes labels with its own keys, so it sees only their numbers.
    numbers = {label: str(number) for number, label in enumerate(labels)}
    references, predictions = [], []
    for truth, guess in paired(gold, predicted):
        # Text outside every span changes no count, and seqeval's time is quadratic in a sequence's length.
        for group in overlaps(truth, guess):
            edges = sorted({edge for span in group.spans for edge in (span.start, span.end)})
            interval_at = {edge: index for index, edge in enumerate(edges)}
            references.append(_tags(group.gold, interval_at, numbers))
            predictions.append(_tags(group.predicted, interval_at, numbers))
    if not references:
        return {"precision": 0.0, "recall": 0.0, "f1": 0.0}
    found = StrictSeqeval(keep_in_memory=True).compute(references=references, predictions=predictions)
    scores = {name: found[f"overall_{name}"] for name in ("precision", "recall", "f1")}
    for label in labels:
        scores |= {f"{label}_{name}": value for name, value in found[numbers[label]].items()}
    return scores


def labels_of(documents: Sequence[Document]) -> list[str]:
    """The labels that occur in `documents`, sorted."""
    return sorted({span.label for document in documents for span in document.spans})


def _tags(spans: Sequence[Span], interval_at: Mapping[int, int], numbers: Mapping[str, str]) -> list[str]:
    """An IOB2 tag for each interval between two neighbouring span boundaries."""
    tags = ["O"] * (len(interval_at) - 1)
    for span in spans:
        first, last = interval_at[span.start], interval_at[span.end]
        tags[first:last] = [f"B-{numbers[span.label]}"] + [f"I-{numbers[span.label]}"] * (last - first - 1)
    return tags
