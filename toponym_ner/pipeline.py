"""All that happens between a text and its spans: unwrapping, windows, word lists and span extraction.

This file is copied into every checkpoint and runs where the package is absent, so it imports only the standard
library, torch and transformers.
"""

import copy
import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, pairwise
from math import comb
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import Pipeline

TASK = "toponym-recognition"
CUSTOM_PIPELINES = {TASK: {"impl": "pipeline.ToponymPipeline", "pt": ["AutoModelForTokenClassification"]}}

# What a preferred word adds to the log-odds of being a name.
PREFERENCE = 3.0

_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef"
_LINE = re.compile(f"[^\\s{_INVISIBLE}](?:[^{_BREAKS}]*[^\\s{_INVISIBLE}])?")
_VISIBLE = re.compile(f"[^{_INVISIBLE}]+")
_BREAK = re.compile(f"\f?(?:\r\n|[{_BREAKS}])\f?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BLOCK = 20_000
_POOL = 65_536

Entity = dict[str, Any]


class _Line(NamedTuple):
    start: int
    end: int
    indent: int
    breaks_before: int

    @property
    def width(self) -> int:
        return self.indent + self.end - self.start


def _lines(text: str) -> Iterator[_Line]:
    position = 0
    for match in _LINE.finditer(text):
        gap = _BREAK.split(text[position : match.start()])
        yield _Line(*match.span(), indent=len(gap[-1]), breaks_before=len(gap) - 1)
        position = match.end()


def _alike(text: str, lines: Sequence[_Line]) -> bool:
    """Whether many of `lines` begin or end with one character, as the entries of a list do."""
    edges = (Counter(text[line.start] for line in lines), Counter(text[line.end - 1] for line in lines))
    return any(max(edge.values()) > max(1, 0.4 * len(lines)) for edge in edges)


def _equal_pairs(characters: Iterable[str]) -> tuple[int, int]:
    """How many pairs of the letters in `characters` are equal, and how many pairs there are."""
    counts = [count for character, count in Counter(characters).items() if character.isalpha()]
    return sum(comb(count, 2) for count in counts), comb(sum(counts), 2)


def _breaks_follow_the_words(text: str, lines: Sequence[_Line], measure: int) -> bool:
    """Whether the same letters meet the full lines' breaks far more often than they would if those fell anywhere."""
    breaks = [(line.end - 1, after.start) for line, after in pairwise(lines) if line.width >= 0.85 * measure]
    equal, pairs = _equal_pairs(text)
    sides = (_equal_pairs(text[offset] for offset in side) for side in zip(*breaks, strict=True))
    # The floor is for wrapped text with formulaic paragraphs, whose last lines end alike too.
    telling = max(3 * equal / max(pairs, 1), 0.035)
    return any(found >= 4 + telling * tried for found, tried in sides)


def _measure(text: str, lines: Sequence[_Line]) -> int | None:
    """The width at which the whole text is hard-wrapped, if it is.

    Wrapped lines crowd at one width, and few are wider. A list's entries are short, or differ in width, or are alike.
    """
    breaks, last = len(lines) - 1, lines[-1]
    widths = Counter(line.width for line in lines[:-1])
    peak = max(widths, key=lambda width: width * widths[width])
    if breaks == 1 and last.indent > lines[0].indent:  # a fragment too short to measure, with a hanging indent
        return 0
    if widths[peak] == breaks > 1:  # all equal
        short = peak - lines[0].indent < 5 or last.width >= peak
        return peak if peak >= 8 or not short else None
    wider = sum(count for width, count in widths.items() if width > peak + 2)
    spike = widths[peak] >= max(8, 3 * widths[peak - 1], 3 * widths[peak + 1], 10 * wider)
    if spike and (peak >= 8 or (peak >= 5 and widths[peak - 1])):  # equal but for each paragraph's last line
        return peak

    def near(measure: int) -> range:
        slack = min(max(1, round(measure / (6 if breaks >= 8 else 14))), 12)
        return range(measure - slack, measure + slack + 1)

    def characters(among: Iterable[int]) -> int:
        return sum(width * widths[width] for width in among)

    measure = max(widths, key=lambda width: (characters(near(width)), widths[width]))
    share = characters(near(measure)) / characters(widths)
    wider = sum(line.width >= near(measure).stop for line in lines)
    wide = measure >= 14 or (measure >= 10 and share >= 0.8 and breaks > 2)
    if not wide or share < 0.5 or 3 * wider > breaks:
        return None
    return None if _alike(text, lines) or _breaks_follow_the_words(text, lines, measure) else measure


def _runs_on(text: str, lines: Sequence[_Line]) -> list[bool]:
    """For each line but the last, whether it is hard-wrapped into the next."""
    if len(lines) < 2:
        return []
    measure = _measure(text, lines)
    full = [measure is not None and line.width >= 0.7 * measure for line in lines[:-1]]
    # A section may have a measure of its own, which shows as a run of equal lines.
    for width, run in groupby(range(len(full)), key=lambda index: lines[index].width):
        start, *rest = run
        stop = start + 1 + len(rest)
        # In a long list a few lines are equal by chance, so fewer than four must make up a whole paragraph.
        alone = lines[stop].width <= width and all(
            edge in (0, len(lines)) or lines[edge].breaks_before > 1 for edge in (start, stop + 1)
        )
        if width >= 8 and stop - start >= (2 if alone else 4) and not _alike(text, lines[start:stop]):
            full[start:stop] = [True] * (stop - start)
    # Full lines with blank lines between them are double-spaced, unless they are long enough to be paragraphs.
    gaps = Counter(after.breaks_before for after, is_full in zip(lines[1:], full, strict=True) if is_full)
    spacing = 2 if gaps[2] >= max(4, gaps[1]) and (measure or 0) <= 100 else 1
    return [
        is_full and after.breaks_before <= spacing and text[line.end - 1] not in "。！？"
        for (line, after), is_full in zip(pairwise(lines), full, strict=True)
    ]


def unwrap(text: str, names: Sequence[tuple[int, int]] = ()) -> Iterator[tuple[str, Sequence[int]]]:
    """The passages of `text`, each with the offset in `text` of every one of its characters.

    Hard-wrapped lines are joined, as are lines that one of the sorted `names` crosses; any other break ends a
    passage. Indentation and invisible characters are left out.
    """
    lines = list(_lines(text))
    runs_on = _runs_on(text, lines)
    starts = [start for start, _ in names]
    pieces: list[str] = []
    offsets = array("q")
    for index, line in enumerate(lines):
        if index:
            previous = lines[index - 1]
            name = bisect_left(starts, previous.end) - 1
            crossed = name >= 0 and names[name][1] > line.start
            if not (crossed or runs_on[index - 1]):
                yield "".join(pieces), offsets
                pieces, offsets = [], array("q")
            elif max(text[previous.end - 1], text[line.start]) < "\u2000":  # a script that spaces its words
                pieces.append(" ")
                offsets.append(previous.end)
        for match in _VISIBLE.finditer(text, line.start, line.end):
            pieces.append(match[0])
            offsets.extend(range(*match.span()))
    if pieces:
        yield "".join(pieces), offsets


def _overlapping(length: int, size: int, overlap: int) -> Iterator[slice]:
    """The fewest slices of equal length, at most `size`, that cover `length` and overlap by `overlap` or more."""
    count = max(1, -((overlap - length) // (size - overlap)))
    size = -((overlap - length) // count) + overlap
    for index in range(count if length else 0):
        start = index * (length - size) // max(1, count - 1)
        yield slice(start, start + size)


@dataclass(frozen=True, slots=True)
class Window:
    """Tokens that the model reads together, with their offsets in the text. `ids` alone includes the special two."""

    ids: list[int]
    starts: list[int]
    ends: list[int]


class Windowing:
    """Cuts texts into windows, for training and prediction alike. Nothing is truncated."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        # A copy, because calling a tokenizer leaves that call's truncation and padding switched on.
        self.backend = copy.deepcopy(tokenizer.backend_tokenizer)
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True
        self.opening, self.closing = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.padding, self.unknown = tokenizer.pad_token_id, tokenizer.unk_token_id
        self.size = config.max_seq_length - 2
        self.overlap = min(config.window_overlap, self.size // 2)

    def windows(self, text: str, names: Sequence[tuple[int, int]] = ()) -> Iterator[Window]:
        """The windows of `text`, in order. No passage ends inside one of `names`."""
        for passage, offsets in unwrap(_SURROGATE.sub("\ufffd", text), names):
            # The tokenizer takes hundreds of bytes a character, so it gets a long passage in blocks.
            position = 0
            while position < len(passage):
                block = slice(position, position + _BLOCK)
                encoding = self.backend.encode(passage[block], add_special_tokens=False)
                ids, tokens, origin = encoding.ids, encoding.offsets, [*offsets[block], offsets[block][-1]]
                starts = [origin[start] for start, _ in tokens]
                ends = [origin[end - 1] + 1 if end > start else origin[start] for start, end in tokens]
                for part in _overlapping(len(ids), self.size, self.overlap):
                    yield Window([self.opening, *ids[part], self.closing], starts[part], ends[part])
                overlaps = block.stop < len(passage) and len(tokens) > self.size
                position += tokens[-1 - self.overlap][0] if overlaps else _BLOCK

    def spelling(self, window: Window, text: str) -> tuple[int | str, ...]:
        """The window's tokens in a form that compares equal across scripts, yet keeps unknown characters apart."""
        tokens = zip(window.ids[1:-1], window.starts, window.ends, strict=True)
        return tuple(text[start:end] if token == self.unknown else token for token, start, end in tokens)

    def pad(self, rows: Sequence[Sequence[int]], length: int = 0) -> tuple[Tensor, Tensor]:
        """Input ids and attention mask, as long as the longest row or `length`."""
        lengths = torch.tensor([len(row) for row in rows])
        mask = torch.arange(max(length, int(lengths.max()))) < lengths[:, None]
        ids = torch.frombuffer(array("q", chain.from_iterable(rows)), dtype=torch.long)
        return torch.full(mask.shape, self.padding).masked_scatter(mask, ids), mask.long()


def batch_tokens(config: Any, device: torch.device) -> int:
    """How many tokens to read at once. A CPU is saturated by few, and small batches hold less padding."""
    if device.type != "cpu":
        return 16_384
    return 2048 if config.encoder_config is None else 512


def batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Indices into `lengths`, grouped by length so that no padded batch exceeds `tokens` (or one row)."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        rows = max(1, tokens // lengths[order[start]])
        yield order[start : start + rows]
        start += rows


def map_batches(work: Callable[[Any], Any], jobs: Sequence[Any], device: torch.device) -> Iterator[Any]:
    """`map`, with a batch for each CPU thread where there are enough. That is faster than sharing each batch out."""
    threads = torch.get_num_threads()
    if device.type != "cpu" or not 1 < threads <= len(jobs) // 2 or not torch.backends.openmp.is_available():
        yield from map(work, jobs)
        return
    workers = ThreadPoolExecutor(threads, initializer=_use_one_thread)
    try:
        yield from workers.map(work, jobs)
    finally:
        workers.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _use_one_thread() -> None:
    torch.get_num_threads()  # a thread's first call to torch would reset its count
    torch.set_num_threads(1)


class WordList:
    """Words to look for in windows, whatever their script and wherever the lines break."""

    def __init__(self, words: Iterable[str], windowing: Windowing) -> None:
        self.spellings = set()
        for word in [words] if isinstance(words, str) else words:
            for window in windowing.windows(word):
                self.spellings.add(windowing.spelling(window, word))
            # Byte-level vocabularies spell a word differently after a space.
            spaced = windowing.backend.encode(f" {word.strip()}", add_special_tokens=False)
            if word.strip() and spaced.tokens and spaced.tokens[0].startswith("Ġ"):
                self.spellings.add(tuple(spaced.ids))
        self.lengths: dict[int | str, list[int]] = {}
        for first, length in sorted({(word[0], len(word)) for word in self.spellings}, key=lambda pair: -pair[1]):
            self.lengths.setdefault(first, []).append(length)

    def find(self, spelling: tuple[int | str, ...]) -> Iterator[tuple[int, int]]:
        """Start and end of the longest word at each token, unless it lies inside an earlier one."""
        reach = 0
        for start, token in enumerate(spelling):
            for length in self.lengths.get(token, ()):
                if reach < start + length <= len(spelling) and spelling[start : start + length] in self.spellings:
                    reach = start + length
                    yield start, reach


class _Name(NamedTuple):
    start: int
    end: int
    kind: int
    score: float
    forbidden: bool
    at_edge: bool


class _Reading(NamedTuple):
    """The names found in the window from `start` to `end`."""

    start: int
    end: int
    names: list[_Name]


def _join(readings: Sequence[_Reading]) -> list[_Name]:
    """One text's names. Each stretch is read from the window in which it has most context."""
    seams = [0, *((left.end + right.start) // 2 for left, right in pairwise(readings)), float("inf")]
    names: list[_Name] = []
    for reading, (start, end) in zip(readings, pairwise(seams), strict=False):
        for name in reading.names:
            if name.end <= start or name.start >= end:
                continue
            while names and names[-1].end > name.start:  # two windows' readings of a name on their seam
                other = names.pop()
                if other.kind == name.kind and (other.at_edge or name.at_edge):
                    name = min(other, name, key=lambda part: part.score)._replace(
                        start=min(other.start, name.start), end=max(other.end, name.end), at_edge=name.at_edge
                    )
                else:
                    name = max(other, name, key=lambda part: (not part.at_edge, part.score))
            names.append(name)
    return names


class Recognizer:
    """Finds names with a CRF and `emit`, any function from input ids and attention mask to emissions."""

    def __init__(
        self, *, tokenizer: Any, config: Any, crf: Any, emit: Callable[[Tensor, Tensor], Tensor], device: torch.device
    ) -> None:
        self.windowing, self.config = Windowing(tokenizer, config), config
        self.crf, self.emit, self.device = crf, emit, device
        self.batch_tokens = batch_tokens(config, device)

    def __call__(self, texts: str | Iterable[str], **options: Any) -> list[Entity] | list[list[Entity]]:
        """The names in a text, or a list of them for each of several texts. `options` are those of `find`."""
        return self.find([texts], **options)[0] if isinstance(texts, str) else self.find(list(texts), **options)

    def known_labels(self, labels: Collection[str] | None) -> Collection[str]:
        """`labels`, as the model spells them, or all of the model's."""
        known = self.config.entity_types
        labels = [labels] if isinstance(labels, str) else labels or known
        spellings = {label.casefold(): label for label in known}
        labels = [label if label in known else spellings.get(label.casefold(), label) for label in labels]
        if unknown := sorted(set(labels) - set(known)):
            raise ValueError(f"the model has no label {', '.join(unknown)}; its labels are {', '.join(known)}")
        return labels

    def word_list(self, words: Iterable[str] | WordList) -> WordList:
        """`words`, prepared once for many calls."""
        return words if isinstance(words, WordList) else WordList(words, self.windowing)

    def find(
        self,
        texts: Sequence[str],
        *,
        min_score: float = 0.0,
        entity_types: Collection[str] | None = None,
        prefer: Iterable[str] | WordList = (),
        prefer_label: str | None = "LOC",
        forbid: Iterable[str] | WordList = (),
        progress: Callable[[int], Any] | None = None,
    ) -> list[list[Entity]]:
        """The names in each text, in order.

        Words in `prefer` are evidence for `prefer_label`, or for any label if the model lacks that one. Words in
        `forbid` are never names. `progress` is called with the number of characters in each finished batch.
        """
        labels = self.config.entity_types
        entity_types = self.known_labels(entity_types)
        kinds = [labels.index(prefer_label)] if prefer_label in labels else range(len(labels))
        read = partial(self._read, prefer=self.word_list(prefer), kinds=kinds, forbid=self.word_list(forbid))
        readings: list[list[_Reading]] = [[] for _ in texts]
        for pool in self._pools(texts):
            found: dict[int, list[_Name]] = {}
            groups = list(batches([len(window.ids) for _, window, _ in pool], self.batch_tokens))
            jobs = [[(texts[pool[row][0]], pool[row][1]) for row in group] for group in groups]
            for group, names in zip(groups, map_batches(read, jobs, self.device), strict=True):
                found.update(zip(group, names, strict=True))
                if progress is not None:
                    progress(sum(pool[row][2] for row in group))
            for row, (index, window, _) in enumerate(pool):
                readings[index].append(_Reading(window.starts[0], window.ends[-1], found[row]))
        return [
            [
                {"start": start, "end": end, "label": labels[kind], "text": text[start:end], "score": score}
                for start, end, kind, score, forbidden, _ in _join(reading)
                if not forbidden and score >= min_score and labels[kind] in entity_types
            ]
            for text, reading in zip(texts, readings, strict=True)
        ]

    def _pools(self, texts: Sequence[str]) -> Iterator[list[tuple[int, Window, int]]]:
        """As many windows as are worth sorting by length: each with its text's index and the characters it adds."""
        pool, tokens = [], 0
        for index, text in enumerate(texts):
            reached = 0
            for window in self.windowing.windows(text):
                pool.append((index, window, window.ends[-1] - reached))
                reached = window.ends[-1]
                tokens += len(window.ids)
                if tokens >= _POOL:
                    yield pool
                    pool, tokens = [], 0
        yield pool

    @torch.inference_mode()
    def _read(
        self, rows: Sequence[tuple[str, Window]], prefer: WordList, kinds: Iterable[int], forbid: WordList
    ) -> list[list[_Name]]:
        """The names in each window of one batch."""
        ids, mask = (tensor.to(self.device) for tensor in self.windowing.pad([window.ids for _, window in rows]))
        # Without the special token at each end.
        emissions, mask = self.emit(ids, mask)[:, 1:-1], mask[:, 2:].bool()
        listed = prefer.spellings or forbid.spellings
        spellings = [self.windowing.spelling(window, text) for text, window in rows] if listed else []
        if prefer.spellings:
            emissions = emissions + self._evidence(spellings, prefer, kinds, mask)
        names: list[list[_Name]] = [[] for _ in rows]
        for row, first, last, kind, score in self.crf.spans(emissions, mask):
            text, window = rows[row]
            found = text[window.starts[first] : window.ends[last]]
            if name := found.strip():
                start = window.starts[first] + found.index(name)
                forbidden = bool(listed) and spellings[row][first : last + 1] in forbid.spellings
                at_edge = first == 0 or last == len(window.starts) - 1
                names[row].append(_Name(start, start + len(name), kind, round(score, 4), forbidden, at_edge))
        return names

    def _evidence(
        self, spellings: Sequence[tuple[int | str, ...]], prefer: WordList, kinds: Iterable[int], mask: Tensor
    ) -> Tensor:
        """What to add to the emissions, so that tagging a preferred word as a name gains PREFERENCE in all."""
        evidence = torch.zeros(*mask.shape, self.crf.num_tags)
        for row, spelling in enumerate(spellings):
            for start, end in prefer.find(spelling):
                for kind in kinds:
                    tags = self.crf.name_tags(kind, end - start)
                    evidence[row, range(start, end), tags] = PREFERENCE / (end - start)
        return evidence.to(self.device)


class ToponymPipeline(Pipeline):
    """`pipeline("toponym-recognition")`: texts of any length in, names with offsets and probabilities out.

    The encoder runs in bf16 where the hardware has it, unless `bf16=False`.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, bf16: bool | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        model = self.model.for_inference(bf16=bf16)
        self.recognizer = Recognizer(
            tokenizer=self.tokenizer, config=model.config, crf=model.crf, emit=model.emit, device=self.device
        )

    def __call__(self, texts: str | Iterable[str], **options: Any) -> Any:
        # The base class would run text by text; the recognizer batches windows across texts, by tokens.
        options.pop("batch_size", None)
        return self.run_single(texts, {}, {**self._forward_params, **options}, {})

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, options, {}

    def preprocess(self, texts: str | Iterable[str]) -> str | Iterable[str]:
        return texts

    def forward(self, texts: str | Iterable[str], **options: Any) -> Any:
        with self.device_placement():
            return self._forward(texts, **options)

    def _forward(self, texts: str | Iterable[str], **options: Any) -> Any:
        return self.recognizer(texts, **options)

    def postprocess(self, entities: Any) -> Any:
        return entities
