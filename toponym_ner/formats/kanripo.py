"""The Kanseki Repository's text files. The printed lines and their indentation are kept."""

import re
from collections.abc import Iterator

from toponym_ner.documents import Document
from toponym_ner.formats.source import Source
from toponym_ner.formats.tei_text import MISSING_GLYPH

_SIGNS = re.compile(
    r"\A\s*(?:# -\*- mode: mandoku|#\+(?:TITLE|PROPERTY):)|<pb:[^<>\s]{1,80}>|&KR\d{4};|¶[\r\n].{0,200}¶(?:[\r\n]|\Z)"
)
_PAGE_MARK = re.compile(r"<(?:pb|md):[^<>\n]{0,200}>")
_NOTE = re.compile(r"\([^()]*\)")


def matches(source: Source) -> bool:
    """Whether the file has Kanripo's header, page marks or line marks."""
    return bool(_SIGNS.search(source.head.replace("\r\n", "\n")))


def read(source: Source) -> Iterator[Document]:
    """One document for the file."""
    source.check_size()
    lines = []
    for line in source.lines():
        printed, marks = _PAGE_MARK.subn("", line.rstrip(" \t\r\n").replace("¶", ""))
        if not line.startswith("#") and (printed.strip() or not marks):
            lines.append(printed + "\n")
    text = re.sub(r"&(?:KR|CB|GJ|M)[\w-]{1,20};", MISSING_GLYPH, "".join(lines))
    # A note in two columns reads down the right one, then down the left, and may go on in the next line.
    text = re.sub(r"(/[^()/\n]*+)\)(\n\u3000*+)\(", r"\1\2", text)
    if source.labelled:
        source.note(
            "brackets in Kanripo files that were read as text (else pass --from brackets)", count=text.count("【")
        )
    yield Document(_NOTE.sub(lambda note: note[0].replace("/", ""), text), id=source.name)
