"""Reading and writing documents: one module for each format, behind `read` and `write`."""

from toponym_ner.formats.reading import read
from toponym_ner.formats.writing import write

__all__ = ["read", "write"]
