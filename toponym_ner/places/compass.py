"""The rutters' measures: bearings on the compass of 24 points, and watches (更) of sailing."""

import re
import unicodedata

from toponym_ner.glyphs import fold

POINTS = "子癸丑艮寅甲卯乙辰巽巳丙午丁未坤申庚酉辛戌乾亥壬"

# Distinct words elsewhere, so folding leaves them, but on the compass they can only be these points.
_SLIPS = str.maketrans({"已": "巳", "己": "巳", "戍": "戌", "乹": "乾", "亁": "乾", "干": "乾"})
_FIGURES = str.maketrans(
    {"廿": "二十", "廾": "二十", "念": "二十", "卅": "三十", "卌": "四十"}
    | dict(zip("两壹贰叁肆伍陆柒捌玖拾〇", "二一二三四五六七八九十零", strict=True))
)
_DIGIT = "[一二三四五六七八九]"
_EXACT = re.compile(rf"{_DIGIT}百(?:零{_DIGIT}|{_DIGIT}十{_DIGIT}?)?|{_DIGIT}?十{_DIGIT}?|{_DIGIT}")


def normalise(text: str) -> str:
    """`text` folded, with copyists' slips for compass points mended. One character for one."""
    return text.translate({ord(character): fold(character).translate(_SLIPS) for character in set(text)})


def _between(first: float, second: float) -> float | None:
    turn = (second - first + 180) % 360 - 180
    return (first + turn / 2) % 360 if abs(turn) == 15 else None


def degrees(bearing: str) -> tuple[float, ...] | None:
    """The courses that a bearing can mean, clockwise from north, or None where the compass gives it no meaning.

    A point is itself, two neighbours the course between them, two opposites either way along their axis, and two
    neighbouring axes (乾巽巳亥) either way along the axis between them.
    """
    points = normalise(bearing).removeprefix("单").removeprefix("正")
    if not points or any(point not in POINTS for point in points):
        return None
    match [15 * POINTS.index(point) for point in points]:
        case [only]:
            return (only,)
        case [first, second] if abs(first - second) == 180:
            return (first, second)
        case [first, second] if (middle := _between(first, second)) is not None:
            return (middle,)
        case [first, second, third, fourth] if abs(first - second) == abs(third - fourth) == 180:
            if (middle := _between(first, third) or _between(first, fourth)) is not None:
                return (middle, (middle + 180) % 360)
    return None


def watches(phrase: str) -> float | None:
    """The number in a phrase such as 二十七更, 二更半 or 3更. None for a rough one, such as 三四更 or 十餘更."""
    import cn2an  # slow to import

    count, _, rest = unicodedata.normalize("NFKC", fold(phrase)).translate(_FIGURES).partition("更")
    if rest not in ("", "半"):
        return None
    half = 0.5 if rest or count.endswith("半") else 0
    if count == "半":
        return half
    count = re.sub("(?<=[十百])[有又]", "", count).removesuffix("半").removesuffix("个") or ("1" if half else "")
    if re.fullmatch(r"\d+(\.\d+)?", count):
        total = float(count) + half
    elif _EXACT.fullmatch(count):
        total = float(cn2an.cn2an(count, "normal")) + half
    else:
        return None
    return int(total) if total.is_integer() else total
