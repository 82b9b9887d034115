"""Scripts and variant glyphs: which common character stands for 隂, 陰 and 阴 alike. Always one for one."""

import unicodedata
from functools import cache
from itertools import chain
from typing import Any

import opencc

HAN_RANGES = (range(0x2E80, 0x2FE0), range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x323B0))

# Copyists' forms, frequent in rutters and woodblock prints, that neither table holds.
_COPYISTS = {"㢲": "巽", "𥘉": "初", "﨑": "崎", "䨇": "雙"}


@cache
def _converter(config: str) -> Any:
    return opencc.OpenCC(config)


def _convert(character: str, config: str) -> str:
    converted: str = _converter(config).convert(character)
    return converted if len(converted) == 1 else character


def to_traditional(character: str) -> str:
    """The usual traditional form of a character."""
    return _convert(character, "s2t.json")


def _is_everyday(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))


@cache
def forms(character: str) -> tuple[str, ...]:
    """The ways to write `character`, itself among them. The first is the standard, simplified one."""
    import yitizi  # loads its whole table on import

    if not any(ord(character) in block for block in HAN_RANGES):
        return (character,)
    plain = _COPYISTS.get(character) or unicodedata.normalize("NFKC", character)
    simplified = _convert(plain, "t2s.json")
    relatives = [_convert(plain, config) for config in ("tw2t.json", "hk2t.json", "jp2t.json")]
    relatives += yitizi.get(plain)
    ranked = [simplified, *chain.from_iterable((_convert(other, "t2s.json"), other) for other in relatives)]
    # An everyday character keeps its identity: the tables also relate distinct words, such as 芸 and 藝.
    ranked.sort(key=lambda form: not _is_everyday(form))
    return tuple(dict.fromkeys([*ranked, plain, character, to_traditional(ranked[0])]))


def fold(text: str) -> str:
    """`text` with each character in its standard form, so that spellings of one name compare equal."""
    return "".join([forms(character)[0] for character in text])
