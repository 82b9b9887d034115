"""Reading and writing a tagger's folder. No code from a checkpoint runs here."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError, RepositoryNotFoundError
from huggingface_hub.utils import httpx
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
        raise InputError(_why_unloadable(error), name) from error


def _why_unloadable(error: BaseException) -> str:
    """The cause in a user's terms. transformers wraps the Hub client's errors in advice that seldom applies."""
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case HFValidationError():
                return "no such folder"
            case RepositoryNotFoundError():
                return "no such folder, and the Hub has no such model; for a private one, run `hf auth login`"
            case HfHubHTTPError() if cause.response.status_code == 401:
                return "the Hub rejected the token; run `hf auth login`, or correct HF_TOKEN"
            case HfHubHTTPError() if cause.response.status_code != 404:
                return f"it could not be fetched from the Hub, which answered {cause.response.status_code}"
            case UnicodeEncodeError(encoding="ascii"):
                return "the Hub token holds an unusual character; run `hf auth login`, or correct HF_TOKEN"
            case httpx.TransportError() | LocalEntryNotFoundError():
                return "no such folder, and it could not be fetched from the Hub; check the network and try again"
        cause = cause.__cause__
    return f"cannot load this model ({_first_line(error)})"


def _first_line(error: BaseException) -> str:
    return " ".join(str(error).split("\n")[0].split())


@contextmanager
def saving(folder: str | PathLike[str]) -> Iterator[None]:
    """Turn a failure to write into one line. NumPy, torch, safetensors and tokenizers each report it differently."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"could not write here; is the disk full? ({_first_line(error)})", folder) from error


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
        try:
            for path in sorted(folder.iterdir(), key=lambda path: path.name != "config.json"):
                if OUR_FILES.fullmatch(path.name):
                    path.unlink()
        except OSError as error:  # as on Windows, where another program has the file open
            kept = staged.rename(folder / staged.name.replace(".partial", "new-model"))
            raise InputError(f"cannot be replaced ({error.strerror}); the new model is in {kept}", path) from error
        for path in sorted(staged.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)


def save_tagger(model: ToponymTagger, tokenizer: Any, folder: Path) -> None:
    """Write the weights, config, modeling file and tokenizer into a scratch `folder`."""
    with quietly(), saving(folder):
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
