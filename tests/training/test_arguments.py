"""Recipes and flags."""

import json

import pytest

from toponym_ner import InputError
from toponym_ner.training.arguments import parse_flags, resolve


def settings(words):
    return resolve(parse_flags(words.split()))


@pytest.mark.parametrize(
    ("recipe", "head", "frozen", "dropout", "patience", "rate", "batch", "epochs"),
    [
        ("genglubu-paper", "conv-bilstm-crf", True, 0.5, 0, 1e-4, 32, 25),
        ("yangming-paper", "bilstm-crf", False, 0.1, 5, 3e-5, 16, 30),
    ],
)
def test_the_paper_recipes_hold_the_papers_settings(recipe, head, frozen, dropout, patience, rate, batch, epochs):
    arguments = settings(f"--recipe {recipe}")
    model, run, trainer = arguments.model, arguments.run, arguments.trainer()
    assert (model.head, model.freeze_encoder, model.dropout, model.max_seq_length) == (head, frozen, dropout, 128)
    assert (run.early_stopping_patience, run.head_learning_rate, run.crf_learning_rate) == (patience, None, None)
    assert (trainer.learning_rate, trainer.train_batch_size, trainer.num_train_epochs) == (rate, batch, epochs)
    assert (trainer.lr_scheduler_type, trainer.weight_decay, trainer.warmup_steps) == ("constant", 0, 0)


def test_a_flag_overrides_a_json_file_which_overrides_the_recipe(tmp_path):
    path = tmp_path / "args.json"
    path.write_text(json.dumps({"recipe": "fast", "dropout": 0.2, "freeze_encoder": False, "entity_types": ["LOC"]}))
    arguments = resolve(parse_flags([str(path), "--dropout", "0.4"]))
    assert (arguments.model.dropout, arguments.model.freeze_encoder, arguments.data.entity_types) == (
        0.4,
        False,
        ["LOC"],
    )


def test_a_broken_json_file_is_named_with_its_line(tmp_path):
    (tmp_path / "args.json").write_text('{\n"dropout": }')
    with pytest.raises(InputError, match=r"args\.json:2:"):
        parse_flags([str(tmp_path / "args.json")])


def test_with_a_frozen_encoder_the_learning_rate_is_the_heads():
    assert settings("--recipe fast --learning_rate 0.01").run.head_learning_rate is None
    assert settings("--recipe accurate --learning_rate 0.01").run.head_learning_rate is not None


def test_the_trainer_never_sees_the_hub_token():
    assert "secret" not in repr(vars(settings("--push_to_hub --hub_token secret").trainer()))


def test_do_flags_choose_the_stages():
    stages = ("train", "eval", "predict")
    assert all(map(settings("").does, stages))
    assert list(map(settings("--do_eval").does, stages)) == [False, True, False]
