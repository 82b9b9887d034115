"""Choosing the output's format, and writing it whole or not at all."""

import io
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from toponym_ner.documents import PLACE_LABELS, Document, is_place
from toponym_ner.errors import InputError
from toponym_ner.formats import brackets, brat, columns, doccano, geojson, jsonl, label_studio, mentions, plain, tei
from toponym_ner.formats.files import PathName, refuse_replacing
from toponym_ner.formats.labels import expect_places
from toponym_ner.formats.names import COLUMN_SUFFIXES, format_named
from toponym_ner.output import atomic_file, staging_folder

logger = logging.getLogger(__name__)

# Formats that hold many documents in one file.
_STREAMS: dict[str, Callable[[Iterable[Document], TextIO], None]] = {
    "jsonl": jsonl.write,
    "json": jsonl.write_json,
    "csv": mentions.write,
    "tsv": partial(mentions.write, delimiter="\t"),
    "columns": columns.write,
    "brackets": brackets.write,
    "doccano": doccano.write,
    "doccano-codepoints": partial(doccano.write, utf16=False),
    "label-studio": label_studio.write,
    "geojson": geojson.write,
}
# Formats with files of their own for each document: the content of each by suffix. They count what they leave out.
_RENDERERS: dict[str, Callable[[Document, Counter[str]], dict[str, str]]] = {
    "tei": tei.render,
    "brat": brat.render,
    "text": plain.render,
}
WRITERS = (*_STREAMS, *_RENDERERS)

_BY_SUFFIX = {
    **{f".{name}": name for name in ("json", "csv", "tsv", "geojson", "tei")},
    **dict.fromkeys(COLUMN_SUFFIXES, "columns"),
    ".txt": "brackets",
    ".xml": "tei",
    ".ann": "brat",
}
_UNWRITABLE = (".xlsx", ".xls", ".parquet", ".html", ".htm", ".docx", ".pdf", ".zip", ".gz")
_INPUT_SUFFIX = re.compile(r"(?i)\.(txt|xml|tei|html?|jsonl?|csv|tsv|xlsx|parquet|conll)(?=(:\d+)?$)")
_NOT_IN_NAMES = re.compile(r'(?i)[\x00-\x1f<>:"|?*\\]|^[.~]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))')


def _choose_format(path: Path | None, format: str | None) -> str:
    suffix = path.suffix.lower() if path else ""
    if suffix in _UNWRITABLE:
        raise InputError(f"cannot write {suffix} files (for Excel, write .csv)", path)
    return format_named(format, WRITERS) if format else _BY_SUFFIX.get(suffix, "jsonl")


def _only_places(documents: Iterable[Document], place_labels: Collection[str]) -> Iterator[Document]:
    for document in documents:
        labels = {span.label for span in document.spans}
        yield document.keep_labels({label for label in labels if is_place(label, place_labels)})


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    """Standard output in UTF-8 and without translation of line ends, whatever the platform."""
    if not hasattr(sys.stdout, "buffer"):  # a notebook
        yield sys.stdout
        return
    sys.stdout.flush()
    file = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="", write_through=True)
    try:
        yield file
    finally:
        file.detach()


@contextmanager
def open_output(path: Path | None, inputs: Collection[Path] = ()) -> Iterator[TextIO]:
    """A UTF-8 file that appears when the block succeeds, unless it is then one of `inputs`; or standard output."""
    if path is None:
        with _standard_output() as file:
            yield file
    elif path.is_dir():
        raise InputError("this is a folder, but the format is a single file; name the file, or another format", path)
    elif path.exists() and not path.is_file():  # a pipe or the null device, which must not be replaced
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
    else:
        with atomic_file(path.resolve()) as partial_path, partial_path.open("w", encoding="utf-8", newline="") as file:
            yield file
            refuse_replacing([path], inputs)


def _file_stem(document_id: str, taken: Counter[str]) -> str:
    """A relative path for a document that is safe on any system, stays inside the folder, and is not yet taken."""
    name = re.sub(r":(\d{1,9})$", lambda match: f"-{match[1]:0>6}", _INPUT_SUFFIX.sub("", document_id))
    parts = [part.encode()[:180].decode(errors="ignore") for part in name.split("/") if part not in ("", ".", "..")]
    stem = base = "/".join(_NOT_IN_NAMES.sub("_", part) for part in parts[-20:]) or "document"
    while taken[stem.casefold()]:
        taken[base.casefold()] += 1
        stem = f"{base}-{taken[base.casefold()]}"
    taken[stem.casefold()] = 1
    return stem


def _write_files(files: Iterable[tuple[str, str]], folder: Path, inputs: Collection[Path]) -> None:
    """Write each content under its name in `folder`. Nothing appears until all is written."""
    if folder.is_file():
        raise InputError("this is a file, but several documents in this format need a folder", folder)
    folder = folder.resolve()
    with staging_folder(folder if folder.is_dir() else folder.parent) as staging:
        names: list[str] = []
        complete = staging / "complete"
        complete.mkdir()
        for name, content in files:
            if not names:  # spares a long run that could only be refused at its end
                refuse_replacing([folder / name], inputs)
            (complete / name).parent.mkdir(parents=True, exist_ok=True)
            # A reader drops the first byte order mark, so a text that starts with one needs two.
            (complete / name).write_bytes(content.encode("utf-8-sig" if content.startswith("\ufeff") else "utf-8"))
            names.append(name)
        if not folder.exists():
            complete.rename(folder)
            return
        refuse_replacing((folder / name for name in names), inputs)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (complete / name).replace(folder / name)


def _write_each(
    documents: Iterator[Document], path: Path | None, format: str, as_folder: bool, inputs: set[Path]
) -> None:
    left_out, taken = Counter[str](), Counter[str]()
    render = _RENDERERS[format]
    first = list(islice(documents, 2))
    if format == "tei" and len(first) > 1 and not as_folder and (path is None or _choose_format(path, None) == "tei"):
        with open_output(path, inputs) as file:
            tei.write_corpus(chain(first, documents), file, left_out)
    elif path is None:
        if len(first) > 1 or format == "brat":
            raise InputError(f"{format} output needs files of its own for each document; name a folder with -o")
        with open_output(None) as file:
            file.writelines(content for document in first for content in render(document, left_out).values())
    elif len(first) == 1 and path.suffix and not as_folder:
        contents = render(first[0], left_out)
        names = [path.stem + suffix for suffix in contents] if len(contents) > 1 else [path.name]
        _write_files(zip(names, contents.values(), strict=True), path.parent, inputs)
    else:
        stems = ((_file_stem(document.id, taken), document) for document in chain(first, documents))
        files = (
            (stem + suffix, text) for stem, document in stems for suffix, text in render(document, left_out).items()
        )
        _write_files(files, path, inputs)
    for message, count in left_out.items():
        logger.warning("%s: %d", message, count)


def write(
    documents: Iterable[Document],
    path: PathName | None = None,
    *,
    format: str | None = None,
    place_labels: Collection[str] = PLACE_LABELS,
    inputs: Iterable[Path] = (),
    needs_names: bool = False,
) -> None:
    """Stream documents to `path`, or to standard output, in `format` or the one that the path's suffix stands for.

    The output appears whole or not at all, and replaces neither a file that a document came from nor one of `inputs`.
    TEI, brat and plain text take a folder unless there is one document and `path` has a suffix; a TEI file may
    hold several. `needs_names` warns of an input without names, and of one without places in any format.
    """
    target = None if path is None or str(path) == "-" else Path(path).expanduser()
    format, protected = _choose_format(target, format), set(inputs)
    refuse_replacing([target] if target else [], protected)

    def watched() -> Iterator[Document]:
        for document in documents:
            if document.path:
                protected.add(document.path)
            yield document

    stream, only_places = watched(), format in ("tei", "geojson")
    if only_places or needs_names:
        stream = expect_places(stream, place_labels, needs_names=needs_names)
    if only_places:
        stream = _only_places(stream, place_labels)
    if format in _STREAMS:
        with open_output(target, protected) as file:
            _STREAMS[format](stream, file)
    else:
        as_folder = str(path).endswith(("/", os.sep)) or bool(target and target.is_dir())
        _write_each(stream, target, format, as_folder, protected)
