"""The tables of an experiment, from its results as plain values (the shape of results.json)."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from toponym_ner.model_card import as_markdown

Summary = Mapping[str, Any]

HEADER = ("model", "precision", "recall", "f1", "f1_sd", "validation_f1", "parameters", "seconds_per_epoch", "paper")


def figures(summary: Summary, decimals: int = 2) -> list[list[Any]]:
    """One row of HEADER for each model: means over seeds, scores in per cent, on test where there is a test split."""
    rows = []
    for row in summary["rows"]:
        runs, split = row["runs"], summary["split"]
        precision, recall, f1, validation = (
            [100 * run[key] for run in runs if key in run]
            for key in (f"{split}_precision", f"{split}_recall", f"{split}_f1", "eval_f1")
        )
        scores = [round(fmean(values), decimals) if values else None for values in (precision, recall, f1, validation)]
        spread = round(stdev(f1), decimals) if len(f1) > 1 else None
        seconds = round(fmean(run["seconds_per_epoch"] for run in runs), 1)
        rows.append([row["name"], *scores[:3], spread, scores[3], runs[0]["parameters"], seconds, row["paper"]])
    return rows


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in which every cell is plain text."""
    lines = [[as_markdown(cell) for cell in row] for row in (header, *rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (lines[0], ["---"] * len(header), *lines[1:]))


def markdown(summary: Summary) -> str:
    """The scores, then what each model finds in the sentences, then the F1 at each epoch budget."""
    models = summary["rows"]
    has_paper = any(row["paper"] for row in models)
    header = ["Model", "P", "R", "F1", "Validation F1", "Parameters", "Seconds an epoch"]
    rows = []
    for name, precision, recall, f1, spread, validation, parameters, seconds, paper in figures(summary, decimals=1):
        cells = ["" if value is None else f"{value:.1f}" for value in (precision, recall, f1, validation)]
        cells[2] += "" if spread is None else f" ± {spread:.1f}"
        rows.append([name, *cells, f"{parameters / 1e6:.1f}M", seconds, *([paper] if has_paper else [])])
    split, seeds = "Test" if summary["split"] == "test" else "Validation", summary["seeds"]
    parts = [
        f"## {as_markdown(summary['title'])}\n",
        f"{split} scores on {as_markdown(summary['corpus'])}, in per cent; "
        + (
            f"mean and standard deviation of seeds {', '.join(map(str, seeds))}.\n"
            if seeds[1:]
            else f"seed {seeds[0]}.\n"
        ),
        markdown_table([*header, *(["The paper's P / R / F1, on a different corpus"] if has_paper else [])], rows),
    ]
    if summary["sentences"]:
        found = zip(summary["sentences"], *(map("、".join, row["names"]) for row in models), strict=True)
        parts.append(markdown_table(["Sentence", *(row["name"] for row in models)], found))
    if budgets := models[0]["best_by_epoch"]:
        best = ([row["name"], *(f"{100 * f1:.1f}" for f1 in row["best_by_epoch"].values())] for row in models)
        parts.append(markdown_table(["Best validation F1 within", *(f"{epochs} epochs" for epochs in budgets)], best))
    return "\n".join(parts)
