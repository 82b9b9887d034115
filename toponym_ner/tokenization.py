"""Builds the tokenizer for Chinese: one token per code point, with scripts and variant glyphs folded inside it.

The folding is part of `tokenizer.json`, so it also works for someone who has only the checkpoint.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec  # type: ignore[attr-defined]
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from toponym_ner.glyphs import HAN_RANGES, forms

SPECIAL_TOKENS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}

# Marks that Chinese vocabularies often lack, and the nearest that they have.
_PUNCTUATION = {"“": "「", "”": "」", "‘": "『", "’": "』", "…": "。", "—": "-", "–": "-", "`": "'", "○": "。"}
_LATIN_RANGES = (range(0x21, 0x250), range(0x2010, 0x2027), range(0x2460, 0x2500), range(0xFE10, 0xFFF0))


def is_chinese(vocabulary: Collection[str]) -> bool:
    """Whether a vocabulary is made of Chinese characters, as opposed to word pieces of any language."""
    han = sum(len(token) == 1 and ord(token) in HAN_RANGES[1] for token in vocabulary)
    return han > 0.2 * len(vocabulary) or (han > 0 and len(vocabulary) < 1000)


def _stand_ins(character: str, simplify: bool) -> Iterable[str]:
    """What the encoder may read in place of `character`, best first."""
    if not simplify:
        yield character
    yield from forms(character)
    plain = unicodedata.normalize("NFKC", character)
    yield from (plain, plain.lower(), unicodedata.normalize("NFD", plain.lower())[0], _PUNCTUATION.get(character, ""))


def folding_table(vocabulary: Collection[str], simplify: bool = True) -> dict[str, str]:
    """For each character that should be read as another, that other one in `vocabulary`.

    With `simplify`, both scripts become one. Without, only characters outside the vocabulary are replaced.
    """
    table = {}
    for character in map(chr, chain(*HAN_RANGES, *_LATIN_RANGES)):
        known = next((form for form in _stand_ins(character, simplify) if len(form) == 1 and form in vocabulary), None)
        if known not in (None, character):
            table[character] = known
    return table


def character_tokenizer(
    vocabulary: Mapping[str, int], special_tokens: Mapping[str, str], *, simplify: bool = True
) -> Any:
    """A tokenizer over an encoder's `vocabulary` that gives each code point one token and keeps its offset."""
    # WordPiece never splits a lone character, but tells the stock pipeline that each token is a word of its own.
    backend = Tokenizer(models.WordPiece(dict(vocabulary), unk_token=special_tokens["unk_token"]))
    # A space in Chinese text is a pause. As [UNK] it would look like a rare character, which suggests a name.
    pause = next((mark for mark in "， ," if mark in vocabulary), " ")
    # The table below is applied by grapheme, and would swallow a combining mark with its base.
    steps: list[Any] = [
        normalizers.Replace(Regex(r"\s"), pause),
        normalizers.Replace(Regex(r"[\p{M}\p{Cf}]"), "\ufffd"),
    ]
    if table := folding_table(vocabulary, simplify):
        # One trie for the whole table: a Replace for each pair would take thousands of passes over every text.
        sentencepiece.set_min_log_level(2)
        compiled = sentencepiece.SentencePieceNormalizer(norm_map=list(table.items())).serialized_normalizer_spec()
        steps.append(normalizers.Precompiled(NormalizerSpec.FromString(compiled).precompiled_charsmap))
    backend.normalizer = normalizers.Sequence(steps)
    backend.pre_tokenizer = pre_tokenizers.FixedLength(1)
    opening, closing = special_tokens["cls_token"], special_tokens["sep_token"]
    backend.post_processor = processors.TemplateProcessing(
        single=[opening, "$A", closing], special_tokens=[(token, vocabulary[token]) for token in (opening, closing)]
    )
    backend.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        split_special_tokens=True,
        model_input_names=["input_ids", "attention_mask"],
        **special_tokens,
    )


def corpus_tokenizer(texts: Iterable[str], known: Mapping[str, int] | None = None) -> Any:
    """A character tokenizer for a model without an encoder, which extends the vocabulary `known`.

    Characters seen once stay unknown, which trains [UNK], unless the corpus is tiny.
    """
    seen: Counter[str] = Counter()
    for text in texts:
        seen.update(text)
    counts: Counter[str] = Counter()
    for character, count in seen.items():
        counts[" " if character.isspace() else forms(character)[0]] += count
    characters = sorted(character for character, count in counts.items() if count > 1 or len(counts) < 100)
    first = sorted(known, key=known.__getitem__) if known else SPECIAL_TOKENS.values()
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys([*first, *characters]))}
    return character_tokenizer(vocabulary, SPECIAL_TOKENS)
