"""The whole job with the real default encoder, and the stored format."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AutoTokenizer

import toponym_ner

ROOT = Path(__file__).parent.parent
WANG_YANGMING = ROOT.parent / "shared" / "data" / "raw" / "wang_yangming"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    flags = "--recipe fast --encoder_layers 0 2 --max_train_samples 500 --num_train_epochs 6"
    flags += " --max_eval_samples 40 --max_predict_samples 60 --per_device_train_batch_size 16"
    command = [sys.executable, "-m", "accelerate.commands.launch", "run_ner.py", *flags.split(), "--output_dir", folder]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    assert "synthetic" in result.stderr
    return folder


def test_bert_learns_to_read_route_lines_in_either_script(trained):
    assert json.loads((trained / "all_results.json").read_bytes())["test_LOC_f1"] > 0.7
    found = toponym_ner.load(trained)(["自大潭过东海，用乾巽使到十二更", "自大潭過東海，用乾㢲使到十二更"])
    assert [[entity["text"] for entity in entities] for entities in found] == [["大潭", "东海"], ["大潭", "東海"]]


@pytest.mark.skipif(not WANG_YANGMING.exists(), reason="needs the Kanseki Repository's KR4e0157")
def test_few_characters_of_a_woodblock_print_stay_unknown(trained):
    tokenizer = AutoTokenizer.from_pretrained(trained)
    text = "".join("".join(document.text.split()) for document in toponym_ner.read(WANG_YANGMING))
    assert tokenizer(text, verbose=False).input_ids.count(tokenizer.unk_token_id) < 0.015 * len(text)


@pytest.mark.parametrize("stored", sorted((ROOT / "tests" / "stored").iterdir()), ids=lambda path: path.name)
def test_a_model_of_each_format_version_still_gives_its_stored_output(stored):
    expected = list(toponym_ner.read(stored / "expected.jsonl"))
    for old, new in zip(expected, toponym_ner.tag(stored, expected), strict=True):
        assert [(span.start, span.end, span.label) for span in new.spans] == [
            (s.start, s.end, s.label) for s in old.spans
        ]
        assert [span.score for span in new.spans] == pytest.approx([span.score for span in old.spans], abs=1e-3)
