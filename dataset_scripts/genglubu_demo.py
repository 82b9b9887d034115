"""Synthetic route lines in the manner of the Genglubu and of Ming rutters."""

import random
import re
import zlib
from collections.abc import Mapping

import opencc

from dataset_scripts.builder import CorpusBuilder
from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.demo_grammar import COPYISTS, RULES
from dataset_scripts.upstream import Files
from toponym_ner.documents import Document, Span

SIZES = {"train": 2400, "validation": 300, "test": 300}

Phrase = tuple[str, bool]  # a text, and whether it is a name

_SYMBOL = re.compile(r"(<\w+>|\[\w+\])")
_UNPUNCTUATED = dict.fromkeys(map(ord, "，。、"), "")
_COPIED = {ord(standard): form for standard, form in COPYISTS.items()}
# As a compass point, 乾 is never simplified.
_CHARACTERS = " ".join({character for rule in RULES.values() for character in "".join(rule)} - {"乾"})
_SIMPLIFIED = dict(
    zip(map(ord, _CHARACTERS.split()), opencc.OpenCC("t2s.json").convert(_CHARACTERS).split(), strict=True)
)


class GenglubuDemo(CorpusBuilder):
    """The built-in corpus."""

    ABOUT = Corpus(
        name="genglubu_demo",
        description="Synthetic sailing directions from a seeded generator, in the manner of the Genglubu and of Ming "
        "rutters. The routes are not real, and scores on them say little about real sources.",
        license="Apache-2.0",
        license_id="apache-2.0",
        language="lzh",
        synthetic=True,
    )

    def read(self, files: Files) -> Splits:
        return generate()


def generate(seed: int = 0) -> Splits:
    """The corpus. In either script, no line occurs twice and no name of validation or test is a name in train."""
    rng = random.Random(seed)
    seen: set[str] = set()
    splits: Splits = {}
    for split, size in SIZES.items():
        lines = splits[split] = []
        while len(lines) < size:
            genre = "genglubu" if rng.random() < 0.4 else "rutter"
            phrases = _expand(f"<{genre}>", [], rng, held_out=split != "train")
            wording = _text(phrases).translate(_SIMPLIFIED).translate(_UNPUNCTUATED)
            if wording not in seen:
                seen.add(wording)
                lines.append(_document(phrases, _spelling(genre, rng), f"synthetic-{split}-{len(lines) + 1}"))
    return splits


def _expand(pattern: str, phrases: list[Phrase], rng: random.Random, *, held_out: bool) -> list[Phrase]:
    """Append the expansion of `pattern` to `phrases`."""
    for symbol in _SYMBOL.split(pattern):
        if symbol == "<namesake>":
            phrases.append((next(text for text, is_name in phrases if is_name and text in RULES["axis"]), False))
        elif symbol == "[again]":
            names = [text for text, is_name in phrases if is_name]
            phrases.append((names[-1] if names else _name("place", rng, held_out=held_out), True))
        elif symbol.startswith("["):
            phrases.append((_name(symbol[1:-1], rng, held_out=held_out), True))
        elif symbol.startswith("<"):
            _expand(rng.choice(RULES[symbol[1:-1]]), phrases, rng, held_out=held_out)
        elif symbol not in ("", "_"):
            phrases.append((symbol, False))
    return phrases


def _name(rule: str, rng: random.Random, *, held_out: bool) -> str:
    """A name from `rule`. A fixed fifth of all possible names belongs to validation and test."""
    while True:
        name = _text(_expand(f"<{rule}>", [], rng, held_out=held_out))
        if (zlib.crc32(name.translate(_SIMPLIFIED).encode()) % 5 == 0) == held_out:
            return name


def _text(phrases: list[Phrase]) -> str:
    return "".join(text for text, _ in phrases)


def _spelling(genre: str, rng: random.Random) -> dict[int, str]:
    """A line's script and punctuation. The Genglubu are mostly read in modern editions, rutters in old prints."""
    modern = 0.7 if genre == "genglubu" else 0.2
    script = _SIMPLIFIED if rng.random() < modern else rng.choice([{}, _COPIED])
    return script if rng.random() < modern else script | _UNPUNCTUATED


def _document(phrases: list[Phrase], spelling: Mapping[int, str], identifier: str) -> Document:
    text, spans = "", []
    for phrase, is_name in phrases:
        written = phrase.translate(spelling)
        if is_name:
            spans.append(Span(len(text), len(text) + len(written), "LOC", written))
        text += written
    return Document(text, tuple(spans), identifier)
