"""From the offsets that annotation tools write to spans: checked, in code points, and without overlaps."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any

from toponym_ner.documents import Span
from toponym_ner.formats.source import Source

OVERLAPS = "names left out because they contain or cross a shorter one"

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

Reading = Callable[[int], int]  # from a file's offset to a code point offset; -1 if it has none


@dataclass(frozen=True, slots=True)
class Mark:
    """A name as a file gives it. `quote` is the file's own copy of the name, if it has one."""

    start: int
    end: int
    label: str
    quote: str | None = None
    line: int | None = None


def checked_mark(source: Source, line: int, start: Any, end: Any, label: Any, quote: Any = None) -> Mark:
    """A mark from values of any type, as JSON holds them."""
    start, end = (int(at) if isinstance(at, str) and at.isdecimal() and len(at) < 20 else at for at in (start, end))
    if not all(type(offset) is int or (type(offset) is float and offset.is_integer()) for offset in (start, end)):
        raise source.error(f"a name needs whole numbers for its start and end, not {start!r:.30} and {end!r:.30}", line)
    if not isinstance(label, str) or not label.strip():
        raise source.error(f"the name at [{start}, {end}) needs a label such as LOC, not {label!r:.30}", line)
    return Mark(int(start), int(end), label, quote if isinstance(quote, str) else None, line)


def to_utf16(text: str) -> Reading:
    """From code points to the UTF-16 units that browsers count."""
    astral = [match.start() for match in _ASTRAL.finditer(text)]
    return lambda offset: offset + bisect_left(astral, offset)


def from_utf16(text: str) -> Reading:
    """From UTF-16 units to code points."""
    astral = [match.start() + before for before, match in enumerate(_ASTRAL.finditer(text))]

    def reading(offset: int) -> int:
        before = bisect_left(astral, offset)
        return -1 if before and astral[before - 1] == offset - 1 else offset - before

    return reading


def _units(text: str, marks: Sequence[Mark]) -> Iterator[Iterable[Reading]]:
    """Ways to read the offsets, the likeliest first: each has a reading for every mark."""
    yield repeat(int)
    yield repeat(utf16 := from_utf16(text))
    # The offsets were counted with CRLF as one character, or with a byte order mark as one.
    breaks = [match.start() - before for before, match in enumerate(re.finditer("\r\n", text))]
    yield repeat(lambda offset: offset + bisect_left(breaks, offset))
    yield repeat(lambda offset: offset - 1)
    # Imported predictions keep their code points beside the names that an older Label Studio counts in UTF-16.
    yield [utf16 if _fault(text, mark, int) else int for mark in marks]


def _fault(text: str, mark: Mark, reading: Reading) -> str | None:
    start, end = reading(mark.start), reading(mark.end)
    if not 0 <= start < end <= len(text):
        return f"[{mark.start}, {mark.end}) is not a stretch of the text, which has {len(text)} characters"
    if mark.quote is None or (len(mark.quote) == end - start and text.startswith(mark.quote, start)):
        return None
    # Tools differ in how they quote the line breaks in a name.
    if "".join(mark.quote.replace("\\n", "").split()) == "".join(text[start:end].replace("\\n", "").split()):
        return None
    return f"[{mark.start}, {mark.end}) is {text[start:end]!r:.40} in the text, but the file says {mark.quote!r:.40}"


def locate(source: Source, text: str, marks: Sequence[Mark]) -> list[Span]:
    """The spans of `marks`, in the same order. Another unit than code points is taken only if the quotes prove it."""
    quoted = all(mark.quote for mark in marks)
    for readings in _units(text, marks) if quoted else [repeat(int)]:
        if not any(map(_fault, repeat(text), marks, readings)):
            ranges = [
                (read(mark.start), read(mark.end), mark.label) for mark, read in zip(marks, readings, strict=False)
            ]
            # Checked before slicing: many long names on top of each other would fill the memory.
            if sum(end - start for start, end, _ in ranges) > 100 * len(text) + 10**6:
                raise source.error("the names overlap more than 100 deep", marks[0].line)
            return [Span(start, end, label, text[start:end]) for start, end, label in ranges]
    raise next(source.error(fault, mark.line) for mark in marks if (fault := _fault(text, mark, int)))


def flatten(source: Source, spans: Iterable[Span], line: int | None = None) -> tuple[Span, ...]:
    """`spans` in order and without overlaps: the shorter name wins, then the earlier. The losers are counted."""
    ordered = sorted(spans, key=lambda span: span.start)
    if all(first.end <= second.start for first, second in pairwise(ordered)):
        return tuple(ordered)
    taken, kept = bytearray(max(span.end for span in ordered)), []
    for span in sorted(ordered, key=lambda span: span.end - span.start):
        # Those kept so far are no longer than this one, so one of them may lie wholly inside it.
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    source.note(OVERLAPS, line, len(ordered) - len(kept))
    return tuple(sorted(kept, key=lambda span: span.start))
