"""The running text of a TEI tree, and where in the tree each piece of it lies."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lxml import etree

from toponym_ner.formats.source import MAX_DEPTH

MISSING_GLYPH = "〓"
BLOCKS = {
    *("ab", "back", "body", "byline", "cell", "closer", "dateline", "div", "docAuthor", "docTitle", "epigraph"),
    *("front", "head", "item", "l", "lg", "list", "opener", "p", "row", "salute", "signed", "sp", "speaker"),
    *("table", "text", "titlePart", "trailer"),
}

_NOT_TEXT = {
    *("del", "desc", "facsimile", "figDesc", "fw", "index", "interpGrp", "listOrg", "listPerson", "listPlace"),
    *("mulu", "note", "rdg", "rdgGrp", "standOff", "surplus", "teiHeader", "witDetail"),
}
_PLACES = {"placeName", "geogName", "settlement", "district", "region", "country"}
_OTHER_NAMES = {"persName", "orgName"}
_PREFERRED = ("corr", "reg", "expan", "lem")
# A stretch without white space, save for single spaces between Latin words.
_WORDS = re.compile(r"[^ \t\r\n]++(?:(?<=[!-\u2e7f]) (?=[!-\u2e7f])[^ \t\r\n]++)*+")
_CODE_POINT = re.compile(r"U\+(00[01][0-9A-F]|FFF[EF])")

Element = Any


class Slot(NamedTuple):
    """A string in the tree: the text at the start of `node`, or the tail after it."""

    node: Element
    is_tail: bool

    @property
    def container(self) -> Element:
        return self.node.getparent() if self.is_tail else self.node

    @property
    def string(self) -> str:
        return (self.node.tail if self.is_tail else self.node.text) or ""


class Run(NamedTuple):
    """The text from `start` to `end` is that of `slot` from `offset`."""

    start: int
    end: int
    slot: Slot
    offset: int


def local_name(node: Element) -> str:
    """An element's name without its namespace; empty for comments and the like."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def parse_xml(xml: str) -> Element:
    """The root of a decoded XML file. Nothing outside the file is loaded."""
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",  # type: ignore[arg-type]
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        strip_cdata=False,
        collect_ids=False,
    )
    return etree.fromstring(xml.lstrip().encode(), parser)


@dataclass
class Extraction:
    """The result of walking a tree. `extents` gives the stretch of the text that each element covers."""

    runs: list[Run] = field(default_factory=list)
    extents: dict[Element, tuple[int, int]] = field(default_factory=dict)
    places: list[Element] = field(default_factory=list)
    other_names: list[Element] = field(default_factory=list)
    _pieces: list[str] = field(default_factory=list)
    _length: int = 0
    _gap: str = ""  # what the layout of the XML asks for before the next word

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def _add(self, piece: str, slot: Slot, offset: int) -> None:
        # White space in XML is layout: it parts Latin words, and means nothing beside a Chinese character.
        if self._gap and self._pieces and (self._gap == "\n" or max(self._pieces[-1][-1], piece[0]) < "\u2e80"):
            self._pieces.append(self._gap)
            self._length += 1
        self._gap = ""
        self._pieces.append(piece)
        self.runs.append(Run(self._length, self._length + len(piece), slot, offset))
        self._length += len(piece)

    def _add_string(self, string: str, slot: Slot, preserve: bool) -> None:
        if preserve:
            self._add(string, slot, 0)
            return
        position = 0
        for word in _WORDS.finditer(string):
            if word.start() > position:
                self._gap = self._gap or " "
            self._add(word[0], slot, word.start())
            position = word.end()
        if position < len(string):
            self._gap = self._gap or " "

    def walk(self, element: Element, preserve: bool = False, depth: int = 0) -> None:
        """Add the text of `element`, without its tail."""
        name = local_name(element)
        if not name or name in _NOT_TEXT:
            return
        if depth > MAX_DEPTH:
            raise RecursionError
        if space := element.get("{http://www.w3.org/XML/1998/namespace}space"):
            preserve = space == "preserve"
        first_run, is_block = len(self.runs), name.rstrip("1234567") in BLOCKS
        if is_block:
            self._gap = "\n"
        elif name == "lb":
            self._gap = (self._gap or " ") if element.get("break") != "no" else self._gap.strip(" ")
        if name in ("choice", "app"):
            options = [child for child in element if local_name(child)]
            for chosen in ([child for child in options if local_name(child) in _PREFERRED] or options)[:1]:
                # An apparatus without a lemma has only variant readings, which are otherwise not text.
                (self._walk_content if local_name(chosen) == "rdg" else self.walk)(chosen, preserve, depth + 1)
        elif name == "g" and not element.text and not len(element):
            code = _CODE_POINT.fullmatch(element.get("n", ""))
            self._add(chr(int(code[1], 16)) if code else MISSING_GLYPH, Slot(element, False), 0)
        else:
            self._walk_content(element, preserve, depth)
        if is_block:
            self._gap = "\n"
        if len(self.runs) > first_run:
            self.extents[element] = (self.runs[first_run].start, self._length)
            if name in _PLACES or (name in ("name", "rs") and element.get("type") == "place"):
                self.places.append(element)
            elif name in _OTHER_NAMES:
                self.other_names.append(element)

    def _walk_content(self, element: Element, preserve: bool, depth: int) -> None:
        if text := element.text:
            self._add_string(text, Slot(element, False), preserve)
        for child in element:
            self.walk(child, preserve, depth + 1)
            if tail := child.tail:
                self._add_string(tail, Slot(child, True), preserve)


def extract(root: Element) -> Extraction:
    """Walk a whole tree."""
    extraction = Extraction()
    extraction.walk(root)
    return extraction
