import pytest

from toponym_ner.places.compass import degrees, watches


def test_the_points_run_clockwise_from_north():
    assert [degrees(point) for point in "子癸丑艮寅甲卯乙辰巽巳丙午丁未坤申庚酉辛戌乾亥壬"] == [
        (course,) for course in range(0, 360, 15)
    ]


@pytest.mark.parametrize(
    ("bearing", "expected"),
    [
        ("單卯", (90,)),
        ("单夘", (90,)),
        ("丁未", (202.5,)),
        ("壬子", (352.5,)),
        ("子壬", (352.5,)),
        ("㢲已", (142.5,)),
        ("乾戍", (307.5,)),
        ("壬丙", (345, 165)),
        ("干巽", (315, 135)),
        ("己亥", (150, 330)),
        ("乾巽巳亥", (322.5, 142.5)),
        ("子午壬丙", (352.5, 172.5)),
        ("巽寅", None),
        ("子午卯酉", None),
        ("壬丙兼二线巳亥", None),
        ("", None),
    ],
)
def test_degrees(bearing, expected):
    assert degrees(bearing) == expected


@pytest.mark.parametrize(
    ("phrase", "expected"),
    {
        "三更": 3,
        "十更": 10,
        "二十七更": 27,
        "廿五更": 25,
        "卅更": 30,
        "兩更": 2,
        "貳拾更": 20,
        "一百零五更": 105,
        "二更半": 2.5,
        "更半": 1.5,
        "半更": 0.5,
        "12更": 12,
        "３．５更": 3.5,
        "三四更": None,
        "十五六更": None,
        "十餘更": None,
        "三更餘": None,
        "数更": None,
    }.items(),
)
def test_watches(phrase, expected):
    assert watches(phrase) == expected
