"""Real Ming sailing directions, model-labelled, for validation only.

ming_rutters.json holds no text. Its offsets count only Chinese characters, so line breaks and page marks do not move
them: `passage` from the start of the file, and `places` from the start of the passage.
"""

import hashlib
import json
from importlib import resources
from typing import Any

from dataset_scripts.builder import CorpusBuilder
from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.upstream import Files, Upstream
from toponym_ner import formats
from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError


class MingRutters(CorpusBuilder):
    """One document for each of two chapters, with the printed lines kept."""

    ABOUT = Corpus(
        name="ming_rutters",
        description="The sailing directions to Japan and Ryukyu in Zheng Ruozeng's 鄭開陽雜著, unpunctuated and "
        "hard-wrapped. The places are model-labelled. For validation only.",
        license="text: the Kanseki Repository's terms; labels: Apache-2.0",
        citation="鄭若曾, 鄭開陽雜著, juan 4 and 6, Siku quanshu edition. Kanseki Repository, KR2k0082.",
        homepage="https://github.com/kanripo/KR2k0082",
        language="lzh",
    )
    UPSTREAM = Upstream(
        repository="kanripo/KR2k0082",
        commit="f1509cc31bba6a67bdb306a61b7401f9cd28e144",
        checksums={
            "KR2k0082_004.txt": "ba102ca093aa75727d5c5863492847c297e8572f2ddd7fd9ffd013207a82c993",
            "KR2k0082_006.txt": "89fe99cea617926fa97960c93d1e91f71f766d9bf442d688098250edc254e55e",
        },
    )

    def read(self, files: Files) -> Splits:
        labels = json.loads(resources.files("dataset_scripts").joinpath("ming_rutters.json").read_bytes())
        chapters = {name: next(formats.read(path, format="kanripo")) for name, path in files.items()}
        return {"validation": [labelled_passage(chapter, labels[name]) for name, chapter in chapters.items()]}


def labelled_passage(chapter: Document, labels: dict[str, Any]) -> Document:
    """The whole lines that hold the passage, with its places."""
    text = chapter.text
    positions = [index for index, character in enumerate(text) if character.isalpha()][slice(*labels["passage"])]
    if hashlib.sha256("".join(text[index] for index in positions).encode()).hexdigest() != labels["sha256"]:
        raise InputError("the routes differ from the published text, so their labels do not fit", chapter.path)
    origin = text.rfind("\n", 0, positions[0]) + 1
    extents = [(positions[start], positions[end - 1] + 1) for start, end in labels["places"]]
    spans = tuple(Span(start - origin, end - origin, "LOC", text[start:end]) for start, end in extents)
    return Document(text[origin : text.index("\n", positions[-1]) + 1], spans, chapter.id, path=chapter.path)
