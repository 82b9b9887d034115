"""Tag sequences in any scheme (BIO, IOB1, BIOES, BMES, BILOU) to documents."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError

TAG = re.compile(r"[Oo]|([BIMELSUbimelsu])[-_](\S.*)")
UNTYPED_TAG = re.compile(r"[BIMELSUbimelsu][-_]?")

_ROLES = {"M": "I", "L": "E", "U": "S"}
_CHINESE = re.compile("[\u2e80-\ua4cf\ue000-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str]:
    """A tag's role, one of B, I, E, S and O, and its label."""
    if match := TAG.fullmatch(tag.strip()):
        role = (match[1] or "O").upper()
        return _ROLES.get(role, role), match[2] or ""
    problem = "has no type" if UNTYPED_TAG.fullmatch(tag.strip()) else "is not of a known scheme"
    raise InputError(f'tag "{tag[:40]}" {problem} (expected, for example, B-LOC)')


def _spaces(tokens: Sequence[str]) -> list[bool]:
    """Whether a space follows each token: between Latin words, but never between characters given one by one."""
    if max(map(len, tokens), default=0) <= 1:
        return [False] * len(tokens)
    chinese = _CHINESE.search("".join(tokens))

    def apart(left: str, right: str) -> bool:
        edges = left[-1:] + right[:1]
        if chinese:
            return len(left + right) > 2 and len(edges) == 2 and edges.isalnum() and not _CHINESE.search(edges)
        return len(edges.strip()) == 2

    return [*(apart(left, right) for left, right in pairwise(tokens)), False]


def _name_of(tag: Any, names: Sequence[str] | None) -> str:
    if isinstance(tag, str):
        return tag
    if type(tag) is int and names is None:
        raise InputError(f"tag {tag} is a number, and nothing names it; use tags such as B-LOC, or a ClassLabel column")
    if type(tag) is not int or names is None or not 0 <= tag < len(names):
        raise InputError(f"{tag!r:.40} is not a tag (expected, for example, B-LOC)")
    return names[tag]


def document_from_tags(
    tokens: Sequence[str],
    tags: Sequence[str | int],
    *,
    names: Sequence[str] | None = None,
    spaces: Sequence[bool] | None = None,
    id: str = "",
    meta: Mapping[str, Any] | None = None,
    path: Path | None = None,
    line: int | None = None,
) -> Document:
    """Join `tokens` into a text, and turn `tags` into its spans.

    `names` gives the meaning of integer tags, and `spaces` says which tokens a space follows, where the file tells.
    A tag that continues no name starts one, as in IOB1. Errors cite `path` and `line`.
    """
    if len(tokens) != len(tags):
        raise InputError(f"{len(tokens)} tokens but {len(tags)} tags", path, line)
    try:
        parsed = [(index, *parse_tag(_name_of(tag, names))) for index, tag in enumerate(tags) if tag != "O"]
    except InputError as error:
        raise InputError(str(error), path, line) from None
    runs: list[tuple[int, int, str]] = []
    continues_at = -1
    for index, role, label in parsed:
        if role in "IE" and index == continues_at and label.casefold() == runs[-1][2].casefold():
            runs[-1] = (runs[-1][0], index, runs[-1][2])
        elif role != "O":
            runs.append((index, index, label))
        continues_at = index + 1 if role in "BI" else -1
    spaces = _spaces(tokens) if spaces is None else spaces
    pieces = tokens
    if any(spaces):
        pieces = [token + " " * space for token, space in zip(tokens[:-1], spaces, strict=False)] + [tokens[-1]]
    text, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    ranges = [(starts[first], starts[last] + len(tokens[last]), label) for first, last, label in runs]
    spans = tuple(Span(start, end, label, text[start:end]) for start, end, label in ranges if start < end)
    return Document(text, spans, id, meta or {}, path)
