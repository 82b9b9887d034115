"""The one error type for a user's mistake."""

import importlib
from os import PathLike
from types import ModuleType


class InputError(ValueError):
    """A mistake in a user's file or flag. Entry points show it as one line, without a traceback."""

    def __init__(self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        where = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{where}: {cause}" if where else cause)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed; in your clone of toponym-ner, run: pip install ".[{extra}]" '
            f'(with no clone: pip install "toponym-ner[{extra}] @ git+URL")'
        ) from error
