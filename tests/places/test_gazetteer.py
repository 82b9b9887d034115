import math

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toponym_ner.documents import Place
from toponym_ner.errors import InputError
from toponym_ner.places.gazetteer import Entry, parse_years, read_gazetteer, read_overrides
from toponym_ner.places.linking import Linker

SHAOXING = Entry("7", "紹興府", Place("7", "紹興府", 120.5, 30.25), ("越州", "會稽"), "", 1368, 1643)


@pytest.fixture
def table(tmp_path):
    def write(content, encoding="utf-8"):
        path = tmp_path / "places.csv"
        path.write_bytes(content.encode(encoding))
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "id,name,aliases,lon,lat,first_year,last_year\n7,紹興府,越州;會稽,120.5,30.25,1368,1643\n",
        "My places\r\n\r\nID,Name,Alias,Longitude,LATITUDE,Start Year,End Year\r\n\r\n"
        "7, 紹興府 ,越州|會稽,120.5,30.25,1368.0,1643\r\n",
        "編號;地名;別名;經度（°E）;緯度（°N）;起始年;結束年\n7;紹興府;越州、會稽;120,5;30,25;1368年;1643年\n",
        "编号\t名称\t别名\t纬度\t经度\t年代\n7\t紹興府\t越州，會稽\t30°15′N\t东经120°30′00″\t1368–1643\n",
        "c_addr_id,c_name,c_name_chn,c_firstyear,c_lastyear,x_coord,y_coord,c_alt_names\n"
        "7,Shaoxing Fu,紹興府,1368,1643,120.5,30.25,越州;會稽\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables_as_people_write_them(table, content, encoding):
    assert read_gazetteer(table(content, encoding)) == [SHAOXING]


def test_a_workbook_with_a_title(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["明代地名"], [], ["id", "地名", "别名", "经度", "纬度", "始年", "终年"]):
        workbook.active.append(row)
    workbook.active.append([7, "紹興府", "越州;會稽", 120.5, 30.25, 1368, 1643])
    workbook.save(tmp_path / "places.xlsx")
    assert read_gazetteer(tmp_path / "places.xlsx") == [SHAOXING]


def test_zero_and_blank_mean_unknown(table):
    located, *others = read_gazetteer(table("name,lon,lat,start,end\n甲,1,2,0,\n乙,0,0,,\n丙,,,,\n丁,NA,NA,,\n"))
    assert (located.place.id, located.first_year, located.last_year) == ("甲@1/2", -math.inf, math.inf)
    assert [entry.place for entry in others] == [None] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title,lon,lat\n紹興,120,30\n", "no name column.*the columns are title, lon, lat"),
        ("name,province\n紹興,浙江\n", "no coordinate column for the longitude"),
        ("name,lon\n紹興,120\n", "no coordinate column for the latitude"),
        ("紹興,120,30\n", "no header row"),
        ("name,lon,lat\n", "no row has"),
        ("name,lon,lat\n南昌,115,28\n紹興,30,120\n", r"csv:3: the latitude 120 is out of range.*swapped"),
        ("name,lon,lat\n紹興,13422000,3503000\n", "csv:2: the longitude 13422000 is out of range"),
        ("name,lon,lat\n紹興,east,30\n", 'csv:2: the longitude "east" is not a number'),
        ("name,lon,lat\n紹興,120,\n", "csv:2: the latitude"),
        ("name,lon,lat\n,120,30\n", "csv:2: this row has no name"),
        ("name,lon,lat,first_year\n紹興,120,30,洪武\n", 'csv:2: "洪武" is not a year'),
    ],
)
def test_a_fault_is_named(table, content, message):
    with pytest.raises(InputError, match=message):
        read_gazetteer(table(content))


def test_a_rare_fault_in_a_large_table_is_a_warning(table, caplog):
    assert len(read_gazetteer(table("name,lon,lat\n紹興,30,120\n" + "南昌,115,28\n" * 200))) == 200
    assert "lines 2." in caplog.text


@pytest.mark.parametrize(
    ("text", "years"), {"1472-1529": (1472, 1529), "1508": (1508, 1508), "-221--206": (-221, -206)}.items()
)
def test_years(text, years):
    assert parse_years(text) == years


def test_overrides_give_an_id_or_coordinates_or_nothing(table):
    path = table("name,id,lon,lat\n越,7,,\n陽明洞,,120.6,29.9\n江南,,,\n")
    expected = {"越": SHAOXING.place, "阳明洞": Place("陽明洞@120.6/29.9", "陽明洞", 120.6, 29.9), "江南": None}
    assert read_overrides(path, [SHAOXING]) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,id\n越,8\n", 'csv:2: .* the id "8"'),
        ("name,id\n紹興,7\n绍兴,\n", "csv:3: 绍兴 already has"),
        ("name,note\n越,紹興府\n", "no id column"),
    ],
)
def test_a_faulty_override_is_named(table, content, message):
    with pytest.raises(InputError, match=message):
        read_overrides(table(content), [SHAOXING])


CELLS = st.sampled_from(["", "州", "紹興府", "120", "-30.5", "1e999", "nan", "30°", "前5", '"', "\u200b", "0", ";"])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(CELLS, max_size=6), max_size=3))
def test_any_table_is_read_or_refused(tmp_path_factory, tagged, rows):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    lines = ["name,aliases,years,lon,lat", "紹興,,,120,30", *map(",".join, rows)]
    path.write_text("\n".join(lines), encoding="utf-8")
    try:
        gazetteer = read_gazetteer(path)
    except InputError:
        return
    assert Linker(gazetteer, years=(1, 2)).link(tagged("[绍兴]")).spans[0].link is not None


def test_a_second_name_column_gives_aliases(table):
    header = "Name,name_zh,Alternative names,Long.,Lat.,year_start,year_end\n"
    first, second = read_gazetteer(table(header + "Shaoxing,紹興府,越州 會稽,120.5,30.25,1368,1643\n大潭,,,110,19,,\n"))
    assert (first.name, first.aliases) == ("紹興府", ("越州", "會稽", "Shaoxing"))
    assert (first.first_year, first.last_year, second.name) == (1368, 1643, "大潭")
