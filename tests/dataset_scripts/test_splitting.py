import random
import re
from collections import Counter
from itertools import count, islice
from pathlib import Path

import pytest

from dataset_scripts.splitting import complete
from toponym_ner.documents import Document, Span


def line(number, stop="。"):
    return f"是日舟行至第{number}山{stop}"


def document(text, file="a.txt", **fields):
    """Every 第…山 is a name."""
    spans = (Span(*match.span(), "LOC", match[0]) for match in re.finditer("第[^第]*?山", text))
    return Document(text, tuple(spans), path=Path(file), **fields)


def names(documents):
    return [span.text for document in documents for span in document.spans]


def sizes(splits):
    return [len(documents) for documents in splits.values()]


def assert_whole_and_apart(documents, splits):
    parts = [part for side in splits.values() for part in side]
    assert Counter("".join(part.text for part in parts)) == Counter("".join(whole.text for whole in documents))
    assert Counter(names(parts)) == Counter(names(documents))
    assert all(part.text[span.start : span.end] == span.text for part in parts for span in part.spans)
    assert sum(len(set(names(side))) for side in splits.values()) == len(set(names(documents)))


def test_many_files_are_divided_by_file_in_their_order():
    documents = [document(line(n), f"{n // 5}.txt") for n in range(100)]
    splits = complete({"train": documents})
    assert [len({document.path for document in side}) for side in splits.values()] == [14, 3, 3]
    assert all(side == [document for document in documents if document in side] for side in splits.values())


def test_few_files_are_divided_by_passage_whatever_the_global_seed():
    documents = [document(line(n), f"{n % 2}.txt") for n in range(100)]
    random.seed(1)
    splits = complete({"train": documents})
    random.seed(2)
    assert complete({"train": documents}) == splits
    assert sizes(splits) == [70, 15, 15]


def test_the_source_documents_of_one_file_stay_whole():
    splits = complete({"train": [document(line(n), meta={"document": n // 5}) for n in range(100)]})
    assert [len({document.meta["document"] for document in side}) for side in splits.values()] == [14, 3, 3]


def test_one_big_file_among_tiny_ones_is_divided_too():
    documents = [document(line(n), f"{min(n, 9)}.txt") for n in range(400)]
    assert sizes(complete({"train": documents})) == [280, 60, 60]


def test_a_repeat_in_another_script_and_punctuation_stays_with_its_original():
    documents = [document(f"{verb}至第{n}山{stop}") for verb, stop in [("归", "。"), ("歸", "")] for n in range(40)]
    assert_whole_and_apart(documents, complete({"train": documents}))


@pytest.mark.parametrize("joined", [False, True])
def test_a_sentence_in_every_file_goes_to_train_and_glues_nothing(joined):
    files = [[line("一"), *(line(10 * file + n) for n in range(5))] for file in range(20)]
    texts = [["".join(lines)] if joined else lines for lines in files]
    documents = [document(text, f"{file}.txt") for file, of_file in enumerate(texts) for text in of_file]
    splits = complete({"train": documents})
    assert_whole_and_apart(documents, splits)
    assert [len({part.path for part in splits[name]}) for name in ("validation", "test")] == [3, 3]


@pytest.mark.parametrize("stop", ["。\n", "。", "\r\n", ""])
def test_one_huge_document_is_cut_outside_names(stop):
    documents = [document("".join(line(f"{n}。\n{n}", stop) for n in range(1000)))]
    splits = complete({"train": documents})
    assert_whole_and_apart(documents, splits)
    assert all(100 < len(names(splits[name])) < 200 for name in ("validation", "test"))
    assert all(part.text.endswith(stop) for side in splits.values() for part in side)


def test_paragraphs_are_not_cut_while_there_are_enough():
    splits = complete({"train": [document("".join(line(n) + line(n + 50) + "\n" for n in range(20)))]})
    assert all(part.text.endswith("\n") for part in splits["test"])


def test_validation_is_held_out_of_train_beside_a_given_test():
    test = [document(line(-1))]
    splits = complete({"train": [document(line(n)) for n in range(100)], "test": test})
    assert (list(splits), sizes(splits), splits["test"]) == (["train", "validation", "test"], [90, 10, 1], test)


@pytest.mark.parametrize("given", [("train", "validation"), ("validation",), ("test",)])
def test_other_given_splits_are_left_alone(given):
    splits = {name: [document(line(n)) for n in range(20)] for name in given}
    assert complete(splits) == splits


@pytest.mark.parametrize(("distinct", "expected"), [(1, [4]), (2, [4, 4]), (3, [4, 4, 4])])
def test_a_tiny_corpus_fills_train_first(distinct, expected, caplog):
    assert sizes(complete({"train": [document(line(n)) for n in range(distinct)] * 4})) == expected
    assert ("too few distinct sentences" in caplog.text) == (distinct < 3)


def test_a_corpus_without_names_is_divided_like_any_other():
    assert sizes(complete({"train": [Document(f"是日大雨{n}。") for n in range(20)]})) == [14, 3, 3]


def test_any_corpus_is_divided_with_nothing_lost_or_shared():
    rng = random.Random(0)
    for _ in range(150):
        kinds = rng.choice([1, 3, 10, 1000])
        lines = (line(rng.randrange(kinds), rng.choice(["。", "！」", "\n", "。\n\n　　", "。 。"])) for _ in count())
        documents = [
            document("".join(islice(lines, rng.choice([1, 2, 20]))), f"{n // 2}.txt") for n in range(rng.randint(1, 30))
        ]
        splits = complete({"train": documents})
        assert_whole_and_apart(documents, splits)
        assert len(splits) == min(3, len(set(names(documents))))
