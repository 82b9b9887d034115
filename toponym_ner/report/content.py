"""What the report's scripts read: documents, names, mentions, places and legs, as plain JSON values.

Offsets leave here in UTF-16 units, which is how JavaScript counts.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any

from toponym_ner.documents import PLACE_LABELS, Document, Place, Span, is_place
from toponym_ner.errors import InputError
from toponym_ner.formats.offsets import to_utf16
from toponym_ner.glyphs import fold, forms
from toponym_ner.places.routes import Leg, find_legs, route_graph
from toponym_ner.report.layout import grid_layout
from toponym_ner.review import stretches

MAX_CHARACTERS = 50_000_000
MAX_STOPS = 200
PAGE_LENGTH = 12_000  # characters shown at once
_HEADING_LENGTH = 40  # what a document's heading takes from a page


@dataclass
class _Name:
    """The mentions of one name under one label, however they spell it."""

    index: int
    spellings: Counter[str] = field(default_factory=Counter)
    scores: list[float] = field(default_factory=list)
    candidates: Counter[int] = field(default_factory=Counter)


class Content:
    """Gathers a report's content, one document at a time."""

    def __init__(self, place_labels: Collection[str] = PLACE_LABELS) -> None:
        self.place_labels = place_labels
        self.documents: list[dict[str, str]] = []
        self.names: dict[tuple[str, str], _Name] = {}
        self.mentions: list[tuple[int, int, int, int, float | None, int | None]] = []
        self.places: dict[Place, int] = {}
        self.linked: set[Place] = set()
        self.legs: list[tuple[Leg, dict[str, int]]] = []
        self.pieces: list[tuple[int, ...]] = []
        self.characters = self.unread = 0
        self._page = self._page_filled = 0

    def add(self, document: Document) -> None:
        """Add a document. Raises InputError once there is more text than a browser can open."""
        self.characters += len(document.text)
        if self.characters > MAX_CHARACTERS:
            cause = f"one report holds at most {MAX_CHARACTERS:,} characters; report on the files in smaller groups"
            raise InputError(cause, document.path)
        doc = len(self.documents)
        self.documents.append({"id": document.id or f"document {doc + 1}", "text": document.text})
        units, parts = to_utf16(document.text), list(stretches(document, PAGE_LENGTH))
        for part, (start, end, spans) in enumerate(parts, 1):
            first = len(self.mentions)
            self.mentions += [(doc, units(span.start), units(span.end), *self._count(span)) for span in spans]
            if self._page_filled and self._page_filled + end - start > PAGE_LENGTH:
                self._page, self._page_filled = self._page + 1, 0
            self._page_filled += end - start + _HEADING_LENGTH
            number = part if len(parts) > 1 else 0
            self.pieces.append((self._page, doc, units(start), units(end), number, first, len(self.mentions)))
        routes = find_legs(document, self.place_labels)
        self.unread += len(routes.unread)
        for leg in routes.legs:
            where = {"doc": doc, "start": units(leg.start), "end": units(leg.end)}
            self.legs.append((replace(leg, document=str(doc)), where))  # ids need not be unique

    def _count(self, span: Span) -> tuple[int, float | None, int | None]:
        """Count a mention. Returns its name's index, its score and its place's index."""
        spelling = span.name
        key = (fold(spelling), span.label)
        name = self.names.get(key) or self.names.setdefault(key, _Name(len(self.names)))
        name.spellings[spelling] += 1
        score = place = None
        if span.score is not None:
            name.scores.append(span.score)
            score = round(span.score, 4)
        if span.link and is_place(span.label, self.place_labels):
            name.candidates.update(self.places.setdefault(other, len(self.places)) for other in span.link.candidates)
            if span.link.place:
                _check_coordinates(span.link.place)
                self.linked.add(span.link.place)
                place = self.places.setdefault(span.link.place, len(self.places))
        return name.index, score, place

    def as_json(self) -> dict[str, Any]:
        """Everything added so far. The scripts name the fields of `mentions` and `pieces` where they unpack them."""
        names = [
            {
                "name": _commonest(name.spellings)[0],
                "spellings": _commonest(name.spellings),
                "label": label,
                "is_place": is_place(label, self.place_labels),
                "score": round(fmean(name.scores), 4) if name.scores else None,
                "candidates": _commonest(name.candidates),
            }
            for (_, label), name in self.names.items()
        ]
        searchable = [spelling for name in self.names.values() for spelling in name.spellings]
        return {
            "documents": self.documents,
            "pieces": self.pieces,
            "names": names,
            "mentions": self.mentions,
            "places": [asdict(place) for place in self.places],
            "folds": _folds([*searchable, *(place.name for place in self.linked)]),
            "routes": self._routes(),
        }

    def _routes(self) -> dict[str, Any]:
        """The legs, and the names (stops) that the graph draws: at most MAX_STOPS, those with the most legs."""
        whole = route_graph(leg for leg, _ in self.legs)
        busiest = set(sorted(whole, key=whole.degree, reverse=True)[:MAX_STOPS])
        graph = whole.copy()  # a subgraph view has no fixed order
        graph.remove_nodes_from(set(whole) - busiest)
        cells = grid_layout(graph)
        labels = sorted({label for _, label in self.names if is_place(label, self.place_labels)})
        stops = []
        for node, (column, row) in cells.items():
            name = graph.nodes[node]["label"]
            entries = [self.names[key].index for label in labels if (key := (fold(name), label)) in self.names]
            stops.append({"name": name, "names": entries, "column": column, "row": row})
        indices = {node: index for index, node in enumerate(cells)}
        ends = {number: (indices[start], indices[end]) for start, end, number in graph.edges(keys=True)}
        legs = [asdict(leg) | where | {"stops": ends.get(number)} for number, (leg, where) in enumerate(self.legs)]
        return {"legs": legs, "stops": stops, "stop_count": len(whole), "unread": self.unread}


def _check_coordinates(place: Place) -> None:
    if not (abs(place.lon) <= 180 and abs(place.lat) <= 90):
        raise InputError(f"{place.name} is off the map at lon {place.lon}, lat {place.lat}; are the two swapped?")


def _commonest(counts: Counter[Any]) -> list[Any]:
    return [key for key, _ in counts.most_common()]


def _folds(names: Iterable[str]) -> dict[str, str]:
    """The standard form of each way to write a character of `names`, for searching across scripts."""
    written = {form for character in set("".join(names)) for form in forms(character)}
    return {form: fold(form) for form in sorted(written) if fold(form) != form}
