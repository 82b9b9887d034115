import json
import socket

import numpy as np
import pytest
from huggingface_hub import constants
from huggingface_hub.utils import disable_progress_bars
from safetensors.numpy import save_file

from toponym_ner import InputError
from toponym_ner.cli import main
from toponym_ner.hub import check_access, push

REPO = "historian/tagger"
CARD = 'My own words.\r\npipeline("toponym-recognition", model="{}", trust_remote_code=True)\n'
PUBLISHED = {
    *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"),
    *("modeling_toponym.py", "pipeline.py", "README.md", "all_results.json"),
}


@pytest.fixture
def folder(tmp_path):
    """The files of a finished run, with what else gathers beside them."""
    folder = tmp_path / "卷一 [校]"
    (folder / "checkpoint-5").mkdir(parents=True)
    for name in PUBLISHED:
        (folder / name).write_bytes(b"{}")
    for name in ("predictions.jsonl", "training_args.bin", "notes.py", ".env", "checkpoint-5/model.safetensors"):
        (folder / name).write_bytes(b"secret")
    (folder / "README.md").write_bytes(CARD.format("out").encode())
    save_file({"weight": np.ones(9)}, folder / "model.safetensors")
    return folder


@pytest.fixture
def failure(hub, folder, capsys, monkeypatch):
    """Runs a push that must fail, and gives its one line."""
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)

    def run(repo=REPO, *flags, token=hub.token):
        with disable_progress_bars():
            assert main(["push", str(folder), repo, *flags, *(["--token", token] if token else [])]) == 1
        output = capsys.readouterr()
        (line,) = output.err.splitlines()
        assert (output.out, hub.commits) == ("", 0)
        assert "hf_" not in line
        return line

    return run


def shard(folder, names):
    for name in names:
        save_file({"weight": np.ones(2)}, folder / name)
    (folder / "model.safetensors").unlink()
    index = {"weight_map": dict(enumerate(names))}
    (folder / "model.safetensors.index.json").write_bytes(json.dumps(index).encode())


def test_only_the_listed_files_go_up_in_one_commit(hub, folder, capsys, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert main(["push", str(folder), REPO]) == 0
    assert capsys.readouterr().out == f"{hub.url}/{REPO}\n"
    assert (set(hub.repos[REPO]), hub.commits) == (PUBLISHED, 1)
    assert hub.repos[REPO]["model.safetensors"] == (folder / "model.safetensors").read_bytes()


def test_the_uploaded_snippet_names_the_repository_with_its_owner(hub, folder):
    push(folder, "tagger", token=hub.token)
    assert hub.repos[REPO]["README.md"] == CARD.format(REPO).encode()
    assert (folder / "README.md").read_bytes() == CARD.format("out").encode()


def test_the_folder_that_an_encoder_came_from_is_not_uploaded(hub, folder):
    config = {"encoder_config": {"_name_or_path": "/home/secret/bert", "hidden_size": 8}}
    (folder / "config.json").write_bytes(json.dumps(config).encode())
    push(folder, REPO, token=hub.token)
    assert json.loads(hub.repos[REPO]["config.json"]) == {"encoder_config": {"hidden_size": 8}}


def test_new_weights_replace_those_of_another_shape_and_nothing_else(hub, folder):
    push(folder, REPO, token=hub.token)
    hub.repos[REPO]["LICENSE"] = b"added on the Hub"
    shards = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
    shard(folder, shards)
    push(folder, REPO, token=hub.token)
    others = PUBLISHED - {"model.safetensors"} | {"LICENSE"}
    assert set(hub.repos[REPO]) == others | {"model.safetensors.index.json", *shards}
    (folder / "model.safetensors.index.json").unlink()
    (folder / "model.onnx").write_bytes(b"graph")
    push(folder, REPO, token=hub.token)
    assert set(hub.repos[REPO]) == others | {"model.onnx"}


def test_an_index_cannot_name_a_file_outside_the_folder(folder, failure):
    shard(folder, ["../other.safetensors"])
    assert "not an index" in failure()


@pytest.mark.parametrize("name", sorted(PUBLISHED - {"all_results.json"}))
def test_an_unfinished_folder_is_refused_before_any_request(hub, folder, failure, name):
    (folder / name).unlink()
    assert failure().endswith(f"not a finished tagger: it lacks {name}")
    assert not hub.bodies


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_file_cut_short_is_refused(folder, failure, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-1])
    assert f"{name}: damaged" in failure()


def test_a_private_push_never_lands_in_a_public_repository(hub, folder, failure):
    hub.repos[REPO], hub.private[REPO] = {}, False
    assert "exists and is public" in failure(REPO, "--private")
    push(folder, "historian/new", token=hub.token, private=True)
    assert hub.private["historian/new"]


@pytest.mark.parametrize(
    ("token", "cause"),
    [(None, "no Hub token"), ("hf_wrong", "rejected the token"), ("hf_a\nb", "unusual"), ("hf_令", "unusual")],
)
def test_a_bad_token_gives_one_line_that_does_not_quote_it(failure, token, cause):
    assert cause in failure(token=token)
    with pytest.raises(InputError, match=cause):
        check_access(REPO, token)


def test_a_token_that_may_only_read_is_refused(hub, failure):
    assert "403 (You do not have the rights)" in failure(token=hub.read_token)
    with pytest.raises(InputError, match="may only read"):
        check_access(REPO, hub.read_token)


@pytest.mark.parametrize("repo", ["", "a/b/c", "my tagger", "historian/地名", "historian/"])
def test_a_bad_repository_name_is_refused_before_any_request(hub, failure, repo):
    assert "not a Hub repository name" in failure(repo)
    with pytest.raises(InputError, match="not a Hub repository name"):
        check_access(repo, hub.token)
    assert not hub.bodies


def test_no_network_gives_one_line(hub, failure, monkeypatch):
    with socket.socket() as deaf:  # holds a port, and never listens
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "no connection to http://127.0.0.1" in failure()
        with pytest.raises(InputError, match="no connection"):
            check_access(REPO, hub.token)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        assert "HF_HUB_OFFLINE is set" in failure()


@pytest.mark.parametrize("step", ["validate-yaml", "preupload", "batch", "blobs", "commit"])
@pytest.mark.parametrize(("status", "cause"), [(500, "answered 500 (out of order)"), (None, "no connection")])
def test_a_failure_in_mid_upload_leaves_no_part_of_a_model(hub, folder, failure, step, status, cause):
    hub.faults[step] = status
    assert cause in failure()
    assert hub.repos[REPO] == {}
    hub.faults.clear()
    push(folder, REPO, token=hub.token)
    assert set(hub.repos[REPO]) == PUBLISHED


def test_checking_access_creates_nothing_and_doubts_only_a_strangers_name(hub, caplog):
    for repo in (REPO, "tagger", "Archive/tagger"):
        check_access(repo, hub.token)
    assert "may not be able" not in caplog.text
    check_access("stranger/tagger", hub.token)
    assert "may not be able to write to stranger/tagger" in caplog.text
    assert hub.repos == {}


def test_a_rate_limit_does_not_count_against_a_token(hub):
    hub.faults["whoami"] = 429
    check_access(REPO, hub.token)
    assert len(hub.bodies) == 1
