import csv
import json
from pathlib import Path

import networkx
import pytest

from benchmarks.routes import score
from toponym_ner import formats
from toponym_ner.cli import main
from toponym_ner.places.gazetteer import read_gazetteer
from toponym_ner.places.linking import Linker

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the public data")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, tagged):
    monkeypatch.chdir(tmp_path)
    formats.write([tagged("自[无乜线]至[深圈]使壬丙三更\n[大潭]用乾巽")], "rutter.jsonl")
    formats.write([tagged("自[龙场]归至[绍兴]。")], "life.jsonl")
    Path("places.csv").write_text("id,name,lon,lat\n4512,紹興府,120.58,30.0\n", encoding="utf-8")


def link(*flags):
    return main(["link", "life.jsonl", "--gazetteer", "places.csv", *flags])


def test_routes_writes_a_leg_a_line_and_lists_the_rest(capsys):
    assert main(["routes", "rutter.jsonl"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out) == {
        **{"document": "a.txt", "start": 0, "end": 12, "from": "无乜线", "to": "深圈"},
        **{"bearing": "壬丙", "degrees": [345, 165], "geng": 3, "wind": None, "alternatives": []},
    }
    assert "a.txt [16,18): no tagged destination: 乾巽" in output.err
    assert "legs: 1; directions left unread: 1" in output.err


def test_names_stay_text_in_csv_and_graphml(tagged):
    formats.write([tagged("自[=1+1]至[<b>&\x01]使壬丙二更半")], "odd.jsonl")
    assert main(["routes", "odd.jsonl", "-o", "legs.CSV"]) == main(["routes", "odd.jsonl", "-o", "legs.graphml"]) == 0
    (row,) = csv.DictReader(Path("legs.CSV").read_text(encoding="utf-8-sig").splitlines())
    assert (row["from"], row["degrees"], row["geng"]) == ("'=1+1", "345; 165", "2.5")
    assert list(networkx.read_graphml("legs.graphml").edges(data="geng")) == [("=1+1", "<b>&\ufffd", 2.5)]


def test_link_adds_a_place_or_null(capsys):
    assert link("--years", "1472-1529") == 0
    output = capsys.readouterr()
    places = [entity["place"] for entity in json.loads(output.out)["entities"]]
    assert places == [None, {"id": "4512", "name": "紹興府", "lon": 120.58, "lat": 30.0}]
    assert "linked 1 of 2" in output.err


@pytest.mark.parametrize(("name", "mark"), [("map.geojson", "106.7"), ("names.csv", "106.7"), ("life.xml", "ref=")])
def test_links_and_overrides_reach_each_format(name, mark):
    Path("fixes.csv").write_text("name,lon,lat\n龍場,106.7,26.8\n", encoding="utf-8")
    assert link("--overrides", "fixes.csv", "-o", name) == 0
    assert mark in Path(name).read_text(encoding="utf-8")


def test_no_input_is_replaced():
    before = Path("places.csv").read_bytes(), Path("rutter.jsonl").read_bytes()
    assert link("-o", "places.csv") == main(["routes", "rutter.jsonl", "-o", "rutter.jsonl"]) == 1
    assert (Path("places.csv").read_bytes(), Path("rutter.jsonl").read_bytes()) == before


def test_both_say_so_where_no_label_is_a_place(capsys):
    link("--place_labels", "REEF", "--to", "geojson")
    main(["routes", "rutter.jsonl", "--place_labels", "REEF"])
    assert capsys.readouterr().err.count("(LOC) is a place") == 2


def test_legs_as_one_json_array():
    assert main(["routes", "rutter.jsonl", "-o", "legs.json"]) == 0
    assert [leg["to"] for leg in json.loads(Path("legs.json").read_bytes())] == ["深圈"]


@needs_data
def test_nine_in_ten_ming_legs_are_right():
    result = score(DATA / "raw" / "rutters")
    assert result["right"] >= 0.9 * (result["expected"] + len(result["wrong"]))


@needs_data
def test_cbdb_places_wang_yangmings_towns(tagged):
    linker = Linker(read_gazetteer(DATA / "gazetteers" / "ADDR_CODES.xlsx"), years=(1472, 1529))
    places = [span.link.place for span in linker.link(tagged("自[餘姚]至[南昌]，又至[贛州]")).spans]
    assert [(round(place.lon), round(place.lat)) for place in places] == [(121, 30), (116, 29), (115, 26)]
