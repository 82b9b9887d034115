"""Plain text: one document for the file, untouched."""

from collections import Counter
from collections.abc import Iterator

from toponym_ner.documents import Document
from toponym_ner.formats.source import Source


def read(source: Source) -> Iterator[Document]:
    """One document for the file."""
    yield Document(source.text, id=source.name)


def render(document: Document, left_out: Counter[str]) -> dict[str, str]:
    """The text without its names."""
    return {".txt": document.text}
