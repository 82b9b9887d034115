"""From the data flags to a corpus."""

import importlib
import logging
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from typing import Any

from dataset_scripts.corpus import BUILDERS, SPLITS, Corpus, Splits
from dataset_scripts.splitting import complete
from toponym_ner import formats
from toponym_ner.errors import InputError
from toponym_ner.formats.files import PathName
from toponym_ner.formats.labels import matching_labels

logger = logging.getLogger(__name__)


def load_corpus(
    dataset_name: str | None = None,
    *,
    dataset_config_name: str | None = None,
    data_dir: PathName | None = None,
    train_file: PathName | None = None,
    validation_file: PathName | None = None,
    test_file: PathName | None = None,
    format: str | None = None,
    encoding: str | None = None,
    text_column_name: str | None = None,
    label_column_name: str | None = None,
    entity_types: Collection[str] | None = None,
    cache_dir: PathName | None = None,
    token: str | None = None,
) -> Corpus:
    """Load a built-in corpus, a Hub dataset or the user's files, and hold any missing splits out of train.

    With no data argument it is the synthetic `genglubu_demo`. A corpus given without a train split gets none.
    """
    files = _given(train_file=train_file, validation_file=validation_file, test_file=test_file)
    decoding = _given(format=format, encoding=encoding)
    columns = _given(text_column_name=text_column_name, label_column_name=label_column_name)
    config = _given(dataset_config_name=dataset_config_name)
    reading = {"text_column": text_column_name, "label_column": label_column_name}

    if files:
        _refuse(_given(dataset_name=dataset_name, data_dir=data_dir) | config, f"--{next(iter(files))}")
        corpus = _own_files(files, reading | decoding)
    elif dataset_name is None:
        if stray := _given(data_dir=data_dir) | config | decoding | columns:
            raise InputError(f"--{next(iter(stray))} needs data: give --dataset_name, or your own with --train_file")
        logger.info("No data given: using genglubu_demo, the built-in synthetic corpus.")
        corpus = _built_in("genglubu_demo", None, cache_dir)
    elif (name := dataset_name.lower().replace("-", "_")) in BUILDERS:
        _refuse(config | decoding | columns, f"the built-in corpus {name}")
        corpus = _built_in(name, data_dir, cache_dir)
    else:
        from dataset_scripts.hub_dataset import load_hub_dataset

        _refuse(decoding, "--dataset_name")
        corpus = load_hub_dataset(
            dataset_name, dataset_config_name, data_dir=data_dir, cache_dir=cache_dir, token=token, **reading
        )
    splits = complete(corpus.splits)
    return replace(corpus, splits=_keep_types(splits, entity_types) if entity_types else splits)


def _given(**flags: Any) -> dict[str, Any]:
    return {flag: value for flag, value in flags.items() if value is not None}


def _refuse(flags: Collection[str], source: str) -> None:
    if flags:
        raise InputError(f"--{next(iter(flags))} cannot be used with {source}")


def _built_in(name: str, data_dir: PathName | None, cache_dir: PathName | None) -> Corpus:
    """Builders are imported on use, since the user's own files need not wait for `datasets` to load."""
    module = importlib.import_module(f"dataset_scripts.{name}")
    builder = getattr(module, "".join(word.capitalize() for word in name.split("_")))
    corpus: Corpus = builder(data_dir=data_dir, cache_dir=cache_dir).corpus()
    return corpus


def _own_files(files: dict[str, PathName], options: dict[str, Any]) -> Corpus:
    splits: Splits = {}
    for split in SPLITS:
        if (path := files.get(f"{split}_file")) is not None:
            splits[split] = [document for document in formats.read(path, **options) if document.text.strip()]
            if not splits[split]:
                raise InputError(f"holds no text (--{split}_file)", path)
            if split != "train" and not any(document.spans for document in splits[split]):
                raise InputError(f"marks no names, so every score on it would be 0 (--{split}_file)", path)
    return Corpus.custom(splits)


def _keep_types(splits: Splits, entity_types: Collection[str]) -> Splits:
    kept = matching_labels(entity_types, chain.from_iterable(splits.values()))
    return {split: [document.keep_labels(kept) for document in documents] for split, documents in splits.items()}
