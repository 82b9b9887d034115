"""A small encoder-free student, taught by a trained tagger on raw text."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from tqdm.auto import tqdm
from transformers import set_seed

from dataset_scripts import Corpus
from modeling_toponym import ToponymConfig, ToponymTagger
from toponym_ner.checkpoints import load_tagger, load_tokenizer, public_name, save_tagger
from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError
from toponym_ner.pipeline import ToponymPipeline, unwrap
from toponym_ner.review import passages
from toponym_ner.tagging import tag
from toponym_ner.tokenization import corpus_tokenizer, is_chinese
from toponym_ner.training.arguments import Arguments, resolve
from toponym_ner.training.models import head_settings
from toponym_ner.training.run import train

logger = logging.getLogger(__name__)

_HELD_OUT = 400  # passages at most, to choose the checkpoint and measure agreement


def distill(teacher: str, documents: Iterable[Document], flags: Mapping[str, Any]) -> dict[str, float]:
    """Train a student on what `teacher` finds in `documents`. Its scores are its agreement with the teacher."""
    arguments = resolve({"recipe": "student", **flags})
    model, tokenizer = load_tagger(teacher, **arguments.hub), load_tokenizer(teacher, **arguments.hub)
    texts = list(dict.fromkeys(passage for document in documents for passage, _ in unwrap(document.text)))
    with tqdm(total=sum(map(len, texts)), desc="Teacher", unit=" characters", unit_scale=True) as bar:
        pipeline = ToponymPipeline(model=model, tokenizer=tokenizer)
        tagged = tag(pipeline, texts, entity_types=arguments.data.entity_types, progress=bar.update)
        lessons = [passage for document in tagged for passage in passages(document, 4 * model.config.max_seq_length)]
    if not any(lesson.spans for lesson in lessons):
        raise InputError("the teacher finds no names in this text, so there is nothing to learn")

    draw = random.Random(0)
    draw.shuffle(lessons)
    held_out = min(_HELD_OUT, len(lessons) // 20)
    corpus = Corpus(
        name="raw text, model-labelled",
        description="Text of the model's author, labelled by the teacher. Half of the training passages are "
        "synthetic copies with other names swapped in.",
        splits={
            "train": [*lessons[held_out:], *swap_names(lessons[held_out:], draw)],
            "validation": lessons[:held_out],
        },
    )
    with TemporaryDirectory() as start:
        _save_untrained_student(model, tokenizer, texts, arguments, Path(start))
        student = replace(arguments, model=replace(arguments.model, model_name_or_path=start))
        return train(student, corpus, teacher=public_name(teacher))


def swap_names(documents: Sequence[Document], draw: random.Random) -> list[Document]:
    """Copies with each name replaced by another of its label, so that rare names are met as often as common ones."""
    distinct = dict.fromkeys((span.label, span.text) for document in documents for span in document.spans)
    names = defaultdict(list)
    for label, name in distinct:
        names[label].append(name)
    copies = []
    for document in (document for document in documents if document.spans):
        text, spans, position = "", [], 0
        for span in document.spans:
            text += document.text[position : span.start]
            name = draw.choice(names[span.label])
            spans.append(Span(len(text), len(text) + len(name), span.label, name))
            text, position = text + name, span.end
        copies.append(Document(text + document.text[position:], tuple(spans)))
    return copies


@torch.no_grad()
def _save_untrained_student(
    teacher: ToponymTagger, teacher_tokenizer: Any, texts: Sequence[str], arguments: Arguments, folder: Path
) -> None:
    """A student whose character embeddings are the principal components of the teacher's."""
    known = teacher_tokenizer.get_vocab()
    characters = "".join(token for token in known if len(token) == 1) if is_chinese(known) else ""
    tokenizer = corpus_tokenizer([*texts, characters * 2])
    set_seed(arguments.values["seed"])
    settings = head_settings(arguments, teacher.config.entity_types)
    student = ToponymTagger(ToponymConfig(**settings, vocab_size=len(tokenizer)))
    shared = {index: known[token] for token, index in tokenizer.get_vocab().items() if token in known}
    rows = sorted(shared)
    vectors = teacher.get_input_embeddings().weight[[shared[row] for row in rows]].float().cpu()
    components = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False).U[:, : student.config.embedding_size]
    student.encoder.weight[rows, : components.shape[1]] = components * student.encoder.weight.std() / components.std()
    save_tagger(student, tokenizer, folder)
