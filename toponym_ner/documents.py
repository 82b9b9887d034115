"""The type that flows through the product: a text with spans counted in code points, end exclusive."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

PLACE_LABELS = ("LOC", "GPE", "NS", "Toponym", "place", "placeName", "地名")

_LINE_BREAK = re.compile(r"[^\S\r\n]*[\r\n]\s*")


@dataclass(frozen=True, slots=True)
class Place:
    """A gazetteer's entry."""

    id: str
    name: str
    lon: float
    lat: float


@dataclass(frozen=True, slots=True)
class Link:
    """What linking made of a name: its place, or None where the evidence was weak, and the runners-up."""

    place: Place | None
    candidates: tuple[Place, ...] = ()


@dataclass(frozen=True, slots=True)
class Span:
    """A name. `text` is the document's `text[start:end]`; `score` is set on predictions, `link` after linking."""

    start: int
    end: int
    label: str
    text: str
    score: float | None = None
    link: Link | None = None

    @property
    def name(self) -> str:
        """The text without line breaks and indentation. Between two Latin words a break becomes a space."""

        def joint(match: re.Match[str]) -> str:
            neighbours = self.text[: match.start()][-1:] + self.text[match.end() :][:1]
            return " " if len(neighbours) == 2 and max(neighbours) < "\u2e80" else ""

        return _LINE_BREAK.sub(joint, self.text)

    def shifted(self, by: int) -> "Span":
        """The same name in a text that starts `by` characters earlier."""
        return replace(self, start=self.start + by, end=self.end + by)


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its names, which are in order and do not overlap.

    `meta` holds the input's other fields or columns, to be carried to the output. `path` is the file that the
    document came from. `source` is whatever that file's format needs to write the document back in place.
    """

    text: str
    spans: tuple[Span, ...] = ()
    id: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)
    path: Path | None = field(default=None, compare=False)
    source: Any = field(default=None, compare=False, repr=False)

    def span(self, start: int, end: int, label: str, score: float | None = None) -> Span:
        """A span of this text. The document itself does not change."""
        return Span(start, end, label, self.text[start:end], score)

    def keep_labels(self, labels: Collection[str]) -> "Document":
        """This document with only the spans that have one of `labels`."""
        return replace(self, spans=tuple(span for span in self.spans if span.label in labels))

    def _repr_html_(self) -> str:
        parts, position = [], 0
        for span in self.spans:
            title = span.label if span.score is None else f"{span.label} {span.score:.2f}"
            parts.append(escape(self.text[position : span.start]))
            parts.append(f'<mark title="{escape(title)}">{escape(span.text)}<sub>{escape(span.label)}</sub></mark>')
            position = span.end
        parts.append(escape(self.text[position:]))
        return f'<div class="tex2jax_ignore mathjax_ignore" style="white-space: pre-wrap">{"".join(parts)}</div>'


def is_place(label: str, place_labels: Collection[str] = PLACE_LABELS) -> bool:
    """Whether `label` is one of `place_labels`, in any letter case."""
    return label.casefold() in map(str.casefold, place_labels)
