import random

import pytest

from toponym_ner.metrics import score
from toponym_ner.metrics.bootstrap import score_with_intervals
from toponym_ner.metrics.mistakes import mistakes
from toponym_ner.metrics.novelty import recall_by_novelty


@pytest.mark.parametrize("seed", range(5))
def test_the_bootstrap_starts_from_seqevals_scores(seed, random_sides):
    gold, predicted = random_sides(random.Random(seed))
    expected, found = score(gold, predicted), score_with_intervals(gold, predicted)
    assert {key: found[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("join", [list, lambda lines: ["".join(lines)]], ids=["sentences", "one long document"])
def test_the_interval_of_independent_names_is_the_binomial_one(marked, join):
    guesses = ["至[绍兴]。"] * 800 + ["至绍兴。"] * 200
    random.Random(0).shuffle(guesses)
    gold, predicted = ([marked(text) for text in join(side)] for side in (["至[绍兴]。"] * 1000, guesses))
    scores = score_with_intervals(gold, predicted)
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert (scores["recall_low"], scores["recall_high"]) == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.006)


def test_the_interval_depends_on_the_seed_and_not_on_the_order(random_sides):
    gold, predicted = random_sides(random.Random(0))
    scores = score_with_intervals(gold, predicted)
    assert scores == score_with_intervals(gold[::-1], predicted[::-1]) != score_with_intervals(gold, predicted, seed=1)


def test_no_names_give_zeros_and_no_nan(marked):
    assert set(score_with_intervals([marked("无事")], [marked("无事")]).values()) == {0}


def test_a_name_is_seen_in_any_script_glyph_or_wrapping(marked):
    train = [marked("[山隂]、[紹\n\u3000興]、龙场")]
    scores = recall_by_novelty([marked("[山阴][绍兴][龙场][守仁|PER]")], [marked("[山阴]绍兴[龙场][守仁]")], train)
    assert (scores["recall_seen"], scores["number_seen"], scores["recall_unseen"]) == (0.5, 2, 0.5)
    assert (scores["LOC_recall_unseen"], scores["PER_recall_unseen"], scores["PER_recall_seen"]) == (1, 0, None)


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("[大潭][东海]", "[大潭][东海]", []),
        ("至[绍兴]", "至绍兴", [("missed", "绍兴")]),
        ("用乙辛", "用[乙辛]", [("spurious", "乙辛")]),
        ("[绍兴府]", "[绍兴]府", [("wrong_boundary", "绍兴府")]),
        ("[大潭][东海]", "[大潭东海]", [("wrong_boundary", "大潭东海")]),
        ("[阳明洞]", "[阳明|PER]洞", [("wrong_boundary", "阳明洞")]),
        ("[阳明]", "[阳明|PER]", [("wrong_type", "阳明")]),
        ("大潭[东海]", "[大潭]东海", [("missed", "东海"), ("spurious", "大潭")]),
    ],
)
def test_mistakes_are_sorted_into_kinds(marked, gold, predicted, expected):
    assert [(mistake.kind, mistake.text) for mistake in mistakes([marked(gold)], [marked(predicted)])] == expected
