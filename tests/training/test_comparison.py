"""`toponym compare`."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest

from dataset_scripts import Corpus
from toponym_ner.cli import compare, main
from toponym_ner.errors import InputError
from toponym_ner.report.comparison import markdown
from toponym_ner.training import comparison
from toponym_ner.training.arguments import as_flags, parse_flags, resolve


def test_a_grid_gives_a_table_and_plots_and_is_not_trained_twice(train_flags, tmp_path, monkeypatch, capsys):
    grid = ["--heads", "linear", "conv-crf", "--seeds", "1", "2", "--sentences", "归至绍兴。|<b>"]
    command = ["compare", *train_flags, *grid, "-o", str(tmp_path)]
    assert main(command) == 0
    page = capsys.readouterr().out
    assert "绍兴。\\|\\<b\\>" in page
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        table = {row["model"]: row for row in csv.DictReader(file)}
    runs = [json.loads(path.read_bytes()) for path in tmp_path.glob("runs/conv-crf-*/all_results.json")]
    assert list(table) == ["linear", "conv-crf"]
    assert float(table["conv-crf"]["f1"]) == pytest.approx(100 * fmean(run["test_f1"] for run in runs), abs=0.01)
    assert {path.name for path in tmp_path.glob("*.png")} == {"curves.png", "features.png"}

    monkeypatch.setattr(comparison, "train", lambda *_: pytest.fail("trained again"))
    monkeypatch.setattr("toponym_ner.cli.compare._plot", lambda *_: None)
    assert main(command) == 0
    assert capsys.readouterr().out == page
    with pytest.raises(pytest.fail.Exception):
        main([*command, "--dropout", "0.2"])


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(comparison.__file__).parent.glob("experiments/*")))
def test_every_row_of_the_papers_experiments_is_a_distinct_valid_run(name):
    experiment = comparison.load_experiment(name)
    runs = [resolve(parse_flags(as_flags({**experiment.flags, **row.flags}))) for row in experiment.rows]
    assert len({repr((run.model, run.values)) for run in runs}) == len(runs)


def test_a_row_keeps_the_flags_that_its_name_stands_for():
    experiment = comparison.load_experiment("genglubu-table5")
    rows = comparison.with_grid(experiment, {"model_name_or_path": ["A", "B"]}, {}).rows
    assert [(row.name, row.flags["model_name_or_path"]) for row in rows[:4]] == [
        ("Full model, A", "A"),
        ("Full model, B", "B"),
        ("Without the encoder", "none"),
        ("Without Conv1D, A", "A"),
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--experiment", "genglubu-table4", "--encoders", "A"], "sets its own model_name_or_path"),
        (["--experiment", "genglubu-table4", "--head", "crf"], "sets its own head"),
        (["--experiment", "genglubu-table4", "--vary", "model-name-or-path", "A"], "sets its own model_name_or_path"),
        (["--do_eval"], "compare trains every model"),
    ],
)
def test_flags_that_cannot_apply_are_refused(flags, message, tmp_path, capsys):
    assert main(["compare", *flags, "-o", str(tmp_path)]) != 0
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rows": []}, "at least one row"),
        ({"seeds": []}, "one seed"),
        ({"seeds": 3}, '"seeds" must be a list'),
        ({"sentences": "归至绍兴"}, '"sentences" must be a list'),
        ({"rows": [{"name": "a", "flags": ["--head"]}]}, '"flags" must be an object'),
    ],
)
def test_a_misshapen_experiment_is_refused_by_name(fields, message, tmp_path):
    file = tmp_path / "mine.json"
    file.write_text(json.dumps({"rows": [{"name": "a"}]} | fields))
    with pytest.raises(InputError, match=f"mine.json.*{message}"):
        comparison.load_experiment(str(file))


def test_the_caption_names_every_corpus_and_a_split_that_all_have():
    def outcome(name, **results):
        corpus = replace(Corpus.custom({}), name=name)
        return comparison.Outcome(comparison.Row(name), corpus, Path(), [results], [[]])

    outcomes = [outcome("a", eval_f1=1, test_f1=1), outcome("b", eval_f1=1), outcome("a", eval_f1=1, test_f1=1)]
    summary = compare._summary(comparison.Experiment(), outcomes)
    assert (summary["corpus"], summary["split"]) == ("a and b", "eval")


def test_the_table_rounds_a_score_once():
    run = {"test_precision": 0.5, "test_recall": 367 / 425, "test_f1": 0.6, "parameters": 1, "seconds_per_epoch": 1}
    row = {"name": "model", "paper": "", "runs": [run], "best_by_epoch": {}}
    summary = {"title": "", "corpus": "", "split": "test", "seeds": [1], "sentences": [], "rows": [row]}
    assert "| 50.0 | 86.4 | 60.0 |" in markdown(summary)
