"""Names marked in the text itself, a passage a line: 自【大潭】至{绍兴|LOC}。"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from toponym_ner.documents import Document
from toponym_ner.formats.offsets import Mark, flatten, locate
from toponym_ner.formats.source import MAX_DEPTH, Source

_BRACES = r"\{[^{}|\r\n]{0,200}\|[^\W\d]|\|[^{}|\\\r\n]{1,50}\}"
_SIGNS = re.compile(rf"[【】]|\\[{{}}]|{_BRACES}")
_CORNERS = r"\\(?P<escaped>[\\【】{}|])|(?P<newline>\r\n?|\n|\Z)|[【】]"
_SPECIAL = re.compile(r"[\\【】{}|]")


def matches(source: Source) -> bool:
    """Whether the text has a bracket of either style."""
    return bool(_SIGNS.search(source.text))


def read(source: Source) -> Iterator[Document]:
    """A document for each line that is not blank. A name may run on into the next line, which then joins its own."""
    text = source.text
    uses_braces = re.search(_BRACES, re.sub(r"\\.", "_", text))
    pattern = re.compile(_CORNERS + (r"|\|(?P<label>[^{}|\\\r\n]*+)\}|[{}]" if uses_braces else ""))
    pieces: list[str] = []
    marks: list[Mark] = []
    opened: list[tuple[str, int, int]] = []  # bracket, offset, line
    position, length, line = 0, 0, 1
    for match in pattern.finditer(text):
        sign, is_newline = match[0], match.lastgroup == "newline"
        pieces.append(text[position : match.start()] + (match["escaped"] or (sign if is_newline and opened else "")))
        position, length = match.end(), length + len(pieces[-1])
        if is_newline:
            if opened and (not sign or opened[0][2] < line):
                raise source.error(f"{opened[0][0]} is never closed", opened[0][2])
            if not opened:
                if (passage := "".join(pieces)).strip() or marks:
                    yield Document(passage, flatten(source, locate(source, passage, marks), line))
                pieces, marks, length = [], [], 0
            line += 1
        elif sign in "【{":
            if opened and opened[-1][2] < line:
                raise source.error(f"{opened[-1][0]} is never closed", opened[-1][2])
            if len(opened) == MAX_DEPTH:
                raise source.error(f"brackets are nested more than {MAX_DEPTH} deep", line)
            opened.append((sign, length, line))
        elif not match["escaped"]:
            if not opened or (opened[-1][0] == "【") != (sign == "】"):
                raise source.error(f"{sign:.30} closes nothing", line)
            start, label = opened.pop()[1], "LOC" if sign == "】" else (match["label"] or "").strip()
            if start == length or not label:
                raise source.error("brackets need a name and a label, as in 【绍兴】 or {绍兴|LOC}", line)
            marks.append(Mark(start, length, label, line=line))


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def write(documents: Iterable[Document], file: TextIO) -> None:
    """Write LOC names in 【】 and the others in braces. Brackets in the text itself get a backslash."""
    for document in documents:
        position = 0
        for span in document.spans:
            name = _escape(span.text if span.text.count("\n") + span.text.count("\r") < 2 else _one_break(span.text))
            label = _SPECIAL.sub("_", " ".join(span.label.split()))
            file.write(_escape(document.text[position : span.start]))
            file.write(f"【{name}】" if label == "LOC" else f"{{{name}|{label}}}")
            position = span.end
        file.write(_escape(document.text[position:]) + ("" if document.text[position:].endswith("\n") else "\n"))


def _one_break(name: str) -> str:
    """`name` with only its first line break, since a name that runs on further reads as unclosed."""
    first, *rest = re.split(r"(\r\n?|\n)", name)
    return first + rest[0] + "".join(rest[1::2])
