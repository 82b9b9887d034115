"""`toponym compare`: a table over a grid of heads, encoders, settings and seeds."""

import argparse
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toponym_ner.errors import InputError
from toponym_ner.formats.tables import write_csv
from toponym_ner.launcher import is_first_rank
from toponym_ner.output import atomic_file

if TYPE_CHECKING:
    from toponym_ner.training.comparison import Experiment, Outcome

logger = logging.getLogger(__name__)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="toponym compare",
        description="Train every combination and write a table and plots. Finished runs are skipped. "
        "Flags of `toponym train`, such as --recipe and --dataset_name, apply to all runs.",
        allow_abbrev=False,
    )
    parser.add_argument("-o", "--output", "--output_dir", type=Path, default=Path("comparison"), metavar="DIR")
    parser.add_argument("--experiment", help="one of the papers' tables, such as genglubu-table5, or a JSON file")
    parser.add_argument("--heads", nargs="+", metavar="HEAD")
    parser.add_argument("--encoders", nargs="+", metavar="ENCODER")
    parser.add_argument("--seeds", "--seed", nargs="+", type=int, metavar="SEED")
    parser.add_argument(
        "--vary", nargs="+", action="append", default=[], metavar=("FLAG", "VALUE"), help="as in: dropout 0.1 0.3"
    )
    parser.add_argument("--sentences", nargs="+", metavar="TEXT", help="show what each model finds in these")
    return parser


def _summary(experiment: "Experiment", outcomes: Sequence["Outcome"]) -> dict[str, Any]:
    from toponym_ner.tagging import tag

    def row(outcome: "Outcome") -> dict[str, Any]:
        tagged = tag(outcome.folder, experiment.sentences) if experiment.sentences else ()
        best = {
            epochs: [max((row["f1"] for row in run if row["epoch"] <= epochs), default=0) for run in outcome.histories]
            for epochs in experiment.epochs
        }
        return {
            "name": outcome.row.name,
            "paper": outcome.row.paper,
            "runs": outcome.results,
            "names": [[span.name for span in document.spans] for document in tagged],
            "best_by_epoch": {epochs: sum(scores) / len(scores) for epochs, scores in best.items()},
        }

    corpora = (outcome.corpus.name + " (synthetic)" * outcome.corpus.synthetic for outcome in outcomes)
    return {
        "title": experiment.title,
        "corpus": " and ".join(dict.fromkeys(corpora)),
        "split": "test" if all("test_f1" in outcome.results[0] for outcome in outcomes) else "eval",
        "seeds": list(experiment.seeds),
        "sentences": list(experiment.sentences),
        "rows": [row(outcome) for outcome in outcomes],
    }


def _plot(summary: dict[str, Any], outcomes: Sequence["Outcome"], folder: Path) -> None:
    from toponym_ner.report import plots
    from toponym_ner.training.comparison import token_features

    plots.plot_curves({outcome.row.name: outcome.histories[0] for outcome in outcomes}, folder / "curves.png")
    if summary["rows"][0]["best_by_epoch"]:
        grid = {row["name"]: row["best_by_epoch"] for row in summary["rows"]}
        plots.plot_grid(grid, folder / "grid.png", legend_title="Setting")
    plots.plot_features(*token_features(outcomes[0]), folder / "features.png")


def main(argv: Sequence[str]) -> int:
    """Prints the Markdown table, and writes it with the CSV, the raw results and the plots."""
    parser = _parser()
    args, rest = parser.parse_known_args(argv)
    axes = {"model_name_or_path": args.encoders, "head": args.heads}
    axes |= {flag.replace("-", "_"): values for flag, *values in args.vary}
    if "seed" in axes:
        parser.error("use --seeds to vary the seed")
    if [] in axes.values():
        parser.error("--vary takes a flag's name and then its values")

    from toponym_ner.ranks import use_all_cores
    from toponym_ner.report import comparison as tables
    from toponym_ner.training.arguments import parse_flags
    from toponym_ner.training.comparison import Experiment, load_experiment, run_experiment, with_grid

    experiment = load_experiment(args.experiment) if args.experiment else Experiment()
    experiment = with_grid(experiment, {flag: values for flag, values in axes.items() if values}, parse_flags(rest))
    experiment = replace(
        experiment, seeds=args.seeds or experiment.seeds, sentences=args.sentences or experiment.sentences
    )
    use_all_cores()
    outcomes = list(run_experiment(experiment, args.output))
    if not is_first_rank():
        return 0

    summary = _summary(experiment, outcomes)
    page = tables.markdown(summary)
    for name, text in {"table.md": page, "results.json": json.dumps(summary, ensure_ascii=False, indent=1)}.items():
        with atomic_file(args.output / name) as partial:
            partial.write_text(text, encoding="utf-8")
    with atomic_file(args.output / "table.csv") as partial, partial.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, tables.HEADER, tables.figures(summary))
    print(page)
    try:
        _plot(summary, outcomes, args.output)
    except InputError as error:
        logger.warning("No plots: %s", error)
    return 0
