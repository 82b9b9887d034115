"""A model that cannot be fetched gets one line, which names the cause."""

import subprocess
import sys

import pytest

# A new process reads the stand-in's address from its environment. It does not wait between retries.
TAG = """
import time
from toponym_ner.cli import main

time.sleep = lambda _: None
raise SystemExit(main(["tag", "historian/tagger", "-"]))
"""


def tag():
    return subprocess.run(
        [sys.executable, "-c", TAG], input="至绍兴", capture_output=True, encoding="utf-8", check=False
    )


def failure():
    result = tag()
    [line] = result.stderr.splitlines()
    assert (result.returncode, line[:25]) == (1, "error: historian/tagger: ")
    return line


@pytest.mark.parametrize(
    ("token", "faults", "cause"),
    [
        ("", {}, "the Hub has no such model"),
        ("hf_revoked", {}, "the Hub rejected the token"),
        ("", {"/": None}, "check the network"),
    ],
    ids=["wrong name", "bad token", "no network"],
)
def test_a_failed_fetch_gets_one_line(hub, monkeypatch, token, faults, cause):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.faults = faults
    assert cause in failure()


def test_a_download_cut_short_gets_one_line_and_the_next_one_succeeds(hub, tiny_model):
    hub.repos["historian/tagger"] = {path.name: path.read_bytes() for path in tiny_model.iterdir()}
    hub.private["historian/tagger"], hub.cut_short = False, (".safetensors",)
    assert "check the network" in failure()
    hub.cut_short = ()
    assert '"text": "绍兴"' in tag().stdout
