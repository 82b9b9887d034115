"""Sailing legs from tagged rutters, and the graph that they form."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from toponym_ner.documents import PLACE_LABELS, Document, is_place
from toponym_ner.glyphs import fold
from toponym_ner.places.legs import Course, Leg, Routes, Unread
from toponym_ner.places.passage import Passage
from toponym_ner.places.terms import find_terms

if TYPE_CHECKING:
    import networkx

__all__ = ["Course", "Leg", "Routes", "Unread", "find_legs", "route_graph", "spell_degrees"]


def find_legs(document: Document, place_labels: Collection[str] = PLACE_LABELS) -> Routes:
    """The legs between the tagged places of `document`. Every bearing and watch ends up in a leg or in `unread`."""
    places = [span for span in document.spans if is_place(span.label, place_labels)]
    terms = list(find_terms(document.text, places))
    passage = Passage(document, has_bearings=any(term.kind == "bearing" for term in terms))
    for term, following in zip(terms, [*terms[1:], None], strict=False):
        passage.read(term, following)
    passage.close()
    return Routes(tuple(passage.legs), tuple(passage.unread))


def spell_degrees(leg: Leg) -> str | None:
    """A leg's courses as text, for files whose fields cannot hold a list."""
    return "; ".join(f"{course:g}" for course in leg.degrees) if leg.degrees else None


def route_graph(legs: Iterable[Leg]) -> "networkx.MultiDiGraph":
    """One edge a leg, with its fields as text and numbers, and one node a place, under the first spelling met.

    A point that the text does not name is a node of its own, with an empty `label`.
    """
    import networkx

    graph = networkx.MultiDiGraph()
    spellings: dict[str, str] = {}

    def node(name: str | None, document: str, offset: int) -> str:
        key = spellings.setdefault(fold(name), name) if name else f"{document}@{offset}"
        graph.add_node(key, label=key if name else "")
        return key

    for number, leg in enumerate(legs):
        fields = {
            "document": leg.document,
            "start": leg.start,
            "end": leg.end,
            "bearing": leg.bearing,
            "degrees": spell_degrees(leg),
            "geng": leg.geng and float(leg.geng),
            "wind": leg.wind,
        }
        ends = node(leg.origin, leg.document, leg.start), node(leg.destination, leg.document, leg.end)
        graph.add_edge(*ends, key=number, **{name: value for name, value in fields.items() if value is not None})
    return graph
