"""Everything that `toponym evaluate` finds out."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from toponym_ner.documents import Document
from toponym_ner.formats.labels import matching_labels
from toponym_ner.metrics.bootstrap import score_with_intervals
from toponym_ner.metrics.calibration import calibration_error
from toponym_ner.metrics.mistakes import KINDS, Mistake, mistakes
from toponym_ner.metrics.novelty import recall_by_novelty
from toponym_ner.metrics.pairing import pair
from toponym_ner.metrics.scores import labels_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`scores` is flat: `f1`, `LOC_f1_low`, `recall_unseen`, `calibration_error`, `missed`, ..."""

    labels: list[str]
    scores: dict[str, float | None]
    mistakes: list[Mistake]


def evaluate(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    *,
    train: Iterable[Document] | None = None,
    entity_types: Collection[str] = (),
    seed: int = 0,
) -> Evaluation:
    """Compare predictions with gold labels. The two sides need the same texts, in any order."""
    truths, guesses = pair(list(gold), list(predicted))
    if entity_types:
        kept = matching_labels(entity_types, truths + guesses)
        truths, guesses = ([document.keep_labels(kept) for document in side] for side in (truths, guesses))
    _compare_labels(labels_of(truths), labels_of(guesses))
    scores: dict[str, float | None] = {**score_with_intervals(truths, guesses, seed=seed)}
    if train is not None:
        scores |= recall_by_novelty(truths, guesses, train)
    if (error := calibration_error(truths, guesses)) is not None:
        scores["calibration_error"] = error
    found = mistakes(truths, guesses)
    scores |= {kind: sum(mistake.kind == kind for mistake in found) for kind in KINDS}
    return Evaluation(labels_of(truths + guesses), scores, found)


def _compare_labels(gold: Sequence[str], predicted: Sequence[str]) -> None:
    if not set(gold) & set(predicted):
        sides = (", ".join(labels) or "no names" for labels in (gold, predicted))
        logger.warning("The two sides share no label, so every score is 0. Gold: %s. Predicted: %s.", *sides)
    elif extra := [label for label in predicted if label not in gold]:
        logger.warning(
            "The gold has no %s, so those predictions count as wrong; --entity_types chooses the labels to score.",
            ", ".join(extra),
        )
