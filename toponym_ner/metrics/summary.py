"""An evaluation as text for a person to read."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from toponym_ner.documents import Span
from toponym_ner.metrics.evaluation import Evaluation
from toponym_ner.metrics.mistakes import KINDS, Mistake

EXAMPLES = 3  # of each kind of mistake


def summarise(evaluation: Evaluation) -> str:
    """A table of the scores by label, then the number of mistakes of each kind, with the first few."""
    scores: Mapping[str, Any] = evaluation.scores
    novelty = ("seen", "unseen") if "recall_seen" in scores else ()
    rows = [["", "Precision", "Recall", "F1", "Names", *(f"Recall, {group}" for group in novelty)]]
    for title, prefix in [*((label, f"{label}_") for label in evaluation.labels), ("All", "")]:
        row = [title, *(_with_interval(scores, prefix + name) for name in ("precision", "recall", "f1"))]
        row.append(str(scores[f"{prefix}number"]))
        for group in novelty:
            number = scores.get(f"{prefix}number_{group}")
            row.append(f"{100 * scores[f'{prefix}recall_{group}']:.1f} of {number}" if number else "-")
        rows.append(row)
    lines = ["Strict scores in percent, with 95% bootstrap intervals", *_table(rows)]
    if "calibration_error" in scores:
        lines.append(f"Calibration error: {scores['calibration_error']:.3f}")
    for kind in KINDS:
        of_kind = [mistake for mistake in evaluation.mistakes if mistake.kind == kind]
        lines.append(f"{kind.replace('_', ' ').capitalize()}: {len(of_kind)}")
        lines += [f"  {_in_context(mistake)}" for mistake in of_kind[:EXAMPLES]]
    return "\n".join(lines)


def names(spans: Sequence[Span]) -> str:
    """Such as `绍兴 (LOC); 守仁 (PER)`."""
    return "; ".join(f"{span.name} ({span.label})" for span in spans)


def _with_interval(scores: Mapping[str, Any], key: str) -> str:
    return "{:.1f} ({:.1f}-{:.1f})".format(*(100 * scores[key + end] for end in ("", "_low", "_high")))


def _in_context(mistake: Mistake) -> str:
    sides = f"gold {names(mistake.gold) or 'none'}, predicted {names(mistake.predicted) or 'none'}"
    return " ".join(f"{mistake.document}: {mistake.before}【{mistake.text}】{mistake.after} - {sides}".split())


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return ["  ".join(cells).rstrip() for cells in padded]
