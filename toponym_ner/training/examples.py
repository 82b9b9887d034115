"""From documents to labelled windows, and from those to batches of similar length."""

import random
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from modeling_toponym import IGNORED
from toponym_ner.documents import Document
from toponym_ner.pipeline import Window, Windowing

Encode = Callable[[Tensor, Tensor], Sequence[Tensor]]


@dataclass(frozen=True, slots=True)
class Example:
    """A window's input ids and BIO label ids."""

    ids: list[int]
    labels: list[int]


def _labels(window: Window, document: Document, types: Sequence[str]) -> list[int]:
    """A token that touches a name belongs to it. A name cut by the window's edge is labelled as far as it shows."""
    labels = [0] * len(window.starts)
    first = bisect_right(document.spans, window.starts[0], key=lambda span: span.end)
    last = bisect_left(document.spans, window.ends[-1], key=lambda span: span.start)
    for span in document.spans[first:last]:
        start, end = bisect_right(window.ends, span.start), bisect_left(window.starts, span.end)
        if start < end:
            opening = 1 + 2 * types.index(span.label)
            labels[start:end] = [opening, *[opening + 1] * (end - start - 1)]
    return labels


def _is_punctuation(token: str) -> bool:
    return len(token) == 1 and unicodedata.category(token)[0] in "PZ"


def _example(window: Window, labels: list[int], tokens: Sequence[int]) -> Example:
    ids = [window.ids[0], *(window.ids[token + 1] for token in tokens), window.ids[-1]]
    return Example(ids, [IGNORED, *(labels[token] for token in tokens), IGNORED])


def make_examples(
    documents: Iterable[Document], windowing: Windowing, types: Sequence[str], *, unpunctuated: bool = False
) -> tuple[list[Example], list[range]]:
    """The examples, and for each window the indices of its views: itself, then a copy without punctuation."""
    examples: list[Example] = []
    views = []
    for document in documents:
        for window in windowing.windows(document.text, [(span.start, span.end) for span in document.spans]):
            labels, first = _labels(window, document, types), len(examples)
            examples.append(Example(window.ids, [IGNORED, *labels, IGNORED]))
            if unpunctuated:
                tokens = (document.text[start:end] for start, end in zip(window.starts, window.ends, strict=True))
                kept = [index for index, token in enumerate(tokens) if labels[index] or not _is_punctuation(token)]
                if 0 < len(kept) < len(labels):
                    examples.append(_example(window, labels, kept))
            views.append(range(first, len(examples)))
    return examples, views


@dataclass
class EpochSampler:
    """One view of each window, shuffled, with those of similar length in one batch. A function of seed and epoch."""

    examples: Sequence[Example]
    views: Sequence[range]
    batch_size: int
    unpunctuated_share: float
    strategy: str
    seed: int
    epoch: int = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.views)

    def __iter__(self) -> Iterator[int]:
        draw = random.Random(f"{self.seed} {self.epoch}")
        order = [view[-1] if draw.random() < self.unpunctuated_share else view[0] for view in self.views]
        if self.strategy != "sequential":
            draw.shuffle(order)
        if self.strategy in ("sequential", "random"):
            return iter(order)
        # The loader cuts this order into batches, so the short one must come last.
        whole = len(order) - len(order) % self.batch_size
        # A little noise gives a window other neighbours in each epoch.
        ranked = sorted(order[:whole], key=lambda index: len(self.examples[index].ids) + 3 * draw.random())
        groups = [ranked[start : start + self.batch_size] for start in range(0, whole, self.batch_size)]
        draw.shuffle(groups)
        return iter([index for group in [*groups, order[whole:]] for index in group])


@dataclass(frozen=True)
class Collator:
    """Pads examples into the model's inputs, to `length` if given. With `encode`, it adds the encoder's features."""

    windowing: Windowing
    encode: Encode | None = None
    length: int = 0

    def __call__(self, examples: Sequence[Example]) -> dict[str, Any]:
        ids, mask = self.windowing.pad([example.ids for example in examples], self.length)
        labels = torch.tensor([label for example in examples for label in example.labels])
        batch = {
            "input_ids": ids,
            "attention_mask": mask,
            "labels": torch.full_like(ids, IGNORED).masked_scatter(mask.bool(), labels),
            "return_logits": False,
        }
        return batch if self.encode is None else batch | {"features": self.encode(ids, mask)}
