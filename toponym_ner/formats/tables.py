"""Rows of CSV, TSV and xlsx files as people save them, and CSV that is safe to open in Excel."""

import csv
import datetime
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from toponym_ner.formats.source import MAX_BYTES, Source

MAX_CELLS = 50_000_000  # in the rectangle that holds a sheet's cells

Row = tuple[int, list[str]]  # the line on which a row starts, and its cells

_HEADER_ROWS = 30
_CELL = re.compile(rb"""<(?:\w+:)?(?:c|row)\s[^<>]{0,200}?\br=["']([A-Za-z]{0,9})(\d{1,12})""")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def _key(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", name[:200]).casefold()


def find_column(header: Iterable[str], names: Iterable[str]) -> str | None:
    """The cell of `header` that is the first of `names` present, ignoring letter case, spaces, `_` and `-`."""
    return _find_column(tuple(header), tuple(names))


@lru_cache(maxsize=256)  # asked again for every record of a file
def _find_column(cells: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    by_key = {_key(cell): cell for cell in reversed(cells)}
    return next((name if name in cells else by_key[_key(name)] for name in names if _key(name) in by_key), None)


def is_workbook(source: Source) -> bool:
    """Whether the file is an Excel workbook, whatever its name."""
    return source.sample.startswith(b"PK\x03\x04")


def _check_workbook(source: Source) -> None:
    """Refuse a workbook that would not fit in memory. The library fills the whole rectangle around the cells."""
    source.check_size()
    with source.open() as file, zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise source.error("a zip archive but not an xlsx workbook; unpack it, or save it as text or xlsx")
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise source.too_large("unpacked, the workbook")
        for member in archive.infolist():
            height, letters = 0, {b"A"}
            for cell in _CELL.finditer(archive.read(member)):
                if cell[1]:
                    height = max(height, int(cell[2]))
                    letters.add(cell[1].upper())
            width = max(sum((c - 64) * 26**power for power, c in enumerate(reversed(name))) for name in letters)
            if height * width > MAX_CELLS:
                raise source.error(f"a sheet spans more than {MAX_CELLS:,} cells; delete stray cells far from the rest")


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def sheets(source: Source) -> Iterator[list[Row]]:
    """The rows of each sheet of a workbook, empty ones included."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_workbook(source)
        with source.open() as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                yield [(line, [_cell_text(value) for value in row]) for line, row in enumerate(rows, 1)]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise source.error(f"not a readable xlsx workbook ({error})") from None


def _csv_rows(source: Source, lines: Iterable[str], delimiter: str, quoted: bool, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(2**28)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        strict=strict,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"the quotation marks in this row do not pair up ({error})", line) from None


def _find_header(rows: Iterable[Row], names: Collection[str]) -> tuple[int, int, int]:
    """How well the best of the first rows serves as a header: its known names, its width, and minus its line."""
    keys = set(map(_key, names))
    scores = [
        (len(keys.intersection(map(_key, cells))), sum(bool(cell.strip()) for cell in cells), -line)
        for line, cells in islice(rows, _HEADER_ROWS)
    ]
    return max(scores, default=(0, 0, 0))


def _dialect(source: Source, names: Collection[str]) -> tuple[tuple[int, int, int], str]:
    delimiters = "\t,;|" if source.path.suffix.lower() == ".tsv" else ",\t;|"
    lines = source.head_lines()
    scores = [(_find_header(_csv_rows(source, lines, mark, True, False), names), mark) for mark in delimiters]
    return max(scores, key=lambda score: score[0][:2])


def has_header(source: Source, names: Collection[str]) -> bool:
    """Whether a text file starts with rows of equal width, the first of which has one of `names`."""
    (known, width, line), delimiter = _dialect(source, names)
    rows = islice(_csv_rows(source, source.head_lines(), delimiter, True, False), _HEADER_ROWS)
    widths = [len(cells) for start, cells in rows if start >= -line and any(cells)]
    return known > 0 and width > 1 and -line <= 5 and widths.count(widths[0]) >= max(2, 0.8 * len(widths))


def _text_rows(source: Source, names: Collection[str]) -> Iterator[Row]:
    _, delimiter = _dialect(source, names)
    # Excel quotes cells in tab-separated files too; most scripts do not, and then a quote is just a character.
    quoted = delimiter != "\t" or not re.search(r'(?:^|[\t\r\n])"[^"\t\r\n]*(?:"[^"\t\r\n]|\t[^"]*\Z)', source.head)
    return _csv_rows(source, source.lines(), delimiter, quoted, True)


def _records(source: Source, header: list[str], rows: Iterable[Row]) -> Iterator[tuple[int, dict[str, str]]]:
    columns: dict[str, int] = {}
    for index, cell in enumerate(header):
        name = cell.strip() or f"column {index + 1}"
        columns[f"{name} {index + 1}" if name in columns else name] = index
    for line, cells in rows:
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if any(map(str.strip, cells[len(header) :])):
            raise source.error(f"{len(cells)} cells under a header of {len(header)}; quote cells with separators", line)
        cells = cells + [""] * (len(header) - len(cells))
        yield (
            line,
            {name: cells[index].strip(" ") for name, index in columns.items() if cells[index] or header[index].strip()},
        )


def read_table(
    path: Source | str | os.PathLike[str], names: Collection[str], *, encoding: str | None = None, hint: str = ""
) -> Iterator[tuple[int, dict[str, str]]]:
    """Stream the rows of a CSV, TSV or xlsx file, each as its line number and its cells by column name.

    The header is the row near the top that has the most of `names`, compared as `find_column` does. What stands above
    it, empty rows, and sheets without such a header are skipped. `hint` is added to the error if there is no header.
    """
    source = path if isinstance(path, Source) else Source(Path(path), encoding)
    found = False
    tables: Iterable[Iterable[Row]] = sheets(source) if is_workbook(source) else [_text_rows(source, names)]
    for table in tables:
        rows = iter(table)
        top = list(islice(rows, _HEADER_ROWS))
        known, _, line = _find_header(top, names)
        if known:
            found = True
            index = [start for start, _ in top].index(-line)
            yield from _records(source, top[index][1], chain(top[index + 1 :], rows))
        elif any(any(cells) for _, cells in top):
            source.note("sheets skipped because they have no known header")
    if not found:
        raise source.error(f"no header row with a column named {' or '.join(islice(names, 6))}{hint}")


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[Any]], *, delimiter: str = ",") -> None:
    """Write CSV that Excel opens as UTF-8, and in which no text is a formula. Open `file` with `newline=""`."""
    file.write("\ufeff")
    csv.writer(file, delimiter=delimiter).writerows(
        ["'" + cell if isinstance(cell, str) and _is_formula(cell) else cell for cell in row]
        for row in chain([header], rows)
    )


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not re.fullmatch(r"-\d+(\.\d+)?", cell)
