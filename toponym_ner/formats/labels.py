"""Matching the labels that a user names to those that the files hold."""

import logging
from collections.abc import Collection, Iterable, Iterator

from toponym_ner.documents import Document, is_place
from toponym_ner.errors import InputError

logger = logging.getLogger(__name__)


def expect_places(
    documents: Iterable[Document], place_labels: Collection[str], *, needs_names: bool = True
) -> Iterator[Document]:
    """`documents` unchanged, with a warning at the end if no name is a place, or there are none but must be."""
    labels: set[str] = set()
    for document in documents:
        labels.update(span.label for span in document.spans)
        yield document
    if not labels:
        if needs_names:
            logger.warning("the input has no names; find them first with: toponym tag MODEL INPUT -o tagged.jsonl")
    elif not any(is_place(label, place_labels) for label in labels):
        logger.warning("no label (%s) is a place; name those that are with --place_labels", ", ".join(sorted(labels)))


def matching_labels(entity_types: Collection[str], documents: Iterable[Document]) -> set[str]:
    """The labels that `--entity_types` names: as the documents spell them, or failing that in any letter case."""
    labels = {span.label for document in documents for span in document.spans}
    kept: set[str] = set()
    named = ",".join([entity_types] if isinstance(entity_types, str) else entity_types).split(",")
    for wanted in filter(None, map(str.strip, named)):
        matches = labels & {wanted} or {label for label in labels if label.casefold() == wanted.casefold()}
        if not matches:
            known = f"its types are {', '.join(sorted(labels))}" if labels else "it has no names at all"
            raise InputError(f"--entity_types: the data has no {wanted}; {known}")
        kept |= matches
    return kept or labels
