"""Publishing a tagger on the Hugging Face Hub: one commit of an explicit list of files."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx, validate_repo_id
from safetensors import SafetensorError, safe_open

from toponym_ner.errors import InputError
from toponym_ner.model_card import with_repo_id

logger = logging.getLogger(__name__)

REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json", "modeling_toponym.py", "pipeline.py", "README.md")

_INDEX = "model.safetensors.index.json"
_SHARD = re.compile(r"model-\d+-of-\d+\.safetensors")
_OPTIONAL = ("model.safetensors", _INDEX, "model.onnx", "all_results.json")
_LOG_IN = "run `hf auth login`, or set HF_TOKEN, with a token that may write"


def push(model_dir: str | PathLike[str], repo_id: str, *, token: str | None = None, private: bool | None = None) -> str:
    """Upload a finished tagger in one commit, creating the repository if need be, and return its address.

    The folder does not change. An earlier model's weights and scores leave the repository in the same commit.
    """
    _check_name(repo_id)
    uploads = _uploads(Path(model_dir))
    api = _client(token)
    with _hub_errors(api, repo_id):
        url = api.create_repo(repo_id, private=private, exist_ok=True)
        repo_id = url.repo_id  # now with its owner
        # Left in place, an earlier model's weights could be loaded instead of the new ones.
        earlier = set(_remote_files(api, repo_id, must_be_private=bool(private))) - set(uploads)
        outdated = sorted(name for name in earlier if name in _OPTIONAL or _SHARD.fullmatch(name))
        card = Path(model_dir, "README.md").read_bytes().decode("utf-8")
        uploads["README.md"] = with_repo_id(card, repo_id).encode("utf-8")
        operations: list[Any] = [
            *map(CommitOperationAdd, uploads, uploads.values()),
            *map(CommitOperationDelete, outdated),
        ]
        api.create_commit(repo_id, operations, commit_message="Upload a toponym tagger")
    logger.info("Uploaded %s", ", ".join(uploads))
    if outdated:
        logger.info("Removed the earlier model's %s", ", ".join(outdated))
    return str(url)


def check_access(repo_id: str, token: str | None = None) -> None:
    """Raise InputError if a push to `repo_id` is sure to fail. Nothing is created."""
    _check_name(repo_id)
    api = _client(token)
    with _hub_errors(api, repo_id):
        try:
            account = api.whoami()
        except HfHubHTTPError as error:
            if error.response.status_code == 401:
                raise
            return  # this route is strictly rate-limited and mirrors lack it, which says nothing about the token
    if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise InputError(f"this Hub token may only read; {_LOG_IN}")
    owner = repo_id.rpartition("/")[0]
    owners = [entry["name"] for entry in (account, *account.get("orgs", ())) if "name" in entry]
    if owner and owner.casefold() not in map(str.casefold, owners):
        # A fine-grained token may hide its user's organisations, so this is no proof.
        logger.warning("The Hub token belongs to %s, and may not be able to write to %s", ", ".join(owners), repo_id)


def _remote_files(api: HfApi, repo_id: str, *, must_be_private: bool) -> list[str]:
    try:
        repository = api.model_info(repo_id)
    except HfHubHTTPError as error:
        if error.response.status_code != 404:
            raise
        return []  # created just now, and not yet listed
    if must_be_private and repository.private is False:
        raise InputError(f"{repo_id} exists and is public; make it private on the Hub, or choose another name")
    return [file.rfilename for file in repository.siblings or ()]


def _check_name(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id.encode("ascii").decode())
    except (HFValidationError, UnicodeEncodeError) as error:
        raise InputError(
            f"{repo_id!r} is not a Hub repository name (expected USER/NAME, in ASCII letters, digits, -, _ and .)"
        ) from error


def _client(token: str | None) -> HfApi:
    token = (token or get_token() or "").strip()
    if not token:
        raise InputError(f"there is no Hub token; {_LOG_IN}")
    if not re.fullmatch(r"[!-~]+", token):  # the client would quote it in its error
        raise InputError(f"the Hub token holds a space or an unusual character; {_LOG_IN}")
    return HfApi(token=token)


@contextmanager
def quiet_retries() -> Iterator[None]:
    """Without the client's log lines for each retry, which hold the signed address of an upload."""
    retries = logging.getLogger("huggingface_hub")
    level = retries.level
    retries.setLevel(logging.ERROR)
    try:
        yield
    finally:
        retries.setLevel(level)


@contextmanager
def _hub_errors(api: HfApi, repo_id: str) -> Iterator[None]:
    """Turn a failure into one line. The client's three upload paths share no exception class."""
    try:
        with quiet_retries():
            yield
    except InputError:
        raise
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, RuntimeError) and cause.__cause__:  # the wrapper of a large file's upload
            cause = cause.__cause__
        if isinstance(cause, HfHubHTTPError):
            status = cause.response.status_code
            if status == 401:
                raise InputError(f"the Hub rejected the token; {_LOG_IN}") from error
            reason = f"the Hub answered {status} ({cause.server_message or cause.response.reason_phrase})"
        elif isinstance(cause, OfflineModeIsEnabled):
            reason = "HF_HUB_OFFLINE is set"
        elif isinstance(cause, httpx.TransportError):
            reason = f"no connection to {api.endpoint} ({cause}); check the network and try again"
        else:
            reason = str(cause)
        raise InputError(" ".join(f"cannot push to {repo_id}: {reason}".split())) from error


def _uploads(folder: Path) -> dict[str, Path | bytes]:
    """What to upload, by name. Refuses a folder that is not a finished tagger."""
    if not folder.is_dir():
        raise InputError("no such folder (expected the --output_dir of a finished training run)", folder)
    weights = [name for name in ("model.safetensors", _INDEX, "model.onnx") if (folder / name).is_file()]
    names = [*REQUIRED, *(weights[:1] or ["model.safetensors"])]
    if _INDEX in names:
        names += _shards(folder / _INDEX)
    if missing := [name for name in names if not (folder / name).is_file() or not (folder / name).stat().st_size]:
        raise InputError(f"not a finished tagger: it lacks {', '.join(missing)}", folder)
    names += [name for name in ("model.onnx", "all_results.json") if (folder / name).is_file()]
    return {name: _checked(folder / name) for name in names}


def _shards(index: Path) -> list[str]:
    try:
        shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if shards and all(map(_SHARD.fullmatch, shards)):
            return shards
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError("not an index of the model's shards", index)


def _checked(path: Path) -> Path | bytes:
    """A file that is whole; for a config, without the local folders that transformers notes in it."""
    try:
        if path.suffix == ".safetensors":
            safe_open(path, framework="numpy")
        elif path.name.endswith("config.json"):
            config = json.loads(path.read_bytes(), object_hook=_without_origin)
            if config != json.loads(path.read_bytes()):
                return json.dumps(config, indent=2).encode()
        elif path.suffix in (".json", ".md"):
            path.read_bytes().decode("utf-8")
    except (SafetensorError, ValueError) as error:
        raise InputError(f"damaged, cut short or not UTF-8 ({error})", path) from error
    return path


def _without_origin(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if not (key.endswith("name_or_path") and value)}
