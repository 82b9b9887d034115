"""What the words between two terms say. Every pattern is matched against folded text, which is simplified."""

import re
from typing import Literal

from toponym_ner.places.terms import Term

_QUARTER = "正?[东南西北]{1,2}"
_STOP = "，,、。．.；;：:！!？?"
_WIND = re.compile(f"{_QUARTER}风")
# Words that cannot be a name that the tagger missed.
_ROUTINE = re.compile(
    rf"(?:打水|水深)[^{_STOP}]{{1,6}}?[托丈尺]|[沙泥石]{{1,2}}地|是?正路|为准|有.?礁|出水|仔细|港口|出港|[开放过半]洋潮?"
    rf"|{_QUARTER}[风边面]?|[自从由离至到]?[此这][山处]?|[{_STOP}]|[\W\d]"
    "|[针船舟舡开行用使驶驾约有又再转回即便就直可乃则却若如遇或及并以外内中边过收到至取见平去往上下时后对向相方半的了与同落返赴]"
)
_FROM = re.compile("[自从由离沿循在]$")
_VIA = re.compile("(?:经过?|不见|[名曰叫有号为即似望防避]|[内外边面]是)$")
_BOUND_FOR = re.compile("(?:[去往回返赴向]|[上下落过与同对]|至|到|驶|放)[至到去往]?$")
_ARRIVES = re.compile(rf"(?:[取见平收至到抵达进入出是过往去回上下]|收入)了?(?:[{_STOP}]?{_QUARTER}[边面]?)?$")
_MISSED_ARRIVAL = re.compile(f"[取至到见平收]([^{_STOP}]+)")
_MISSED_ORIGIN = re.compile(f"[自从由]([^{_STOP}]{{1,10}})[{_STOP}]?[用使驶]?$")
_SENTENCE = re.compile("[。；;\n]")
_REACH = 60  # characters; words farther than this from a term say nothing about it

Role = Literal["from", "to", "and", "aside", "subject"]


def is_routine(words: str) -> bool:
    """Whether `words` are only the stock words of sailing directions."""
    return not _ROUTINE.sub("", words)


def closes_directions(words: str) -> bool:
    """Whether the words after a count of watches end a leg or begin the next, unlike those in 三更乃寝."""
    return is_routine(re.split(rf"[\s{_STOP}自从由收]", words)[0])


def role(place: Term) -> Role:
    """What the words before a place make of it."""
    lead = place.lead[-_REACH:]
    if _FROM.search(lead):
        return "from"
    if lead in ("及", "并", "和", "、", "或"):
        return "and"
    if _VIA.search(lead) and not opens_paragraph(place):
        return "aside"
    return "to" if _ARRIVES.search(lead) or _BOUND_FOR.search(lead) else "subject"


def names_a_passage(place: Term) -> bool:
    """Whether `place` follows the last one as B follows A in "A 至 B", ahead of the directions for getting there."""
    if "。" in place.lead or not _BOUND_FOR.search(place.lead[-_REACH:]):
        return False
    return is_routine(place.lead) or (len(place.lead) <= 3 and len(place.lines) == 1)  # as in A 東頭去 B


def wind(bearing: Term) -> str | None:
    """The wind named just before a bearing."""
    winds = _WIND.findall(bearing.lead[-_REACH:])
    return winds[-1] if winds else None


def offers_choice(bearing: Term) -> bool:
    """Whether a bearing is brought in as another way to sail the same stretch."""
    return "或" in bearing.lead


def turns(term: Term) -> bool:
    """Whether the words before a term say that the ship goes on from where it was."""
    return bool(re.search("[转又再却后此]|[放开半]洋", term.lead))


def ends_voyage(term: Term) -> bool:
    """Whether the words before a term end the voyage, with 收, or begin the way back."""
    return bool(re.search("收|(?<![转潮])回", term.lead))


def opens_paragraph(term: Term) -> bool:
    """Whether an empty line comes before the term."""
    return "" in term.lines[1:-1]


def misses_arrival(term: Term) -> bool:
    """Whether the words before a term reach some place that is not tagged."""
    return any(not is_routine(words) for words in _MISSED_ARRIVAL.findall(term.lead))


def misses_origin(term: Term, *, after_leg: bool) -> bool:
    """Whether the words before a term set out from some place that is not tagged.

    They do after 自; and after a finished leg, where a new line or sentence opens with a few unknown characters.
    """
    if (match := _MISSED_ORIGIN.search(term.lead[-_REACH:])) and not is_routine(match[1]):
        return True
    if not after_leg or is_routine(term.lead):
        return False
    *earlier, last = _SENTENCE.split("\n".join(term.lines))
    if not earlier or not is_routine("".join(earlier)) or last.startswith(("船", "行", "若", "如", "遇", "有")):
        return False
    return 0 < len(_ROUTINE.sub("", last)) <= 6
