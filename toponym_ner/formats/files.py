"""From the files, folders and globs that a user names to a list of files with distinct names."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from toponym_ner.errors import InputError
from toponym_ner.formats.source import STANDARD_INPUT

PathName = str | os.PathLike[str]

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"}


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def _walk(folder: Path) -> Iterator[Path]:
    """The files below `folder`, in order. A folder that cannot be listed is yielded, so that reading reports it."""
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if _is_clutter(entry.name):
            continue
        if not entry.is_dir():
            if entry.is_file() or not entry.exists():
                yield entry
        elif not (entry.is_symlink() and entry.resolve() in (folder.resolve(), *map(Path.resolve, folder.parents))):
            yield from _walk(entry)


def _expand(name: PathName) -> list[Path]:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on a name such as ~draft.txt)
    if path == STANDARD_INPUT or os.path.lexists(path):
        return [path]
    # Brackets are more often part of a name, as in "卷一 [校]", than a set of characters.
    for pattern in (str(path).replace("[", "[[]"), str(path)):
        if matches := sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
            return [match for match in map(Path, matches) if not _is_clutter(match.name)]
    return [path]


def partner(path: Path, suffix: str) -> Path | None:
    """The other file of a brat pair, if there is one."""
    if {path.suffix.lower(), suffix} != {".txt", ".ann"}:
        return None
    return next(filter(Path.is_file, (path.with_suffix(suffix), path.with_suffix(suffix.upper()))), None)


def find_files(inputs: PathName | Iterable[PathName]) -> dict[Path, str]:
    """Each input file, once and in order, with its name relative to the folder that holds them all."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    files: dict[str, Path] = {}
    roots = set()
    for path in (match for name in given for match in _expand(name)):
        is_folder = path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112 (never raises)
        for file in _walk(path) if is_folder else [path]:
            file = partner(file, ".txt") or file
            files.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (keeps the names of links)
        if path != STANDARD_INPUT and os.path.lexists(path):
            roots.add(os.path.abspath(path if is_folder else path.parent))  # noqa: PTH100
    if not files:
        raise InputError(f"no files to read in {', '.join(map(str, given))}")
    try:
        root = os.path.commonpath(roots)
    except ValueError:  # nothing but standard input, or several drives
        root = ""
    return {
        file: "-" if file == STANDARD_INPUT else _printable(name.removeprefix(root)) for name, file in files.items()
    }


def _printable(name: str) -> str:
    return os.fsencode(name.replace(os.sep, "/").lstrip("/")).decode("utf-8", "backslashreplace")


def refuse_replacing(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if one of `outputs` is one of `inputs`, or the other half of its brat pair, under any name."""

    def identity(path: Path) -> object:
        status = path.stat()
        return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()

    if existing := {identity(path): path for path in outputs if path.is_file()}:
        for path in inputs:
            for file in (path, partner(path, ".ann")):
                if file and file.is_file() and (clash := existing.get(identity(file))):
                    raise InputError("this is also an input, and is never replaced; write somewhere else", clash)
