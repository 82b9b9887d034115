"""Saying so when the input holds no places to work on."""

import logging
from collections.abc import Collection, Iterable, Iterator

from toponym_ner.documents import Document, is_place

logger = logging.getLogger(__name__)


def expect_places(documents: Iterable[Document], place_labels: Collection[str]) -> Iterator[Document]:
    """`documents` unchanged, with a warning at the end if none of them had a place."""
    labels: set[str] = set()
    for document in documents:
        labels.update(span.label for span in document.spans)
        yield document
    if not labels:
        logger.warning("the input has no tagged names; run `toponym tag` on it first")
    elif not any(is_place(label, place_labels) for label in labels):
        logger.warning("no label (%s) is a place; name those that are with --place_labels", ", ".join(sorted(labels)))
