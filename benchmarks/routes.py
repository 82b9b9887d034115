"""How many legs of the Ming routes to Japan and Ryukyu come out right, given the right names.

python -m benchmarks.routes [--data_dir FOLDER]
"""

import argparse
import csv
import json
from pathlib import Path
from typing import Any

from dataset_scripts import load_corpus
from toponym_ner.places.routes import Leg, find_legs

EXPECTED = Path(__file__).parent / "results" / "rutter_legs.csv"
ROUTES = {"KR2k0082_004.txt": "japan", "KR2k0082_006.txt": "ryukyu"}


def _fields(route: str, leg: Leg) -> list[str]:
    return [route, leg.origin or "", leg.destination or "", leg.bearing or "", f"{leg.geng or ''}"]


def score(data_dir: Path | None) -> dict[str, Any]:
    """A leg is right if its two ends, its first bearing and its watches are all as expected."""
    with EXPECTED.open(encoding="utf-8", newline="") as file:
        _, *expected = csv.reader(file)
    missed, wrong, unread = list(expected), [], 0
    for document in load_corpus("ming_rutters", data_dir=data_dir).splits["validation"]:
        routes = find_legs(document)
        unread += len(routes.unread)
        for leg in routes.legs:
            if (fields := _fields(ROUTES[document.id], leg)) in missed:
                missed.remove(fields)
            else:
                wrong.append(fields)
    counts = {"expected": len(expected), "right": len(expected) - len(missed), "unread": unread}
    return counts | {"missed": list(map(",".join, missed)), "wrong": list(map(",".join, wrong))}


def main() -> None:
    """Print the counts and the differences as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, help="the upstream files (default: download them)")
    print(json.dumps(score(parser.parse_args().data_dir), ensure_ascii=False, indent=2))


if __name__ == "__main__":
    main()
