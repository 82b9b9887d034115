"""What Windows would bring out: a locale that is not UTF-8, and worker processes that are not forked."""

import os
import subprocess
import sys

import torch
from safetensors.torch import load_file

from toponym_ner.cli import main

SESSION = """
import multiprocessing, os, sys, warnings
from toponym_ner.cli import main

multiprocessing.set_start_method("spawn")
os.symlink = os.link = None
warnings.filterwarnings("error", category=EncodingWarning, module=".*toponym|dataset_scripts|run_ner")
for words in (
    ["train", *sys.argv[1:], "--dataloader_num_workers", "1", "--output_dir", "model"],
    ["tag", "model", "a.txt", "-o", "names.jsonl"],
    ["link", "names.jsonl", "--gazetteer", "places.csv", "-o", "linked.jsonl"],
    ["report", "linked.jsonl", "-o", "report.html"],
    ["evaluate", "names.jsonl", "linked.jsonl", "-o", "errors.csv"],
    ["convert", "a.txt", "--to", "text"],
):
    assert main(words) == 0, words
"""


def test_the_commands_need_no_utf8_locale_no_fork_and_no_links(train_flags, tmp_path):
    (tmp_path / "a.txt").write_text("归至绍兴。", encoding="utf-8")
    (tmp_path / "places.csv").write_text("地名,经度,纬度\n绍兴,120.58,30.0\n", encoding="utf-8")
    flags = [*train_flags, "--num_train_epochs", "1"]
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-X", "warn_default_encoding", "-c", SESSION, *flags]
    result = subprocess.run(command, cwd=tmp_path, env=ascii_locale, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    assert result.stdout.decode().endswith("归至绍兴。")
    assert "归至" in (tmp_path / "report.html").read_text(encoding="utf-8")

    assert main(["train", *flags, "--output_dir", str(tmp_path / "usual")]) == 0
    weights = [load_file(tmp_path / name / "model.safetensors") for name in ("model", "usual")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
