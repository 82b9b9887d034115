import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toponym_ner.places.routes import Course, find_legs, route_graph
from toponym_ner.places.terms import find_terms

WORKED = {
    "自[无乜线]至[深圈]使壬丙三更": [("无乜线", "深圈", (345, 165), 3)],
    "自[鸟仔峙]去[乙辛]，用乙辛，二更收。": [("鸟仔峙", "乙辛", (105, 285), 2)],
    "自[大潭]过[东海]，用乾巽使到十二更": [("大潭", "东海", (315, 135), 12)],
    "[九山]用单卯針二十七更過洋至[日本港口]": [("九山", "日本港口", (90,), 27)],
    "[西後門]用㢲已針三更船至[茅山]": [("西後門", "茅山", (142.5,), 3)],
    "[霍山]用单午針至[西後門]": [("霍山", "西後門", (180,), None)],
    "[野顧山]用艮寅針二更半船取[但午山]用单癸針四更船取[亞甫山]": [
        ("野顧山", "但午山", (52.5,), 2.5),
        ("但午山", "亞甫山", (15,), 4),
    ],
}

# Synthetic lines, in the phrasings of the genre.
ONE_LEG = [
    "自[大潭]往[东海]，驶艮坤，三更收。对西南",
    "從[大潭]下[东海]用艮坤針三更收",
    "[大潭]上[东海]，艮坤，三更",
    "由[大潭]回[东海]，用艮坤，约有三更到。",
    "[大潭]与[东海]艮坤相对，三更",
    "自[大潭]驶去[东海]对艮坤三更",
    "自[大潭]至[东海]三更，用艮坤",
    "自[大潭]用艮坤去[东海]，三更收。",
    "自[大潭]（[潭门港]）过[东海]（今[西沙]），用艮坤，3更收",
    "1. 自 [大潭] 至 [东海] 用 艮坤 三更 收",
    "自[大潭]过[东海]，用艮坤，三更收[东海]",
    "[大潭]開船，用艮坤針，三更，船取[东海]。",
    "[大潭]放洋，打水八托，用艮坤針三更收[东海]",
    "[大潭]用艮坤針，經[三峙]，三更平[东海]及[石塘]",
    "[大潭]用艮坤針，[三峙]在東邊，三更見[东海]",
    "[大潭]南邊有礁名[三峙]，用艮坤針三更取[东海]",
    "[大潭]用艮坤三更[东海]",
    "自“[大潭]”至【[东海]】，用「艮坤」针，三更",
    "[大潭]用艮坤，經[三峙]至[东海]，三更",
    "自[大潭]东头向[西沙][东海]，用艮坤，三更收",
    "[石塘]往[三峙]針路\n\n見海道針經\n\n[大潭]用艮坤針三更至[东海]",
    "[大潭]往[石塘]用艮坤針三更取[东海]",
    "[石塘]往[大潭]針路\n\n[大潭]開船用艮坤針三更取[东海]",
]


def summary(document):
    return [(leg.origin, leg.destination, leg.degrees, leg.geng) for leg in find_legs(document).legs]


def ends(document):
    return [(leg.origin, leg.destination) for leg in find_legs(document).legs]


@pytest.mark.parametrize(("text", "legs"), WORKED.items())
def test_worked_examples(tagged, text, legs):
    assert summary(tagged(text)) == legs
    assert not find_legs(tagged(text)).unread


@pytest.mark.parametrize("wrap", ["\n", "\r\n　　", " "])
@pytest.mark.parametrize(("text", "legs"), WORKED.items())
def test_a_wrap_anywhere_changes_nothing(tagged, text, legs, wrap):
    for cut in range(1, len(text)):
        head, tail = text[:cut], text[cut:]
        in_name = head.count("[") > head.count("]")
        if not (head.endswith("[") or tail.startswith("]") or (in_name and wrap == " ")):
            assert summary(tagged(head + wrap + tail)) == legs, cut


@pytest.mark.parametrize("text", ONE_LEG)
def test_phrasings(tagged, text):
    assert summary(tagged(text)) == [("大潭", "东海", (45, 225), 3)]


def test_a_leg_has_its_offsets_and_the_bearing_as_written(tagged):
    (leg,) = find_legs(tagged("自[无乜线]至[深圈]使壬丙三更")).legs
    assert (leg.document, leg.start, leg.end, leg.bearing) == ("a.txt", 0, 12, "壬丙")


@pytest.mark.parametrize("joint", ["", "\n", "。", "\r\n\r\n"])
@pytest.mark.parametrize("opening", ["自", ""])
@pytest.mark.parametrize("closing", ["收", "到", ""])
def test_genglubu_lines_stay_apart(tagged, joint, opening, closing):
    lines = ["[大潭]去[东海]用乾巽十二更", "[三峙]下[石塘]用艮坤三更", "[深圈]至[猫注]用壬丙"]
    text = joint.join(opening + line + closing for line in lines)
    assert ends(tagged(text)) == [("大潭", "东海"), ("三峙", "石塘"), ("深圈", "猫注")]


@pytest.mark.parametrize(
    "broken",
    [
        "自三峙下[石塘]用艮坤三更收",
        "三峙下[石塘]用艮坤三更收",
        "自[三峙]下石塘用艮坤三更收",
        "自三峙下石塘用艮坤三更收",
        "三峙下石塘用艮坤三更收",
        "[三峙]用艮坤三更",
        "用艮坤三更收",
    ],
)
@pytest.mark.parametrize("opening", ["自", ""])
def test_a_line_with_a_missing_name_is_listed_and_borrows_none(tagged, broken, opening):
    document = tagged(f"自[大潭]过[东海]用乾巽十二更收\n{broken}\n{opening}[深圈]至[猫注]用壬丙二更收")
    assert ends(document) == [("大潭", "东海"), ("深圈", "猫注")]
    assert ["艮坤三更" in unread.text for unread in find_legs(document).unread] == [True]


def test_a_line_without_directions_lends_no_ends(tagged):
    assert ends(tagged("自[大潭]过[东海]\n自三峙下石塘用艮坤三更收")) == []


def test_a_line_chains_only_if_it_says_so(tagged):
    first = "自[大潭]过[东海]用乾巽十二更收\n"
    assert ends(tagged(first + "又去[石塘]用艮坤三更收"))[1] == ("东海", "石塘")
    assert ends(tagged(first.strip() + "，往[石塘]用艮坤三更收")) == [("大潭", "东海")]
    assert ends(tagged(first + "用艮坤三更至[石塘]"))[1] == (None, "石塘")


@pytest.mark.parametrize("joint", ["，", "收。", "\n"])
def test_directions_after_a_line_do_not_stretch_its_leg(tagged, joint):
    first = "自[大潭]过[东海]用乾巽十二更" + joint
    assert ends(tagged(first + "又用艮坤三更至[石塘]")) == [("大潭", "东海"), ("东海", "石塘")]
    assert ends(tagged(first + "回用巳亥")) == [("大潭", "东海")]


def test_prose_is_not_chained_past_an_untagged_place(tagged):
    routes = find_legs(tagged("[野顧山]用艮寅針二更船取但午山用单癸針四更船取[亞甫山]"))
    assert not routes.legs
    assert [unread.reason for unread in routes.unread] == ["no tagged destination", "no tagged origin"]


def test_bearings_by_wind_are_alternatives(tagged):
    (leg,) = find_legs(tagged("[赤嶼]南風用甲卯針或用单乙針東南風用单卯針十更船至[古米山]")).legs
    assert (leg.bearing, leg.wind, leg.degrees, leg.geng) == ("甲卯", "南风", (82.5, 105, 90), 10)
    assert leg.alternatives == (Course("单乙", (105,), 10, "南风"), Course("单卯", (90,), 10, "东南风"))


def test_an_alternative_may_have_its_own_watches(tagged):
    (leg,) = find_legs(tagged("[赤嶼]用甲卯針五更，或用单卯針六更，取[古米山]")).legs
    assert (leg.geng, [course.geng for course in leg.alternatives]) == (5, [6])


def test_a_turn_at_sea_is_an_unnamed_point_of_the_graph(tagged):
    document = tagged("[古米山]用辛酉針四更辛戌針十二更見[南紀山]")
    assert summary(document) == [("古米山", None, (277.5,), 4), (None, "南紀山", (292.5,), 12)]
    graph = route_graph(find_legs(document).legs)
    (turn,) = graph.successors("古米山")
    assert (graph.nodes[turn]["label"], list(graph.successors(turn))) == ("", ["南紀山"])


@pytest.mark.parametrize("bearing", ["巽寅", "壬丙兼二线巳亥", "乾巽添一線亥"])
def test_a_bearing_without_a_fixed_meaning_has_no_degrees(tagged, bearing):
    (leg,) = find_legs(tagged(f"自[大潭]至[东海]用{bearing}，三更收")).legs
    assert (leg.bearing, leg.degrees, leg.geng) == (bearing, None, 3)


def test_rough_watches_are_listed_not_guessed(tagged):
    routes = find_legs(tagged("自[大潭]至[东海]用壬丙三四更"))
    assert (routes.legs[0].geng, routes.unread[0].text) == (None, "三四更")


def test_a_bearing_tagged_as_a_place_is_still_a_bearing(tagged):
    assert summary(tagged("自[鸟仔峙]去[乙辛]，用[乙辛]，二更收。")) == [("鸟仔峙", "乙辛", (105, 285), 2)]


@pytest.mark.parametrize(
    "text", ["自[南昌]至[贛州]，丙午，使子弟守之。丁未至[吉安]", "宿[南昌]，夜雨不止，三更起，至[吉安]"]
)
def test_dates_and_times_of_night_are_no_legs(tagged, text):
    assert ends(tagged(text)) == []


def test_only_place_labels_count(tagged):
    document = tagged("自[大潭]至[东海]用壬丙三更", label="REEF")
    assert not find_legs(document).legs
    assert len(find_legs(document, ["reef"]).legs) == 1


def test_the_graph_joins_spellings_and_keeps_parallel_legs(tagged):
    graph = route_graph(find_legs(tagged("自[大潭]至[东海]用壬丙三更\n自[大潭]至[東海]用乾巽")).legs)
    assert list(graph) == ["大潭", "东海"]
    assert [fields.get("geng") for *_, fields in graph.edges(data=True)] == [3, None]


WORDS = ["[甲山]", "[乙辛]", "单卯針", "壬丙", "乙辛", "三更", "更半", "十餘更", "南風", "便是", "某某"]
WORDS += "自至去取收用或又及經（）。\n\ufff9"


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), max_size=25))
def test_every_bearing_and_watch_is_in_a_leg_or_listed(tagged, words):
    document = tagged("".join(words))
    routes = find_legs(document)
    stretches = [*routes.legs, *routes.unread]
    assert all(0 <= stretch.start < stretch.end <= len(document.text) for stretch in stretches)
    for term in find_terms(document.text, document.spans):
        assert term.kind == "place" or any(s.start <= term.start and term.end <= s.end for s in stretches)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("自[大潭]至[东海]用乾巽十有二更", [("乾巽", (315, 135), 12)]),
        ("自[大潭]至[东海]乾巽二十又一更半", [("乾巽", (315, 135), 21.5)]),
        ("自[大潭]至[东海]甲丙二更", [("甲丙", None, 2)]),
        ("自[大潭]至[东海]三更收", [(None, None, 3)]),
        ("先生自[越]至[南昌]，三更乃寝。", []),
        ("先生自[越]至[南昌]甲子三更乃寝。", []),
    ],
)
def test_watches_are_read_whole_and_only_at_sea(tagged, marked, expected):
    routes = find_legs(tagged(marked))
    assert [(leg.bearing, leg.degrees, leg.geng) for leg in routes.legs] == expected
    assert len(routes.unread) == (not expected)


def test_text_without_directions_has_no_terms_to_keep(tagged):
    document = tagged("先生归至[绍兴]，其子未之从也。")
    assert list(find_terms(document.text, document.spans)) == []
