"""The terms of a rutter, which are places, bearings and watches, each with the words that lead up to it."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, cast

from toponym_ner.documents import Span
from toponym_ner.places.compass import POINTS, degrees, normalise

_PLACE, _MORE = "\ufff9", "\ufffa"  # stand for the first and the other characters of a name
_POINT = f"[{POINTS}]"
_FIGURE = r"[\d一二两三四五六七八九十廿廾卅卌百零〇壹贰叁肆伍陆柒捌玖拾]"
_TENS_AND = rf"{_FIGURE}?[十百][有又]"  # 十有二 is twelve
_LINES = rf"(?:{_FIGURE}{{1,2}}|半)线"
_TERM = re.compile(
    rf"""(?=[{_PLACE}{POINTS}单正念半数更]|{_FIGURE})(?:(?P<place>{_PLACE}{_MORE}*)
    |(?P<watches>(?:(?:念|{_TENS_AND})?{_FIGURE}{{1,6}}(?:(?:[.．]|[至到或、~～-]){_FIGURE}{{1,3}})?[余多几]?个?半?|半个?|数|(?=更半))
        更(?!路簿|路经)(?:半(?!转)|[余多])?)
    |(?P<bearing>(?:单|正(?={_POINT}针))?(?:{_POINT}{{4}}|{_POINT}{{1,3}})
        (?:针?[，,]?[兼添加搭](?:{_LINES}{_POINT}{{0,2}}|{_POINT}{{1,2}}(?:{_LINES})?)|{_LINES}{_POINT}{{0,2}})?))""",
    re.VERBOSE,
)
_STEER = re.compile(r"[用使驶驾]")
_AIM = re.compile(r"[行对向转回放或及]")
_NEEDLE = re.compile(
    rf"针|[方向字]|相?对|[，,、]?[约有行使驶到]{{0,2}}(?:(?:{_TENS_AND})?{_FIGURE}{{1,6}}|半)更|[及或并、]单?{_POINT}{{1,2}}针"
)
# An editor's or a copyist's gloss, such as a reef's modern name.
_GLOSS = re.compile(r"[(（][^()（）更针用]{0,40}[)）]")
_BREAK = re.compile(r"\r\n|[\r\n\u2028\u2029]")
# White space, and the marks with which editors set off names and bearings.
_BLANKS = r"\s\u200b-\u200d\u2060\ufeff“”‘’「」『』【】\""
BLANK = re.compile(f"[{_BLANKS}]+")
_INK = re.compile(f"[^{_BLANKS}]+")
_DATE = re.compile("[甲乙丙丁庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]")

Kind = Literal["place", "bearing", "watches"]


@dataclass(frozen=True, slots=True)
class Term:
    """A term at [start, end) of the document. `text` is as written, without white space.

    `lines` holds the folded words since the last term, split where the lines break; `lead` is the same, joined.
    """

    kind: Kind
    start: int
    end: int
    text: str
    lead: str
    lines: tuple[str, ...]


def _squeeze(text: str) -> str:
    return BLANK.sub("", text)


def _mask(text: str, places: Sequence[Span]) -> str:
    """`text` folded, with names masked and glosses blanked. Offsets do not move."""
    text = normalise(text).replace(_PLACE, " ").replace(_MORE, " ")
    parts: list[str] = []
    previous = 0
    for span in places:
        lead = text[previous : span.start]
        # The fishermen named reefs after bearings, so a tagger may take the second 乙辛 in 去乙辛，用乙辛 for a place.
        if _STEER.match(lead.rstrip()[-1:]) and degrees(span.name):
            parts += lead, text[span.start : span.end]
        else:
            parts += lead, (_PLACE + _MORE * len(span.text))[: len(span.text)]
        previous = span.end
    masked = "".join([*parts, text[previous:]])
    return _GLOSS.sub(lambda gloss: gloss[0] if degrees(gloss[0][1:-1]) else " " * len(gloss[0]), masked)


def _is_bearing(match: re.Match[str]) -> bool:
    """Whether these compass points are a bearing here: they also write dates, and everyday words such as 子 and 未."""
    before = match.string[max(0, match.start() - 1) : match.start()]
    needle = _NEEDLE.match(match.string, match.end())
    if (needle and needle[0] == "针") or (match[0][0] == "单" and (needle or _STEER.match(before))):
        return True
    if len(match[0]) == 1:
        return bool(needle and _STEER.match(before))
    if needle and needle[0].endswith("更") and before in (_PLACE, _MORE) and not _DATE.fullmatch(match[0]):
        return True
    return bool(_STEER.match(before) or ((needle or _AIM.match(before)) and (degrees(match[0]) or "线" in match[0])))


def _matches(squeezed: str) -> Iterator[re.Match[str]]:
    return (match for match in _TERM.finditer(squeezed) if match.lastgroup != "bearing" or _is_bearing(match))


def find_terms(text: str, places: Sequence[Span]) -> Iterator[Term]:
    """The terms of `text` in order, or none if it has no bearing and no watches.

    Line breaks and indentation may fall anywhere, even inside a word.
    """
    masked = _mask(text, places)
    squeezed = _squeeze(masked)
    if not any(match.lastgroup != "place" for match in _matches(squeezed)):
        return
    offsets = array("q", chain.from_iterable(range(*run.span()) for run in _INK.finditer(masked)))
    names = {span.start: span.name for span in places}
    previous = 0
    for match in _matches(squeezed):
        start, end = offsets[match.start()], offsets[match.end() - 1] + 1
        lines = tuple(map(_squeeze, _BREAK.split(masked[previous:start])))
        written = names[start] if match["place"] else "".join(text[i] for i in offsets[match.start() : match.end()])
        yield Term(cast(Kind, match.lastgroup), start, end, written, "".join(lines), lines)
        previous = end
