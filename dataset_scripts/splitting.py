"""Make the splits that a corpus lacks: by the widest unit that gives fair shares, and with repeats on one side."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import NamedTuple

from networkx.utils import UnionFind

from dataset_scripts.corpus import SPLITS, Splits
from dataset_scripts.sentences import Break, Sentence, sentences
from toponym_ner.documents import Document

logger = logging.getLogger(__name__)

MIN_UNITS = 7  # the fewest of which 15% is a whole one
MAX_GROUP = 0.25  # of the corpus: repeats join no larger group of units, and a larger unit stays in train
SOURCE_FIELDS = ("document", "document_id", "doc_id")  # the columns reader sets the first at each -DOCSTART-
DRAWS = 5  # at each level, before trying a narrower one


class _Piece(NamedTuple):
    document: int
    sentence: Sentence
    names: int


def complete(splits: Splits) -> Splits:
    """Hold the missing splits out of train: 70/15/15 if it stands alone, a tenth for validation beside a given test.

    The result depends on nothing but the documents and their order.
    """
    if "train" in splits and "validation" not in splits:
        shares = {"validation": 0.1} if "test" in splits else {"validation": 0.15, "test": 0.15}
        splits = splits | _divide(splits["train"], shares)
        if missing := [name for name in shares if name not in splits]:
            logger.warning("The corpus has too few distinct sentences to hold out a %s split.", " or ".join(missing))
    return {name: splits[name] for name in SPLITS if name in splits}


def _divide(documents: Sequence[Document], shares: Mapping[str, float]) -> Splits:
    pieces = list(_pieces(documents))
    repeats = _repeats(pieces)
    for level, sides in _draws(pieces, repeats, shares):
        if _is_fair(pieces, sides, shares):
            unit = "sentence" if level >= Break.STOP else level.name.lower()
            logger.info("Held %s out of train, by %s.", " and ".join(shares), unit)
            break
    return _assemble(documents, pieces, sides)


def _pieces(documents: Sequence[Document]) -> Iterator[_Piece]:
    for index, document in enumerate(documents):
        counted = 0
        for sentence in sentences(document):
            if sentence.start == 0:
                sentence = sentence._replace(after=_break_between(documents[index - 1], document))
            before = counted
            while counted < len(document.spans) and document.spans[counted].end <= sentence.end:
                counted += 1
            yield _Piece(index, sentence, counted - before)


def _break_between(previous: Document, document: Document) -> Break:
    if previous.path != document.path:
        return Break.FILE
    return Break.DOCUMENT if _source(previous) == _source(document) else Break.SOURCE


def _source(document: Document) -> object:
    return [document.meta.get(field) for field in SOURCE_FIELDS]


def _repeats(pieces: Sequence[_Piece]) -> list[list[int]]:
    """The positions of each repeated sentence, rarest first."""
    positions = defaultdict(list)
    for position, piece in enumerate(pieces):
        positions[piece.sentence.wording].append(position)
    return sorted((copies for wording, copies in positions.items() if wording and len(copies) > 1), key=len)


def _draws(
    pieces: Sequence[_Piece], repeats: list[list[int]], shares: Mapping[str, float]
) -> Iterator[tuple[Break, list[str]]]:
    """Ways to give each piece a side, the most wanted first. The last ones exist for a corpus of any size."""
    for level in Break:
        groups = _groups(pieces, repeats, level)
        sizes: Counter[int] = Counter()
        for group, piece in zip(groups, pieces, strict=True):
            sizes[group] += piece.sentence.end - piece.sentence.start
        if len(sizes) < MIN_UNITS and level < Break.LINE:
            continue
        limit = MAX_GROUP * sizes.total()
        for seed in range(DRAWS):
            order = list(sizes)
            random.Random(seed).shuffle(order)
            order.sort(key=lambda group: sizes[group] > limit)
            held_out = [name for name, share in shares.items() for _ in range(max(1, round(share * len(order))))]
            side_of = dict(zip(order[:-1], held_out, strict=False))
            sides = [side_of.get(group, "train") for group in groups]
            for copies in repeats:  # those too common to join their units
                first = min((sides[position] for position in copies), key=SPLITS.index)
                for position in copies:
                    sides[position] = first
            yield level, sides


def _groups(pieces: Sequence[_Piece], repeats: list[list[int]], level: Break) -> list[int]:
    """Number the units of `level` and give each piece its number. Units that share a sentence get the same."""
    units = list(accumulate(int(piece.sentence.after <= level) for piece in pieces))
    limit = MAX_GROUP * len(set(units)) if level < Break.LINE else len(units)
    joined = UnionFind()
    for copies in repeats:
        roots = {joined[units[position]] for position in copies}
        if sum(joined.weights[root] for root in roots) <= limit:
            joined.union(*roots)
    return [joined[unit] for unit in units]


def _is_fair(pieces: Sequence[_Piece], sides: list[str], shares: Mapping[str, float]) -> bool:
    """Whether every side has a useful part of the text, and names if the corpus has any."""
    sizes: Counter[str] = Counter()
    named = set()
    for side, piece in zip(sides, pieces, strict=True):
        sizes[side] += piece.sentence.end - piece.sentence.start
        if piece.names:
            named.add(side)
    least = {"train": 0.5} | {name: share / 4 for name, share in shares.items()}
    return len(named) in (0, len(least)) and all(sizes[name] >= least[name] * sizes.total() for name in least)


def _assemble(documents: Sequence[Document], pieces: Sequence[_Piece], sides: list[str]) -> Splits:
    """Join neighbouring pieces of one side, so that a document is cut only where its side changes."""
    splits: Splits = {}
    for index, of_document in groupby(zip(pieces, sides, strict=True), key=lambda pair: pair[0].document):
        document, first_name = documents[index], 0
        for side, pairs in groupby(of_document, key=lambda pair: pair[1]):
            run = [piece for piece, _ in pairs]
            start, end = run[0].sentence.start, run[-1].sentence.end
            names = document.spans[first_name : first_name + sum(piece.names for piece in run)]
            first_name += len(names)
            part = document
            if end - start < len(document.text):
                spans = tuple(span.shifted(-start) for span in names)
                text = document.text[start:end]
                part = replace(document, text=text, spans=spans, id=f"{document.id}[{start}:{end}]", source=None)
            splits.setdefault(side, []).append(part)
    return splits
