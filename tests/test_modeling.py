"""The tagger: padding, masks, initial weights, saving and loading."""

import json
import os
import subprocess
import sys

import pytest
import torch
from transformers import AutoModel, AutoModelForTokenClassification, Trainer, TrainingArguments, pipeline

import toponym_ner
from modeling_toponym import ToponymConfig, ToponymTagger
from toponym_ner.checkpoints import load_tagger, load_tokenizer

HEADS = ["conv-bilstm-crf", "bilstm-crf", "conv-crf", "crf", "bilstm", "conv", "linear", "attention-lstm-crf"]


def new_tagger(encoder, **settings):
    torch.manual_seed(0)
    if encoder is None:
        return ToponymTagger(ToponymConfig(vocab_size=60, **settings)).eval()
    return ToponymTagger.from_encoder(AutoModel.from_pretrained(encoder), **settings).eval()


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("pretrained", [True, False])
def test_padding_does_not_change_the_emissions(tiny_encoder, head, pretrained):
    model = new_tagger(tiny_encoder if pretrained else None, head=head)
    ids = torch.randint(5, 60, (2, 122))
    mask = torch.arange(122) < torch.tensor([[5], [122]])
    together = model(ids, mask.long()).emissions[0, :5]
    torch.testing.assert_close(together, model(ids[:1, :5]).emissions[0], atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize("head", HEADS)
def test_every_weight_learns(tiny_encoder, head):
    model = new_tagger(tiny_encoder, head=head, encoder_layers=[1, 4]).train()
    model(torch.randint(5, 60, (2, 5)), labels=torch.tensor([[-100, 0, 1, 2, -100]] * 2)).loss.backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize(
    ("labels", "mask"),
    [([-100, 0, 1, 2, -100], [1, 1, 1, 1, 1]), ([0, 0, 1, 2], [0, 1, 1, 1]), ([0, 1, 0, 2], [1, 1, 0, 1])],
)
def test_skipped_tokens_give_the_loss_and_path_of_the_compacted_sequence(labels, mask):
    model = new_tagger(None, head="crf")
    torch.nn.init.normal_(model.crf.transitions)
    ids, labels, mask = torch.randint(5, 60, (1, len(mask))), torch.tensor([labels]), torch.tensor([mask])
    kept = (mask * (labels != -100))[0].bool()
    whole, compact = model(ids, mask, labels=labels), model(ids[:, kept], labels=labels[:, kept])
    torch.testing.assert_close(whole.loss, compact.loss)
    assert whole.logits[:, kept].argmax(-1).tolist() == compact.logits.argmax(-1).tolist()


@pytest.mark.parametrize("head", ["conv-bilstm-crf", "attention-lstm-crf"])
def test_an_empty_line_has_no_names_and_a_finite_loss(tiny_encoder, head):
    nothing = torch.zeros(1, 4, dtype=torch.long)
    output = new_tagger(tiny_encoder, head=head)(nothing, nothing, labels=nothing)
    assert output.loss == 0
    assert not output.logits.argmax(-1).any()


def test_the_loss_is_the_weighted_sum_of_cross_entropy_and_crf_likelihood():
    model = new_tagger(None, tag_scheme="BIO", cross_entropy_weight=0.3, crf_weight=0.7)
    labels = torch.tensor([[0, 1, 2, 0]])
    output = model(torch.randint(60, (1, 4)), labels=labels)
    cross_entropy = torch.nn.functional.cross_entropy(output.emissions[0], labels[0])
    likelihood = model.crf.nll(output.emissions, labels, labels >= 0)[0] / 4
    torch.testing.assert_close(output.loss, 0.3 * cross_entropy + 0.7 * likelihood)


def test_a_new_head_is_seeded_and_leaves_the_encoder_alone(tiny_encoder):
    first, second = (new_tagger(tiny_encoder) for _ in range(2))
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)
    assert all(weight.isfinite().all() for weight in first.parameters())
    assert all(weight.any() for weight in first.head.parameters() if weight.ndim > 1)
    encoder = AutoModel.from_pretrained(tiny_encoder, add_pooling_layer=False)
    torch.testing.assert_close(first.encoder.state_dict(), encoder.state_dict(), atol=0, rtol=0)


def test_a_half_precision_encoder_trains_under_an_fp32_head(tiny_encoder):
    model = ToponymTagger.from_encoder(AutoModel.from_pretrained(tiny_encoder, dtype=torch.float16))
    assert model(torch.tensor([[2, 9, 3]]), labels=torch.tensor([[-100, 1, -100]])).loss.isfinite()


def test_loaded_in_bf16_the_crf_stays_in_fp32(tiny_model):
    model = AutoModel.from_pretrained(tiny_model, dtype=torch.bfloat16)
    assert torch.equal(model.crf.transitions, load_tagger(tiny_model).crf.transitions)
    assert model(torch.tensor([[2, 9, 3]])).logits.isfinite().all()


def test_a_plain_encoder_is_not_mistaken_for_a_tagger(tiny_encoder):
    with pytest.raises(ValueError, match="not a trained tagger"):
        ToponymTagger.from_pretrained(tiny_encoder)


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="upgrade"):
        ToponymConfig(format_version=99)


def test_a_checkpoint_holds_no_local_path(tiny_model, tiny_encoder):
    files = [path for path in tiny_model.iterdir() if str(tiny_encoder.parent).encode() in path.read_bytes()]
    assert files == []


@pytest.mark.parametrize("strategy", ["first", "max", "average"])
def test_the_stock_pipelines_word_strategies_see_each_character_as_a_word(tiny_model, strategy):
    stock = pipeline("token-classification", model=str(tiny_model), aggregation_strategy=strategy)
    assert [(entity["start"], entity["end"]) for entity in stock("归至绍兴。")] == [(2, 4)]


def test_the_stock_trainer_predicts_logits_and_leaves_a_frozen_encoder_alone(tiny_model, tmp_path):
    model, rows = AutoModel.from_pretrained(tiny_model), [{"input_ids": [2, 9, 3], "labels": [-100, 1, -100]}] * 2
    trainer = Trainer(model, TrainingArguments(tmp_path, max_steps=1, use_cpu=True), train_dataset=rows)
    trainer.train()
    assert trainer.predict(rows).predictions.shape == (2, 3, 5)
    torch.testing.assert_close(model.encoder.state_dict(), load_tagger(tiny_model).encoder.state_dict(), atol=0, rtol=0)


REMOTE = """
import json, sys
sys.modules["toponym_ner"] = sys.modules["modeling_toponym"] = None  # any import of them now fails
from safetensors.torch import load_file
from transformers import AutoModel, AutoModelForTokenClassification, pipeline
path, text = sys.argv[1], json.loads(sys.argv[2])
saved = load_file(path + "/model.safetensors")
for kind in (AutoModel, AutoModelForTokenClassification):
    weights = kind.from_pretrained(path, trust_remote_code=True).state_dict()
    assert weights.keys() == saved.keys() and all(weights[name].equal(saved[name]) for name in saved)
ours = pipeline("toponym-recognition", model=path, trust_remote_code=True)(text)
stock = pipeline("token-classification", model=path, trust_remote_code=True, aggregation_strategy="simple")(text)
print(json.dumps([ours, [[entity["start"], entity["end"]] for entity in stock]]))
"""


def test_transitions_that_overrule_the_emissions_survive_saving_and_both_pipelines(tiny_model, tmp_path):
    model, text, folder = load_tagger(tiny_model), "归至绍兴。之", tmp_path / "copy"
    with torch.no_grad():  # LOC names of two characters, back to back
        model.crf.start_transitions[1] = model.crf.transitions[1, 3] = model.crf.transitions[3, 1] = 100
    model.save_pretrained(folder)
    load_tokenizer(tiny_model).save_pretrained(folder)
    expected = [[0, 2], [2, 4], [4, 6]]

    for kind in (AutoModel, AutoModelForTokenClassification):
        torch.testing.assert_close(kind.from_pretrained(folder).state_dict(), model.state_dict(), atol=0, rtol=0)
    ours = toponym_ner.load(folder)(text)
    stock = pipeline("token-classification", model=str(folder), aggregation_strategy="simple")(text)
    assert [[name["start"], name["end"]] for name in ours] == [[e["start"], e["end"]] for e in stock] == expected

    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    command = [sys.executable, "-c", REMOTE, str(folder), json.dumps(text)]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    assert json.loads(result.stdout) == [ours, expected]
