import random
from itertools import pairwise

import pytest

from toponym_ner import InputError
from toponym_ner.metrics import score
from toponym_ner.metrics.pairing import pair


def test_order_ids_and_empty_documents_do_not_matter(marked):
    gold = [marked("至[绍兴]", id="1"), marked("\n"), marked("谪[龙场]", id="2")]
    predicted = [marked("谪[龙场]", id="1"), marked("至[绍兴]", id="2"), marked("")]
    assert pair(gold, predicted) == ([gold[0], gold[2]], [gold[0], gold[2]])


def test_copies_of_a_text_pair_by_id_and_then_by_order(marked):
    gold = [marked("[乙辛]", id="a"), marked("乙辛", id="b"), marked("[乙]辛", id="c"), marked("乙[辛]", id="d")]
    predicted = [marked("[乙]辛", id="x"), marked("乙辛", id="b"), marked("乙[辛]", id="y"), marked("[乙辛]", id="a")]
    assert pair(gold, predicted) == (gold, gold)


def test_names_move_with_the_white_space_that_a_format_changed(marked):
    _, (guess,) = pair([marked("自[𠀀山]至[绍兴]")], [marked("\u3000自[𠀀山|LOC|0.5] 至[绍\r\n兴]\r\n")])
    assert guess == marked("自[𠀀山|LOC|0.5]至[绍兴]")


def test_a_name_across_two_gold_sentences_is_one_wrong_prediction(marked):
    gold, predicted = pair([marked("至[大潭]"), marked("[东海]"), marked("[猫注]")], [marked("至[大潭东海]\n[猫注]")])
    assert [document.text for document in gold] == ["至大潭\n东海", "猫注"]
    scores = score(gold, predicted)
    assert (scores["precision"], scores["recall"]) == (1 / 2, 1 / 3)


@pytest.mark.parametrize("seed", range(20))
def test_cutting_the_two_sides_in_different_places_changes_no_score(seed, marked):
    rng = random.Random(seed)
    characters = [chr(0x4E00 + number) for number in range(60)]

    def sides():
        pieces = ["".join(characters[start:end]) for start, end in pairwise(cuts(30, 60))]
        pieces = [f"[{piece}]" if rng.random() < 0.7 else piece for piece in pieces]
        parts = [rng.choice(["", " ", "\r\n"]).join(pieces[start:end]) for start, end in pairwise(cuts(8, len(pieces)))]
        return [marked("".join(pieces))], [marked(part) for part in parts]

    def cuts(count, length):
        return [0, *sorted(rng.sample(range(1, length), count)), length]

    (gold, gold_parts), (predicted, predicted_parts) = sides(), sides()
    assert score(*pair(gold_parts, predicted_parts)) == score(gold, predicted)


def test_predictions_beyond_the_gold_are_counted_and_left_out(marked, caplog):
    gold = [marked("[绍兴]")]
    assert pair(gold, [marked("[龙场]"), *gold]) == (gold, gold)
    assert "not scored: 1" in caplog.text


def test_a_gold_document_without_a_prediction_is_named(marked):
    with pytest.raises(InputError, match='1 of the 2 gold documents; the first is b, "谪龙场"'):
        pair([marked("至[绍兴]", id="a"), marked("谪[龙场]", id="b")], [marked("至[绍兴]")])


def test_a_changed_text_is_shown_where_it_differs(marked):
    predicted = [marked("无事", id="x"), marked("之" * 99 + "至[紹興]", id="y")]
    with pytest.raises(InputError, match=r'reads "之{9}至绍兴" where the nearest, y, reads "之{9}至紹興"'):
        pair([marked("之" * 99 + "至[绍兴]")], predicted)
