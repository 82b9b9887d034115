"""Labelled corpora: the built-in ones, Hub datasets and the user's own files, each as documents by split."""

from dataset_scripts.corpus import BUILDERS, Corpus
from dataset_scripts.loading import load_corpus
from dataset_scripts.summary import describe

__all__ = ["BUILDERS", "Corpus", "describe", "load_corpus"]
