"""seqeval as an `evaluate` metric. `evaluate.load("seqeval")` would need the Hub."""

from typing import Any

import datasets
import evaluate
from seqeval.metrics.v1 import precision_recall_fscore_support
from seqeval.scheme import IOB2, Entities


class StrictSeqeval(evaluate.Metric):
    """Exact span and label over IOB2 tags, overall and by type. With `keep_in_memory=True` it touches no file."""

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Strict precision, recall and F1 of IOB2 tags",
            citation="https://github.com/chakki-works/seqeval",
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _build_data_dir(self) -> str:
        # The base class makes a folder in the shared cache, even for a metric that is kept in memory.
        return "" if self.keep_in_memory else super()._build_data_dir()

    def _compute(self, *, predictions: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
        gold, predicted = Entities(references, IOB2), Entities(predictions, IOB2)
        strict = {"scheme": IOB2, "zero_division": 0, "entities_true": gold, "entities_pred": predicted}
        overall = precision_recall_fscore_support(references, predictions, average="micro", **strict)
        by_type = precision_recall_fscore_support(references, predictions, average=None, **strict)
        names = ("precision", "recall", "f1", "number")
        scores: dict[str, Any] = {f"overall_{name}": float(overall[index]) for index, name in enumerate(names[:3])}
        for label, *values in zip(sorted(gold.unique_tags | predicted.unique_tags), *by_type, strict=True):
            scores[label] = {name: value.item() for name, value in zip(names, values, strict=True)}
        return scores
