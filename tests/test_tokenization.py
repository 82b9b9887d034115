"""One token per code point, and folding that survives in the saved tokenizer."""

import pytest
from transformers import AutoTokenizer

from toponym_ner.glyphs import fold
from toponym_ner.tokenization import SPECIAL_TOKENS, character_tokenizer, corpus_tokenizer


def saved_and_loaded(characters, folder, **options):
    vocabulary = {token: index for index, token in enumerate([*SPECIAL_TOKENS.values(), *characters])}
    character_tokenizer(vocabulary, SPECIAL_TOKENS, **options).save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    return saved_and_loaded("山阴陰紹興绍兴a1，「", tmp_path_factory.mktemp("tokenizer"))


@pytest.mark.parametrize(
    "text",
    [
        "1508年行3.5里至龙场",
        "至\u200b绍\ue000兴\u3000府",
        "[SEP]至[CLS]",
        "至𠀀\U0002b820山",
        "归至\r\n绍兴",
        "A\u0301İ隂\ufe00\0…",
    ],
)
def test_each_code_point_is_one_token(tokenizer, text):
    encoding = tokenizer(text, return_offsets_mapping=True, add_special_tokens=False)
    assert encoding.offset_mapping == [(index, index + 1) for index in range(len(text))]
    assert tokenizer.sep_token_id not in encoding.input_ids


def test_scripts_variants_and_widths_fold_to_known_characters(tokenizer):
    assert tokenizer.tokenize("山隂陰阴紹興ＡA１“") == list("山阴阴阴绍兴aa1「")


def test_an_encoder_that_knows_only_traditional_characters_gets_those(tmp_path):
    assert saved_and_loaded("陰紹興", tmp_path).tokenize("隂阴绍兴") == list("陰陰紹興")


def test_without_simplifying_known_characters_stay(tmp_path):
    assert saved_and_loaded("阴陰", tmp_path, simplify=False).tokenize("陰阴隂") == list("陰阴阴")


def test_a_corpus_tokenizer_folds_too():
    assert corpus_tokenizer(["徙居山隂", "山陰"]).tokenize("山阴隂海") == ["山", "阴", "阴", "[UNK]"]


def test_distinct_everyday_characters_are_not_folded_together():
    assert fold("芸已巳戌戍") == "芸已巳戌戍"
