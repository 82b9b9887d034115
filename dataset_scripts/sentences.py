"""Sentences: where a document may be cut, and when two of them count as the same."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from toponym_ner.documents import Document
from toponym_ner.glyphs import fold

# A shorter sentence with no name, such as 師曰善, recurs by chance and gives nothing away.
MIN_REPEAT_LETTERS = 8
MAX_RUN = 400  # characters without any stop or line end, after which a text may be cut anywhere outside a name

_STOP = r"(?:[。！？]|[.!?](?![^\s”’\"')]))[。！？」』”’）)]*"
_END = re.compile(rf"(?P<stop>{_STOP})\s*|[\r\n]\s*")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r\r")
_NOT_LETTERS = re.compile(r"[\W_]+")


class Break(IntEnum):
    """What ends just before a sentence, from the widest unit to the narrowest."""

    FILE = 0
    SOURCE = 1
    DOCUMENT = 2
    PARAGRAPH = 3
    STOP = 4
    LINE = 5


class Sentence(NamedTuple):
    """`text[start:end]` of a document. `wording` is equal for repeats, and empty if a repeat would mean nothing."""

    start: int
    end: int
    after: Break
    wording: str


def sentences(document: Document) -> list[Sentence]:
    """Cut the whole text at stops and line ends, never inside a name."""
    text, spans = document.text, document.spans
    found: list[Sentence] = []
    start, after = 0, Break.DOCUMENT
    first_name = passed = 0
    for end, kind in _ends(text):
        while passed < len(spans) and spans[passed].end <= end:
            passed += 1
        if passed < len(spans) and spans[passed].start < end:
            if end - start < MAX_RUN:
                continue
            end, kind, passed = spans[passed].end, Break.LINE, passed + 1
        if end <= start:
            continue
        letters = _NOT_LETTERS.sub("", text[start:end])
        if found and not letters:  # bare punctuation goes with the sentence before it
            found[-1] = found[-1]._replace(end=end)
        else:
            telling = passed > first_name or len(letters) >= MIN_REPEAT_LETTERS or end - start == len(text)
            found.append(Sentence(start, end, after, fold(letters).casefold() if telling else ""))
        start, after, first_name = end, kind, passed
    return found


def _ends(text: str) -> Iterator[tuple[int, Break]]:
    position = 0
    for match in _END.finditer(text, len(text) - len(text.lstrip())):
        yield from ((end, Break.LINE) for end in range(position + MAX_RUN, match.start(), MAX_RUN))
        position, ending = match.end(), match[0]
        if _BLANK_LINE.search(ending) or (match["stop"] and "\n" in ending):
            yield position, Break.PARAGRAPH
        else:
            yield position, Break.STOP if match["stop"] else Break.LINE
    if position < len(text):
        yield from ((end, Break.LINE) for end in [*range(position + MAX_RUN, len(text), MAX_RUN), len(text)])
