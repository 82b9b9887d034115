"""The flags of a training run, and the recipes that give them their defaults."""

import argparse
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Literal, NoReturn

import torch
from transformers import HfArgumentParser, TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from modeling_toponym import HEAD_NAME, has_fast_bf16
from toponym_ner.checkpoints import OUR_FILES
from toponym_ner.errors import InputError
from toponym_ner.ranks import has_accelerator

DEFAULT_ENCODER = "google-bert/bert-base-chinese"

# Where the Trainer's own defaults do not suit a tagger.
_TRAINER_DEFAULTS = {
    "eval_strategy": "epoch",
    "logging_strategy": "epoch",
    "save_strategy": "epoch",
    "save_total_limit": 2,
    "metric_for_best_model": "f1",
    "load_best_model_at_end": True,
    "train_sampling_strategy": "group_by_length",
    "remove_unused_columns": False,
    "ddp_find_unused_parameters": False,
    "hub_private_repo": None,
}


def _flag(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class ModelArguments:
    """What to train."""

    model_name_or_path: str = _flag(DEFAULT_ENCODER, "an encoder, a tagger to continue from, or none")
    head: str = _flag("conv-bilstm-crf", "linear, or parts of conv-attention-bilstm-crf in that order (or lstm)")
    freeze_encoder: bool = _flag(False, "train the head alone")
    encoder_layers: list[str] | None = _flag(None, "layers for the head to mix, as numbers or shares of the depth")
    frozen_layers: str | None = _flag(None, "keep the embeddings and this many layers, or this share of them, fixed")
    dropout: float = _flag(0.1, "in the head")
    attention_dropout: float | None = _flag(None, "in the encoder; at 0, attention runs as one fast kernel on a CPU")
    conv_kernel_size: int = 3
    conv_channels: int = 256
    lstm_size: int = _flag(128, "in each direction")
    embedding_size: int = _flag(128, "of the character embeddings, where there is no encoder")
    tag_scheme: Literal["BIO", "BIOES"] = _flag("BIOES", "inside the CRF")
    cross_entropy_weight: float = 0.5
    crf_weight: float = 0.5
    max_seq_length: int = _flag(128, "tokens in a window; a longer text takes several")
    window_overlap: int = _flag(16, "tokens that neighbouring windows share")
    simplify: bool = _flag(True, "show the encoder simplified characters; false suits one trained on traditional text")
    config_name: str | None = _flag(None, "the encoder's config, if not its own")
    tokenizer_name: str | None = _flag(None, "the encoder's tokenizer, if not its own")
    cache_dir: str | None = _flag(None, "where downloads are kept")
    model_revision: str | None = None
    token: str | None = _flag(None, "for private models and datasets")
    ignore_mismatched_sizes: bool = False
    trust_remote_code: bool = _flag(False, "no effect: a checkpoint can hold only encoders that transformers has")


@dataclass
class DataArguments:
    """What to train on."""

    dataset_name: str | None = _flag(None, "a built-in corpus or a Hub dataset; the default is a synthetic demo")
    dataset_config_name: str | None = None
    data_dir: str | None = _flag(None, "a built-in corpus's upstream files, to use in place of a download")
    train_file: str | None = _flag(None, "a file or a folder, in any readable format")
    validation_file: str | None = None
    test_file: str | None = None
    format: str | None = field(default=None, metadata={"help": "of the files, if not recognised", "aliases": "--from"})
    encoding: str | None = _flag(None, "of the files, if not recognised")
    text_column_name: str | None = None
    label_column_name: str | None = None
    entity_types: list[str] | None = _flag(None, "keep only these labels")
    max_train_samples: int | None = None
    max_eval_samples: int | None = None
    max_predict_samples: int | None = None
    task_name: str = _flag("ner", "read the label column TASK_NAME_tags")
    pad_to_max_length: bool = False
    overwrite_cache: bool = _flag(False, "no effect: caches are never stale")
    preprocessing_num_workers: int | None = _flag(None, "no effect")
    label_all_tokens: bool = _flag(False, "no effect: every piece of a word is labelled")
    return_entity_level_metrics: bool = _flag(False, "no effect: scores by type are always given")


@dataclass
class RunArguments:
    """How to train, beyond what the Trainer knows."""

    recipe: str = _flag("accurate", "accurate, fast, genglubu-paper, yangming-paper, or a JSON file of flags")
    head_learning_rate: float | None = _flag(None, "the default is --learning_rate")
    crf_learning_rate: float | None = _flag(None, "the default is the head's")
    min_steps: int = _flag(0, "on a small corpus, add epochs until there are this many steps")
    early_stopping_patience: int = _flag(0, "stop after this many evaluations without a better F1; 0 never stops")
    unpunctuated_share: float = _flag(0.0, "of the Chinese passages in an epoch, shown without their punctuation")
    feature_cache: bool = _flag(True, "run a frozen encoder once for each passage")
    feature_cache_dir: str | None = _flag(None, "keep the features here for other runs; the default is temporary")
    overwrite_output_dir: bool = _flag(False, "replace a finished model, or start an unfinished run afresh")


@dataclass(frozen=True)
class Arguments:
    """A run's settings. `given` names those that the user chose, and `values` holds all that the Trainer takes."""

    model: ModelArguments
    data: DataArguments
    run: RunArguments
    values: Mapping[str, Any]
    given: frozenset[str]

    @property
    def hub(self) -> dict[str, Any]:
        """What `from_pretrained` needs to find the model."""
        return {"cache_dir": self.model.cache_dir, "revision": self.model.model_revision, "token": self.model.token}

    @property
    def output_dir(self) -> Path:
        return Path(self.values["output_dir"] or "trainer_output").expanduser()

    def does(self, stage: str) -> bool:
        """Whether to do "train", "eval" or "predict". With no --do_* flag, a run does all that the data allows."""
        chosen = any(self.values[f"do_{name}"] for name in ("train", "eval", "predict"))
        return bool(self.values[f"do_{stage}"]) if chosen else f"do_{stage}" not in self.given

    def trainer(self, **overrides: Any) -> TrainingArguments:
        """The Trainer's arguments. It never pushes or sees the token, and the best model is ToponymTrainer's job."""
        kept_back = {"push_to_hub": False, "hub_token": None, "load_best_model_at_end": False}
        try:
            return TrainingArguments(**{**self.values, **kept_back, "output_dir": str(self.output_dir), **overrides})
        except ValueError as error:
            raise InputError(str(error)) from error


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _parser() -> _Parser:
    return _Parser(
        (RunArguments, ModelArguments, DataArguments, TrainingArguments),
        description="Train a toponym tagger. A recipe is a file of defaults; any flag overrides it.",
        usage="%(prog)s [FLAGS | args.json]",
        formatter_class=argparse.HelpFormatter,
    )


def parse_flags(argv: Sequence[str]) -> dict[str, Any]:
    """The settings that `argv` gives, and no others. It may start with a JSON file of them."""
    parser = _parser()
    for action in parser._actions:
        action.default = argparse.SUPPRESS
    if argv and argv[0].lower().endswith(".json"):
        return _read_flags(Path(argv[0])) | vars(parser.parse_args(argv[1:]))
    return vars(parser.parse_args(argv))


def as_flags(settings: Mapping[str, Any]) -> list[str]:
    """`settings` as command-line words."""
    words = []
    for name, value in settings.items():
        if value is not None:
            values = value if isinstance(value, list) else [value]
            words += [f"--{name}", *(json.dumps(item) if isinstance(item, dict) else str(item) for item in values)]
    return words


def _read_flags(path: Any) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
        if not isinstance(settings, dict):
            raise InputError("expected an object of flags and their values")
        optional = (
            item.name for kind in (ModelArguments, RunArguments) for item in fields(kind) if item.default is None
        )
        unset = {name: None for name in optional if settings.get(name, "") is None}
        return parse_flags(as_flags({name: value for name, value in settings.items() if value != []})) | unset
    except json.JSONDecodeError as error:
        raise InputError(error.msg, path, error.lineno) from error
    except (InputError, UnicodeDecodeError) as error:
        raise InputError(str(error), path) from error


def settings_file(kind: Literal["recipe", "experiment"], name: str) -> Traversable:
    """The built-in file of this `kind` and `name`, or else the user's file at that path."""
    built_in = {path.name.removesuffix(".json"): path for path in (files(__package__) / f"{kind}s").iterdir()}
    if name not in built_in and not Path(name).is_file():
        raise InputError(f'there is no {kind} "{name}"; choose from {", ".join(sorted(built_in))}, or give a JSON file')
    return built_in.get(name, Path(name))


def resolve(given: Mapping[str, Any]) -> Arguments:
    """The settings of a run: those `given`, then the recipe's, then the defaults."""
    recipe = _read_flags(settings_file("recipe", given.get("recipe", RunArguments.recipe)))
    values = vars(_parser().parse_args([])) | _TRAINER_DEFAULTS | recipe | given
    # What a flag plainly means wins over a default that would cancel it.
    headless = values["freeze_encoder"] or values["model_name_or_path"].lower() == "none"
    if headless and "learning_rate" in given and "head_learning_rate" not in given:
        values["head_learning_rate"] = None
    if {"num_train_epochs", "max_steps"} & given.keys() and "min_steps" not in given:
        values["min_steps"] = 0
    for stage in ("eval", "save", "logging"):
        if f"{stage}_steps" in given and f"{stage}_strategy" not in given:
            values[f"{stage}_strategy"] = "steps"
    if "save_total_limit" not in given and {"save_steps", "save_strategy"} & given.keys():
        values["save_total_limit"] = None
    if values["label_column_name"] is None and values["task_name"] != "ner":
        values["label_column_name"] = f"{values['task_name']}_tags"
    if values["entity_types"]:
        values["entity_types"] = [label.strip() for label in ",".join(values["entity_types"]).split(",") if label]
    values["use_cpu"] = values["use_cpu"] or not has_accelerator()
    if not {"bf16", "fp16"} & given.keys():
        device = torch.device("cpu") if values["use_cpu"] else torch.accelerator.current_accelerator()
        values["bf16"] = device is not None and has_fast_bf16(device)
    _check(values)

    def pick(kind: Any) -> dict[str, Any]:
        return {item.name: values[item.name] for item in fields(kind) if item.init}

    model, data = ModelArguments(**pick(ModelArguments)), DataArguments(**pick(DataArguments))
    return Arguments(model, data, RunArguments(**pick(RunArguments)), pick(TrainingArguments), frozenset(given))


def _check(values: Mapping[str, Any]) -> None:
    if not HEAD_NAME.fullmatch(f"{values['head']}-"):
        raise InputError(
            f"--head {values['head']}: expected linear, or parts of conv-attention-bilstm-crf in that order"
        )
    for name in ("dropout", "unpunctuated_share"):
        if not 0 <= values[name] <= 1:
            raise InputError(f"--{name} must be between 0 and 1")
    least = {"max_seq_length": 4, "window_overlap": 0, "max_train_samples": 1, "per_device_train_batch_size": 1}
    least |= dict.fromkeys(
        ("gradient_accumulation_steps", "conv_kernel_size", "conv_channels", "lstm_size", "embedding_size"), 1
    )
    for name, limit in least.items():
        if values[name] is not None and values[name] < limit:
            raise InputError(f"--{name} must be at least {limit}")
    if not re.fullmatch(r"(.*_)?(f1|precision|recall)", values["metric_for_best_model"]):
        raise InputError("--metric_for_best_model: expected f1, precision or recall, or one label's, such as LOC_f1")
    for path in (Path(values[f"{split}_file"] or "").resolve() for split in ("train", "validation", "test")):
        if path.parent == Path(values["output_dir"] or "trainer_output").resolve() and OUR_FILES.fullmatch(path.name):
            raise InputError("the run would replace this input; copy it out of --output_dir", path)
    reporters = values["report_to"] if isinstance(values["report_to"], list) else [values["report_to"]]
    for name in set(reporters) - {None, "none", "all"}:
        if name not in get_available_reporting_integrations():
            raise InputError(f"--report_to {name}: no such logger is installed; install its package with pip")
    if values["label_smoothing_factor"]:
        raise InputError("--label_smoothing_factor would replace the CRF's loss, and is not supported")
