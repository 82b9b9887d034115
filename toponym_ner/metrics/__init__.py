"""Predictions against gold labels. Importing this package imports neither evaluate nor torch."""

from toponym_ner.metrics.calibration import calibration_error
from toponym_ner.metrics.scores import score

__all__ = ["calibration_error", "score"]
