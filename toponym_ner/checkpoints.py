"""Reading and writing a tagger's folder. No code from a checkpoint runs here."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError
from safetensors import SafetensorError
from transformers import AutoConfig, PreTrainedTokenizerFast
from transformers.utils import logging as transformers_logging

from modeling_toponym import ToponymConfig, ToponymTagger
from toponym_ner import pipeline
from toponym_ner.errors import InputError
from toponym_ner.hub import quiet_retries
from toponym_ner.output import staging_folder

ONNX_FILE = "model.onnx"
# Every file that a model's folder gets from us.
OUR_FILES = re.compile(
    r"model(-\d+-of-\d+)?\.(safetensors(\.index\.json)?|onnx)|(config|tokenizer(_config)?|all_results|history)\.json"
    r"|predictions\.jsonl|README\.md|(modeling_toponym|pipeline)\.py"
)


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' load reports and its progress bars for work that takes no time."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    hook = transformers_logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        transformers_logging.set_tqdm_hook(hook)
        transformers_logging.set_verbosity(verbosity)


@contextmanager
def loading(name: str | PathLike[str]) -> Iterator[None]:
    """Load quietly, and turn a failure into one line."""
    try:
        with quietly(), quiet_retries():
            yield
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        cause = " ".join(str(error).split("\n")[0].split())
        if Path(name).exists():
            raise InputError(f"cannot load this model ({cause})", name) from error
        if isinstance(answer := error.__cause__, RepositoryNotFoundError):
            cause = "the Hub has no such model, or none that you may read; for a private one, run `hf auth login`"
        elif isinstance(answer, HfHubHTTPError) and answer.response.status_code == 401:
            cause = "the Hub rejected the token; run `hf auth login`, or correct HF_TOKEN"
        else:
            cause = f"it could not be fetched from the Hub ({cause})"
        raise InputError(f"no such folder, and {cause}", name) from error


def load_config(name: str | PathLike[str], **hub: Any) -> Any:
    """The config of a tagger or an encoder, from a folder or the Hub."""
    if Path(name).exists() and not Path(name, "config.json").is_file():
        raise InputError("not a model: expected a folder with config.json, as a finished training run leaves", name)
    with loading(name):
        return AutoConfig.from_pretrained(name, trust_remote_code=False, **hub)


def load_tagger_config(name: str | PathLike[str], **hub: Any) -> ToponymConfig:
    """The config of a trained tagger."""
    config = load_config(name, **hub)
    if not isinstance(config, ToponymConfig):
        raise InputError(f"this is a {config.model_type} model, not a tagger from `toponym train`", name)
    return config


def load_tokenizer(name: str | PathLike[str], **hub: Any) -> Any:
    """A trained tagger's tokenizer."""
    with loading(name):
        return PreTrainedTokenizerFast.from_pretrained(name, **hub)


def load_tagger(name: str | PathLike[str], config: ToponymConfig | None = None, **hub: Any) -> ToponymTagger:
    """A trained tagger with every one of its weights. `config` is its own, if that is loaded already."""
    config = config or load_tagger_config(name, **hub)
    if getattr(config, "exported", False):
        raise InputError("this is an exported model, which can only tag; use the model that it was made from", name)
    with loading(name):
        model, report = ToponymTagger.from_pretrained(name, config=config, output_loading_info=True, **hub)
    if report["missing_keys"]:
        raise InputError(f"the checkpoint lacks weights, such as {min(report['missing_keys'])}", name)
    return model


def public_name(model: str | PathLike[str]) -> str:
    """A model's name on the Hub, or its folder's name without the path to it."""
    return Path(model).resolve().name if Path(model).exists() else str(model)


def holds_model(folder: Path) -> bool:
    """Whether `folder` holds a finished model. `config.json` is always the last file to arrive."""
    return (folder / "config.json").exists()


def check_output_folder(folder: Path, *, overwrite: bool, source: str | None = None) -> None:
    """Raise if a model written to `folder` would destroy its `source` or, without `overwrite`, anything at all."""
    if source is not None and folder.resolve() == Path(source).resolve():
        raise InputError("the new model needs a folder of its own", folder)
    if folder.is_file():
        raise InputError("this is a file; a model needs a folder", folder)
    if overwrite:
        return
    advice = "choose another folder, or pass --overwrite_output_dir"
    if holds_model(folder):
        raise InputError(f"this folder already holds a model; {advice} to replace it", folder)
    killed_while_saving = any(folder.glob(".partial-*/config.json"))
    clashes = sorted(path.name for path in folder.glob("*") if OUR_FILES.fullmatch(path.name))
    if clashes and not killed_while_saving:
        raise InputError(f"a model would replace {clashes[0]} here; {advice}", folder)


@contextmanager
def new_model_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder to fill. Its files then replace any model in `folder`, `config.json` last."""
    with staging_folder(folder) as staged:
        yield staged
        config = json.loads((staged / "config.json").read_bytes()) | {"custom_pipelines": pipeline.CUSTOM_PIPELINES}
        (staged / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")
        shutil.copyfile(pipeline.__file__, staged / "pipeline.py")
        for path in sorted(folder.iterdir(), key=lambda path: path.name != "config.json"):
            if OUR_FILES.fullmatch(path.name):
                path.unlink()
        for path in sorted(staged.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)


def save_tagger(model: ToponymTagger, tokenizer: Any, folder: Path) -> None:
    """Write the weights, config, modeling file and tokenizer into a scratch `folder`."""
    with quietly():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
