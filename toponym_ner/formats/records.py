"""Files that hold one record for each document: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from toponym_ner.documents import Document, Span
from toponym_ner.formats.source import MAX_BYTES, MAX_DEPTH, Source, count_line_ends
from toponym_ner.formats.tables import find_column

TEXT_COLUMNS = ("text", "content", "passage", "sentence", "正文", "原文", "文本", "内容", "內容", "句子")

_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_NAMES_CELL = re.compile(r'\[\s*\{(?=[^{}]*"start(?:_offset)?"\s*:)(?=[^{}]*"labels?"\s*:)')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@dataclass(frozen=True)
class Record:
    """One object, or a table's row of strings. `tag_names` holds the names of integer tags, by field."""

    source: Source
    line: int
    fields: dict[str, Any]
    tag_names: Mapping[str, list[str]] | None = None
    is_row: bool = False

    def find(self, names: Sequence[str]) -> str | None:
        """The first of `names` that is a field, however it is spelled."""
        return names[0] if names[0] in self.fields else find_column(self.fields, names)

    def text(self, *other_names: str) -> tuple[str, str]:
        """The name of the field that holds the text, and the text."""
        wanted = self.source.text_column
        name = self.find([wanted] if wanted else (*TEXT_COLUMNS, *other_names))
        if name is None:
            cause = f'no "{wanted or "text"}" among the fields {", ".join(self.fields):.100}'
            raise self.source.error(f"{cause}; name the text's with --text_column_name", self.line)
        if not isinstance(self.fields[name], str):
            raise self.source.error(f'"{name}" should be a string, not {self.fields[name]!r:.40}', self.line)
        return name, self.fields[name]

    def items(self, value: Any, what: str, kinds: type | tuple[type, ...] = dict) -> list[Any]:
        """`value`, which must be null or a list of `kinds`."""
        if value is not None and not (isinstance(value, list) and all(isinstance(item, kinds) for item in value)):
            raise self.source.error(f"{value!r:.60} is not a list of {what}", self.line)
        return value or []

    def document(self, text: str, spans: tuple[Span, ...], used: Iterable[str | None]) -> Document:
        """A document with this record's id, which carries the fields that are not `used`."""
        key = next((key for key in ("id", "ID", "Id") if key in self.fields), None)
        left_out = {key, *used}
        meta = {name: value for name, value in self.fields.items() if name not in left_out}
        return Document(text, spans, "" if key is None or self.fields[key] is None else str(self.fields[key]), meta)


def with_meta(fields: dict[str, Any], meta: Mapping[str, Any], reserved: Iterable[str] = ()) -> dict[str, Any]:
    """`fields` followed by `meta`, whose names get the prefix `meta_` where they clash."""
    merged = dict(fields)
    for name, value in meta.items():
        while name in merged or name in reserved:
            name = f"meta_{name}"
        merged[name] = value
    return merged


def to_json(value: Any) -> str:
    """One line of JSON, with Chinese as itself."""
    line = json.dumps(value, ensure_ascii=False, default=str)
    # Some programs end a line at these too.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def write_array(values: Iterable[Any], file: TextIO) -> None:
    """Stream a JSON array, one item a line."""
    file.write("[")
    for index, value in enumerate(values):
        file.write(("," if index else "") + "\n" + to_json(value))
    file.write("\n]\n")


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        groups = (item.values() if isinstance(item, dict) else item for item in level)
        if not (level := [child for group in groups for child in group if isinstance(child, dict | list)]):
            return False
    return True


def _objects(source: Source, text: str, first_line: int) -> Iterator[Record]:
    """The objects in `text`, which stand side by side or in arrays."""
    line, counted, in_array = first_line, 0, False
    position = _skip_space(text, 0)
    while position < len(text):
        line, counted = line + count_line_ends(text, counted, position), position
        if text[position] in (",]" if in_array else "["):
            in_array, end = text[position] != "]", position + 1
        else:
            try:
                value, end = _DECODER.raw_decode(text, position)
                if not isinstance(value, dict):
                    raise ValueError('expected an object such as {"text": "归至绍兴。"}')
                if text.count("[", position, end) + text.count("{", position, end) > MAX_DEPTH and _is_too_deep(value):
                    raise RecursionError
                if _SURROGATE.search(text, position, end):
                    to_json(value).encode()
            except json.JSONDecodeError as error:
                line += count_line_ends(text, position, min(error.pos, len(text.rstrip())))
                raise source.error(f"not valid JSON: {error.msg.removesuffix(' at')}", line) from None
            except UnicodeError:
                raise source.error("a \\u escape gives half of a character beyond U+FFFF", line) from None
            except RecursionError:
                raise source.error(f"nested more than {MAX_DEPTH} deep", line) from None
            except ValueError as error:
                raise source.error(str(error), line) from None
            yield Record(source, line, value)
        position = _skip_space(text, end)
    if in_array:
        raise source.error("not valid JSON: the file ends before the closing ]", line)


def row_record(source: Source, line: int, row: Mapping[str, str]) -> Record:
    """A table's row. A cell with names in JSON, as in Label Studio's CSV, gives their list."""
    fields: dict[str, Any] = dict(row)
    for name, cell in row.items():
        if _NAMES_CELL.match(cell):
            fields[name] = [record.fields for record in _objects(source, cell, line)]
    return Record(source, line, fields, is_row=True)


def _parquet_records(source: Source) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with source.open() as file:
            table = pyarrow.parquet.ParquetFile(file)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            if any(group.total_byte_size > 4 * MAX_BYTES for group in groups):
                raise ValueError("a row group unpacks to more than 1 GB")
            info = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}")).get("info", {})
            names = {}
            for column, feature in info.get("features", {}).items():
                inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
                if isinstance(inner, dict) and "names" in inner:
                    names[column] = list(map(str, inner["names"]))
            rows = (row for batch in table.iter_batches(256) for row in batch.to_pylist())
            yield from (Record(source, line, row, names) for line, row in enumerate(rows, 1))
    except (pyarrow.ArrowException, OSError, ValueError, AttributeError, TypeError, LookupError) as error:
        raise source.error(f"not a readable Parquet file ({' '.join(str(error).split())})") from None


def is_parquet(source: Source) -> bool:
    """Whether the file is Parquet, whatever its name."""
    return source.sample.startswith(b"PAR1\x15")


def read_records(source: Source) -> Iterator[Record]:
    """The records of a JSON, JSON Lines or Parquet file. The last two are streamed."""
    if is_parquet(source):
        yield from _parquet_records(source)
    elif re.match(r"\s*\{[^\r\n]*(\}[ \t]*[\r\n]+\{|\Z)", source.head):
        for line, text in enumerate(source.lines(), 1):
            yield from _objects(source, text, line)
    else:
        yield from _objects(source, source.text, 1)
