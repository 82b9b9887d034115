from dataclasses import replace

import pytest

from toponym_ner.documents import Place
from toponym_ner.places.gazetteer import Entry
from toponym_ner.places.linking import Linker

MING = (1472, 1529)


def entry(id, name, lon=None, lat=None, years=(1368, 1643), kind="", aliases=()):
    return Entry(id, name, lon and Place(id, name, lon, lat), aliases, kind, *years)


GAZETTEER = [
    entry("shaoxing", "紹興府", 120.6, 30.0),
    entry("shaoxing-yuan", "紹興路", 120.6, 30.0, years=(1280, 1367)),
    entry("shanyin", "山陰", 120.6, 30.0, kind="Xian"),
    entry("shanyin-north", "山陰", 112.9, 39.4, kind="Xian"),
    entry("yuyao", "餘姚", 121.2, 30.0, kind="Xian", aliases=("姚江",)),
    entry("nanchang", "南昌府", 115.9, 28.7),
    entry("nanchang-county", "南昌", 115.9, 28.7, kind="Xian"),
    entry("nanchang-tang", "南昌", 110.0, 22.2, years=(741, 959), kind="Xian"),
    entry("xincheng-hebei", "新城", 116.0, 39.2, kind="Xian"),
    entry("xincheng-jiangxi", "新城", 116.9, 27.3, kind="Xian"),
    entry("xincheng-zhejiang", "新城", 119.7, 30.0, kind="Xian"),
    entry("capital", "京師", 116.4, 39.9, kind="capital"),
    entry("quanzhou", "泉州府", 118.6, 24.9),
    entry("zhangzhou", "漳州府", 117.7, 24.5),
    entry("qinzhou", "秦州", 105.7, 34.6),
    entry("qianzhou", "虔州", 114.9, 25.8, years=(622, 1153)),
    entry("ganzhou", "贛州府", 114.9, 25.8),
    entry("yunnan", "雲南布政司", kind="Buzhengsi"),
    entry("yunnan-county", "雲南", 100.6, 25.5, kind="Xian"),
    entry("nanjing", "南京", 118.8, 32.1, kind="capital"),
    entry("nanzhili", "南直隸", kind="Sheng", aliases=("南京",)),
    entry("jinshan", "金山衛", 121.3, 30.7),
    entry("reef-1", "雙門", 115.0, 10.0),
    entry("reef-2", "雙門", 115.2, 10.0),
    entry("malacca", "Malacca", 102.2, 2.2),
]


def ids(document, years=MING, **options):
    spans = Linker(GAZETTEER, years=years, **options).link(document).spans
    return [span.link.place and span.link.place.id for span in spans]


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "绍兴": "shaoxing",
        "紹興府": "shaoxing",
        "紹\r\n　　興": "shaoxing",
        "绍兴府城": "shaoxing",
        "余姚县": "yuyao",
        "姚江": "yuyao",
        "南昌": "nanchang",
        "南昌縣": "nanchang-county",
        "南京": "nanjing",
        "泉": "quanzhou",
        "MALACCA": "malacca",
    }.items(),
)
def test_a_name_is_found_under_its_other_forms(tagged, name, expected):
    assert ids(tagged(f"至[{name}]")) == [expected]


@pytest.mark.parametrize("name", ["陽明洞", "新城", "雙門", "雲南", "秦", "虔州", "金山", "泉縣", " "])
def test_weak_evidence_leaves_a_name_unlinked(tagged, name):
    assert ids(tagged(f"至[{name}]")) == [None]


def test_the_period_chooses(tagged):
    assert ids(tagged("[南昌]"), years=(800, 850)) == ["nanchang-tang"]
    assert ids(tagged("[紹興]"), years=(1300, 1310)) == ["shaoxing-yuan"]
    assert ids(tagged("[京師]"), years=(800, 850)) == [None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("自[南昌]至[新城]", "xincheng-jiangxi"),
        ("自[紹興]至[新城]", "xincheng-zhejiang"),
        ("自[京師]至[新城]", "xincheng-hebei"),
        ("自[餘姚]徙[山隂]", "shanyin"),
        ("自[京師]歸[山隂]", None),
        ("[贛州]古稱[虔州]", "qianzhou"),
        ("[漳州]、[泉]", "quanzhou"),
        ("[京師]有[泉]", None),
        ("[新城]、[新城]、[新城]", None),
    ],
)
def test_the_other_places_of_the_passage_choose(tagged, text, expected):
    assert ids(tagged(text))[-1] == expected


def test_one_name_can_be_two_places_in_one_document(tagged):
    document = tagged("自[南昌]至[新城]" + "之" * 2000 + "自[紹興]至[新城]")
    assert ids(document)[1::2] == ["xincheng-jiangxi", "xincheng-zhejiang"]


def test_a_doubtful_name_far_from_the_others_is_left_unlinked(tagged):
    document = tagged("[京師]有[餘姚]")
    doubtful = replace(document, spans=tuple(replace(span, score=0.5) for span in document.spans))
    assert (ids(document), ids(doubtful)) == (["capital", "yuyao"], ["capital", None])


def test_a_name_that_is_also_a_persons_or_a_rivers_is_left_unlinked(tagged):
    document = tagged("[餘姚]曰：吾見[餘姚]")
    person, place = document.spans
    mixed = replace(document, spans=(replace(person, label="PER"), place))
    assert Linker(GAZETTEER).link(mixed).spans[1].link.place is None
    assert ids(tagged("渡[姚江]")) == [None]


def test_without_years_the_lasting_name_wins(tagged):
    assert ids(tagged("[南昌]"), years=None) == ["nanchang"]


def test_runners_up_are_kept(tagged):
    _, chosen = Linker(GAZETTEER).link(tagged("自[南昌]至[新城]")).spans
    (unlinked,) = Linker(GAZETTEER).link(tagged("[新城]")).spans
    assert {place.id for place in chosen.link.candidates} == {"xincheng-hebei", "xincheng-zhejiang"}
    assert len(unlinked.link.candidates) == 3


def test_an_override_wins_and_guides_its_neighbours(tagged):
    overrides = {"阳明洞": Place("cave", "陽明洞", 120.6, 29.9), "京师": None}
    document = tagged("[京師]" + "之" * 500 + "[陽明洞]在[山陰]")
    assert ids(document, overrides=overrides) == [None, "cave", "shanyin"]


def test_other_labels_are_left_alone(tagged):
    document = tagged("[紹興]", label="PER")
    assert Linker(GAZETTEER).link(document) == document
    assert ids(document, place_labels=["per"]) == ["shaoxing"]
