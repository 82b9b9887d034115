"""Recall on the names that training included, and on those that it did not."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from toponym_ner.documents import Document
from toponym_ner.glyphs import fold
from toponym_ner.metrics.matching import identity, paired
from toponym_ner.metrics.scores import labels_of


def recall_by_novelty(
    gold: Sequence[Document], predicted: Sequence[Document], train: Iterable[Document]
) -> dict[str, float | None]:
    """`recall_seen`, `number_seen` and the same for `unseen`, overall and by label. A recall of no names is None.

    A name is seen if `train` marks it, with any label, in any script or variant glyphs.
    """
    known = set(map(fold, {span.name for document in train for span in document.spans}))
    found: defaultdict[tuple[str, str], list[bool]] = defaultdict(list)
    for truth, guess in paired(gold, predicted):
        guessed = set(map(identity, guess.spans))
        for span in truth.spans:
            novelty = "seen" if fold(span.name) in known else "unseen"
            for prefix in ("", f"{span.label}_"):
                found[prefix, novelty].append(identity(span) in guessed)
    scores: dict[str, float | None] = {}
    for prefix in ("", *(f"{label}_" for label in labels_of(gold))):
        for novelty in ("seen", "unseen"):
            hits = found[prefix, novelty]
            scores[f"{prefix}recall_{novelty}"] = sum(hits) / len(hits) if hits else None
            scores[f"{prefix}number_{novelty}"] = len(hits)
    return scores
