"""brat's standoff pairs: the text in a.txt, and its names in a.ann."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from toponym_ner.documents import Document, Span
from toponym_ner.formats.files import partner
from toponym_ner.formats.offsets import Mark, flatten, locate
from toponym_ner.formats.source import Source

_NAME = re.compile(r"T\S*[\t ]+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:[\t ](.*))?")
_OTHER_LINE = re.compile(r"[REAMN#*]\S*\s")
_LINE = re.compile("[^\r\n]+")


def _marks(annotations: Source) -> Iterator[list[Mark]]:
    """The fragments of each name."""
    for number, line in enumerate(annotations.lines(), 1):
        if not line.strip() or _OTHER_LINE.match(line):
            continue
        match = _NAME.fullmatch(line.rstrip("\r\n"))
        if match is None:
            raise annotations.error("not a brat annotation (expected, for example, T1<tab>LOC 4 6<tab>绍兴)", number)
        ranges = [tuple(map(int, fragment.split())) for fragment in match[2].split(";")]
        quotes: list[str | None] = [match[3] or None]
        if len(ranges) > 1:  # the quote is the fragments with a space between them
            position, quotes = 0, []
            for start, end in ranges:
                quotes.append((match[3] or "")[position : position + end - start] or None)
                position += end - start + 1
        yield [Mark(start, end, match[1], quote, number) for (start, end), quote in zip(ranges, quotes, strict=True)]


def read(source: Source) -> Iterator[Document]:
    """One document for the pair. Fragments with only white space between them are one name."""
    path = partner(source.path, ".ann")
    if path is None:
        raise source.error("brat needs a pair of files with one name, a .txt and an .ann")
    text, annotations = source.text, replace(source, path=path)
    names = list(_marks(annotations)) if source.labelled else []
    fragments = iter(locate(annotations, text, [mark for marks in names for mark in marks]))
    spans: list[Span] = []
    for marks in names:
        first, *others = sorted((next(fragments) for _ in marks), key=lambda span: span.start)
        ranges = [(first.start, first.end)]
        for other in others:
            if text[ranges[-1][1] : other.start].strip():
                ranges.append((other.start, other.end))
            else:
                ranges[-1] = (ranges[-1][0], max(ranges[-1][1], other.end))
        annotations.note("names with a gap, each read as its separate parts", marks[0].line, len(ranges) > 1)
        spans += [Span(start, end, first.label, text[start:end]) for start, end in ranges]
    yield Document(text, flatten(annotations, spans), source.name)


def render(document: Document, left_out: Counter[str]) -> dict[str, str]:
    """The two files. As in brat itself, a name is split where it crosses a line."""
    lines: list[str] = []
    for span in document.spans:
        if parts := list(_LINE.finditer(document.text, span.start, span.end)):
            ranges = ";".join(f"{part.start()} {part.end()}" for part in parts)
            label, quote = "_".join(span.label.split()), " ".join(part[0] for part in parts)
            lines.append(f"T{len(lines) + 1}\t{label} {ranges}\t{quote}\n")
        else:
            left_out["names left out because they are nothing but line breaks"] += 1
    return {".ann": "".join(lines), ".txt": document.text}
