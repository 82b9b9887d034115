"""Token-classification datasets on the Hub, or in a local folder of the same layout."""

import logging
from contextlib import suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import huggingface_hub
from huggingface_hub.utils import httpx

from dataset_scripts.builder import no_progress_bars
from dataset_scripts.corpus import BUILDERS, Corpus, Splits
from toponym_ner import formats
from toponym_ner.documents import Document
from toponym_ner.errors import InputError

logger = logging.getLogger(__name__)

_SPLIT_NAMES = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "development", "eval"),
    "test": ("test", "testing"),
}


def load_hub_dataset(
    name: str,
    config: str | None,
    *,
    data_dir: str | PathLike[str] | None,
    cache_dir: str | PathLike[str] | None,
    token: str | None,
    text_column: str | None,
    label_column: str | None,
) -> Corpus:
    """The dataset with its own splits, under our names for them."""
    if Path(name).is_file():
        raise InputError("is a file, not a dataset; give it with --train_file", name)
    is_local = Path(name).is_dir()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, no_progress_bars():
        # `datasets` tells an edited local file only by its time stamp, so a folder is never cached.
        cache = scratch if is_local else cache_dir and str(cache_dir)
        parts = _load(name, name=config, data_dir=data_dir and str(data_dir), cache_dir=cache, token=token)
        splits: Splits = {}
        for split, theirs in _match_splits(name, list(parts)).items():
            if documents := _documents(parts[theirs], Path(scratch, theirs), name, text_column, label_column):
                splits[split] = documents
        if not any(document.spans for documents in splits.values() for document in documents):
            columns = ", ".join(next(iter(parts.values())).column_names)
            advice = "name the tags' column with --label_column_name, or give files with --train_file"
            raise InputError(f"no names in this dataset, whose columns are {columns}; {advice}", name)
        info = next(iter(parts.values())).info
    if is_local:
        return Corpus.custom(splits)
    card = _card(name, token)
    license_id, language = _only(card.get("license")), _only(card.get("language"))
    return Corpus(
        name=name,
        splits=splits,
        description=info.description or f"The Hub dataset {name}.",
        license=info.license or license_id or "see the dataset's card",
        license_id=license_id,
        citation=info.citation,
        homepage=info.homepage or f"https://huggingface.co/datasets/{name}",
        language=language,
        hub_id=name,
    )


def _load(path: str, **options: Any) -> datasets.DatasetDict:
    try:
        if any(Path(path, marker).is_file() for marker in ("dataset_dict.json", "state.json")):
            saved = datasets.load_from_disk(path, keep_in_memory=True)
            return saved if isinstance(saved, datasets.DatasetDict) else datasets.DatasetDict(train=saved)
        return datasets.load_dataset(path, **options)
    except Exception as error:  # its failures share no base class
        cause = error.__cause__ if isinstance(error, datasets.exceptions.DatasetGenerationError) else error
        reason = " ".join(str(cause).split())[:300].rstrip(".") or type(cause).__name__
        if "Config name is missing" in reason:
            reason = f"{reason.split(' Example')[0]}; give it with --dataset_config_name"
        elif not Path(path).is_dir():
            reason += f". The built-in corpora are {', '.join(BUILDERS)}"
        raise InputError(f'cannot load the dataset "{path}": {reason}') from error


def _match_splits(name: str, available: list[str]) -> dict[str, str]:
    """Our name for each usable split, and theirs. A lone split of any other name is train."""
    spelled = {split.lower(): split for split in available}
    matches = {ours: [spelled[alias] for alias in names if alias in spelled] for ours, names in _SPLIT_NAMES.items()}
    found = {ours: theirs[0] for ours, theirs in matches.items() if theirs}
    if not found:
        if len(available) != 1:
            raise InputError(f"none of the splits {', '.join(available)} is train, validation or test", name)
        return {"train": available[0]}
    if unused := [split for split in available if split not in found.values()]:
        logger.warning("%s: not using the split(s) %s", name, ", ".join(unused))
    return found


def _documents(
    rows: datasets.Dataset, path: Path, name: str, text_column: str | None, label_column: str | None
) -> list[Document]:
    """Read the rows as a Parquet file, which keeps the names of ClassLabel tags."""
    if not len(rows):
        return []
    rows.to_parquet(path)
    try:
        documents = formats.read(path, format="json", text_column=text_column, label_column=label_column)
        return [document for document in documents if document.text.strip()]
    except InputError as error:
        raise InputError(str(error).replace(f"{path}:", f"{name}, split {path.name}, row ", 1)) from None


def _card(name: str, token: str | None) -> dict[str, Any]:
    with suppress(OSError, httpx.HTTPError):  # a cached dataset also loads offline
        if card := huggingface_hub.dataset_info(name, token=token, timeout=10).card_data:
            return card.to_dict()
    return {}


def _only(value: object) -> str | None:
    """A card's value, if it gives exactly one."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if isinstance(value, str) else None
