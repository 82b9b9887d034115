"""A frozen encoder's output for each passage: computed once, kept on disk in half precision, memory-mapped.

A shard's file name is a hash of the encoder's weights, its settings and the shard's token ids, so a file is either
right or never asked for. Shards appear whole, which makes the folder safe for several ranks, runs and restarts.
"""

import json
import logging
import shutil
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
import torch
import transformers
import xxhash
from filelock import FileLock, Timeout
from torch import Tensor
from tqdm.auto import tqdm

from modeling_toponym import ToponymTagger
from toponym_ner.checkpoints import saving
from toponym_ner.errors import InputError
from toponym_ner.output import atomic_file
from toponym_ner.pipeline import Windowing, batch_tokens, batches, map_batches

logger = logging.getLogger(__name__)

MAX_LAYERS = 4
_LAYOUT = 1
_SHARD_TOKENS = 16_384


def _key(ids: Iterable[int]) -> bytes:
    return array("q", ids).tobytes()


@dataclass
class FeatureCache:
    """Stands in for `ToponymTagger.encode` on the rows that it holds."""

    rows: dict[bytes, tuple[Path, int]]
    dtype: torch.dtype
    shards: dict[Path, np.ndarray] = field(default_factory=dict)

    def __call__(self, input_ids: Tensor, attention_mask: Tensor) -> list[Tensor]:
        found = []
        for ids, length in zip(input_ids.cpu().numpy(), attention_mask.sum(1).tolist(), strict=True):
            path, start = self.rows[ids[:length].tobytes()]
            if path not in self.shards:
                self.shards[path] = np.asarray(np.load(path, mmap_mode="r"))
            found.append(self.shards[path][:, start : start + length])
        layers, _, width = found[0].shape
        features = np.empty((layers, *input_ids.shape, width), np.int16)
        for row, values in enumerate(found):
            features[:, row, : values.shape[1]] = values
            features[:, row, values.shape[1] :] = 0
        return list(torch.from_numpy(features).view(self.dtype).to(input_ids.device))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"shards": {}}  # a loader's worker maps the files itself


def _half(model: ToponymTagger) -> torch.dtype:
    return torch.bfloat16 if model.encoder.dtype == torch.bfloat16 else torch.float16


def _fingerprint(model: ToponymTagger) -> bytes:
    settings = [model.config.encoder_config.to_dict(), model.config.encoder_layers, model.device.type]
    digest = xxhash.xxh3_128(
        json.dumps([*settings, transformers.__version__, _LAYOUT], sort_keys=True, default=str).encode()
    )
    for name, weight in model.encoder.state_dict().items():
        digest.update(f"{name} {weight.dtype}".encode())
        digest.update(weight.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return digest.digest()


def _shards(rows: Iterable[Sequence[int]]) -> Iterator[list[tuple[int, ...]]]:
    distinct = sorted(set(map(tuple, rows)))
    for batch in batches([len(row) for row in distinct], _SHARD_TOKENS):
        yield [distinct[index] for index in batch]


def _encode(model: ToponymTagger, windowing: Windowing, rows: Sequence[Sequence[int]], bar: tqdm) -> np.ndarray:
    """Features [layers, tokens, width] of `rows`, which are sorted longest first, as bits: NumPy has no bf16."""
    dtype = _half(model)
    limit = torch.finfo(dtype).max

    @torch.inference_mode()
    def encode(batch: list[int]) -> Tensor:
        ids, mask = (tensor.to(model.device) for tensor in windowing.pad([rows[index] for index in batch]))
        features = torch.stack(model.encode(ids, mask))[:, mask.bool()]
        bar.update(features.shape[1])
        return features.clamp(-limit, limit).to(dtype).view(torch.int16).cpu()

    jobs = list(batches([len(row) for row in rows], batch_tokens(model.config, model.device)))
    return torch.cat(list(map_batches(encode, jobs, model.device)), 1).numpy()


def build_cache(
    model: ToponymTagger,
    windowing: Windowing,
    groups: Iterable[Iterable[Sequence[int]]],
    folder: Path,
    *,
    rank: int = 0,
    ranks: int = 1,
    progress: bool = False,
) -> FeatureCache:
    """The features of every row of input ids, computing those that `folder` lacks.

    Each of the `groups`, such as a split, has shards of its own, which other runs can share.
    """
    layers, width = len(model.config.encoder_layers or [-1]), model.config.encoder_config.hidden_size
    if layers > MAX_LAYERS:
        raise InputError(f"the feature cache holds at most {MAX_LAYERS} layers; read fewer, or pass --no_feature_cache")
    fingerprint = _fingerprint(model)
    shards = {
        folder / f"{xxhash.xxh3_128_hexdigest(fingerprint + repr(shard).encode())}.npy": shard
        for group in groups
        for shard in _shards(group)
    }

    def is_whole(path: Path) -> bool:
        try:
            return bool(np.load(path, mmap_mode="r").size)
        except (FileNotFoundError, EOFError, ValueError):
            return False

    folder.mkdir(parents=True, exist_ok=True)
    missing = [path for path in shards if not is_whole(path)]
    tokens = sum(len(row) for path in missing for row in shards[path])
    if (needed := tokens * layers * width * 2) > shutil.disk_usage(folder).free:
        cause = f"the feature cache needs {needed / 1e9:.1f} GB, more than is free; choose another --feature_cache_dir"
        raise InputError(cause, folder)
    with tqdm(total=tokens // ranks, desc="Encoding", unit=" tokens", disable=not (progress and tokens)) as bar:
        # A rank's own share first, passing over what another run is computing. Then it waits for the rest.
        for timeout, path in [*product([0], missing[rank::ranks]), *product([-1], missing)]:
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=timeout):
                if not is_whole(path):
                    features = _encode(model, windowing, shards[path], bar)
                    with saving(folder), atomic_file(path) as partial:
                        np.save(partial, features)

    rows = {}
    for path, shard in shards.items():
        start = 0
        for row in shard:
            rows[_key(row)] = (path, start)
            start += len(row)
    return FeatureCache(rows, _half(model))
