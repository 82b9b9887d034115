"""The input and output flags that the commands share."""

import argparse
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from toponym_ner.documents import PLACE_LABELS, Document
from toponym_ner.errors import InputError
from toponym_ner.formats import read, write
from toponym_ner.formats.files import PathName, find_files, refuse_replacing
from toponym_ner.formats.names import format_named
from toponym_ner.formats.reading import READERS
from toponym_ner.formats.writing import WRITERS

logger = logging.getLogger(__name__)


class Labels(argparse.Action):
    """Labels given one by one, or with commas between them."""

    def __call__(self, parser: object, namespace: object, values: object, option_string: str | None = None) -> None:
        assert isinstance(values, list)
        setattr(namespace, self.dest, tuple(label for value in values for label in value.split(",") if label))


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that say how to read the input, for a command that names its inputs in its own way."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "--from", dest="from_format", metavar="FORMAT", help=f"{', '.join(READERS)} (default: recognised in each file)"
    )
    group.add_argument("--encoding", help="such as gb18030 or big5 (default: recognised in each file)")
    group.add_argument("--text_column_name", metavar="NAME", help="the column or field with the text or the tokens")
    group.add_argument("--label_column_name", metavar="NAME", help="the column or field with the tags")


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """INPUT... as `args.inputs`, and the flags that say how to read it."""
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, a glob, or - for standard input")
    add_reading_arguments(parser)


def add_place_labels_argument(parser: argparse.ArgumentParser) -> None:
    """--place_labels, for a command that has no other output flags."""
    parser.add_argument(
        "--place_labels",
        nargs="+",
        action=Labels,
        default=PLACE_LABELS,
        metavar="LABEL",
        help=f"the labels that are places (default: {', '.join(PLACE_LABELS)})",
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """-o as `args.output`, --to as `args.to_format`, and --place_labels."""
    parser.add_argument("-o", "--output", metavar="PATH", help="a file or a folder (default: standard output)")
    parser.add_argument(
        "--to", dest="to_format", metavar="FORMAT", help=f"{', '.join(WRITERS)} (default: by -o's suffix, else jsonl)"
    )
    add_place_labels_argument(parser)


class Inputs:
    """The documents of a command's input. An unreadable file is named and skipped; if all are, that is an error."""

    def __init__(self, args: argparse.Namespace, names: Iterable[PathName], *, labelled: bool = True) -> None:
        self._args, self._labelled = args, labelled
        self._files = find_files(names)
        self.paths = list(self._files)
        self.exit_status = 0

    def __iter__(self) -> Iterator[Document]:
        failures = 0

        def skip(error: InputError) -> None:
            nonlocal failures
            failures, self.exit_status = failures + 1, 1
            logger.error("error: %s", error)

        yield from read(
            self._files,
            format=self._args.from_format,
            encoding=self._args.encoding,
            text_column=self._args.text_column_name,
            label_column=self._args.label_column_name,
            labelled=self._labelled,
            on_error=skip if len(self.paths) > 1 else None,
        )
        if failures == len(self.paths):
            raise InputError(f"none of the {failures} files could be read")
        if failures:
            logger.error("%d of %d files could not be read", failures, len(self.paths))


def read_inputs(args: argparse.Namespace, *, labelled: bool = True) -> Inputs:
    """The documents that the flags of `add_input_arguments` name."""
    if args.from_format:
        format_named(args.from_format, READERS)  # before any slow work
    return Inputs(args, args.inputs, labelled=labelled)


def write_output(
    args: argparse.Namespace, documents: Iterable[Document], inputs: Inputs, *, needs_names: bool = False
) -> None:
    """Write documents as the flags of `add_output_arguments` say."""
    write(
        documents,
        args.output,
        format=args.to_format,
        place_labels=args.place_labels,
        inputs=inputs.paths,
        needs_names=needs_names,
    )


def refuse_overwrite(path: PathName | None, inputs: Inputs | Iterable[PathName]) -> None:
    """Raise if `path` is one of the input files."""
    if path is not None:
        refuse_replacing([Path(path)], inputs.paths if isinstance(inputs, Inputs) else map(Path, inputs))
