import csv
import json
import subprocess
import sys

import pytest

import toponym_ner
from toponym_ner.cli import main

COLUMNS = "自 O\n𠀀 B-LOC\n山 I-LOC\n至 O\n绍 B-LOC\n兴 I-LOC\n\n守 B-PER\n仁 I-PER\n谪 O\n龙 B-LOC\n场 I-LOC\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, marked):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.conll").write_bytes(COLUMNS.encode("gb18030"))
    (tmp_path / "train.txt").write_bytes("归至【紹興】。\n".encode())
    predicted = [marked("[守仁|LOC|0.5]谪[龙场|LOC|1]", id="=b"), marked("自𠀀山至[绍兴|LOC|1]", id="a")]
    toponym_ner.write(predicted, "predicted.jsonl")


@pytest.fixture
def run(capsys):
    def evaluate(*argv, status=0):
        assert main(["evaluate", *map(str, argv)]) == status
        output = capsys.readouterr()
        return [json.loads(line) for line in output.out.splitlines()], output.err

    return evaluate


def test_the_scores_come_first_and_then_one_line_for_each_error(run):
    (scores, missed, wrong_type), summary = run("gold.conll", "predicted.jsonl", "--train_file", "train.txt")
    expected = {"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7, "LOC_f1": 2 / 3, "PER_number": 1, "missed": 1}
    expected |= {"recall_seen": 1, "recall_unseen": 1 / 3, "calibration_error": 0.5 / 3, "spurious": 0}
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert missed == {
        **{"kind": "missed", "document": "gold.conll:1", "start": 1, "end": 3},
        **{"before": "自", "text": "𠀀山", "after": "至绍兴", "predicted": []},
        "gold": [{"start": 1, "end": 3, "label": "LOC", "text": "𠀀山"}],
    }
    assert (wrong_type["kind"], wrong_type["predicted"][0]["score"]) == ("wrong_type", 0.5)
    assert "57.1 (" in summary
    assert "【守仁】谪龙场 - gold 守仁 (PER), predicted 守仁 (LOC)" in summary


def test_input_flags_for_the_gold_leave_another_format_alone(run):
    assert run("gold.conll", "--from", "columns", "--encoding", "gb18030", "predicted.jsonl")[0][0]["recall"] == 0.5


def test_entity_types_choose_what_is_scored(run):
    (scores, *_), _ = run("gold.conll", "predicted.jsonl", "--entity_types", "loc")
    assert (scores["f1"], scores["spurious"], "PER_f1" in scores) == (2 / 3, 1, False)
    assert "has no GPE" in run("gold.conll", "predicted.jsonl", "--entity_types", "LOC,GPE", status=1)[1]


def test_sides_that_share_no_label_are_pointed_out(run, tmp_path):
    (tmp_path / "other.conll").write_bytes(COLUMNS.replace("LOC", "地名").replace("PER", "人名").encode())
    (scores, *_), summary = run("gold.conll", "other.conll")
    assert scores["f1"] == 0
    assert "share no label, so every score is 0. Gold: LOC, PER. Predicted: 人名, 地名." in summary


def test_other_texts_or_an_unreadable_file_give_no_score(run, tmp_path):
    lines, message = run("gold.conll", "train.txt", status=1)
    assert (lines, message.count("\n")) == ([], 1)
    assert "gold.conll: no prediction has the text of 2 of the 2 gold documents" in message
    (tmp_path / "gold2.conll").write_bytes("绍 B-\n兴 I-LOC\n".encode())
    lines, message = run("gold*.conll", "predicted.jsonl", status=1)
    assert lines == []
    assert "gold2.conll:1" in message


def test_the_output_may_be_json_or_a_table_of_errors(run, tmp_path):
    (scores, *errors), _ = run("gold.conll", "predicted.jsonl")
    assert run("gold.conll", "predicted.jsonl", "-o", "all.json")[0] == []
    assert json.loads((tmp_path / "all.json").read_bytes()) == {**scores, "errors": errors}
    run("predicted.jsonl", "gold.conll", "-o", "errors.CSV")
    with (tmp_path / "errors.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["kind"], row["document"], row["predicted"]) for row in csv.DictReader(file)]
    assert rows == [("spurious", "a", "𠀀山 (LOC)"), ("wrong_type", "'=b", "守仁 (PER)")]


def test_the_output_never_replaces_an_input(run, tmp_path):
    before = (tmp_path / "predicted.jsonl").read_bytes()
    assert "also an input" in run("gold.conll", "predicted.jsonl", "-o", "predicted.jsonl", status=1)[1]
    assert (tmp_path / "predicted.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    "flags", ["", "a", "a b --model m", "a b --dataset_name dila", "a b --split test", "- -", "a b -o scores.xlsx"]
)
def test_contradictory_flags_are_refused(flags):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", *flags.split()])


def test_a_built_in_corpus_is_the_gold_and_its_train_split_says_what_was_seen(run, tmp_path, monkeypatch):
    from dataset_scripts import load_corpus

    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    toponym_ner.write(load_corpus("genglubu_demo").splits["test"], "test.jsonl")
    (scores,), summary = run("--dataset_name", "genglubu_demo", "test.jsonl")
    assert (scores["f1"], scores["recall_unseen"]) == (1, 1)
    assert "synthetic" in summary
    assert "no dev split" in run("--dataset_name", "genglubu_demo", "--split", "dev", "test.jsonl", status=1)[1]


def test_a_model_scores_as_its_saved_predictions_do(run, tiny_model, tiny_corpus):
    gold = tiny_corpus[-1]
    (scores, *_), _ = run(gold, "--model", tiny_model)
    (saved, *_), _ = run(gold, tiny_model / "predictions.jsonl")
    trained = json.loads((tiny_model / "all_results.json").read_bytes())["test_f1"]
    assert scores["f1"] == saved["f1"] == pytest.approx(trained)
    assert scores["calibration_error"] < 0.5 < trained


def test_comparing_files_loads_no_heavy_library():
    code = "import sys, toponym_ner.cli as cli; sys.exit(cli.main(sys.argv[1:]) or 'torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code, "evaluate", "gold.conll", "gold.conll"], capture_output=True)
    assert (result.returncode, json.loads(result.stdout)["f1"]) == (0, 1)
