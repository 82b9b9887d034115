"""TEI: the place names of an edition are read, and new ones are written into its own markup."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO
from urllib.parse import quote
from xml.sax.saxutils import escape

from lxml import etree

from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError
from toponym_ner.formats.offsets import OVERLAPS
from toponym_ner.formats.source import MAX_DEPTH, Source
from toponym_ner.formats.tei_text import BLOCKS, Element, Extraction, Slot, extract, local_name, parse_xml

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.tei-c.org/ns/1.0"'
_RESP = "#toponym-ner"
_HEADER = """
  <teiHeader>
    <fileDesc>
      <titleStmt><title>{title}</title></titleStmt>
      <publicationStmt><p/></publicationStmt>
      <sourceDesc><p/></sourceDesc>
    </fileDesc>
  </teiHeader>
"""
_TEMPLATE = f'<TEI {_NAMESPACE}>{_HEADER}  <text><body><ab xml:space="preserve">{{text}}</ab></body></text>\n</TEI>'

_Point = tuple[Slot, int]


@dataclass(frozen=True)
class Edition:
    """The XML that a document was read from."""

    xml: str


def _innermost(extraction: Extraction) -> dict[tuple[int, int], Element]:
    """The place names that hold no other, in order, by extent."""
    found, covered = {}, 0
    for element in extraction.places:  # an element comes after those inside it
        start, end = extraction.extents[element]
        if start >= covered:
            found[start, end], covered = element, end
    return found


def _document(source: Source, root: Element, xml: str, id: str) -> Document:
    extraction = extract(root)
    text, places = extraction.text, _innermost(extraction)
    source.note(OVERLAPS, count=len(extraction.places) - len(places) if source.labelled else 0)
    spans = tuple(Span(start, end, "LOC", text[start:end]) for start, end in places)
    return Document(text, spans, id, source=Edition(xml))


def read(source: Source) -> Iterator[Document]:
    """One document for the file, or for each member of a corpus from `write_corpus`."""
    try:
        root = parse_xml(source.text)
        if local_name(root) == "teiCorpus" and root.get("resp") == _RESP:
            for member in root.iterchildren("{*}TEI"):
                yield _document(source, member, etree.tostring(member, encoding="unicode", with_tail=False), "")
        else:
            yield _document(source, root, source.text, source.name)
    except etree.XMLSyntaxError as error:
        raise source.error(f"not well-formed XML: {error.msg}", error.lineno) from None
    except RecursionError:
        raise source.error(f"elements are nested more than {MAX_DEPTH} deep") from None


def _new_edition(document: Document) -> str:
    text = NOT_XML.sub(lambda match: f'<g n="U+{ord(match[0]):04X}"/>', escape(document.text, {"\r": "&#13;"}))
    return _TEMPLATE.format(title=escape(NOT_XML.sub("", document.id)), text=text)


def _widen(extraction: Extraction, point: _Point, span: Span, *, is_end: bool) -> Iterator[_Point]:
    """`point`, then the same place in the text outside each element that has its edge there."""
    while True:
        element = point[0].container
        if local_name(element) not in ("g", "choice", "app"):
            yield point
        extent = extraction.extents.get(element)
        if extent is None or extent[is_end] != (span.end if is_end else span.start):
            return
        if local_name(element) in BLOCKS or element.getparent() is None:
            return
        if is_end:
            point = Slot(element, True), 0
        else:
            previous = element.getprevious()
            slot = Slot(element.getparent(), False) if previous is None else Slot(previous, True)
            point = slot, len(slot.string)


def _find_points(extraction: Extraction, span: Span) -> tuple[_Point, _Point] | None:
    """Two points in one element between which the text is the span's; None if it crosses an element's edge."""
    first, last = (
        extraction.runs[bisect_right(extraction.runs, position, key=lambda run: run.start) - 1]
        for position in (span.start, span.end - 1)
    )
    if span.start >= first.end or span.end > last.end:
        return None
    starts = _widen(extraction, (first.slot, first.offset + span.start - first.start), span, is_end=False)
    ends = _widen(extraction, (last.slot, last.offset + span.end - last.start), span, is_end=True)
    by_container = {end[0].container: end for end in ends}
    return next(
        ((start, by_container[start[0].container]) for start in starts if start[0].container in by_container), None
    )


def _insert(cuts: dict[Slot, list[tuple[int, Element]]]) -> None:
    """Put empty elements into strings, splitting each string once."""
    for slot, marks in cuts.items():
        string = slot.string
        setattr(slot.node, "tail" if slot.is_tail else "text", string[: marks[0][0]] or None)
        previous = slot.node if slot.is_tail else None
        for (offset, mark), end in zip(marks, [offset for offset, _ in marks[1:]] + [len(string)], strict=True):
            if previous is None:
                slot.node.insert(0, mark)
            else:
                previous.addnext(mark)
            mark.tail, previous = string[offset:end] or None, mark


def _enclose(name: Element, end: Element) -> None:
    """Move all that lies between two sibling marks into the first, and drop the second."""
    name.text, name.tail = name.tail, None
    while (sibling := name.getnext()) is not end:
        name.append(sibling)
    name.tail, end.tail = end.tail, None
    end.getparent().remove(end)


def _set_ref(element: Element, span: Span) -> None:
    if span.link and span.link.place and element.get("ref") is None:
        target = quote(span.link.place.id, safe=":/?#&=%")
        element.set("ref", target if ":" in target else f"#{target}")


def _add_names(root: Element, extraction: Extraction, spans: Sequence[Span], left_out: Counter[str]) -> None:
    existing, taken = _innermost(extraction), bytearray(len(extraction.text))
    for element in extraction.places + extraction.other_names:
        start, end = extraction.extents[element]
        taken[start:end] = b"\1" * (end - start)
    tag = root.tag.removesuffix(local_name(root)) + "placeName"
    cuts, pairs = defaultdict[Slot, list[tuple[int, Element]]](list), []
    for span in spans:
        if (span.start, span.end) in existing:
            _set_ref(existing[span.start, span.end], span)
        elif taken.find(1, span.start, span.end) >= 0:
            left_out["names left out because the edition already has a name there"] += 1
        elif points := _find_points(extraction, span):
            pair = root.makeelement(tag), root.makeelement(tag)
            _set_ref(pair[0], span)
            if span.score is not None:
                pair[0].attrib.update({"resp": _RESP, "cert": f"{span.score:.2f}"})
            for (slot, offset), mark in zip(points, pair, strict=True):
                cuts[slot].append((offset, mark))
            pairs.append(pair)
        else:
            left_out["names left out because they would cross an element's edge"] += 1
    _insert(cuts)
    for pair in pairs:
        _enclose(*pair)


def _edition(document: Document, left_out: Counter[str]) -> Element:
    """The document's own edition, or a new one, with every span as a placeName."""
    extraction = None
    if isinstance(document.source, Edition):
        extraction = extract(root := parse_xml(document.source.xml))
    if extraction is None or extraction.text != document.text:
        extraction = extract(root := parse_xml(_new_edition(document)))
    _add_names(root, extraction, document.spans, left_out)
    return root


def render(document: Document, left_out: Counter[str]) -> dict[str, str]:
    """The file of one document."""
    tree = _edition(document, left_out).getroottree()
    return {".xml": f"{_DECLARATION}{etree.tostring(tree, encoding='unicode')}\n"}


def write_corpus(documents: Iterable[Document], file: TextIO, left_out: Counter[str]) -> None:
    """Write several documents as one teiCorpus."""
    file.write(f'{_DECLARATION}<teiCorpus {_NAMESPACE} resp="{_RESP}">{_HEADER.format(title="")}')
    for document in documents:
        root = _edition(document, left_out)
        if local_name(root) != "TEI" or root.getprevious() is not None or root.getnext() is not None:
            raise InputError("one file of several editions would lose markup; name a folder with -o", document.path)
        file.write(etree.tostring(root, encoding="unicode") + "\n")
    file.write("</teiCorpus>\n")
