import hashlib

import pytest

from dataset_scripts.ming_rutters import labelled_passage
from toponym_ner.documents import Document
from toponym_ner.errors import InputError
from toponym_ner.glyphs import fold

LABELS = {"passage": [2, 8], "sha256": hashlib.sha256("築室陽明洞中".encode()).hexdigest(), "places": [[2, 5]]}


@pytest.fixture
def rutters(published):
    return published("ming_rutters", "raw/rutters")


def letters(documents):
    return "|".join(fold("".join(filter(str.isalpha, document.text))) for document in documents)


def test_offsets_count_characters_and_the_wraps_are_kept():
    passage = labelled_passage(Document("卷一\n　　築室陽\n　明洞中\n卷二\n"), LABELS)
    assert passage.text == "　　築室陽\n　明洞中\n"
    assert [(span.start, span.end, span.name) for span in passage.spans] == [(4, 9, "陽明洞")]


def test_labels_are_never_laid_on_another_text():
    with pytest.raises(InputError, match="labels do not fit"):
        labelled_passage(Document("卷十一\n築室陽明洞中\n"), LABELS)


def test_it_is_model_labelled_and_has_nothing_to_train_on(rutters):
    assert list(rutters.splits) == ["validation"]
    assert "model-labelled" in rutters.description
    assert [len(document.spans) for document in rutters.splits["validation"]] == [101, 31]


def test_the_demo_shares_only_commonplace_names_and_no_run_of_twelve_characters(rutters, demo_corpus):
    real, synthetic = rutters.splits["validation"], [line for lines in demo_corpus.splits.values() for line in lines]
    real_names, synthetic_names = ({fold(s.name) for d in side for s in d.spans} for side in (real, synthetic))
    assert real_names & synthetic_names <= {"日本", "日本港口", "福建", "琉球国"}
    # Shorter formulas of a wind, a bearing and a distance coincide by chance.
    text, demo_text = letters(real), letters(synthetic)
    assert [text[start : start + 12] for start in range(len(text) - 11) if text[start : start + 12] in demo_text] == []
