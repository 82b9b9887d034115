"""Temperature scaling, which makes a trained tagger's span scores honest and changes no best path."""

import copy
import logging
import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn

from modeling_toponym import ToponymTagger
from toponym_ner.documents import Document
from toponym_ner.metrics.matching import identity
from toponym_ner.pipeline import Recognizer
from toponym_ner.tagging import tag

logger = logging.getLogger(__name__)

MIN_NAMES = 100
SAMPLE_CHARACTERS = 30_000  # of the validation split, which is enough for one number
_TEMPERATURES = [2 ** (step / 4) for step in range(-4, 9)]


def fit_temperature(recognizer: Recognizer, gold: Sequence[Document]) -> float:
    """What to divide the path scores by, for the least log loss on `gold`. It is 1 where there are too few names."""
    # Every pass makes the same batches, so the network reads each only once.
    emissions: dict[str, Tensor] = {}

    @cache
    def outcomes(temperature: float) -> list[tuple[float, bool]]:
        def emit(ids: Tensor, mask: Tensor) -> Tensor:
            if (key := repr(ids.tolist())) not in emissions:
                emissions[key] = recognizer.emit(ids, mask)
            return emissions[key] / temperature

        trial = copy.copy(recognizer)
        trial.emit, trial.crf = emit, copy.deepcopy(recognizer.crf)
        _divide(trial.crf, temperature)
        found = []
        for truth, guess in zip(gold, tag(trial, gold, across_ranks=True), strict=True):
            right = set(map(identity, truth.spans))
            found += [(span.score or 0.0, identity(span) in right) for span in guess.spans]
        return found

    if len(outcomes(1.0)) < MIN_NAMES:
        logger.info("The scores stay uncalibrated: that takes validation text with %d names", MIN_NAMES)
        return 1.0
    return min(_TEMPERATURES, key=lambda temperature: _log_loss(outcomes(temperature)))


def apply_temperature(model: ToponymTagger, temperature: float) -> None:
    """Fold `temperature` into the weights. Every path's score is divided alike, so the best path stays the best."""
    _divide(model.head.classifier, temperature)
    _divide(model.crf, temperature)


@torch.no_grad()
def _divide(module: nn.Module, temperature: float) -> None:
    for weight in module.parameters():
        weight.div_(temperature)


def _log_loss(outcomes: Sequence[tuple[float, bool]]) -> float:
    """Against softened targets, or a sample without mistakes would ask for certainty."""
    doubt = 1 / (len(outcomes) + 2)
    total = 0.0
    for score, right in outcomes:
        score, target = min(max(score, 5e-5), 1 - 5e-5), 1 - doubt if right else doubt  # scores have four decimals
        total -= target * math.log(score) + (1 - target) * math.log(1 - score)
    return total / len(outcomes)
