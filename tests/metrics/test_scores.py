import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from toponym_ner import Document, InputError
from toponym_ner.metrics import calibration_error, score


def character_tags(document):
    tags = ["O"] * len(document.text)
    for span in document.spans:
        tags[span.start : span.end] = [f"B-{span.label}"] + [f"I-{span.label}"] * (len(span.text) - 1)
    return tags


@pytest.mark.parametrize("seed", range(20))
def test_scores_equal_seqeval_on_a_tag_for_each_character(seed, random_sides):
    gold, predicted = random_sides(random.Random(seed))
    tags = [[character_tags(document) for document in side] for side in (gold, predicted)]
    report = classification_report(*tags, mode="strict", scheme=IOB2, output_dict=True, zero_division=0)
    scores = score(gold, predicted)
    for row, prefix in (("micro avg", ""), ("LOC", "LOC_"), ("PER", "PER_")):
        for theirs, ours in (("precision", "precision"), ("recall", "recall"), ("f1-score", "f1")):
            assert scores[prefix + ours] == report[row][theirs]
    assert scores["LOC_number"] == report["LOC"]["support"]


def test_any_spelling_of_a_label_keeps_its_own_scores():
    labels = ["LOC", "loc", "-LOC", "LOC-", "B-LOC", "a_b", "_", "地名", "O", "micro avg", "overall", "0", "x", "y"]
    plain = Document("山" * len(labels))
    gold = replace(plain, spans=tuple(plain.span(at, at + 1, label) for at, label in enumerate(labels)))
    scores = score([gold], [replace(gold, spans=gold.spans[::2])])
    assert [scores[f"{label}_recall"] for label in labels] == [1, 0] * 7
    assert [scores[f"{label}_number"] for label in labels] == [1] * 14


def test_a_label_on_one_side_only_scores_zero_in_plain_numbers(marked):
    scores = score([marked("[绍兴]至[龙场]")], [marked("[绍兴]至[龙场|PER]")])
    assert json.loads(json.dumps(scores)) == {
        **{"precision": 0.5, "recall": 0.5, "f1": 0.5},
        **{"LOC_precision": 1, "LOC_recall": 0.5, "LOC_f1": 2 / 3, "LOC_number": 2},
        **{"PER_precision": 0, "PER_recall": 0, "PER_f1": 0, "PER_number": 0},
    }
    assert {type(value) for value in scores.values()} == {float, int}


@pytest.mark.parametrize("documents", [[], [Document("")], [Document("无事")]])
def test_no_entities_score_zero(documents):
    assert score(documents, documents) == {"precision": 0, "recall": 0, "f1": 0}


def test_sides_that_cannot_be_compared_are_refused(marked):
    with pytest.raises(InputError, match="1 gold documents but 0"):
        score([marked("[绍兴]")], [])
    with pytest.raises(InputError, match="differ"):
        score([marked("[绍兴]")], [marked("[龙场]")])
    nested = marked("[绍兴府]")
    with pytest.raises(InputError, match="overlap"):
        score([replace(nested, spans=(*nested.spans, nested.span(0, 2, "LOC")))], [nested])


def test_scoring_writes_no_file(marked, tmp_path, monkeypatch):
    monkeypatch.setattr("evaluate.config.HF_METRICS_CACHE", tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    assert score([marked("[绍兴]")], [marked("[绍兴]")])["f1"] == 1
    assert not list(tmp_path.iterdir())


def test_importing_the_metrics_loads_no_heavy_library():
    code = "import sys, toponym_ner.metrics; print(*{'evaluate', 'datasets', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_calibration_error_weighs_each_bin_by_its_size(marked):
    gold = marked("[甲][乙]丙[丁]")
    predicted = marked("[甲|LOC|1.0][乙|LOC|0.9][丙|LOC|0.95][丁|LOC|0.4]")
    assert calibration_error([gold], [predicted]) == pytest.approx(3 / 4 * (0.95 - 2 / 3) + 1 / 4 * (1 - 0.4))


@pytest.mark.parametrize("predicted", ["[甲]", "[甲|LOC|95]", "[甲|LOC|-3]"])
def test_calibration_error_is_undefined_without_probabilities(marked, predicted):
    assert calibration_error([marked("[甲]")], [marked(predicted)]) is None
