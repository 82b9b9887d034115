"""`toponym link`: give names coordinates."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from toponym_ner.cli.options import (
    add_input_arguments,
    add_output_arguments,
    read_inputs,
    refuse_overwrite,
    write_output,
)
from toponym_ner.documents import Document
from toponym_ner.places.gazetteer import parse_years, read_gazetteer, read_overrides
from toponym_ner.places.linking import Linker

logger = logging.getLogger(__name__)


def _years(text: str) -> tuple[int, int]:
    try:
        return parse_years(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def main(argv: Sequence[str]) -> int:
    """Link the inputs' place names, and say how many were left unlinked."""
    parser = argparse.ArgumentParser(prog="toponym link", description="Give tagged place names coordinates.")
    add_input_arguments(parser)
    parser.add_argument("--gazetteer", required=True, metavar="FILE", help="CBDB's ADDR_CODES, or your own CSV or xlsx")
    parser.add_argument(
        "--years", type=_years, metavar="FIRST-LAST", help="the period of the text, such as 1472-1529 or 前221-9"
    )
    parser.add_argument(
        "--overrides", metavar="FILE", help="a table that fixes names' places: name; id, or lon and lat"
    )
    add_output_arguments(parser)
    args = parser.parse_args(argv)

    inputs = read_inputs(args)
    refuse_overwrite(args.output, [*inputs.paths, *filter(None, (args.gazetteer, args.overrides))])
    gazetteer = read_gazetteer(args.gazetteer)
    overrides = read_overrides(args.overrides, gazetteer) if args.overrides else None
    linker = Linker(gazetteer, years=args.years, overrides=overrides, place_labels=args.place_labels)
    linked, unlinked = Counter[str](), Counter[str]()

    def documents() -> Iterator[Document]:
        for document in map(linker.link, inputs):
            for span in document.spans:
                if span.link:
                    (linked if span.link.place else unlinked)[span.name] += 1
            yield document

    write_output(args, documents(), inputs, needs_names=True)
    logger.info("linked %d of %d place names", linked.total(), linked.total() + unlinked.total())
    if unlinked:
        logger.info("most often unlinked: %s", ", ".join(f"{name} {count}" for name, count in unlinked.most_common(10)))
    return inputs.exit_status
