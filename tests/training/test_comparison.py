"""`toponym compare`."""

import csv
import json
from pathlib import Path
from statistics import fmean

import pytest

from toponym_ner.cli import main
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
