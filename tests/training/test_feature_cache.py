"""The cache gives the encoder's features, computes each once, and is never stale."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock

from toponym_ner import InputError
from toponym_ner.checkpoints import load_tagger, load_tokenizer
from toponym_ner.pipeline import Windowing
from toponym_ner.training.feature_cache import build_cache

ROWS = [[2, 9, 10, 3], [2, 11, 3], [2, 9, 10, 3]]


@pytest.fixture
def cached(tiny_model, tmp_path):
    """Builds a cache, checks it against the encoder, and returns how often the encoder ran."""
    model = load_tagger(tiny_model)
    windowing, calls = Windowing(load_tokenizer(tiny_model), model.config), []
    model.encoder.register_forward_hook(lambda *_: calls.append(torch.is_inference_mode_enabled()))

    def build(rows=ROWS):
        before = sum(calls)
        ids, mask = windowing.pad(rows)
        features = torch.stack(build_cache(model, windowing, [rows], tmp_path)(ids, mask)).float()
        torch.testing.assert_close(features, torch.stack(model.encode(ids, mask)) * mask[..., None], atol=3e-3, rtol=0)
        return sum(calls) - before

    return SimpleNamespace(model=model, windowing=windowing, build=build, calls=calls)


def test_a_second_run_does_not_run_the_encoder(cached):
    assert (cached.build(), cached.build()) == (1, 0)


def test_other_weights_layers_or_text_are_computed_afresh(cached):
    cached.build()
    with torch.no_grad():
        cached.model.encoder.get_input_embeddings().weight[9, 0] += 1
    assert cached.build() == 1
    cached.model.config.encoder_layers = [1]
    assert cached.build() == 1
    assert cached.build([[2, 9, 12, 3]]) == 1


def test_a_shard_cut_short_is_computed_again(cached, tmp_path):
    cached.build()
    [shard] = tmp_path.glob("*.npy")
    shard.write_bytes(shard.read_bytes()[:-2])
    assert cached.build() == 1


def test_two_runs_sharing_a_cache_compute_it_once(cached):
    cached.model.encode(torch.tensor([ROWS[0]]), torch.ones(1, 4))  # transformers installs its hooks on first use
    with ThreadPoolExecutor() as pool:
        list(pool.map(cached.build, [ROWS, ROWS]))
    assert sum(cached.calls) == 1


def test_a_run_computes_other_shards_while_another_run_holds_one(cached, tmp_path):
    cached.build(ROWS[:1])
    [held] = tmp_path.glob("*.npy")
    held.unlink()
    with ThreadPoolExecutor() as pool, FileLock(held.with_suffix(".lock")):
        run = pool.submit(build_cache, cached.model, cached.windowing, [ROWS[:1], ROWS[1:2]], tmp_path)
        deadline = time.monotonic() + 30
        while not any(tmp_path.glob("[!.]*.npy")) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert any(tmp_path.glob("[!.]*.npy"))
        assert not held.exists()
    assert {path for path, _ in run.result().rows.values()} == set(tmp_path.glob("*.npy")) > {held}


def test_a_full_disk_is_reported_before_the_encoder_runs(cached, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    with pytest.raises(InputError, match="more than is free"):
        cached.build()
    assert not cached.calls
