"""Giving names coordinates. A name gets a place only where one candidate holds most of the evidence."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from toponym_ner.documents import PLACE_LABELS, Document, Link, Place, Span, is_place
from toponym_ner.places.candidates import Candidates, Index, Point, Years, locate
from toponym_ner.places.gazetteer import Entry, name_key

_SURE = 0.75  # the share of the evidence that a place needs
# Weights for "not this kind of thing at all": for a name scored 0, for one that is as often a person's, for a water.
_LOW_SCORE, _OTHER_LABEL, _WATER = 0.18, 1.0, 20.0
_RUNNERS_UP = 5
_NEIGHBOURS = 4  # on each side of a name
_PASSAGE = 100  # characters; a neighbour this far away counts a quarter
_HAUNTS = 30  # how many of a document's commonest places make its setting
_SETTING = 0.1  # against 1 for the very next name
_NEAR_KM, _NEAR, _FAR = 150, 15, 0.15


class _Anchor(NamedTuple):
    """A name that is clear without context, and so tells where its neighbours are."""

    start: int
    key: str
    point: Point


def _nearness(point: Point, evidence: Sequence[tuple[Point, float]]) -> float:
    """The sum of the weights in `evidence`, each fading with its distance from `point`."""
    return sum([weight * math.exp(-((math.dist(point, other) / _NEAR_KM) ** 2)) for other, weight in evidence])


def _choose(candidates: Candidates, odds: Sequence[float], doubt: float = 0) -> Link:
    ranked = sorted(zip(odds, candidates.sites, strict=True), key=lambda pair: -pair[0])
    places = [site.place for _, site in ranked[: _RUNNERS_UP + 1]]
    if ranked and ranked[0][0] >= _SURE * (sum(odds) + candidates.unlisted + doubt):
        return Link(places[0], tuple(places[1:]))
    return Link(None, tuple(places[:_RUNNERS_UP]))


class _Context:
    """Where one document's clear names are. The work for a mention does not grow with the document."""

    def __init__(self, anchors: list[_Anchor]) -> None:
        # Of a run of one name only the ends are kept, so that a name's repeats cannot crowd out its neighbours.
        keys = [None, *(anchor.key for anchor in anchors), None]
        self._anchors = [anchor for i, anchor in enumerate(anchors) if not keys[i] == anchor.key == keys[i + 2]]
        self._starts = [anchor.start for anchor in self._anchors]
        self._haunts = Counter((anchor.key, anchor.point) for anchor in anchors).most_common(_HAUNTS)
        self._settings: dict[str, list[float]] = {}

    def _setting(self, key: str, candidates: Candidates) -> list[float]:
        if key not in self._settings:
            haunts = [(point, count) for (other, point), count in self._haunts if other != key]
            total = sum(count for _, count in haunts)
            self._settings[key] = [_nearness(site.point, haunts) / total for site in candidates.sites] if total else []
        return self._settings[key]

    def odds(self, start: int, key: str, candidates: Candidates) -> list[float]:
        """The weight of each site of the name at `start`, raised where the other names are near it."""
        setting = self._setting(key, candidates)
        if not setting:
            return [site.weight for site in candidates.sites]
        middle = bisect_left(self._starts, start)
        neighbours = [
            (anchor.point, (_PASSAGE / (_PASSAGE + abs(anchor.start - start))) ** 2)
            for anchor in self._anchors[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS + 1]
            if anchor.key != key
        ]
        total = _SETTING + sum([weight for _, weight in neighbours])
        return [
            site.weight * (_FAR + _NEAR * (_SETTING * usual + _nearness(site.point, neighbours)) / total)
            for site, usual in zip(candidates.sites, setting, strict=True)
        ]


class Linker:
    """Links documents against one gazetteer. `overrides` gives names their place, or None to leave them unlinked."""

    def __init__(
        self,
        gazetteer: Iterable[Entry],
        *,
        years: Years | None = None,
        overrides: Mapping[str, Place | None] | None = None,
        place_labels: Collection[str] = PLACE_LABELS,
    ) -> None:
        self._index = Index(gazetteer, years)
        self._overrides = {name_key(name): place for name, place in (overrides or {}).items()}
        self._place_labels = place_labels
        self._look_up = lru_cache(maxsize=100_000)(self._without_context)

    def _without_context(self, name: str) -> tuple[str, Candidates, Point | None]:
        key = name_key(name)
        candidates = self._index.candidates(key)
        if key in self._overrides:
            place = self._overrides[key]
        else:
            place = _choose(candidates, [site.weight for site in candidates.sites]).place if len(key) > 1 else None
        return key, candidates, locate(place) if place else None

    def link(self, document: Document) -> Document:
        """`document` with a link on each place name. Other spans are left as they are."""
        labels = {label for label in {span.label for span in document.spans} if is_place(label, self._place_labels)}
        found = {span.start: self._look_up(span.name) for span in document.spans if span.label in labels}
        context = _Context([_Anchor(start, key, point) for start, (key, _, point) in found.items() if point])

        as_place = Counter(key for key, _, _ in found.values())
        as_other = Counter(name_key(span.name) for span in document.spans if span.label not in labels)

        def doubt(span: Span, key: str) -> float:
            crossed = document.text.endswith(("渡", "泛", "溯"), 0, span.start)  # 渡錢塘 is the river, not the county
            low_score = 0 if span.score is None else 1 - span.score
            return _LOW_SCORE * low_score + _OTHER_LABEL * as_other[key] / as_place[key] + _WATER * crossed

        def linked(span: Span) -> Span:
            key, candidates, _ = found[span.start]
            if key in self._overrides:
                link = Link(self._overrides[key])
            else:
                odds = context.odds(span.start, key, candidates) if candidates.sites else []
                link = _choose(candidates, odds, doubt(span, key))
            return Span(span.start, span.end, span.label, span.text, span.score, link)

        return replace(document, spans=tuple(linked(span) if span.label in labels else span for span in document.spans))
