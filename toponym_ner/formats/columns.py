"""Columns (CoNLL): a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache, partial
from typing import NamedTuple, TextIO

from toponym_ner.documents import Document
from toponym_ner.errors import InputError
from toponym_ner.formats import tables
from toponym_ner.formats.column_layout import SPACES, Layout, find_layout, split
from toponym_ner.formats.source import Source
from toponym_ner.formats.tags import TAG, UNTYPED_TAG, document_from_tags, parse_tag

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_DOCUMENT_ID = re.compile(r"#\s*(?:[\w-]+:)?(?:document_id|doc_id|newdoc id)\s*=(.*)")


class _Line(Enum):
    BLANK = 0
    COMMENT = 1
    DOCSTART = 2


class _Token(NamedTuple):
    text: str
    tag: str
    sentence: str
    misc: str


def _parse(layout: Layout, line: str) -> _Token | _Line | str:
    """What a line holds. A string is the id of a new source document."""
    line = line.removeprefix("\ufeff")  # files joined end to end
    cells, column = split(line, layout.separator), layout.token
    if not any(map(str.strip, cells)):
        return _Line.BLANK
    if "-DOCSTART-" in line and any(cell.startswith("-DOCSTART-") for cell in cells):
        return _Line.DOCSTART
    if layout.separator == SPACES:
        if len(cells) == layout.width - 1 and (re.search(r"[ \t]{3}", line) if column else line[0] in " \t"):
            cells.insert(column, " ")
    elif len(cells) > layout.width and cells[column : column + 2] == ["", ""]:
        cells[column : column + 2] = [layout.separator]
    regular = len(cells) == layout.width
    cells += [""] * (layout.width - len(cells))
    tag = cells[layout.tag].strip()
    if not (TAG.fullmatch(tag) and (regular or line[0] != "#")):
        if match := _DOCUMENT_ID.match(line):
            return match[1].strip().rstrip(layout.separator)
        is_comment = line.lstrip('"')[:1] == "#" and not (regular and UNTYPED_TAG.fullmatch(tag))
        if is_comment or tuple(map(str.strip, cells)) == layout.header:
            return _Line.COMMENT
        if not tag:
            raise InputError(f"no tag in {line.strip()!r:.40} (expected, for example, 绍 B-LOC)")
        parse_tag(tag)
    if layout.width == 2 and any(TAG.fullmatch(cell.strip()) for cell in cells[2:]):
        raise InputError(f"more than one tag in {line.strip()!r:.40}; each token needs a line of its own")
    token = cells[column].strip(" ") or " "
    sentence, misc = ("" if index is None else cells[index].strip() for index in (layout.sentence, layout.misc))
    return _Token(_UNESCAPES.get(token, token), tag, sentence, misc)


def _lines(source: Source) -> Iterable[str]:
    if tables.is_workbook(source):
        return ("\t".join(cells) for sheet in tables.sheets(source) for _, cells in sheet)
    return source.lines()


def _sentences(source: Source, layout: Layout) -> Iterator[tuple[list[_Token], str | None]]:
    parse = lru_cache(maxsize=2**15)(partial(_parse, layout))  # the same few thousand lines recur
    tokens: list[_Token] = []
    document, documents, sentence = None, 0, ""
    for number, line in enumerate(_lines(source), 1):
        try:
            row = parse(line)
        except InputError as error:
            if number < layout.start:
                continue
            raise source.error(str(error), number) from None
        if isinstance(row, _Token):
            # Automatic sentence splitting also cuts names, as after "St."; the name is kept whole.
            ended = tokens and "EndOfSentence" in tokens[-1].misc and parse_tag(row.tag)[0] not in "IE"
            if ended or (tokens and row.sentence and row.sentence != sentence):
                yield tokens, document
                tokens = []
            sentence = row.sentence or sentence
            tokens.append(row)
        elif row is not _Line.COMMENT:
            if tokens:
                yield tokens, document
                tokens = []
            if row is not _Line.BLANK:
                documents += 1
                document = row if isinstance(row, str) else f"{source.name}#{documents}"
    if tokens:
        yield tokens, document


def read(source: Source) -> Iterator[Document]:
    """A document for each sentence."""
    layout = find_layout(source)
    if layout is None:  # let the first bad line speak for itself
        layout = Layout(SPACES, width=2, token=0, tag=1, start=1)
    for tokens, document in _sentences(source, layout):
        spaces = None
        if layout.misc is not None:
            spaces = ["NoSpaceAfter" not in token.misc and "SpaceAfter=No" not in token.misc for token in tokens]
        yield document_from_tags(
            [token.text for token in tokens],
            [token.tag for token in tokens],
            spaces=spaces,
            meta=None if document is None else {"document": document},
        )


def write(documents: Iterable[Document], file: TextIO) -> None:
    """Write a character, a tab and a BIO tag on each line."""
    for document in documents:
        tags = ["O"] * len(document.text)
        for span in document.spans:
            label = " ".join(span.label.split())
            tags[span.start : span.end] = [f"B-{label}"] + [f"I-{label}"] * (span.end - span.start - 1)
        file.writelines(
            f"{_ESCAPES.get(token, token)}\t{tag}\n" for token, tag in zip(document.text, tags, strict=True)
        )
        file.write("\n")
