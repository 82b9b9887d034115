"""`toponym train` is run_ner.py."""

from run_ner import main

__all__ = ["main"]
