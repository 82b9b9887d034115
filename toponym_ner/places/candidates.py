"""Which places a name could mean, and how likely each is before its context is known."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from toponym_ner.documents import Place
from toponym_ner.places.gazetteer import Entry, name_key

Years = tuple[int, int]
Point = tuple[float, float, float]

# All weights are odds against an ordinary county of the right name and period.
_PROVINCE, _CAPITAL, _PREFECTURE, _COUNTY, _POST = 100.0, 30.0, 4.0, 1.0, 0.5
_KINDS = {
    "省": (_PROVINCE, "sheng province xingsheng xingzhongshusheng buzhengsi 行省 布政司 行中书省 region independent"),
    "京": (_CAPITAL, "capital 都城"),
    "府": (_PREFECTURE, "fu prefecture junminfu 军民府"),
    "路": (_PREFECTURE, "lu"),
    "郡": (_PREFECTURE, "jun commandery"),
    "州": (3.0, "zhou zhilizhou 直隶州"),
    "县": (_COUNTY, "xian county"),
    "市": (_COUNTY, "shi city"),
    "厅": (_COUNTY, "ting zhiliting 直隶厅"),
    "军": (_COUNTY, ""),
    "卫": (_POST, "wei"),
    "镇": (_POST, "zhen town"),
}
_KIND_OF = {word: kind for kind, (_, words) in _KINDS.items() for word in (kind, *words.split())}
_SUFFIXES = ("行中书省", "布政司", "直隶州", "直隶厅", "军民府", "行省", *"省府路郡州县市厅军卫镇")
_WALLS = ("府城", "县城", "州城", "郡城", "城")

_OTHER_SUFFIX, _FIRST_CHARACTER, _NAMED_AFTER = 0.3, 0.25, 0.1
_EARLIER, _LATER = 0.01, 0.004  # old names live on in writing
_FLEETING = 0.2
# The odds that a name means something that the gazetteer lacks.
_UNLISTED, _UNLISTED_SHORT, _UNLISTED_WORD = 0.03, 0.8, 60.0
# On their own, these are old states, regions or plain words far more often than short forms.
_WORDS = frozenset("吴越楚蜀秦晋齐鲁燕赵魏韩宋卫郑陈梁周唐汉夏商辽金元明江河湖海山川东南西北中京广闽粤浙淮湘巴胡夷")
_SAME_SPOT_KM, _MOVED_SEAT_KM = 5, 50


@dataclass(frozen=True, slots=True)
class Site:
    """A spot that a name could mean, under the entry that fits best. `point` is from `locate`."""

    place: Place
    point: Point
    weight: float


@dataclass(frozen=True, slots=True)
class Candidates:
    """The sites of a name, likeliest first, and the weight of its meaning none of them."""

    sites: tuple[Site, ...]
    unlisted: float


def locate(place: Place) -> Point:
    """A place in space, in kilometres, so that a straight line gives the distance to a nearby one."""
    lon, lat, radius = math.radians(place.lon), math.radians(place.lat), 6371
    return radius * math.cos(lat) * math.cos(lon), radius * math.cos(lat) * math.sin(lon), radius * math.sin(lat)


def _split(key: str, suffixes: tuple[str, ...] = _SUFFIXES) -> tuple[str, str]:
    """A name as stem and administrative suffix. The 州 of 泉州 is part of the stem."""
    for suffix in suffixes:
        if key.endswith(suffix) and len(key) - len(suffix) >= 2:
            return key.removesuffix(suffix), suffix
    return key, ""


def _kind(entry: Entry) -> str | None:
    key = name_key(entry.name)
    suffix = _split(key)[1] or (key[-1] if key[-1] in "州县府" else "")
    return _KIND_OF.get(name_key(entry.kind.partition(" ")[0])) or _KIND_OF.get(suffix)


def _weight(entry: Entry, years: Years | None) -> float:
    """An entry's weight by rank and period."""
    rank = _rank(entry)
    if years is None:
        return rank * (_FLEETING if entry.last_year - entry.first_year < 30 else 1)
    shared = min(entry.last_year, years[1]) - max(entry.first_year, years[0]) + 1
    if shared <= 0:
        # High rank does not outlast its period: a Tang text's 京師 is not the Ming capital.
        return min(rank, _PREFECTURE) * (_EARLIER if entry.last_year < years[0] else _LATER)
    return rank * (0.5 + 0.5 * shared / (years[1] - years[0] + 1))


def _same_site(entry: Entry, other: Entry, distance: float) -> bool:
    """Namesakes that stood at the same time are two places, however close; others may be one seat that moved."""
    namesakes = entry.name == other.name and max(entry.first_year, other.first_year) <= min(
        entry.last_year, other.last_year
    )
    return distance < (_SAME_SPOT_KM if namesakes else _MOVED_SEAT_KM)


class Index:
    """A gazetteer's entries by every form of their names."""

    def __init__(self, entries: Iterable[Entry], years: Years | None = None) -> None:
        self._years = years
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        self._by_stem: dict[str, list[Entry]] = defaultdict(list)
        self._by_initial: dict[str, list[tuple[Entry, float]]] = defaultdict(list)
        for entry in entries:
            for key in {name_key(name) for name in (entry.name, *entry.aliases)}:
                self._by_name[key].append(entry)
                stem, suffix = _split(key)
                if suffix:
                    self._by_stem[stem].append(entry)
            stem = _split(name_key(entry.name))[0]
            if len(stem) == 2 and stem[1] in "州县郡":
                self._by_initial[stem[0]].append((entry, 1))
            elif len(stem) == 2 and _kind(entry) in ("府", "路"):
                self._by_initial[stem[0]].append((entry, _FIRST_CHARACTER))

    def _matches(self, key: str) -> Iterator[tuple[Entry, float]]:
        for entry in self._by_name.get(key, ()):
            yield entry, 1
        for entry in self._by_stem.get(key, ()):  # a garrison is often named after some other place
            yield entry, _NAMED_AFTER if _rank(entry) == _POST else 1
        yield from self._by_initial.get(key, ())
        stem, suffix = _split(key, (*_WALLS, *_SUFFIXES))
        if suffix:
            for entry in (*self._by_name.get(stem, ()), *self._by_stem.get(stem, ())):
                agrees = suffix == "城" or _kind(entry) in (None, _KIND_OF.get(suffix.removesuffix("城")))
                # A suffix that the text spells out overrules rank.
                yield entry, 1 if agrees else _OTHER_SUFFIX / max(_rank(entry), _COUNTY)

    def candidates(self, key: str) -> Candidates:
        """The candidates for the name with this `name_key`."""
        weighed = [(fit * _weight(entry, self._years), entry) for entry, fit in self._matches(key)]
        weighed.sort(key=lambda pair: (-pair[0], pair[1].first_year - pair[1].last_year))
        found: dict[Entry, Site] = {}
        for weight, entry in weighed:
            if not entry.place:
                continue
            point = locate(entry.place)
            known = (other for other, site in found.items() if _same_site(entry, other, math.dist(point, site.point)))
            if (first := next(known, None)) is None:
                found[entry] = Site(entry.place, point, weight)
            elif self._years is None and entry.first_year != first.first_year:  # each period is one more chance
                found[first] = replace(found[first], weight=found[first].weight + weight)
        sites = tuple(sorted(found.values(), key=lambda site: -site.weight))
        if sites and weighed[0][0] > _PREFECTURE * sites[0].weight:
            # The name is most likely an entry without coordinates, as 雲南 is the province and not the county.
            return Candidates(sites, math.inf)
        if len(key) > 1 or key in self._by_name:
            return Candidates(sites, _UNLISTED)
        return Candidates(sites, _UNLISTED_WORD if key in _WORDS else _UNLISTED_SHORT)


def _rank(entry: Entry) -> float:
    kind = _kind(entry)
    return _KINDS[kind][0] if kind else _COUNTY
