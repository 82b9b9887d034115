import csv
import json
from dataclasses import replace

import openpyxl
import pytest

from toponym_ner import Document, InputError
from toponym_ner.documents import Link, Place, Span
from toponym_ner.formats import read, write
from toponym_ner.formats.tables import read_table

ROWS = [("S-1", "归至绍兴,\n又至龙场。", {"year": "1508"}), ("S-2", "自大潭过东海", {"year": ""})]


def rows_of(path, **options):
    return [(document.id, document.text, document.meta) for document in read(path, **options)]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("top", ["id,text,year\n", "Text\n\nID, Text ,year\n,,\n", "年谱,,\nid,正文,year\n"])
def test_a_table_reads_the_same_however_it_was_saved(save, name, separator, top):
    body = 'S-1,"归至绍兴@\n又至龙场。",1508\n\nS-2,自大潭过东海,\n'
    assert rows_of(save(name, (top + body).replace(",", separator).replace("@", ","), "utf-8-sig")) == ROWS


def test_every_sheet_of_a_workbook_is_read(tmp_path):
    workbook = openpyxl.Workbook()
    for sheet, (id, text, meta) in zip([workbook.active, workbook.create_sheet()], ROWS, strict=True):
        for row in [["年谱"], [], [None, "id", "录文", "year"], [None, id, text, meta["year"] and 1508]]:
            sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert rows_of(tmp_path / "a.xlsx", text_column="录文") == ROWS
    with pytest.raises(InputError, match="--text_column_name"):
        rows_of(tmp_path / "a.xlsx")


def test_rows_come_with_their_line_numbers(save):
    path = save("a.tsv", 'title\nName\tx\n"甲"山\t1\n\n乙\t2\n')
    assert list(read_table(path, ["name"])) == [(3, {"Name": '"甲"山', "x": "1"}), (5, {"Name": "乙", "x": "2"})]


def test_a_table_may_hold_tokens_and_tags(save, found):
    path = save("a.csv", "tokens,ner_tags\n\"['至', '绍兴']\",\"['O', 'B-LOC']\"\n至 绍 兴,O B-LOC I-LOC\n")
    assert found(path) == 2 * [("至绍兴", [(1, 3, "LOC")])]


@pytest.mark.parametrize("row", ['2,"绍兴\n3,龙场', "2,绍兴,龙场"])
def test_a_broken_row_is_named(save, found, row):
    with pytest.raises(InputError, match=r"a\.csv:3: "):
        found(save("a.csv", f"id,text\n1,大潭\n{row}\n"))


def test_mentions_open_in_excel_and_hold_no_formulas(tmp_path):
    link = Link(Place("45", "紹興府", -120.5, 30.0))
    documents = [
        Document("=1+1绍\n　兴@x", (Span(4, 8, "LOC", "绍\n　兴", 0.9, link),), "+a"),
        Document("龙场", (Span(0, 2, "LOC", "龙场"),), "b", {"name": "-x", "=y": 1}),
    ]
    write(documents, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert list(first.values())[:12] == [
        "'+a",
        "4",
        "8",
        "LOC",
        "'=1+1",
        "绍兴",
        "'@x",
        "0.9",
        "45",
        "紹興府",
        "-120.5",
        "30.0",
    ]
    assert (second["name"], second["meta_name"], second["'=y"]) == ("龙场", "'-x", "1")


def test_geojson_has_a_point_for_each_linked_place(tmp_path, caplog):
    span = Span(0, 2, "LOC", "绍兴", link=Link(Place("45", "紹興府", 120.5, 30.0)))
    other = replace(span, start=2, end=4, text="越州")
    documents = [Document("绍兴越州", (span, other), "a"), Document("绍兴越州", (span, replace(other, link=None)), "b")]
    write(documents, tmp_path / "a.geojson")
    (feature,) = json.loads((tmp_path / "a.geojson").read_text("utf-8"))["features"]
    assert feature["geometry"] == {"type": "Point", "coordinates": [120.5, 30.0]}
    assert list(feature["properties"].values()) == ["45", "紹興府", ["绍兴", "越州"], 3, ["a", "b"]]
    assert "no coordinates" in caplog.text
