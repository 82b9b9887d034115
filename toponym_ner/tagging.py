"""Loading a tagger, and running it over a stream of documents."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

from toponym_ner.checkpoints import load_tagger, load_tagger_config, load_tokenizer
from toponym_ner.documents import Document, Span, is_place
from toponym_ner.errors import InputError
from toponym_ner.pipeline import TASK, Recognizer, ToponymPipeline
from toponym_ner.ranks import map_across_ranks

Tagger = ToponymPipeline | Recognizer

_GROUP_CHARACTERS = 50_000


def load(model: str | PathLike[str], *, device: Any = None, bf16: bool | None = None, **hub: Any) -> Tagger:
    """The pipeline for a trained or exported model, in a folder or on the Hub. No code from the model runs.

    `hub` takes `token`, `revision` and `cache_dir`.
    """
    config = load_tagger_config(model, **hub)
    tokenizer = load_tokenizer(model, **hub)
    if getattr(config, "exported", False):
        from toponym_ner.onnx_model import load_exported

        return load_exported(model, config, tokenizer, **hub)
    tagger = load_tagger(model, config, **hub)
    if device is not None:
        tagger.to(device)
    return ToponymPipeline(model=tagger, tokenizer=tokenizer, task=TASK, device=device, bf16=bf16)


def recognizer_of(model: Tagger | str | PathLike[str]) -> Recognizer:
    """What does the work in a loaded pipeline, or in the model that a path names."""
    tagger = load(model) if isinstance(model, str | PathLike) else model
    recognizer: Recognizer = getattr(tagger, "recognizer", tagger)
    return recognizer


def tag(
    model: Tagger | str | PathLike[str],
    documents: Iterable[Document | str] | Document | str,
    *,
    across_ranks: bool = False,
    **options: Any,
) -> Iterator[Document]:
    """The documents, in order, with the model's names in place of their own. Memory does not grow with their number.

    `options` are those of `Recognizer.find`. With `across_ranks`, every rank of a distributed run passes the same
    documents and gets what a single process would.
    """
    recognizer = recognizer_of(model)
    try:
        recognizer.known_labels(options.get("entity_types"))
    except ValueError as error:
        raise InputError(str(error)) from error
    options.setdefault("prefer_label", next(filter(is_place, recognizer.config.entity_types), None))
    for words in {"prefer", "forbid"} & options.keys():
        options[words] = recognizer.word_list(options[words])

    def find(group: list[Document]) -> list[list[dict[str, Any]]]:
        return recognizer.find([document.text for document in group], **options)

    groups = _groups([documents] if isinstance(documents, Document | str) else documents)
    results = map_across_ranks(find, groups) if across_ranks else ((group, find(group)) for group in groups)
    return (
        replace(document, spans=tuple(Span(**entity) for entity in entities))
        for group, found in results
        for document, entities in zip(group, found, strict=True)
    )


def _groups(documents: Iterable[Document | str]) -> Iterator[list[Document]]:
    """Enough documents at a time to batch well."""
    group, characters = [], 0
    for document in documents:
        group.append(Document(document) if isinstance(document, str) else document)
        characters += len(group[-1].text) + 1
        if characters >= _GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    if group:
        yield group
