import logging
from dataclasses import replace

import pytest

from dataset_scripts import Corpus, describe, load_corpus
from toponym_ner.documents import Document
from toponym_ner.errors import InputError


@pytest.fixture
def labelled(tmp_path):
    path = tmp_path / "private [1].txt"
    path.write_text("".join(f"王 B-PER\n至 O\n{chr(0x4E00 + n)} B-LOC\n山 I-LOC\n\n" for n in range(20)), "utf-8")
    return path


def labels(corpus):
    return {span.label for documents in corpus.splits.values() for document in documents for span in document.spans}


def test_no_data_means_the_demo_and_says_that_it_is_synthetic(corpus_cache, caplog):
    with caplog.at_level(logging.INFO, "dataset_scripts"):
        corpus = load_corpus(cache_dir=corpus_cache)
    assert (corpus.name, corpus.synthetic) == ("genglubu_demo", True)
    assert "built-in synthetic corpus" in caplog.text
    assert "synthetic" in describe(corpus)


def test_own_files_are_split_and_leave_no_name_in_the_metadata(labelled):
    corpus = load_corpus(train_file=labelled)
    assert [len(documents) for documents in corpus.splits.values()] == [14, 3, 3]
    assert "private" not in repr(corpus)
    assert (corpus.language, corpus.license_id, corpus.hub_id, corpus.synthetic) == (None, None, None, False)


@pytest.mark.parametrize(
    ("types", "kept"), [(["LOC"], {"LOC"}), (["loc"], {"LOC"}), ("PER", {"PER"}), (["LOC, PER"], {"LOC", "PER"})]
)
def test_entity_types_drop_the_other_labels(labelled, types, kept):
    assert labels(load_corpus(train_file=labelled, entity_types=types)) == kept


def test_an_entity_type_that_matches_nothing_lists_those_that_exist(labelled):
    with pytest.raises(InputError, match="no GPE; its types are LOC, PER"):
        load_corpus(train_file=labelled, entity_types=["LOC", "GPE"])


def test_an_empty_file_is_named(labelled, tmp_path):
    (tmp_path / "empty.txt").touch()
    with pytest.raises(InputError, match=r"empty\.txt: holds no text \(--test_file\)"):
        load_corpus(train_file=labelled, test_file=tmp_path / "empty.txt")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"dataset_name": "chisiec", "test_file": "a"}, "--dataset_name cannot be used with --test_file"),
        ({"data_dir": "a", "train_file": "a"}, "--data_dir cannot be used with --train_file"),
        ({"data_dir": "a"}, "--data_dir needs data"),
        ({"label_column_name": "a"}, "--label_column_name needs data"),
        ({"dataset_name": "MSRA", "encoding": "big5"}, "--encoding cannot be used with the built-in corpus msra"),
        ({"dataset_name": "genglubu_demo", "data_dir": "a"}, "takes no --data_dir"),
        ({"dataset_name": "chisiec", "data_dir": "no such"}, "no such folder"),
    ],
)
def test_flags_that_conflict_are_errors(flags, message):
    with pytest.raises(InputError, match=message):
        load_corpus(**flags)


def test_describe_counts_each_split_and_the_overlap():
    first = Document("归至绍兴。大雨。")
    first = replace(first, spans=(first.span(2, 4, "LOC"),))
    repeat = replace(first, text="歸至紹興")
    table = describe(Corpus(name="mine", splits={"train": [first], "test": [repeat, Document("晴。")]}))
    assert [" ".join(row.split()) for row in table.splitlines()] == [
        "mine train test total",
        "Passages 1 2 3",
        "Sentences 2 2 4",
        "Characters 8 6 14",
        "Names 1 1 2",
        "LOC 1 1 2",
        "Overlap: 1 of 2 test sentences (50.0%) are also in train.",
    ]


def test_a_test_file_without_names_is_refused(labelled, tmp_path):
    (tmp_path / "raw.txt").write_text("归至绍兴。", "utf-8")
    with pytest.raises(InputError, match=r"raw\.txt: marks no names.*--test_file"):
        load_corpus(train_file=labelled, test_file=tmp_path / "raw.txt")
