"""Temperature scaling, on a tagger whose true hit rate is known."""

import json
import math

import pytest
import torch

import toponym_ner
from modeling_toponym import CRF, ToponymConfig
from toponym_ner import Document, read, write
from toponym_ner.checkpoints import load_tokenizer
from toponym_ner.cli import main
from toponym_ner.pipeline import Recognizer
from toponym_ner.training import run
from toponym_ner.training.calibration import MIN_NAMES, apply_temperature, fit_temperature


@pytest.fixture
def sure_of_shan(tiny_model):
    """Takes a lone 山 for a name, with the given log-odds."""
    tokenizer = load_tokenizer(tiny_model)
    shan, config = tokenizer.convert_tokens_to_ids("山"), ToponymConfig(vocab_size=1, tag_scheme="BIO")

    def make(log_odds):
        def emit(ids, mask):
            return torch.where((ids == shan)[..., None], torch.tensor([0, log_odds, -99]), torch.tensor([99.0, 0, 0]))

        crf = CRF(1, scheme="BIO")
        return Recognizer(tokenizer=tokenizer, config=config, crf=crf, emit=emit, device=torch.device("cpu"))

    return make


def gold(right, wrong):
    plain = Document("之山之")
    return [Document(plain.text, (plain.span(1, 2, "LOC"),))] * right + [plain] * wrong


@pytest.mark.parametrize("temperature", [0.5, 1, 2, 4])
def test_the_temperature_brings_the_odds_to_those_of_being_right(sure_of_shan, temperature):
    assert fit_temperature(sure_of_shan(temperature * math.log(9)), gold(180, 20)) == temperature


def test_a_sample_without_mistakes_does_not_make_a_model_certain(sure_of_shan):
    assert fit_temperature(sure_of_shan(math.log(200)), gold(200, 0)) == 1


@pytest.mark.parametrize("documents", [gold(MIN_NAMES // 2, MIN_NAMES // 4), []], ids=["few", "none"])
def test_too_few_names_leave_the_scores_alone(sure_of_shan, documents):
    assert fit_temperature(sure_of_shan(9.0), documents) == 1


def test_a_trained_model_is_saved_with_its_temperature(train_flags, tiny_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "SAMPLE_CHARACTERS", 2500)
    write(read(tiny_corpus[1]), tmp_path / "lines.txt")
    (tmp_path / "long.txt").write_text("".join((tmp_path / "lines.txt").read_text("utf-8").split()) * 2, "utf-8")
    flags = ["--validation_file", str(tmp_path / "long.txt"), "--output_dir", str(tmp_path / "out")]
    assert main(["train", *train_flags, "--num_train_epochs", "6", *flags]) == 0
    assert json.loads((tmp_path / "out" / "all_results.json").read_bytes())["temperature"] != 1
    saved = list(read(tmp_path / "out" / "predictions.jsonl"))
    scores = [
        [span.score for document in documents for span in document.spans]
        for documents in (saved, toponym_ner.tag(tmp_path / "out", saved))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)


def test_a_temperature_lowers_the_scores_and_keeps_the_names(tiny_model, tiny_corpus):
    tag, texts = toponym_ner.load(tiny_model), [document.text for document in toponym_ner.read(tiny_corpus[-1])]
    before = [entity for entities in tag(texts) for entity in entities]
    apply_temperature(tag.model, 3)
    after = [entity for entities in tag(texts) for entity in entities]
    assert sum(entity.pop("score") for entity in after) < 0.99 * sum(entity.pop("score") for entity in before)
    assert after == before
