"""What an unfinished run leaves in its folder, and how the same command picks it up again."""

import json
import logging
import re
import shutil
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers.trainer import TRAINER_STATE_NAME

from toponym_ner.errors import InputError
from toponym_ner.output import atomic_file
from toponym_ner.training.arguments import ModelArguments

logger = logging.getLogger(__name__)

FEATURES = ".features"
_SETTINGS = "run_settings.json"
_FIXED = ("its labels", *(field.name for field in fields(ModelArguments) if field.name not in ("token", "cache_dir")))


def _checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    found = (path for path in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name))
    return sorted(found, key=lambda path: int(path.name.partition("-")[2]))


def _is_complete(checkpoint: Path) -> bool:
    try:
        json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())
    except (OSError, ValueError):
        return False
    files = ("model.safetensors", "optimizer.pt", "scheduler.pt", "rng_state*.pth")
    return all(any(path.stat().st_size for path in checkpoint.glob(pattern)) for pattern in files)


def last_checkpoint(folder: Path) -> Path | None:
    """The newest complete checkpoint in `folder`."""
    return next(filter(_is_complete, reversed(_checkpoints(folder))), None)


def requested_checkpoint(request: str | None, folder: Path) -> Path | None:
    """The checkpoint that --resume_from_checkpoint names, if it names one."""
    if request is None or request.lower() in ("true", "false"):
        return last_checkpoint(folder) if request and request.lower() == "true" else None
    checkpoint = Path(request) if _is_complete(Path(request)) else last_checkpoint(Path(request))
    if checkpoint is None:
        raise InputError("there is no complete checkpoint here", request)
    return checkpoint


def _refuse_other_run(folder: Path, settings: Mapping[str, Any]) -> None:
    earlier = json.loads((folder / _SETTINGS).read_bytes()) if (folder / _SETTINGS).exists() else settings
    if changed := [name for name, value in settings.items() if earlier.get(name) != value]:
        raise InputError(
            f"this folder holds an unfinished run that differs in {', '.join(changed[:3])}; "
            "repeat its command to resume it, or pass --overwrite_output_dir to start afresh",
            folder,
        )


def prepare(folder: Path, settings: Mapping[str, Any], *, afresh: bool, requested: Path | None) -> None:
    """Leave in `folder` only complete checkpoints of a run with these `settings`, or of the one `requested`.

    A requested run may go on with another schedule, such as more epochs, but not with another model or other labels.
    """
    settings = json.loads(json.dumps(settings, default=str))
    if _checkpoints(folder) and not (afresh or requested or (folder / _SETTINGS).exists()):
        raise InputError("this folder holds checkpoints of something else; choose another --output_dir", folder)
    if requested:
        _refuse_other_run(requested.parent, {name: settings[name] for name in _FIXED})
    elif last_checkpoint(folder) and not afresh:
        _refuse_other_run(folder, settings)
    for checkpoint in _checkpoints(folder):
        if (afresh and not requested) or not _is_complete(checkpoint):
            _remove(checkpoint)
    with atomic_file(folder / _SETTINGS) as partial:
        partial.write_text(json.dumps(settings, indent=2), encoding="utf-8")


def _remove(checkpoint: Path) -> None:
    (checkpoint / TRAINER_STATE_NAME).unlink(missing_ok=True)
    shutil.rmtree(checkpoint)


def clean_up(folder: Path, *, keep_checkpoints: bool) -> None:
    """Remove what only an unfinished run needs."""
    for scratch in (folder / FEATURES, *folder.glob(".partial-*")):
        shutil.rmtree(scratch, ignore_errors=True)
    if not keep_checkpoints:
        for checkpoint in _checkpoints(folder):
            _remove(checkpoint)
        (folder / _SETTINGS).unlink(missing_ok=True)
