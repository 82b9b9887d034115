"""doccano's JSON Lines. Its offsets are UTF-16 units unless the project counts otherwise; the file does not say."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TextIO

from toponym_ner.documents import Document
from toponym_ner.formats.offsets import checked_mark, flatten, from_utf16, locate, to_utf16
from toponym_ner.formats.records import Record, to_json, with_meta

_OVERRIDE = "--from doccano-codepoints"


def _label_field(record: Record) -> str | None:
    for name in [record.source.label_column or "label", "labels", "entities", "annotations"]:
        value = record.fields.get(name)
        if not isinstance(value, list):
            continue
        if value and isinstance(value[0], dict) and "start_offset" in value[0]:
            return name
        may_be_triples = name not in ("entities", "annotations") and not record.fields.get("entities")
        if may_be_triples and (isinstance(value[0], list) if value else "entities" not in record.fields):
            return name
    return None


def matches(record: Record) -> bool:
    """Whether the record has labels in one of doccano's two shapes."""
    return _label_field(record) is not None


def parse(record: Record, *, utf16: bool = True) -> Document:
    """The document of an exported record. Each name whose place depends on the unit is counted."""
    source, line = record.source, record.line
    text_field, text = record.text("data")  # its name in older exports
    field = _label_field(record) or "entities"
    reading, marks = from_utf16(text) if utf16 else int, []
    for item in record.items(record.fields.get(field), "labels", (dict, list)) if source.labelled else []:
        values = map(item.get, ("start_offset", "end_offset", "label")) if isinstance(item, dict) else item
        mark = checked_mark(source, line, *[*values, None, None, None][:3])
        moved = replace(mark, start=reading(mark.start), end=reading(mark.end))
        if moved != mark:
            if -1 in (moved.start, moved.end):
                cause = f"in UTF-16 units, [{mark.start}, {mark.end}) cuts a character in two"
                raise source.error(f"{cause}; if the file counts code points, pass {_OVERRIDE}", line)
            source.note(f"names after a character beyond U+FFFF, read in UTF-16 units (else pass {_OVERRIDE})", line)
        marks.append(moved)
    return record.document(text, flatten(source, locate(source, text, marks), line), [text_field, field])


def write(documents: Iterable[Document], file: TextIO, *, utf16: bool = True) -> None:
    """Write records that doccano imports into a sequence-labelling project."""
    for document in documents:
        unit = to_utf16(document.text) if utf16 else int
        labels = [[unit(span.start), unit(span.end), span.label] for span in document.spans]
        fields = {"id": document.id, "text": document.text, "label": labels}
        file.write(to_json(with_meta(fields, document.meta, ["entities"])) + "\n")
