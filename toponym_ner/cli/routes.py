"""`toponym routes`: sailing legs from tagged rutters."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from toponym_ner.cli.options import add_input_arguments, add_place_labels_argument, read_inputs, refuse_overwrite
from toponym_ner.errors import InputError
from toponym_ner.formats.labels import expect_places
from toponym_ner.formats.writing import open_output
from toponym_ner.places.leg_files import WRITERS
from toponym_ner.places.routes import Leg, find_legs

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> int:
    """Write the legs, and list on standard error the directions that could not be read."""
    parser = argparse.ArgumentParser(prog="toponym routes", description="Read sailing legs from tagged rutters.")
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", metavar="PATH", help="a file (default: standard output)")
    parser.add_argument("--to", type=str.lower, choices=WRITERS, help="(default: by -o's suffix, else jsonl)")
    add_place_labels_argument(parser)
    args = parser.parse_args(argv)

    path = None if args.output in (None, "-") else Path(args.output).expanduser()
    suffix = path.suffix.lower().removeprefix(".") if path else ""
    if not args.to and suffix not in ("", *WRITERS):
        raise InputError(f"legs are written as {', '.join(WRITERS)}; use one as the suffix, or name it with --to", path)
    inputs = read_inputs(args)
    refuse_overwrite(path, inputs)
    counts = Counter[str]()

    def legs() -> Iterator[Leg]:
        for document in expect_places(inputs, args.place_labels):
            routes = find_legs(document, args.place_labels)
            counts.update(legs=len(routes.legs), unread=len(routes.unread))
            for unread in routes.unread:
                text = "".join(unread.text.split())
                logger.warning("%s [%d,%d): %s: %.60s", unread.document, unread.start, unread.end, unread.reason, text)
            yield from routes.legs

    with open_output(path, inputs.paths) as file:
        WRITERS[args.to or suffix or "jsonl"](legs(), file)
    logger.info("legs: %d; directions left unread: %d", counts["legs"], counts["unread"])
    return inputs.exit_status
