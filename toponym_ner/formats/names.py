"""The other names by which users know the formats."""

import re
from collections.abc import Collection

from toponym_ner.errors import InputError

COLUMN_SUFFIXES = (".conll", ".bio", ".iob", ".iob2", ".bioes", ".bmes")

_ALIASES = {
    "txt": "text",
    "plain": "text",
    "jsonlines": "jsonl",
    "json": "jsonl",
    "parquet": "jsonl",
    "conll": "columns",
    "bio": "columns",
    "xml": "tei",
    "html": "markus",
    "csv": "table",
    "tsv": "table",
    "xlsx": "table",
}


def format_named(name: str, formats: Collection[str]) -> str:
    """The one of `formats` that `name` means."""
    by_letters = {format.replace("-", ""): format for format in formats}
    letters = re.sub(r"[-_ ]", "", name.lower())
    if found := by_letters.get(letters) or by_letters.get(_ALIASES.get(letters, "")):
        return found
    raise InputError(f'unknown format "{name}" (expected one of {", ".join(formats)})')
