"""Kills and a full disk lose nothing, and leave no half-written file that passes for whole."""

import multiprocessing
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

import toponym_ner
from toponym_ner.cli import main


def killed_at_random(words, *, kills, within, check):
    """Start `toponym WORDS` until it has been killed so many times, each within so many seconds. `check` after each."""
    if sys.platform == "win32":
        pytest.skip("forty fresh interpreters would take minutes")
    context, draw = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(["run_ner", "evaluate", "transformers.models.bert.modeling_bert"])
    while kills:
        process = context.Process(target=main, args=(words,))
        process.start()
        process.join(draw.uniform(0, within))
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        kills -= process.exitcode != 0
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
            shutil.rmtree(folder)  # the next attempt starts a new run

    words += ["--output_dir", str(folder)]
    killed_at_random(words, kills=20, within=duration / 2, check=a_finished_model_is_right)
    assert main(words) == 0
    a_finished_model_is_right()
    assert not folder.exists()


KILLED_WHILE_CACHING = """
import os, signal, sys, numpy
from toponym_ner.cli import main

def save_half(path, features, save=numpy.save):
    save(path, features)
    os.truncate(path, os.path.getsize(path) // 2)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

numpy.save = save_half
main(sys.argv[1:])
"""


def test_a_run_killed_half_way_through_a_cache_file_ends_with_the_usual_weights(train_flags, tmp_path):
    calm, killed = (["train", *train_flags, "--output_dir", str(tmp_path / name)] for name in ("calm", "killed"))
    subprocess.run([sys.executable, "-c", KILLED_WHILE_CACHING, *killed], check=False)
    assert list((tmp_path / "killed").rglob("*.npy"))
    assert main(killed) == main(calm) == 0
    weights = [load_file(tmp_path / name / "model.safetensors") for name in ("calm", "killed")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_killed_tagging_leaves_the_old_output_or_the_whole_new_one(tiny_model, tiny_corpus, tmp_path):
    output = tmp_path / "names.jsonl"
    words = ["tag", str(tiny_model), *tiny_corpus[1::2], "-o", str(output)]
    start = time.monotonic()
    assert main(words) == 0
    duration, whole = time.monotonic() - start, output.read_bytes()
    output.write_bytes(b"old")
    seen = set()
    killed_at_random(words, kills=20, within=1.2 * duration, check=lambda: seen.add(output.read_bytes()))
    assert seen <= {b"old", whole}


@pytest.mark.parametrize(
    ("flags", "room"),
    [
        ("", 20_000),
        ("--no_feature_cache", 20_000),
        ("--no_feature_cache", 60_000),
        ("--no_feature_cache --save_strategy no --load_best_model_at_end false", 60_000),
    ],
    ids=["features", "a checkpoint's weights", "the optimiser", "the model"],
)
def test_a_full_disk_stops_a_run_with_one_line_and_keeps_the_old_model(
    train_flags, tiny_model, tmp_path, capsys, flags, room
):
    resource = pytest.importorskip("resource")
    folder = shutil.copytree(tiny_model, tmp_path / "out")
    words = ["train", *train_flags, *flags.split(), "--max_steps", "2", "--overwrite_output_dir"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        assert main([*words, "--output_dir", str(folder)]) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert re.fullmatch(r"error: .*is the disk full\?.*", capsys.readouterr().err.splitlines()[-1])
    assert all((folder / path.name).read_bytes() == path.read_bytes() for path in tiny_model.iterdir())


def test_a_new_model_is_kept_where_the_old_one_cannot_be_removed(train_flags, tmp_path, capsys):
    (tmp_path / "model.safetensors").mkdir()
    assert main(["train", *train_flags, "--output_dir", str(tmp_path), "--overwrite_output_dir"]) == 1
    kept = capsys.readouterr().err.splitlines()[-1].partition("the new model is in ")[2]
    assert toponym_ner.load(kept).model.config.entity_types == ["LOC", "PER"]
