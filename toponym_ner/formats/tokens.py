"""Token lists, as in the Hub's token-classification datasets: {"tokens": [...], "ner_tags": [...]}."""

import re
from typing import Any

from toponym_ner.documents import Document
from toponym_ner.formats.records import Record
from toponym_ner.formats.tags import TAG, document_from_tags

TOKEN_COLUMNS = ("tokens", "words", "chars")

_TAG_COLUMNS = ("ner_tags", "tags", "labels", "ner", "label", "tag")
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*+)'?|"((?:[^"\\]|\\.)*+)"?""")


def _split(value: Any) -> Any:
    """A list as a table's cell holds it: printed as by Python, or with spaces between the items."""
    if not isinstance(value, str):
        return value
    if value.startswith(("['", '["')) and value.endswith("]"):
        return [re.sub(r"""\\(['"\\])""", r"\1", single or double) for single, double in _QUOTED.findall(value)]
    return value.split()


def _fields(record: Record) -> tuple[str | None, str | None]:
    text_column, label_column = record.source.text_column, record.source.label_column
    return (
        record.find([text_column] if text_column else (*TOKEN_COLUMNS, "text", "sentence")),
        record.find([label_column] if label_column else _TAG_COLUMNS),
    )


def matches(record: Record) -> bool:
    """Whether the record has tokens in place of a text, or a text with a tag for each token."""
    token_field, tag_field = _fields(record)
    if token_field is None:
        return False
    tags = _split(record.fields[tag_field]) if tag_field else None
    if isinstance(tags, list) and tags and isinstance(tags[0], str) and TAG.fullmatch(tags[0]):
        return True
    if isinstance(record.fields[token_field], list):
        return token_field == "text" or "text" not in record.fields or bool(tags and type(tags) is list)
    return token_field.lower() in TOKEN_COLUMNS and record.find(["text"]) is None


def parse(record: Record) -> Document:
    """The document of a record with tokens and, perhaps, tags."""
    source = record.source
    token_field, tag_field = _fields(record)
    if token_field is None:
        raise source.error("no list of tokens; name its field with --text_column_name", record.line)
    value = record.fields[token_field]
    tokens = record.items(_split(value), "tokens", str)
    if not source.labelled:
        tags = ["O"] * len(tokens)
    elif tag_field is None:
        raise source.error("tokens but no tags; name their field with --label_column_name", record.line)
    else:
        tags = record.items(_split(record.fields[tag_field]), "tags", (str, int))
        if isinstance(value, str) and len(tokens) != len(tags) == len(value):
            tokens = list(value)
    names = (record.tag_names or {}).get(tag_field or "")
    joined = document_from_tags(tokens, tags, names=names, path=source.path, line=record.line)
    return record.document(joined.text, joined.spans, [token_field, tag_field])
