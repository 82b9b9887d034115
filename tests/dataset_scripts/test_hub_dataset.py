from types import SimpleNamespace

import datasets
import huggingface_hub
import pytest

from dataset_scripts import load_corpus
from toponym_ner.errors import InputError

TAGS = datasets.List(datasets.ClassLabel(names=["B-LOC", "I-LOC", "O"]))


def rows(name, tags=(2, 0, 1)):
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=TAGS)
    return datasets.Dataset.from_dict({"tokens": [["至", *name]], "ner_tags": [tags]}, features)


def names(corpus):
    return {split: [span.text for doc in docs for span in doc.spans] for split, docs in corpus.splits.items()}


def test_a_dataset_folder_is_read_with_its_class_labels_and_is_never_stale(tmp_path):
    rows("绍兴").to_parquet(tmp_path / "train.parquet")
    for name in ("龙场", "余姚"):
        rows(name).to_parquet(tmp_path / "dev.parquet")
        corpus = load_corpus(str(tmp_path))
        assert names(corpus) == {"train": ["绍兴"], "validation": [name]}
    assert tmp_path.name not in repr(corpus)


def test_a_saved_dataset_is_read(tmp_path):
    datasets.DatasetDict(train=rows("绍兴"), valid=rows("龙场")).save_to_disk(tmp_path)
    assert names(load_corpus(str(tmp_path))) == {"train": ["绍兴"], "validation": ["龙场"]}


def test_a_hub_dataset_brings_its_card(monkeypatch):
    parts = datasets.DatasetDict(train=rows("绍兴"), dev=rows("龙场"))
    card = huggingface_hub.DatasetCardData(license=["mit"], language=["lzh"])
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: parts)
    monkeypatch.setattr(huggingface_hub, "dataset_info", lambda *_, **__: SimpleNamespace(card_data=card))
    corpus = load_corpus("archive/places")
    assert (corpus.hub_id, corpus.license_id, corpus.language) == ("archive/places", "mit", "lzh")
    assert names(corpus) == {"train": ["绍兴"], "validation": ["龙场"]}


def test_a_failure_of_the_hub_is_one_line_with_the_built_in_names(monkeypatch):
    def fail(*_, **__):
        raise ConnectionError("Couldn't reach\nthe Hub.")

    monkeypatch.setattr(datasets, "load_dataset", fail)
    with pytest.raises(InputError, match=r"\"chisec\": Couldn't reach the Hub\. The built-in corpora are chisiec, "):
        load_corpus("chisec")


def test_a_bad_row_is_named(tmp_path):
    rows("绍兴", tags=[2, 0]).to_parquet(tmp_path / "train.parquet")
    with pytest.raises(InputError, match="split train, row 1: 3 tokens but 2 tags"):
        load_corpus(str(tmp_path))


def test_a_folder_of_column_files_is_not_taken_for_unlabelled_lines(tmp_path):
    (tmp_path / "train.txt").write_text("绍 B-LOC\n兴 I-LOC\n", "utf-8")
    with pytest.raises(InputError, match=r"no names in this dataset.*--train_file"):
        load_corpus(str(tmp_path))
