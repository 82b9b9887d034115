"""A table for spreadsheets, with a mention and its context in each row."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from toponym_ner.documents import Document
from toponym_ner.formats.records import to_json, with_meta
from toponym_ner.formats.tables import write_csv

_CONTEXT = 20  # characters on each side
_COLUMNS = ("document", "start", "end", "label", "left_context", "name", "right_context", "score")
_PLACE_COLUMNS = ("place_id", "place_name", "lon", "lat")


def _rows(document: Document) -> Iterator[dict[str, Any]]:
    meta = {name: to_json(value) if isinstance(value, dict | list) else value for name, value in document.meta.items()}
    for span in document.spans:
        left = document.span(max(0, span.start - _CONTEXT), span.start, "").name
        right = document.span(span.end, span.end + _CONTEXT, "").name
        cells = (document.id, span.start, span.end, span.label, left, span.name, right, span.score)
        row = dict(zip(_COLUMNS, cells, strict=True))
        if span.link:
            place = span.link.place
            found = (place.id, place.name, place.lon, place.lat) if place else (None,) * len(_PLACE_COLUMNS)
            row.update(zip(_PLACE_COLUMNS, found, strict=True))
        yield with_meta(row, meta, _PLACE_COLUMNS)


def write(documents: Iterable[Document], file: TextIO, *, delimiter: str = ",") -> None:
    """Write the rows. They wait in a temporary file, since the last document may bring a new column."""
    columns = dict.fromkeys(_COLUMNS)
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        for document in documents:
            for row in _rows(document):
                columns.update(dict.fromkeys(row))
                spool.write(to_json(row) + "\n")
        spool.seek(0)
        write_csv(file, list(columns), (map(json.loads(line).get, columns) for line in spool), delimiter=delimiter)
