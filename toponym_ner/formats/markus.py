"""HTML saved by MARKUS: its passages, and the places marked in them. Other HTML gives its text."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from lxml import etree

from toponym_ner.documents import Document
from toponym_ner.formats.offsets import Mark, flatten, locate
from toponym_ner.formats.source import MAX_DEPTH, Source

_PLACES = {"placeName", "ddbcPlace", "dilaPlace"}
_BLOCKS = {"p", "div", "pre", "li", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"}


class _Open(NamedTuple):
    """An element that has not yet ended. `first_piece` is set for a place."""

    hidden: bool
    in_passage: bool
    is_block: bool = False
    first_piece: int | None = None


class _Collector:
    """A parser target that gathers the text inside passages, or all of it."""

    def __init__(self, source: Source, *, only_passages: bool) -> None:
        self.source = source
        self.pieces: list[str] = []
        self.places: list[tuple[int, int]] = []  # ranges of pieces
        self.passages = 0
        self.new_line = False
        self.open = [_Open(hidden=False, in_passage=not only_passages)]

    def start(self, tag: str, attributes: Any) -> None:
        if len(self.open) > MAX_DEPTH:
            raise self.source.error(f"elements are nested more than {MAX_DEPTH} deep")
        classes = set(attributes.get("class", "").split())
        hidden, inside, _, _ = self.open[-1]
        hidden = hidden or tag in ("head", "script", "style") or "commentContainer" in classes
        is_block = not hidden and (tag in _BLOCKS or "passage" in classes)
        self.passages += "passage" in classes
        self.new_line |= is_block
        is_place = attributes.get("type") in _PLACES or ("markup" in classes and bool(classes & _PLACES))
        self.open.append(
            _Open(hidden, inside or "passage" in classes, is_block, len(self.pieces) if is_place else None)
        )
        if tag == "br":
            self.data("\n")

    def data(self, text: str) -> None:
        hidden, inside, _, _ = self.open[-1]
        if hidden or not inside or not text or (self.new_line and not text.strip(" \t\r\n")):
            return
        gap = "\n" if self.new_line and self.pieces and not self.pieces[-1].endswith("\n") else ""
        self.pieces += [gap, text]
        self.new_line = False

    def end(self, tag: str) -> None:
        _, _, is_block, first_piece = self.open.pop()
        self.new_line |= is_block
        if first_piece is not None and first_piece < len(self.pieces):
            self.places.append((first_piece + 1, len(self.pieces)))

    def close(self) -> None:
        pass


def read(source: Source) -> Iterator[Document]:
    """One document for the file, with a line break between passages."""
    for only_passages in (True, False):
        collector = _Collector(source, only_passages=only_passages)
        try:
            etree.fromstring(source.text.encode(), etree.HTMLParser(encoding="utf-8", target=collector, huge_tree=True))  # type: ignore[arg-type]
        except etree.LxmlError as error:
            raise source.error(f"not readable HTML: {error}") from None
        if collector.passages:
            break
    text, starts = "".join(collector.pieces), [0, *accumulate(map(len, collector.pieces))]
    marks = [Mark(starts[first], starts[end], "LOC") for first, end in collector.places]
    yield Document(text, flatten(source, locate(source, text, marks)), source.name)
