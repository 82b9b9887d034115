"""Experiments: a grid of training runs that share one feature cache, and skip what is already done."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xxhash

from dataset_scripts import Corpus
from toponym_ner.checkpoints import load_tagger, load_tokenizer
from toponym_ner.errors import InputError
from toponym_ner.pipeline import Windowing
from toponym_ner.training.arguments import as_flags, parse_flags, resolve, settings_file
from toponym_ner.training.examples import Collator, make_examples
from toponym_ner.training.run import corpus_of, identity, train

logger = logging.getLogger(__name__)

_SELF_EVIDENT = ("head", "model_name_or_path", "dataset_name")  # a row's name needs only their values


@dataclass(frozen=True)
class Row:
    """One model of a table: its own flags, and what a paper printed for it."""

    name: str
    flags: Mapping[str, Any] = field(default_factory=dict)
    paper: str = ""


@dataclass(frozen=True)
class Experiment:
    """`flags` apply to every row. `epochs` are budgets at which to read off the best validation F1 so far."""

    title: str = "Comparison"
    flags: Mapping[str, Any] = field(default_factory=dict)
    rows: Sequence[Row] = (Row(""),)
    seeds: Sequence[int] = (42,)
    sentences: Sequence[str] = ()
    epochs: Sequence[int] = ()


@dataclass(frozen=True)
class Outcome:
    """A row's runs, one for each seed. `folder` holds the first seed's model."""

    row: Row
    corpus: Corpus
    folder: Path
    results: list[dict[str, float]]
    histories: list[list[dict[str, float]]]


def load_experiment(name: str) -> Experiment:
    """A built-in experiment, or one in a JSON file."""
    file = settings_file("experiment", name)
    try:
        fields = json.loads(file.read_bytes())
        experiment = Experiment(**fields | {"rows": [Row(**row) for row in fields["rows"]]})
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"not an experiment ({error})", name, getattr(error, "lineno", None)) from error
    for key, kind, what in (("seeds", int, "numbers"), ("epochs", int, "numbers"), ("sentences", str, "texts")):
        values = fields.get(key, [])
        if not (isinstance(values, list) and all(isinstance(value, kind) for value in values)):
            raise InputError(f'"{key}" must be a list of {what}', name)
    if not all(isinstance(flags, dict) for flags in (experiment.flags, *(row.flags for row in experiment.rows))):
        raise InputError('"flags" must be an object of flags and their values', name)
    if not (experiment.rows and experiment.seeds):
        raise InputError("an experiment needs at least one row and one seed", name)
    return experiment


def with_grid(experiment: Experiment, axes: Mapping[str, Sequence[str]], flags: Mapping[str, Any]) -> Experiment:
    """`experiment` with the user's `flags`, and each row tried with every combination of the values in `axes`.

    A row keeps the flags that it sets itself, since its name and the paper's figures stand for them.
    """
    for flag in (*axes, *flags):
        if all(flag in row.flags for row in experiment.rows):
            raise InputError(f"every row of this experiment sets its own {flag}; change it in a copy of the JSON file")
    rows = []
    for row in experiment.rows:
        free = {flag: values for flag, values in axes.items() if flag not in row.flags}
        for values in product(*free.values()):
            varied = dict(zip(free, values, strict=True))
            words = [value if flag in _SELF_EVIDENT else f"{flag} {value}" for flag, value in varied.items()]
            name = ", ".join(filter(None, [row.name, *words])) or "model"
            rows.append(Row(name, {**row.flags, **varied}, row.paper))
    own_data = {"dataset_name": None} if "train_file" in (*axes, *flags) else {}
    return replace(experiment, rows=rows, flags={**experiment.flags, **own_data, **flags})


def run_experiment(experiment: Experiment, folder: Path) -> Iterator[Outcome]:
    """Train what is not finished yet. A run's folder is named after all its settings and its data."""
    shared = {"feature_cache_dir": str(folder / "features"), **experiment.flags}
    # Every row is checked before the first one trains.
    flags = [parse_flags(as_flags({**shared, **row.flags})) for row in experiment.rows]
    plans = [[resolve(given | {"seed": seed}) for seed in experiment.seeds] for given in flags]
    if not all(plan[0].does("train") for plan in plans):
        raise InputError("compare trains every model; score a trained one with `toponym train --do_eval`")
    corpus, data = None, None
    for row, plan in zip(experiment.rows, plans, strict=True):
        if corpus is None or plan[0].data != data:
            corpus, data = corpus_of(plan[0]), plan[0].data
        runs = []
        for seed, arguments in zip(experiment.seeds, plan, strict=True):
            digest = xxhash.xxh3_64_hexdigest(repr(identity(arguments, corpus.splits)).encode())
            runs.append(run := folder / "runs" / f"{arguments.model.head}-seed{seed}-{digest[:10]}")
            needed = ["all_results.json", "history.json", *(["config.json"] if len(runs) == 1 else [])]
            finished = all((run / name).exists() for name in needed)
            logger.info("%s, seed %d: %s", row.name, seed, "already done" if finished else "training")
            if not finished:
                train(replace(arguments, values={**arguments.values, "output_dir": str(run)}), corpus)
                if len(runs) > 1 and arguments.trainer().should_save:  # every seed's encoder would fill a laptop
                    for path in (run / "config.json", *run.glob("*.safetensors")):
                        path.unlink()
        results, histories = (
            [json.loads((run / name).read_bytes()) for run in runs] for name in ("all_results.json", "history.json")
        )
        yield Outcome(row, corpus, runs[0], results, histories)


@torch.inference_mode()
def token_features(outcome: Outcome, passages: int = 32) -> tuple[np.ndarray, list[str], list[str]]:
    """What the classifier sees in one batch of held-out passages, with each token's gold tag and text."""
    model, tokenizer = load_tagger(outcome.folder), load_tokenizer(outcome.folder)
    windowing, types = Windowing(tokenizer, model.config), model.config.entity_types
    documents = outcome.corpus.splits.get("validation") or outcome.corpus.splits["train"]
    examples, _ = make_examples((document.keep_labels(types) for document in documents[:passages]), windowing, types)
    batch = Collator(windowing)(examples[:passages])
    ids, mask, labelled = batch["input_ids"], batch["attention_mask"], batch["labels"] >= 0
    features = model.head.features(model.encode(ids, mask), mask.bool())[labelled]
    tags = [model.config.id2label[label] for label in batch["labels"][labelled].tolist()]
    tokens = [re.sub("^(##|[▁Ġ])", "", token) for token in tokenizer.convert_ids_to_tokens(ids[labelled].tolist())]
    return features.numpy(), tags, tokens
