"""Whole training runs on tiny models."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

import toponym_ner
from toponym_ner.cli import main
from toponym_ner.training.trainer import ToponymTrainer


@pytest.fixture
def train(train_flags, tmp_path):
    def run(name, *flags, status=0):
        assert main(["train", *train_flags, "--output_dir", str(tmp_path / name), *map(str, flags)]) == status
        return tmp_path / name

    return run


def weights(folder):
    return load_file(folder / "model.safetensors")


def results(folder):
    return json.loads((folder / "all_results.json").read_bytes())


def labelled(path, *records):
    lines = (
        {"text": text, "entities": [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]}
        for text, *spans in records
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("frozen", [True, False])
def test_the_card_lists_the_encoders_settings_only_where_it_is_tuned(train, frozen):
    folder = train("out", "--freeze_encoder", frozen, "--frozen_layers", 1, "--max_steps", 1)
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert ("| learning_rate | 5e-05 |" in card, "| frozen_layers | 1 |" in card) == (not frozen, not frozen)


def test_the_folder_holds_a_model_its_scores_and_the_test_predictions_in_order(tiny_model, tiny_corpus):
    assert results(tiny_model)["test_LOC_f1"] > 0.9
    assert not [path.name for path in tiny_model.iterdir() if path.is_dir() or path.suffix == ".bin"]
    tagged = toponym_ner.tag(tiny_model, toponym_ner.read(tiny_corpus[-1]))
    for saved, fresh in zip(toponym_ner.read(tiny_model / "predictions.jsonl"), tagged, strict=True):
        assert saved.text == fresh.text
        assert [(span.start, span.end) for span in saved.spans] == [(span.start, span.end) for span in fresh.spans]


def test_the_kept_model_is_the_best_on_validation(tiny_model):
    history = json.loads((tiny_model / "history.json").read_bytes())
    assert results(tiny_model)["eval_f1"] == max(row["f1"] for row in history)


def test_cached_and_uncached_training_agree(train):
    flags = ("--optim", "sgd", "--head_learning_rate", 0.5)  # Adam would magnify the rounding of tiny gradients
    cached, plain = train("cached", *flags), train("plain", *flags, "--no_feature_cache")
    torch.testing.assert_close(weights(cached), weights(plain), atol=1e-3, rtol=0)
    assert results(cached)["train_loss"] == pytest.approx(results(plain)["train_loss"], rel=1e-4)


@pytest.mark.parametrize(("window", "fused_in_steps"), [(128, False), (256, True)])
def test_short_windows_are_tuned_with_plain_attention_and_scored_with_fused(train, monkeypatch, window, fused_in_steps):
    fused, learning = torch.nn.functional.scaled_dot_product_attention, set()

    def spy(*args, **kwargs):
        learning.add(torch.is_grad_enabled())
        return fused(*args, **kwargs)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    flags = ("--freeze_encoder", False, "--head", "crf", "--max_seq_length", window, "--max_steps", 2)
    train("out", *flags, "--bf16", True, "--use_cpu", True)
    assert learning == {False, fused_in_steps}


def test_accumulation_gives_the_weights_of_one_large_batch(train):
    flags = ("--optim", "sgd", "--dropout", 0, "--train_sampling_strategy", "sequential", "--max_grad_norm", 0)
    halves = train("halves", *flags, "--per_device_train_batch_size", 8, "--gradient_accumulation_steps", 2)
    torch.testing.assert_close(weights(halves), weights(train("whole", *flags)), atol=1e-5, rtol=0)


def test_encoder_head_and_crf_have_their_own_rates(train, tiny_encoder):
    rates = ("--learning_rate", 0.01, "--head_learning_rate", 0.01, "--crf_learning_rate", 0)
    trained = weights(train("out", "--freeze_encoder", "false", "--frozen_layers", 1, "--max_steps", 3, *rates))
    before = weights(tiny_encoder)
    changed = [name for name in before if not torch.equal(trained.get(f"encoder.{name}", before[name]), before[name])]
    assert {name.split(".")[2] for name in changed} == {"1", "2"}
    assert trained["head.classifier.bias"].any()
    assert not trained["crf.transitions"].any()


def test_training_stops_when_validation_f1_stops_rising(train, tiny_model):
    flags = ("--model_name_or_path", tiny_model, "--learning_rate", 0, "--head_learning_rate", 0)
    folder = train("out", *flags, "--crf_learning_rate", 0, "--num_train_epochs", 9, "--early_stopping_patience", 2)
    assert results(folder)["epoch"] == 3
    assert "| early_stopping_patience | 2 |" in (folder / "README.md").read_text(encoding="utf-8")


def test_epochs_that_find_nothing_after_a_chance_hit_use_up_no_patience(train, monkeypatch):
    curve = iter([0.004, 0, 0, 0.3, 0.2, 0.2, 0.9])
    monkeypatch.setattr("toponym_ner.training.trainer.score", lambda *_: {"f1": next(curve)})
    assert results(train("out", "--num_train_epochs", 7, "--early_stopping_patience", 2))["epoch"] == 6


@pytest.mark.parametrize(
    ("flags", "step"),
    [((), 15), (("--save_steps", 5), 13), (("--save_steps", 4, "--freeze_encoder", "false"), 18)],
)
def test_an_interrupted_run_resumes_to_the_weights_of_an_undisturbed_one(train, monkeypatch, capsys, flags, step):
    training_step = ToponymTrainer.training_step

    def interrupted(self, *args):
        if self.state.global_step == step:
            raise KeyboardInterrupt
        return training_step(self, *args)

    with monkeypatch.context() as patch:
        patch.setattr(ToponymTrainer, "training_step", interrupted)
        folder = train("killed", *flags, status=130)
    broken = folder / "checkpoint-99"
    shutil.copytree(next(folder.glob("checkpoint-*")), broken)
    (broken / "optimizer.pt").unlink()

    train("killed", *flags, "--dropout", 0.4, status=1)
    assert "differs in dropout" in capsys.readouterr().err
    train("killed", *flags)
    assert "Resuming from" in capsys.readouterr().err
    torch.testing.assert_close(weights(folder), weights(train("calm", *flags)), atol=0, rtol=0)


def test_a_finished_model_is_replaced_only_when_asked(train, capsys):
    folder = train("out", "--max_steps", 1)
    before = weights(folder)
    (folder / "notes.txt").write_text("mine")
    train("out", status=1)
    assert "--overwrite_output_dir" in capsys.readouterr().err
    torch.testing.assert_close(weights(folder), before)
    train("out", "--overwrite_output_dir")
    assert not torch.equal(weights(folder)["crf.transitions"], before["crf.transitions"])
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["checkpoint-500/model.safetensors", "predictions.jsonl", "pipeline.py", "README.md"])
def test_a_users_files_in_the_output_folder_are_not_replaced(train, tmp_path, name):
    (tmp_path / "out" / name).parent.mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    assert (train("out", status=1) / name).read_text() == "mine"


def test_a_named_checkpoint_resumes_with_more_epochs_but_not_with_another_head(train, capsys):
    checkpoint = train("first", "--save_steps", 10) / "checkpoint-10"
    train("other", "--resume_from_checkpoint", checkpoint, "--lstm_size", 8, status=1)
    assert "differs in lstm_size" in capsys.readouterr().err
    assert results(train("longer", "--resume_from_checkpoint", checkpoint, "--num_train_epochs", 3))["epoch"] == 3


def test_a_loss_that_turns_nan_stops_the_run_and_saves_no_model(train, capsys):
    folder = train("out", "--head_learning_rate", 1e38, "--warmup_steps", 0, status=1)
    assert "no longer finite" in capsys.readouterr().err
    assert not list(folder.glob("**/model.safetensors"))


def test_continuing_on_other_labels_keeps_what_is_known_of_the_shared_ones(train, tiny_model, tmp_path):
    file = labelled(tmp_path / "new.jsonl", ("之之至绍兴", (0, 2, "BOOK"), (3, 5, "LOC")))
    still = ("--head_learning_rate", 0, "--crf_learning_rate", 0, "--max_steps", 1)
    folder = train("out", "--model_name_or_path", tiny_model, "--train_file", file, *still)
    old, new = weights(tiny_model), weights(folder)
    assert toponym_ner.load(folder).model.config.entity_types == ["BOOK", "LOC"]
    assert torch.equal(new["head.classifier.weight"][5:], old["head.classifier.weight"][1:5])
    assert torch.equal(new["crf.transitions"][5:, 5:], old["crf.transitions"][1:5, 1:5])
    assert torch.equal(new["head.conv.weight"], old["head.conv.weight"])


def test_one_sentence_is_enough_to_train_on(tmp_path):
    file = labelled(tmp_path / "one.jsonl", ("归至绍兴。", (2, 4, "LOC")))
    flags = ["--model_name_or_path", "none", "--train_file", str(file), "--num_train_epochs", "40"]
    assert main(["train", *flags, "--output_dir", str(tmp_path / "out")]) == 0
    assert [entity["text"] for entity in toponym_ner.load(tmp_path / "out")("歸至紹興。")] == ["紹興"]

    labelled(file, ("往泉州港", (1, 4, "LOC")))
    assert (
        main(["train", *flags, "--model_name_or_path", str(tmp_path / "out"), "--output_dir", str(tmp_path / "more")])
        == 0
    )
    assert toponym_ner.load(tmp_path / "more").tokenizer.tokenize("绍兴泉州") == list("绍兴泉州")


def test_a_label_that_occurs_only_in_test_counts_as_missed(train, tmp_path):
    scores = results(train("out", "--test_file", labelled(tmp_path / "test.jsonl", ("之之", (0, 2, "BOOK")))))
    assert (scores["test_BOOK_recall"], scores["test_BOOK_number"]) == (0, 1)


def test_a_trained_model_is_scored_without_training(train, tiny_model):
    folder = train("scores", "--model_name_or_path", tiny_model, "--do_predict")
    assert results(folder)["test_f1"] == results(tiny_model)["test_f1"]
    assert sorted(path.name for path in folder.iterdir()) == ["all_results.json", "predictions.jsonl"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--train_file", "bad.txt"), "bad.txt:3:"),
        (("--train_file", "empty.jsonl"), "no "),
        (("--model_name_or_path", "."), "not a model"),
        (("--model_name_or_path", "./no/such/folder"), "no such folder"),
        (("--recipe", "quick"), "choose from accurate, fast"),
        (("--head", "crf-conv"), "--head"),
        (("--encoder_layers", "7"), "no layer 7"),
        (("--encoder_layers", "0,1,2,3,4"), "at most 4"),
        (("--max_seq_length", "600"), "limit of 512"),
        (("--report_to", "no_such_logger"), "--report_to no_such_logger"),
        (("--no_such_flag",), "--no_such_flag"),
    ],
)
def test_bad_input_gets_one_line_before_training(train, tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.txt").write_text("归 O\n至 O\n绍 B-\n兴 I-LOC\n", encoding="utf-8")
    labelled(tmp_path / "empty.jsonl", ("之之",))
    folder = train("out", *flags, status=1)
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last
    assert not list(folder.glob("**/*.safetensors"))


def test_two_ranks_train_and_count_as_one_process_does(train, train_flags, launch, tmp_path):
    flags = ["--optim", "sgd", "--dropout", 0, "--train_sampling_strategy", "sequential", "--max_train_samples", 64]
    flags += ["--freeze_encoder", "--max_predict_samples", 5, "--per_device_eval_batch_size", 2]
    two = tmp_path / "two"
    launch("run_ner.py", *train_flags, *flags, "--per_device_train_batch_size", 2, "--output_dir", two)
    one = train("one", *flags, "--per_device_train_batch_size", 4)
    torch.testing.assert_close(weights(two), weights(one), atol=1e-4, rtol=0)
    assert results(two)["test_LOC_number"] == results(one)["test_LOC_number"]
    assert len((two / "predictions.jsonl").read_bytes().splitlines()) == 5
