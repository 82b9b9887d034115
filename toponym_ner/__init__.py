"""Find place names in historical Chinese text. Importing this package does not import torch.

documents = toponym_ner.read("texts/", labelled=False)
tagged = toponym_ner.tag("my-model", documents)
toponym_ner.write(tagged, "names.csv")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError

if TYPE_CHECKING:
    from toponym_ner.formats import read, write
    from toponym_ner.tagging import load, tag

__version__ = "0.1.0"
__all__ = ["Document", "InputError", "Span", "load", "read", "tag", "write"]

_LAZY = {"read": "formats", "write": "formats", "load": "tagging", "tag": "tagging"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
