"""A model that cannot be fetched gets one line, which names the cause."""

import subprocess
import sys

import pytest

# A new process reads the stand-in's address from its environment. It does not wait between retries.
TAG = """
import time
from toponym_ner.cli import main

time.sleep = lambda _: None
raise SystemExit(main(["tag", "historian/absent", "-"]))
"""


@pytest.mark.parametrize(
    ("token", "faults", "cause"),
    [
        ("", {}, "the Hub has no such model"),
        ("hf_revoked", {}, "the Hub rejected the token"),
        ("", {"/": None}, "could not be fetched"),
    ],
    ids=["wrong name", "bad token", "no network"],
)
def test_a_failed_fetch_gets_one_line(hub, monkeypatch, token, faults, cause):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.faults = faults
    result = subprocess.run([sys.executable, "-c", TAG], input="", capture_output=True, encoding="utf-8", check=False)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith("error: historian/absent: ")
    assert cause in line
