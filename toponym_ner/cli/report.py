"""`toponym report`: one HTML page to read, count and map."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from toponym_ner.cli import options
from toponym_ner.errors import InputError


def main(argv: Sequence[str]) -> int:
    """Write the report on tagged or linked files."""
    parser = argparse.ArgumentParser(
        prog="toponym report",
        description="Write one HTML page from tagged or linked files: the text, a table of names, a map and routes.",
    )
    options.add_input_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="REPORT.html", help="the page to write, or -")
    options.add_place_labels_argument(parser)
    args = parser.parse_args(argv)
    args.output = Path(args.output).expanduser()
    if args.output.is_dir():
        raise InputError("this is a folder; give -o a file name, such as report.html", args.output)
    inputs = options.read_inputs(args)
    options.refuse_overwrite(args.output, inputs)

    from toponym_ner.report.page import write_report  # keeps --help quick

    write_report(inputs, args.output, place_labels=args.place_labels)
    return inputs.exit_status
