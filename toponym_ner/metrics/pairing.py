"""Bringing predictions into line with gold documents that came from another file, order or format."""

import logging
from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from os.path import commonprefix

from toponym_ner.documents import Document
from toponym_ner.errors import InputError

logger = logging.getLogger(__name__)


def pair(gold: Sequence[Document], predicted: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """Both sides with the same texts in the same order, the gold's, or InputError if a gold text has no prediction.

    Documents pair by text, white space aside, since formats differ in what they keep of it; ids decide between
    copies. Failing that, the sides may be one running text cut in two ways, such as by sentence and by file.
    """
    gold, predicted = ([document for document in side if document.text.strip()] for side in (gold, predicted))
    gold_texts, predicted_texts = ([_ink(document.text) for document in side] for side in (gold, predicted))
    partners = _partners(gold, gold_texts, predicted, predicted_texts)
    if len(partners) == len(gold):
        if extra := len(predicted) - len(gold):
            logger.warning("Predicted documents that are not in the gold, and are not scored: %d", extra)
        return list(gold), [_moved(predicted[partners[index]], truth) for index, truth in enumerate(gold)]
    if "".join(gold_texts) == "".join(predicted_texts):
        return _recut(gold, predicted)
    lonely = [document for index, document in enumerate(gold) if index not in partners]
    taken = set(partners.values())
    raise _mismatch(lonely, len(gold), [document for index, document in enumerate(predicted) if index not in taken])


def _ink(text: str) -> str:
    return "".join(text.split())


def _ink_offsets(text: str) -> Sequence[int]:
    return array("q", (offset for offset, character in enumerate(text) if not character.isspace()))


def _partners(
    gold: Sequence[Document], gold_texts: Sequence[str], predicted: Sequence[Document], predicted_texts: Sequence[str]
) -> dict[int, int]:
    """The index of each gold document's prediction: first by text and id, then by text and order."""
    partners: dict[int, int] = {}
    for by_id in (True, False):
        taken = set(partners.values())
        waiting: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
        for index, (document, text) in enumerate(zip(predicted, predicted_texts, strict=True)):
            if index not in taken:
                waiting[text, document.id if by_id else ""].append(index)
        for index, (document, text) in enumerate(zip(gold, gold_texts, strict=True)):
            if index not in partners and (queue := waiting.get((text, document.id if by_id else ""))):
                partners[index] = queue.popleft()
    return partners


def _moved(guess: Document, truth: Document) -> Document:
    """`truth` with the spans of `guess`, whose text differs at most in white space."""
    if guess.text == truth.text:
        return replace(truth, spans=guess.spans)
    source, target = _ink_offsets(guess.text), _ink_offsets(truth.text)
    spans = []
    for span in guess.spans:
        first, last = bisect_left(source, span.start), bisect_left(source, span.end) - 1
        if last < first:
            raise InputError(f"a name at {span.start} in document {guess.id} is only white space", guess.path)
        spans.append(truth.span(target[first], target[last] + 1, span.label, span.score))
    return replace(truth, spans=tuple(spans))


def _joined(documents: Sequence[Document]) -> Document:
    """One document, with a line break between the given ones."""
    starts = accumulate((len(document.text) + 1 for document in documents), initial=0)
    spans = [span.shifted(by) for document, by in zip(documents, starts, strict=False) for span in document.spans]
    return replace(documents[0], text="\n".join(document.text for document in documents), spans=tuple(spans))


def _recut(gold: Sequence[Document], predicted: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """Cut the predictions where the gold is cut. Gold documents that a predicted name runs across become one."""
    spans = _moved(_joined(predicted), _joined(gold)).spans
    span_starts = [span.start for span in spans]
    truths, guesses = [], []
    first = start = done = 0
    for last, next_start in enumerate(accumulate(len(document.text) + 1 for document in gold), 1):
        count = bisect_left(span_starts, next_start)
        if not count or spans[count - 1].end < next_start:
            truths.append(_joined(gold[first:last]))
            guesses.append(replace(truths[-1], spans=tuple(span.shifted(-start) for span in spans[done:count])))
            first, start, done = last, next_start, count
    return truths, guesses


def _mismatch(lonely: Sequence[Document], total: int, unused: Sequence[Document]) -> InputError:
    """Name the first gold document without a prediction, and where the nearest prediction departs from it."""
    truth, text = lonely[0], _ink(lonely[0].text)
    cause = f"no prediction has the text of {len(lonely)} of the {total} gold documents; the first is {truth.id}"
    if not unused:
        return InputError(f'{cause}, "{text[:20]}"', truth.path)
    shared = [len(commonprefix([text, _ink(guess.text)])) for guess in unused]  # noqa: RUF071 (not paths)
    best = max(range(len(unused)), key=lambda index: (shared[index], unused[index].id == truth.id))
    window = slice(max(shared[best] - 10, 0), shared[best] + 10)
    nearest = f'the nearest, {unused[best].id}, reads "{_ink(unused[best].text)[window]}"'
    return InputError(f'{cause}, which reads "{text[window]}" where {nearest}', truth.path)
