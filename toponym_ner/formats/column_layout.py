"""Recognising a file of columns: its separator, its header, and which columns hold the tokens and the tags."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from toponym_ner.formats import tables
from toponym_ner.formats.source import Source
from toponym_ner.formats.tags import TAG, UNTYPED_TAG

SPACES = " "  # as a separator: any run of spaces and tabs

_SEPARATORS = ("\t", ",", ";", SPACES, "|", "，", "\u3000")
_SAMPLE_ROWS = 200
_TITLE_ROWS = 6
_MAX_COLUMNS = 40
_TOKEN_NAMES = ("token", "tokens", "word", "words", "char", "character", "form", "text", "字", "词", "詞", "字符")
_TAG_NAMES = ("ner_tags", "ner_tag", "ner", "ne", "NE-COARSE-LIT", "label", "labels", "tag", "tags")
_SENTENCE_NAMES = ("sentence_id", "sent_id", "sentence", "sentence #", "sentence_idx", "sent", "句号", "句號")
_ANY_TAG = re.compile(r'(?<![^\s,;|，"])(?:[Oo]\b|[BIMELSUbimelsu](?:[-_]|[\r\n]))')
_COMMENT = re.compile(r"# \S+ +=")
_UNTAGGED = re.compile(r"(?:\S|\S{1,8}\t|\d+[\t,; ]\S{1,8}[\t,;])[\t,; ]*(?:(?<=[\t,; ])(?:\d{1,2}|_))?\s*")
_CHUNK_TAG = re.compile(r"[BI]-(NP|VP|PP)")


@dataclass(frozen=True)
class Layout:
    """Where things are in a file of columns. The rows start at line `start`."""

    separator: str
    width: int
    token: int
    tag: int
    start: int
    header: tuple[str, ...] = ()
    sentence: int | None = None
    misc: int | None = None


def split(line: str, separator: str) -> list[str]:
    """The cells of a line, which may be quoted as Excel does, or hold a bare quotation mark as a token."""
    line = line.rstrip("\r\n")
    if separator == SPACES:
        return re.findall(r"[^ \t]+", line)
    if '"' in line and (separator in ",;" or '""' in line or line.endswith('"')):
        try:
            return next(csv.reader([line], delimiter=separator, strict=True))
        except csv.Error:
            pass
    return line.split(separator)


def _cell(cells: Sequence[str], index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _is_tag(cell: str) -> bool:
    return bool(TAG.fullmatch(cell) or UNTYPED_TAG.fullmatch(cell))


def _tag_columns(rows: list[tables.Row]) -> tuple[int, list[int]]:
    """The count of tags in the best column, and the columns that are about as good, the likeliest first."""
    counts, typed, chunks = Counter[int](), set(), set()
    for _, cells in rows:
        for index, cell in enumerate(map(str.strip, cells[:_MAX_COLUMNS]) if len(cells) > 1 else ()):
            if match := TAG.fullmatch(cell):
                counts[index] += 2
                typed.update([index] if match[1] else [])
                chunks.update([index] if _CHUNK_TAG.fullmatch(cell) else [])
            elif UNTYPED_TAG.fullmatch(cell) and (len(cell) > 1 or index == len(cells) - 1):
                counts[index] += 1
    best = max(counts.values(), default=0)
    good = [index for index, count in counts.items() if count >= 0.8 * best]
    return best, sorted(good, key=lambda index: (index in chunks, index not in typed, index == 0, index))


def _named(source: Source, header: Sequence[str], wanted: str | None, names: Sequence[str]) -> int | None:
    name = tables.find_column(header, [wanted] if wanted else names)
    if wanted and header and name is None:
        raise source.error(f'no column "{wanted}" among {", ".join(header):.200}')
    return None if name is None else header.index(name)


def _is_damaged_row(cells: Sequence[str], token: int, tag: int) -> bool:
    """Whether a line above the first good row is a row itself, and so no title."""
    word = _cell(cells, token)
    if word in _TOKEN_NAMES or sum(map(bool, cells)) > max(token, tag) + 1:
        return False
    return (len(word) == 1 and word.isalpha()) or bool(re.fullmatch(r"[A-Za-z][-_]\w+", _cell(cells, tag)))


def _is_tagged_text(rows: list[list[str]], separator: str, width: int, token: int, tag: int) -> bool:
    """Whether these are tokens and tags, perhaps damaged; not prose with an "O" in it, or a table with ids like S-1."""
    tags = [_cell(cells, tag) for cells in rows if len(cells) == width and _is_tag(_cell(cells, tag))]
    if separator == SPACES and width > 2 and len(tags) < 2:
        return False
    if sum(len(cells) <= width and len(_cell(cells, token)) <= 1 for cells in rows) >= 0.8 * len(rows):
        return len(tags) >= 0.1 * len(rows)
    sound = [cell for cell in tags if cell == "O" or re.fullmatch(r"o|.[-_][^\W\d]\D*", cell)]
    if separator == SPACES and len(sound) < 3 and (width > 2 or all(cell.islower() for cell in sound)):
        return False
    return 2 * len(sound) >= len(rows) and sum(len(_cell(cells, token)) for cells in rows) <= 12 * len(rows)


def _layout(source: Source, rows: list[tables.Row], separator: str, candidates: list[int]) -> Layout | None:
    tag = candidates[0]
    tagged = [(line, cells) for line, cells in rows if _is_tag(_cell(cells, tag)) and len(cells) > 1]
    above = [(line, cells) for line, cells in rows if line < tagged[0][0]]
    width = Counter(len(cells) for _, cells in tagged).most_common(1)[0][0]
    others = [index for index in range(width) if index not in candidates] or [int(tag == 0)]
    numbers = [
        index
        for index in others
        if all(re.fullmatch(r"[\d.\-]*", _cell(cells, index)) for _, cells in tagged if len(cells) == width)
    ]
    token = next((index for index in others if index not in numbers), others[0])
    titles = [line for line, cells in above if not _is_damaged_row(cells, token, tag)]
    body = [cells for line, cells in rows if line not in titles]
    if len(titles) > min(_TITLE_ROWS, len(tagged) + 1) or not _is_tagged_text(body, separator, width, token, tag):
        return None
    has_header = above and above[-1][0] in titles and len(above[-1][1]) == width
    header = tuple(cell.strip() for cell in above[-1][1]) if has_header else ()
    named_tag = _named(source, header, source.label_column, _TAG_NAMES)
    named_token = _named(source, header, source.text_column, _TOKEN_NAMES)
    if named_tag is not None and (source.label_column or named_tag in candidates):
        tag = named_tag
    sentence = _named(source, header, None, _SENTENCE_NAMES)
    for index in numbers if not header else ():
        values = [_cell(cells, index) for _, cells in tagged]
        if index < token and 2 * sum(map(str.__eq__, values, values[1:])) >= len(values):
            sentence = index
    start = next((line for line, _ in above if line not in titles), tagged[0][0])
    token = token if named_token is None else named_token
    return Layout(separator, width, token, tag, start, header, sentence, _named(source, header, None, ["MISC"]))


def _is_row(cells: list[str]) -> bool:
    if not any(map(str.strip, cells)) or cells[0].startswith("-DOCSTART-"):
        return False
    return not cells[0].startswith("#") or (cells[0] == "#" and len(cells) > 1 and _is_tag(cells[-1].strip()))


def find_layout(source: Source) -> Layout | None:
    """The layout of a file with a token and a tag on most lines; None for any other file."""
    if tables.is_workbook(source):
        samples = {"\t": next(tables.sheets(source), [])}
    else:
        lines = [(number, line) for number, line in enumerate(source.head_lines(), 1) if len(line) < 1000]
        if not _ANY_TAG.search(source.head) or 2 * sum(len(line) for _, line in lines) < len(source.head):
            return None
        lines = [(number, line) for number, line in lines if line.strip() and not _COMMENT.match(line)][:_SAMPLE_ROWS]
        samples = {mark: [(number, split(line, mark)) for number, line in lines] for mark in _SEPARATORS}
    scored = []
    for separator, sample in samples.items():
        rows = list(islice((row for row in sample if _is_row(row[1])), _SAMPLE_ROWS))
        scored.append((*_tag_columns(rows), separator, rows))
    best, candidates, separator, rows = max(scored, key=lambda score: score[0])
    return _layout(source, rows, separator, candidates) if best else None


def refuse_untagged(source: Source) -> None:
    """Raise if the file has a token a line but next to no tags. It would otherwise pass for text without names."""
    lines = list(islice((row for row in enumerate(source.head_lines(), 1) if row[1].strip()), _SAMPLE_ROWS))
    bare = [(number, line) for number, line in lines if len(line) < 40 and _UNTAGGED.fullmatch(line)]
    if len(bare) >= max(5, 0.8 * len(lines)):
        number, line = bare[0]
        cause = f"a token a line, but no tag in {line.strip()!r} (expected, for example, 绍 B-LOC)"
        raise source.error(f"{cause}; if the file is plain text, pass --from text", number)
