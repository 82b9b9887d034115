"""Mentions linked a second, in one long document and in many short ones, at two sizes.

python -m benchmarks.linking --gazetteer ADDR_CODES.xlsx
"""

import argparse
import json
import random
import time
from collections.abc import Sequence
from itertools import accumulate

from toponym_ner.documents import Document, Span
from toponym_ner.places.gazetteer import read_gazetteer
from toponym_ner.places.linking import Linker

SIZES = (10_000, 100_000)


def itinerary(names: Sequence[str]) -> Document:
    """A synthetic document that goes to each of `names` in turn."""
    starts = accumulate((len(name) + 2 for name in names), initial=1)
    spans = (Span(start, start + len(name), "LOC", name) for start, name in zip(starts, names, strict=False))
    return Document("".join(f"至{name}。" for name in names), tuple(spans))


def main() -> None:
    """Print the rates as JSON. Each run starts with a new linker, which has looked up no name yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gazetteer", required=True)
    gazetteer = read_gazetteer(parser.parse_args().gazetteer)
    runs = []
    for size in SIZES:
        # Drawn by row, so that the names with the most namesakes come up most often.
        names = [entry.name for entry in random.Random(0).choices(gazetteer, k=size)]
        for length in (size, 10):
            documents = [itinerary(names[start : start + length]) for start in range(0, size, length)]
            linker = Linker(gazetteer)
            started = time.process_time()
            for document in documents:
                linker.link(document)
            rate = round(size / (time.process_time() - started))
            runs.append({"mentions": size, "documents": len(documents), "mentions_per_second": rate})
    print(json.dumps({"gazetteer_rows": len(gazetteer), "runs": runs}, indent=2))


if __name__ == "__main__":
    main()
