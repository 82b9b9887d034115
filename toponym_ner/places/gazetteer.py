"""Reading a gazetteer, CBDB's or a user's own, and a file of overrides."""

import logging
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from toponym_ner.documents import Place
from toponym_ner.errors import InputError
from toponym_ner.formats.files import PathName
from toponym_ner.formats.tables import find_column, read_table
from toponym_ner.glyphs import fold, to_traditional

logger = logging.getLogger(__name__)

_HEADERS = {
    "name": "c_name_chn name_chn name_ch name_zh nm_ch nm_simp name placename toponym place "
    "地名 名称 古地名 中文名 地点",
    "lon": "lon longitude lng long x_coord x_coor x 经度 东经 x坐标",
    "lat": "lat latitude y_coord y_coor y 纬度 北纬 y坐标",
    "id": "id c_addr_id place_id sys_id geonameid 编号 代码 序号",
    "aliases": "aliases alias c_alt_names alt_names alternatenames alternative_names other_names variants "
    "别名 别称 异名 又名 俗名",
    "kind": "type kind c_admin_type admin_type type_ch rank level 类型 类别 级别 等级",
    "first_year": "first_year c_firstyear start_year year_start begin_year beg_yr year_from from_year start begin from "
    "起始年 起始年份 开始年 开始年份 始年 起年",
    "last_year": "last_year c_lastyear end_year year_end end_yr year_to to_year end to "
    "结束年 结束年份 终止年 终止年份 终年 止年 迄年",
    "years": "years period 年代 起止年 起讫年",
}
_COLUMNS = {field: [*names.split(), *"".join(map(to_traditional, names)).split()] for field, names in _HEADERS.items()}
_WANTED = {
    "name": "name column (name or 地名)",
    "lon": "coordinate column for the longitude (lon or 经度)",
    "lat": "coordinate column for the latitude (lat or 纬度)",
    "id": "id column",
}
_UNKNOWN = ("", "-", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "不详", "未详", "无", "今")
_NUMBER = r"\d{1,3}(?:\.\d+)?"
_ANGLE = re.compile(
    rf"(?P<sign>[-+nsew]|[东西]经|[南北]纬)?(?P<degrees>{_NUMBER})"
    rf"(?:[°o度](?:(?P<minutes>{_NUMBER})['′’分](?:(?P<seconds>{_NUMBER})(?:[\"”秒]|['′’]{{2}}))?)?)?(?P<side>[nsew])?"
)
_YEAR = r"(?:公元)?([-前]?\d{1,4})(?:\.0+)?年?"
_ALIAS_BREAK = re.compile(r"[;；,，、|/\n]|(?<=[\u3400-\U0003ffff]{2})\s+(?=[\u3400-\U0003ffff]{2})")
_FAULTY_SHARE = 0.01  # CBDB's own table has a few, such as longitude and latitude swapped


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of a gazetteer. `place` is None where it has no coordinates; an open period runs to infinity."""

    id: str
    name: str
    place: Place | None
    aliases: tuple[str, ...] = ()
    kind: str = ""
    first_year: float = -math.inf
    last_year: float = math.inf


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """`name` without differences of script, variant, width, letter case and spacing."""
    return fold("".join(unicodedata.normalize("NFKC", name).strip("\0").replace("\u200b", "").casefold().split()))


def _plain(cell: str) -> str:
    key = name_key(cell).replace("−", "-")
    return "" if key in _UNKNOWN else key


def _year(cell: str) -> int:
    if not (match := re.fullmatch(_YEAR, _plain(cell))):
        raise ValueError(f'"{cell}" is not a year (expected, for example, 1368, or -221 for 221 BC)')
    return int(match[1].replace("前", "-"))


def parse_years(text: str) -> tuple[int, int]:
    """The first and last year of "1472-1529", or of a single year. Raises ValueError."""
    if not (match := re.fullmatch(rf"{_YEAR}(?:(?:[-–—~:至]|\.\.){_YEAR})?", _plain(text))):
        raise ValueError(f'"{text}" is not a range of years (expected, for example, 1472-1529)')
    first, last = _year(match[1]), _year(match[2] or match[1])
    if first > last:
        raise ValueError(f'the years "{text}" end before they begin')
    return first, last


def _angle(cell: str, axis: str) -> float:
    plain = _plain(cell).replace(",", ".")
    if re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", plain):
        return float(plain)
    if not (match := _ANGLE.fullmatch(plain)):
        raise ValueError(f'the {axis} "{cell}" is not a number of degrees (expected, for example, 120.58)')
    size = sum(float(match[part] or 0) / 60**power for power, part in enumerate(("degrees", "minutes", "seconds")))
    return -size if {match["sign"], match["side"]} & {"-", "s", "w", "西经", "南纬"} else size


def _place(row: dict[str, str]) -> Place | None:
    if not _plain(row["lon"]) and not _plain(row["lat"]):
        return None
    lon, lat = _angle(row["lon"], "longitude"), _angle(row["lat"], "latitude")
    if abs(lon) > 180:
        raise ValueError(f"the longitude {row['lon']} is out of range (expected degrees from -180 to 180)")
    if abs(lat) > 90:
        hint = "; are longitude and latitude swapped?" if abs(lon) <= 90 and abs(lat) <= 180 else ""
        raise ValueError(f"the latitude {row['lat']} is out of range (expected degrees from -90 to 90){hint}")
    return Place(row["id"] or f"{row['name']}@{lon:g}/{lat:g}", row["name"], lon, lat) if lon or lat else None


def _entry(row: dict[str, str]) -> Entry:
    if not name_key(row["name"]):
        raise ValueError("this row has no name")
    first, last = parse_years(row["years"]) if _plain(row["years"]) else (0, 0)
    first = _year(row["first_year"]) if _plain(row["first_year"]) else first
    last = _year(row["last_year"]) if _plain(row["last_year"]) else last
    aliases = tuple(alias.strip() for alias in _ALIAS_BREAK.split(row["aliases"]) if _plain(alias))
    # There is no year 0: tables write it for an unknown one.
    return Entry(row["id"], row["name"], _place(row), aliases, row["kind"], first or -math.inf, last or math.inf)


def _rows(path: PathName, *needed: tuple[str, ...]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and its cells by field. The header must have one field of each group in `needed`."""

    @lru_cache
    def columns(header: tuple[str, ...]) -> tuple[dict[str, str | None], list[str]]:
        cells = {re.sub(r"\s*[(（\[].*|\.$", "", cell): cell for cell in reversed(header)}  # 经度（°E）
        found = {field: cells.get(find_column(cells, names) or "\0") for field, names in _COLUMNS.items()}
        for fields in needed:
            if not any(found[field] for field in fields):
                wanted = " or ".join(_WANTED[field] for field in fields)
                raise InputError(f"no {wanted}; the columns are {', '.join(header)}", path)
        name_columns = filter(None, (find_column(cells, [name]) for name in _COLUMNS["name"]))
        return found, list(dict.fromkeys(cells[column] for column in name_columns))

    names = dict.fromkeys(["name", "地名", "lon", "lat", "经度", "纬度", *chain.from_iterable(_COLUMNS.values())])
    for line, cells in read_table(path, names, hint="; a name column and coordinate columns are needed"):
        found, name_columns = columns(tuple(cells))
        row = {field: cells[column].strip() if column else "" for field, column in found.items()}
        # Of several name columns, such as name_zh and name, the first that is filled is the name; the rest are aliases.
        row["name"], *others = [name for column in name_columns if (name := cells[column].strip())] or [""]
        row["aliases"] = ";".join([row["aliases"], *others])
        yield line, row | {"id": re.sub(r"^(\d+)\.0$", r"\1", row["id"])}


def read_gazetteer(path: PathName) -> list[Entry]:
    """The entries of a CSV, TSV or xlsx table. Faulty rows are an error, or a warning if at most one in a hundred."""
    entries, faults = [], []
    for line, row in _rows(path, ("name",), ("lon",), ("lat",)):
        try:
            entries.append(_entry(row))
        except ValueError as error:
            faults.append((line, str(error)))
    if faults:
        line, cause = faults[0]
        if len(faults) > _FAULTY_SHARE * (len(entries) + len(faults)):
            raise InputError(cause, path, line)
        lines = ", ".join(str(line) for line, _ in faults)
        logger.warning("%s: skipped faulty rows at lines %s. In the first, %s", path, lines, cause)
    if not any(entry.place for entry in entries):
        raise InputError("no row has both a name and coordinates", path)
    return entries


def read_overrides(path: PathName, gazetteer: Iterable[Entry]) -> dict[str, Place | None]:
    """The place of each name in a table: by the gazetteer's id, by coordinates, or None where it has neither."""
    by_id = {entry.place.id: entry.place for entry in gazetteer if entry.place}
    overrides: dict[str, Place | None] = {}
    for line, row in _rows(path, ("name",), ("id", "lon")):
        try:
            place = _entry(row).place or by_id.get(row["id"])
        except ValueError as error:
            raise InputError(str(error), path, line) from None
        if place is None and _plain(row["id"]):
            raise InputError(f'the gazetteer has no coordinates for the id "{row["id"]}"; give lon and lat', path, line)
        if overrides.setdefault(name_key(row["name"]), place) != place:
            raise InputError(f"{row['name']} already has another place", path, line)
    return overrides
