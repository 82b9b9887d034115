"""Trained models' LOC F1 on CHisIEC as it is, and as sources usually come. Several models are seeds of one recipe."""

import argparse
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from statistics import fmean, stdev

import opencc

import toponym_ner
from benchmarks.measuring import record
from dataset_scripts import load_corpus
from toponym_ner import Document
from toponym_ner.metrics import calibration_error, score


def _rewritten(document: Document, pieces: Sequence[str]) -> Document:
    """`document` with each character replaced by its piece. A name ends before any line break that follows it."""
    starts, new = [0, *accumulate(map(len, pieces))], Document("".join(pieces))
    ends = [start + len(piece.rstrip("\n")) for start, piece in zip(starts, pieces, strict=False)]
    return replace(
        new, spans=tuple(new.span(starts[span.start], ends[span.end - 1], span.label) for span in document.spans)
    )


def traditional(documents: Sequence[Document]) -> list[Document]:
    convert = opencc.OpenCC("s2t.json").convert
    return [_rewritten(document, list(convert(document.text))) for document in documents]


def unpunctuated(documents: Sequence[Document]) -> list[Document]:
    return [
        _rewritten(document, ["" if unicodedata.category(mark)[0] == "P" else mark for mark in document.text])
        for document in documents
    ]


def wrapped(documents: Sequence[Document]) -> list[Document]:
    """One file, with each passage a paragraph of lines of 20 characters."""
    text, spans, pieces = "", [], []
    for document in documents:
        spans += [span.shifted(len(text)) for span in document.spans]
        text += document.text
        for line in textwrap.wrap(document.text, 20, drop_whitespace=False, break_on_hyphens=False):
            pieces += [*line[:-1], line[-1] + "\n"]
    return [_rewritten(Document(text, tuple(spans)), pieces)]


FORMS: dict[str, Callable[[Sequence[Document]], list[Document]]] = {
    "plain": list,
    "traditional": traditional,
    "unpunctuated": unpunctuated,
    "wrapped": wrapped,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the entry in results/accuracy.json")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--data_dir", help="CHisIEC's files (default: download them)")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    args = parser.parse_args()
    splits = load_corpus("chisiec", data_dir=args.data_dir).splits
    runs: dict[str, list[float]] = {}
    for model in map(toponym_ner.load, args.models):
        for form in args.forms:
            for split in {"plain": ["validation", "test"], "wrapped": ["validation"]}.get(form, ["test"]):
                gold = FORMS[form](splits[split])
                predicted = list(toponym_ner.tag(model, gold))
                scores = score(gold, predicted)
                runs.setdefault(f"{split}_{form}", []).append(100 * scores["LOC_f1"])
                if form == "plain":
                    runs.setdefault(f"{split}_all_types", []).append(100 * scores["f1"])
                    runs.setdefault(f"{split}_calibration_error", []).append(calibration_error(gold, predicted) or 0)
    spread = {"test_sd": stdev(runs["test_plain"])} if len(args.models) > 1 else {}
    means = {name: fmean(values) for name, values in runs.items()}
    record("accuracy.json", args.name, {"models": len(args.models), **means, **spread})


if __name__ == "__main__":
    main()
