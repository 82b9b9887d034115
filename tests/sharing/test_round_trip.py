import ast
import os
import re
import subprocess
import sys

import toponym_ner
from toponym_ner.cli import main
from toponym_ner.hub import push

REPO = "historian/tagger"
SNIPPET = re.compile(r"```python\n(.*?)```", re.DOTALL)
WITHOUT_THE_PACKAGE = "import sys; sys.modules['toponym_ner'] = sys.modules['modeling_toponym'] = None\n"


def test_the_uploaded_cards_snippet_finds_names_without_the_package(hub, tiny_model, tmp_path):
    push(tiny_model, REPO, token=hub.token)
    (snippet,) = SNIPPET.findall(hub.repos[REPO]["README.md"].decode())
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_THE_PACKAGE + snippet],
        cwd=tmp_path,
        env=os.environ | {"PYTHONUTF8": "1"},
        encoding="utf-8",
    )
    found = ast.literal_eval(printed)
    assert (found[-1]["start"], found[-1]["text"]) == (5, "绍兴")
    assert found == toponym_ner.load(tiny_model)("自杭州归至绍兴。")


def test_training_pushes_no_token_path_or_text(hub, train_flags, tiny_corpus, tmp_path, tmp_path_factory):
    flags = ["--output_dir", str(tmp_path / "out"), "--push_to_hub", "--hub_model_id", REPO, "--hub_token", hub.token]
    assert main(["train", *train_flags, *flags, "--hub_private_repo", "true"]) == 0
    assert (hub.commits, hub.private[REPO]) == (1, True)
    assert "predictions.jsonl" not in hub.repos[REPO]
    texts = [document.text for document in toponym_ner.read(tiny_corpus[1::2]) if len(document.text) > 8]
    secrets = [hub.token, tmp_path_factory.getbasetemp().name, *texts]
    sent = b"".join([*hub.bodies, *hub.repos[REPO].values()])
    assert [text for text in secrets if text.encode() in sent or text.encode("unicode_escape") in sent] == []
    kept = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert hub.token.encode() not in kept


def test_a_bad_token_stops_a_run_before_it_trains(hub, train_flags, tmp_path, capsys):
    flags = ["--output_dir", str(tmp_path / "out"), "--push_to_hub", "--hub_model_id", REPO, "--hub_token", "hf_wrong"]
    assert main(["train", *train_flags, *flags]) == 1
    assert "the Hub rejected the token" in capsys.readouterr().err
    assert not hub.repos
    assert not list(tmp_path.rglob("*.safetensors"))
