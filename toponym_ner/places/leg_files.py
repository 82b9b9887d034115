"""Legs as JSON Lines, CSV and GraphML."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, fields
from typing import Any, TextIO

from toponym_ner.formats.records import to_json, write_array
from toponym_ner.formats.tables import write_csv
from toponym_ner.formats.tei import NOT_XML
from toponym_ner.places.legs import Course, Leg
from toponym_ner.places.routes import route_graph, spell_degrees

_KEYS = {field.name: field.name for field in fields(Leg)} | {"origin": "from", "destination": "to"}


def _record(leg: Leg) -> dict[str, Any]:
    return {_KEYS[name]: value for name, value in asdict(leg).items()}


def _spell(course: Course) -> str:
    return " ".join(filter(None, (course.wind, course.bearing, f"{course.geng:g}更" if course.geng else "")))


def write_jsonl(legs: Iterable[Leg], file: TextIO) -> None:
    """One leg a line."""
    file.writelines(to_json(_record(leg)) + "\n" for leg in legs)


def write_table(legs: Iterable[Leg], file: TextIO) -> None:
    """One leg a row, with lists spelled out as text."""
    records = (
        _record(leg) | {"degrees": spell_degrees(leg), "alternatives": "; ".join(map(_spell, leg.alternatives))}
        for leg in legs
    )
    write_csv(file, list(_KEYS.values()), (record.values() for record in records))


def write_graphml(legs: Iterable[Leg], file: TextIO) -> None:
    """The graph of `route_graph`. A character that XML cannot hold becomes U+FFFD."""
    import networkx

    file.write('<?xml version="1.0" encoding="utf-8"?>\n')
    file.writelines(NOT_XML.sub("\ufffd", line) + "\n" for line in networkx.generate_graphml(route_graph(legs)))


WRITERS: dict[str, Callable[[Iterable[Leg], TextIO], None]] = {
    "jsonl": write_jsonl,
    "json": lambda legs, file: write_array(map(_record, legs), file),
    "csv": write_table,
    "graphml": write_graphml,
}
