"""Our own JSON Lines: a document a line, with its entities, their scores and their places."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TextIO

from toponym_ner.documents import Document, Link, Place, Span
from toponym_ner.formats.offsets import checked_mark, flatten, locate
from toponym_ner.formats.records import Record, to_json, with_meta, write_array
from toponym_ner.formats.tables import find_column

_ENTITY_FIELDS = ("entities", "spans")


def _number(record: Record, value: Any, what: str) -> float:
    if type(value) not in (int, float) or abs(value) > 1e9 or not math.isfinite(value):
        raise record.source.error(f'"{what}" should be a number, not {value!r:.40}', record.line)
    return float(value)


def _place(record: Record, place: Any) -> Place:
    if not isinstance(place, dict) or "id" not in place:
        raise record.source.error(f"a place needs an id, a name, lon and lat, not {place!r:.60}", record.line)
    lon, lat = (_number(record, place.get(key), key) for key in ("lon", "lat"))
    return Place(str(place["id"]), str(place.get("name") or ""), lon, lat)


def _complete(record: Record, span: Span, entity: dict[str, Any]) -> Span:
    if entity.get("score") is not None:
        span = replace(span, score=_number(record, entity["score"], "score"))
    if "place" in entity:
        place = None if entity["place"] is None else _place(record, entity["place"])
        candidates = tuple(_place(record, other) for other in record.items(entity.get("candidates"), "places"))
        span = replace(span, link=Link(place, candidates))
    return span


def _entity_field(record: Record) -> str | None:
    if record.source.label_column:
        return record.find([record.source.label_column])
    lists = {name: value for name, value in record.fields.items() if isinstance(value, list)}
    # In a table, a cell that holds no list is an ordinary column.
    field = find_column(lists, _ENTITY_FIELDS) if record.is_row else record.find(_ENTITY_FIELDS)
    if field is None and record.source.labelled:
        label = record.fields.get("label")
        if isinstance(label, dict) and any(isinstance(names, dict) for names in label.values()):
            raise record.source.error('"label" is in no known form; give "entities" with start and end', record.line)
    marked = (name for name, items in lists.items() if items and isinstance(items[0], dict) and "start" in items[0])
    return field or find_column(marked, ("label", "labels", "annotations", "entity", "mentions", "ner"))


def parse(record: Record) -> Document:
    """The document of a record with a text and, perhaps, entities."""
    source, line = record.source, record.line
    text_field, text = record.text()
    field = _entity_field(record)
    if source.label_column and source.labelled and field is None:
        raise source.error(f'no field "{source.label_column}"', line)
    found = record.items(record.fields[field], "entities", (dict, list)) if field and source.labelled else []
    entities = [
        item if isinstance(item, dict) else dict(zip(("start", "end", "label"), item, strict=False)) for item in found
    ]
    marks = [checked_mark(source, line, *map(entity.get, ("start", "end", "label", "text"))) for entity in entities]
    spans = (_complete(record, *pair) for pair in zip(locate(source, text, marks), entities, strict=True))
    return record.document(text, flatten(source, spans, line), [text_field, field])


def _place_fields(place: Place) -> dict[str, Any]:
    return {"id": place.id, "name": place.name, "lon": place.lon, "lat": place.lat}


def _entity(span: Span) -> dict[str, Any]:
    entity: dict[str, Any] = {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
    if span.score is not None:
        entity["score"] = span.score
    if span.link:
        entity["place"] = span.link.place and _place_fields(span.link.place)
        entity["candidates"] = [_place_fields(place) for place in span.link.candidates]
    return entity


def to_record(document: Document) -> dict[str, Any]:
    """The JSON object of a document."""
    entities = [_entity(span) for span in document.spans]
    return with_meta({"id": document.id, "text": document.text, "entities": entities}, document.meta)


def write(documents: Iterable[Document], file: TextIO) -> None:
    """Write a document a line."""
    file.writelines(to_json(to_record(document)) + "\n" for document in documents)


def write_json(documents: Iterable[Document], file: TextIO) -> None:
    """Write the same objects as one JSON array."""
    write_array(map(to_record, documents), file)
