"""Recognising each file's format, and streaming its documents."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from toponym_ner.documents import Document
from toponym_ner.errors import InputError
from toponym_ner.formats import (
    brackets,
    brat,
    columns,
    doccano,
    jsonl,
    kanripo,
    label_studio,
    markus,
    plain,
    tables,
    tei,
    tokens,
)
from toponym_ner.formats.column_layout import find_layout, refuse_untagged
from toponym_ner.formats.files import PathName, find_files, partner
from toponym_ner.formats.names import COLUMN_SUFFIXES, format_named
from toponym_ner.formats.records import TEXT_COLUMNS, Record, is_parquet, read_records, row_record
from toponym_ner.formats.source import Source

logger = logging.getLogger(__name__)

_HELD_CHARACTERS = 2_000_000
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\]\s*\Z')
_HTML = re.compile(
    r"(?is)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b|\s*<[a-z].*class=[\"'][^\"'<>]{0,80}\b(passage|markup)\b"
)
_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|TEI\b|teiCorpus\b|(div|text|body|p)[\s>])")


def _parse_any(record: Record) -> Document | None:
    if doccano.matches(record):
        return doccano.parse(record)
    if isinstance(record.fields.get("entities"), list) and isinstance(record.fields.get("text"), str):
        return jsonl.parse(record)
    if label_studio.matches(record):
        return label_studio.parse(record)
    return tokens.parse(record) if tokens.matches(record) else jsonl.parse(record)


def _read_records(parse: Callable[[Record], Document | None], source: Source) -> Iterator[Document]:
    return filter(None, map(parse, read_records(source)))


def _text_columns(source: Source) -> tuple[str, ...]:
    return (source.text_column,) if source.text_column else (*TEXT_COLUMNS, *tokens.TOKEN_COLUMNS)


def _read_table(source: Source) -> Iterator[Document]:
    rows = tables.read_table(source, _text_columns(source), hint="; name the text's column with --text_column_name")
    return filter(None, (_parse_any(row_record(source, line, row)) for line, row in rows))


READERS: dict[str, Callable[[Source], Iterator[Document]]] = {
    "text": plain.read,
    "jsonl": partial(_read_records, _parse_any),
    "tokens": partial(_read_records, tokens.parse),
    "doccano": partial(_read_records, doccano.parse),
    "doccano-codepoints": partial(_read_records, partial(doccano.parse, utf16=False)),
    "label-studio": partial(_read_records, label_studio.parse),
    "columns": columns.read,
    "brackets": brackets.read,
    "brat": brat.read,
    "markus": markus.read,
    "tei": tei.read,
    "kanripo": kanripo.read,
    "table": _read_table,
}


def _recognise(source: Source) -> str | None:
    """The format of a file; None if it is empty and not plain text."""
    suffix = source.path.suffix.lower()
    if suffix == ".ann" or partner(source.path, ".ann"):
        return "brat"
    if is_parquet(source):
        return "jsonl"
    if tables.is_workbook(source):
        return "columns" if find_layout(source) else "table"
    if not source.head.strip() and not source.text.strip():
        return "text" if suffix in (".txt", "") else None
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(source.head):
        return "jsonl"
    if _HTML.match(source.head) or suffix in (".html", ".htm"):
        return "markus"
    if _XML.match(source.head) or suffix in (".xml", ".tei"):
        return "tei"
    if suffix in COLUMN_SUFFIXES or find_layout(source):
        return "columns"
    if source.labelled:
        refuse_untagged(source)
    if suffix in (".csv", ".tsv") or tables.has_header(source, _text_columns(source)):
        return "table"
    if kanripo.matches(source):
        return "kanripo"
    return "brackets" if source.labelled and brackets.matches(source) else "text"


def _documents(source: Source, format: str | None) -> Iterator[Document]:
    try:
        format = format or _recognise(source)
        for number, document in enumerate(READERS[format](source) if format else (), 1):
            spans = document.spans if source.labelled else ()
            yield replace(document, spans=spans, id=document.id or f"{source.name}:{number}", path=source.path)
    except OSError as error:
        raise source.error(error.strerror or str(error)) from None


def _whole_or_reported(documents: Iterator[Document], on_error: Callable[[InputError], None]) -> Iterator[Document]:
    """Hold a file's documents back until it has been read to the end. Of a long file, say how many got out."""
    held: list[Document] = []
    size, released = 0, 0
    try:
        for document in documents:
            held.append(document)
            size += len(document.text) + 100
            if size > _HELD_CHARACTERS:
                released += len(held)
                yield from held
                held.clear()
    except InputError as error:
        on_error(InputError(f"{error}; only its first {released} documents were read") if released else error)
    else:
        yield from held


def read(
    inputs: PathName | Iterable[PathName] | Mapping[Path, str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    labelled: bool = True,
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Document]:
    """Stream the documents of files, folders, globs, or `-` for standard input.

    The format and encoding of each file are recognised unless given. With `labelled=False`, for text that is to be
    tagged, documents have no spans and brackets are just text. An unreadable file raises `InputError`, or is passed
    to `on_error` and skipped. `inputs` may also be the result of `find_files`.
    """
    files = inputs if isinstance(inputs, Mapping) else find_files(inputs)
    format = format and format_named(format, READERS)
    notes: dict[str, tuple[int, str]] = {}
    for path, name in files.items():
        documents = _documents(Source(path, encoding, text_column, label_column, labelled, name, notes), format)
        yield from _whole_or_reported(documents, on_error) if on_error else documents
    for message, (count, first) in notes.items():
        logger.warning("%s: %d, the first in %s", message, count, first)
