"""Whether span scores are honest probabilities."""

from collections.abc import Sequence

from toponym_ner.documents import Document
from toponym_ner.metrics.matching import identity, paired

BINS = 10


def calibration_error(gold: Sequence[Document], predicted: Sequence[Document]) -> float | None:
    """Expected calibration error of the predicted spans that have a score; None if there are no probabilities.

    In each of ten equal score bins, the gap between the mean score and the share of spans that are exactly right;
    averaged over the bins by their sizes.
    """
    gaps, count = [0.0] * BINS, 0
    for truth, guess in paired(gold, predicted):
        right = set(map(identity, truth.spans))
        for span in guess.spans:
            if span.score is not None:
                if not 0 <= span.score <= 1 + 1e-3:  # rounding aside, another tool's scale
                    return None
                gaps[min(int(span.score * BINS), BINS - 1)] += span.score - (identity(span) in right)
                count += 1
    return sum(map(abs, gaps)) / count if count else None
