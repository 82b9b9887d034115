"""`toponym distill`."""

import json
import random

from transformers import AutoModel

import toponym_ner
from toponym_ner.cli import main
from toponym_ner.training.distillation import swap_names


def test_a_student_has_no_encoder_and_finds_what_its_teacher_finds(tiny_model, tiny_corpus, tmp_path):
    sizes = ["--conv_channels", "32", "--lstm_size", "16", "--embedding_size", "16", "--head_learning_rate", "0.03"]
    assert (
        main(["distill", str(tiny_model), tiny_corpus[1], "-o", str(tmp_path), *sizes, "--num_train_epochs", "6"]) == 0
    )
    assert AutoModel.from_pretrained(tmp_path).config.encoder_config is None
    assert json.loads((tmp_path / "all_results.json").read_bytes())["eval_f1"] > 0.8
    assert [entity["text"] for entity in toponym_ner.load(tmp_path)("歸至紹興。")] == ["紹興"]
    assert str(tiny_model.parent) not in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_swapped_names_keep_their_label_and_their_context(tiny_corpus):
    documents = list(toponym_ner.read(tiny_corpus[1]))
    names = {(span.label, span.text) for document in documents for span in document.spans}
    copies = swap_names(documents, random.Random(0))
    assert copies != documents
    for document, copy in zip(documents, copies, strict=True):
        assert {(span.label, copy.text[span.start : span.end]) for span in copy.spans} <= names
        assert copy.text[copy.spans[-1].end :] == document.text[document.spans[-1].end :]
