"""Kills and a full disk lose nothing, and leave no half-written file that passes for whole."""

import errno
import importlib
import multiprocessing
import random
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from toponym_ner.cli import main


def killed_at_random(words, *, kills, within, check):
    """Run `toponym WORDS` again and again, killing it within so many seconds, and `check` after each kill."""
    if sys.platform == "win32":
        pytest.skip("forty fresh interpreters would take minutes")
    context, draw = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(["run_ner", "evaluate", "transformers.models.bert.modeling_bert"])
    for _ in range(kills):
        process = context.Process(target=main, args=(words,))
        process.start()
        process.join(draw.uniform(0, within))
        process.kill()
        process.join()
        check()


def test_training_killed_again_and_again_ends_with_the_weights_of_an_undisturbed_run(train_flags, tmp_path):
    words = ["train", *train_flags, "--num_train_epochs", "12", "--save_steps", "7", "--save_total_limit", "2"]
    start = time.monotonic()
    assert main([*words, "--output_dir", str(tmp_path / "calm")]) == 0
    duration, expected = time.monotonic() - start, load_file(tmp_path / "calm" / "model.safetensors")
    folder = tmp_path / "killed"

    def a_finished_model_is_right():
        if (folder / "config.json").exists():
            torch.testing.assert_close(load_file(folder / "model.safetensors"), expected, atol=0, rtol=0)

    words += ["--output_dir", str(folder)]
    killed_at_random(words, kills=20, within=duration / 2, check=a_finished_model_is_right)
    assert (folder / "config.json").exists() or main(words) == 0
    a_finished_model_is_right()


def test_killed_tagging_leaves_the_old_output_or_the_whole_new_one(tiny_model, tiny_corpus, tmp_path):
    output = tmp_path / "names.jsonl"
    words = ["tag", str(tiny_model), *tiny_corpus[1::2], "-o", str(output)]
    start = time.monotonic()
    assert main(words) == 0
    duration, whole = time.monotonic() - start, output.read_bytes()
    output.write_bytes(b"old")
    seen = set()
    killed_at_random(words, kills=20, within=2 * duration, check=lambda: seen.add(output.read_bytes()))
    assert seen <= {b"old", whole}


@pytest.mark.parametrize("writer", ["numpy.save", "torch.save", "shutil.copyfile"])
def test_a_full_disk_stops_a_run_with_one_line_and_keeps_the_old_model(
    train_flags, tmp_path, monkeypatch, capsys, writer
):
    words = ["train", *train_flags, "--output_dir", str(tmp_path), "--overwrite_output_dir", "--max_steps", "2"]
    assert main(words) == 0
    before = (tmp_path / "model.safetensors").read_bytes()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    module, name = writer.split(".")
    monkeypatch.setattr(importlib.import_module(module), name, full)
    assert main([*words, "--seed", "1"]) == 1
    assert capsys.readouterr().err.splitlines()[-1].endswith("No space left on device")
    assert (tmp_path / "model.safetensors").read_bytes() == before
    assert (tmp_path / "config.json").exists()
