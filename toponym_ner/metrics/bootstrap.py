"""Strict scores with the uncertainty that comes from the size of the gold."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from toponym_ner.documents import Document
from toponym_ner.metrics.matching import overlaps, paired
from toponym_ner.metrics.scores import labels_of

RESAMPLES = 2000
MIN_BLOCKS = 50


def score_with_intervals(gold: Sequence[Document], predicted: Sequence[Document], *, seed: int = 0) -> dict[str, float]:
    """The figures of `score`, each with a 95% percentile interval (`f1_low`, `LOC_f1_high`, ...), and `number`.

    Whole documents are resampled, since mistakes come in runs. So that a few long documents still give an interval,
    any that holds more than a fiftieth of the text is first cut into blocks of that length.
    """
    labels = labels_of([*gold, *predicted])
    blocks = _block_counts(gold, predicted, labels)
    totals = np.zeros((1 + RESAMPLES, *blocks.shape[1:]))  # the first is the sample itself
    if len(blocks):
        # Drawing from the distinct blocks is quicker, and makes the result independent of the documents' order.
        distinct, copies = np.unique(blocks, axis=0, return_counts=True)
        rng = np.random.default_rng(seed)
        totals[0] = blocks.sum(axis=0)
        for total in totals[1:]:
            total += np.tensordot(rng.multinomial(len(blocks), copies / len(blocks)), distinct, axes=1)
    scores = _figures("", totals.sum(axis=1))
    for index, label in enumerate(labels):
        scores |= _figures(f"{label}_", totals[:, index])
    return scores


def _block_counts(gold: Sequence[Document], predicted: Sequence[Document], labels: Sequence[str]) -> NDArray:
    """Right, predicted and gold names, for the blocks that hold any: (block, label, 3)."""
    length = max(sum(len(document.text) for document in gold) // MIN_BLOCKS, 1)
    row = {label: index for index, label in enumerate(labels)}
    blocks: defaultdict[tuple[int, int], NDArray] = defaultdict(lambda: np.zeros((len(labels), 3)))
    for number, (truth, guess) in enumerate(paired(gold, predicted)):
        for group in overlaps(truth, guess):
            block = blocks[number, group.spans[0].start // length]
            for column, spans in enumerate((group.gold if group.is_right else (), group.predicted, group.gold)):
                for span in spans:
                    block[row[span.label], column] += 1
    return np.array(list(blocks.values())).reshape(len(blocks), len(labels), 3)


def _figures(prefix: str, totals: NDArray) -> dict[str, float]:
    right, predicted, gold = totals.T  # each (1 + RESAMPLES,)
    figures: dict[str, float] = {}
    ratios = {"precision": (right, predicted), "recall": (right, gold), "f1": (2 * right, predicted + gold)}
    for name, (part, whole) in ratios.items():
        # A resample that drew no name of a rare label says nothing about that label.
        values = part[whole > 0] / whole[whole > 0] if whole[0] else np.zeros(1)
        low, high = np.percentile(values, [2.5, 97.5]).tolist()
        figures |= {prefix + name: float(values[0]), f"{prefix}{name}_low": low, f"{prefix}{name}_high": high}
    return figures | {f"{prefix}number": int(gold[0])}
