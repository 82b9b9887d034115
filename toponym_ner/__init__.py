"""Find place names in historical Chinese text. Importing this package does not import torch."""

from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError

__version__ = "0.1.0"
__all__ = ["Document", "InputError", "Span"]
