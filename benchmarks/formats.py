"""Speed of each reader and writer on synthetic documents, at one size and at ten times that size."""

import argparse
import json
import logging
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from toponym_ner.documents import Document, Link, Place, Span
from toponym_ner.formats import read, write
from toponym_ner.formats.writing import WRITERS

_NAMES = ["绍兴", "阳明洞", "𠀀山", "龙场", "鸟仔峙"]
_FILLER = [chr(code) for code in range(0x4E00, 0x5600)]
_ONE_DOCUMENT_A_FILE = ("tei", "brat", "text")
_WRITE_ONLY = ("csv", "tsv", "geojson")


def synthetic_document(generator: random.Random, characters: int, *, linked: bool = False) -> Document:
    """Random characters, with a name in about every twenty."""
    pieces, spans, length = [], [], 0
    while length < characters:
        filler, name = "".join(generator.choices(_FILLER, k=generator.randint(5, 30))), generator.choice(_NAMES)
        length += len(filler) + len(name) + 1
        link = Link(Place(name, name, 120.0, 30.0)) if linked else None
        spans.append(Span(length - 1 - len(name), length - 1, "LOC", name, link=link))
        pieces.append(f"{filler}{name}。")
    return Document("".join(pieces), tuple(spans), "synthetic")


def _markus(document: Document) -> str:
    text = document.text
    for name in _NAMES:
        text = text.replace(name, f'<span class="markup placeName" type="placeName">{name}</span>')
    return f'<span class="passage">{text}</span>\n'


def _tokens(document: Document) -> str:
    tags = ["O"] * len(document.text)
    for span in document.spans:
        tags[span.start : span.end] = ["B-LOC"] + ["I-LOC"] * (len(span.text) - 1)
    return json.dumps({"tokens": list(document.text), "ner_tags": tags}, ensure_ascii=False) + "\n"


# The formats without a writer: a file's first line, and the text of one document.
READ_ONLY: dict[str, tuple[str, Callable[[Document], str]]] = {
    "markus": ("<html>", _markus),
    "tokens": ("", _tokens),
    "kanripo": ("#+TITLE: synthetic\n", lambda document: "<pb:KR_1a>¶\n" + document.text.replace("。", "¶\n")),
    "table": ("id,text\n", lambda document: f"1,{document.text}\n"),
}


def _read_all(path: Path) -> None:
    for _ in read(path):
        pass


def _seconds(job: Callable[[], None]) -> float:
    """The least processor time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return max(min(times), 1e-6)


def _megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


def _measure(folder: Path, characters: int) -> Iterator[tuple[str, str, float, float]]:
    """(job, format, megabytes, seconds) for each reader and writer."""
    generator = random.Random(0)
    passages = [synthetic_document(generator, 100) for _ in range(characters // 100)]
    for format in WRITERS:
        path, documents = folder / format, passages
        if format in (*_ONE_DOCUMENT_A_FILE, "geojson"):
            documents = [synthetic_document(generator, characters, linked=format == "geojson")]
        seconds = _seconds(partial(write, documents, path, format=format))
        yield "write", format, _megabytes(path), seconds
        if format not in (*_WRITE_ONLY, "doccano-codepoints"):
            yield "read", format, _megabytes(path), _seconds(partial(_read_all, path))
    for format, (head, render) in READ_ONLY.items():
        path = folder / format
        path.write_text(head + "".join(map(render, passages)), encoding="utf-8")
        yield "read", format, _megabytes(path), _seconds(partial(_read_all, path))


def main() -> None:
    """Print, for each job and format, the larger file's size, its speed, and how many times longer it took."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=100_000, help="the smaller size (default: %(default)s)")
    characters = parser.parse_args().characters
    logging.disable(logging.WARNING)
    results: dict[str, dict[str, Any]] = {"read": {}, "write": {}}
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        pairs = zip(_measure(Path(small), characters), _measure(Path(large), 10 * characters), strict=True)
        for (*_, seconds_1x), (job, format, megabytes, seconds) in pairs:
            results[job][format] = {
                "megabytes_10x": round(megabytes, 3),
                "seconds_1x": round(seconds_1x, 4),
                "seconds_10x": round(seconds, 4),
                "megabytes_per_second": round(megabytes / seconds, 2),
                "time_ratio": round(seconds / seconds_1x, 1),
            }
    print(json.dumps({"characters_1x": characters, **results}, indent=2))


if __name__ == "__main__":
    main()
