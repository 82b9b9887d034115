"""`toponym tag`: find the names in files."""

import argparse
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from toponym_ner.cli.options import (
    Inputs,
    Labels,
    add_input_arguments,
    add_output_arguments,
    read_inputs,
    refuse_overwrite,
    write_output,
)
from toponym_ner.documents import Document
from toponym_ner.errors import InputError
from toponym_ner.formats.source import STANDARD_INPUT, Source
from toponym_ner.launcher import world_size
from toponym_ner.review import least_confident


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="toponym tag", description="Find the names in files.")
    parser.add_argument("model", metavar="MODEL", help="a trained or exported model: a folder, or a name on the Hub")
    add_input_arguments(parser)
    add_output_arguments(parser)
    parser.add_argument("--min_score", type=float, default=0.0, help="leave out less probable names (0 to 1)")
    parser.add_argument("--entity_types", nargs="+", action=Labels, metavar="LABEL", help="keep only these labels")
    parser.add_argument("--prefer", type=Path, metavar="FILE", help="likely place names, one a line")
    parser.add_argument("--forbid", type=Path, metavar="FILE", help="words that are never names, one a line")
    parser.add_argument("--least_confident", type=int, metavar="N", help="write only the N passages to check first")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--fp32", action="store_true", help="do not use bf16, even where it is faster")
    return parser


def _words(path: Path | None) -> list[str]:
    """The words of a list, one a line or with commas or tabs between them."""
    text = Source(path).text if path else ""
    lines = (line.translate(dict.fromkeys(map(ord, ",;\t，、；"), "\n")) for line in text.splitlines())
    return [word.strip(' "') for line in lines if not line.startswith("#") for word in line.split("\n")]


def main(argv: Sequence[str]) -> int:
    """Returns 1 if any file could not be read."""
    parser = _parser()
    args = parser.parse_args(argv)
    if not 0 <= args.min_score <= 1:
        parser.error("--min_score must be between 0 and 1")
    if args.least_confident is not None and args.least_confident < 1:
        parser.error("--least_confident must be at least 1")
    inputs = read_inputs(args, labelled=False)
    refuse_overwrite(args.output, [*inputs.paths, *filter(None, (args.prefer, args.forbid))])
    several = world_size() > 1
    if several and STANDARD_INPUT in inputs.paths:
        raise InputError("several processes cannot share standard input; name files")
    prefer, forbid = _words(args.prefer), _words(args.forbid)

    from tqdm import tqdm

    from toponym_ner import ranks, tagging

    ranks.use_all_cores()
    with ranks.process_group(args.device) as (rank, device):
        model = tagging.load(args.model, device=device, bf16=False if args.fp32 else None)
        with tqdm(desc="Tagging", unit=" characters", unit_scale=True, disable=rank > 0, file=sys.stderr) as bar:

            def watched(documents: Inputs) -> Iterator[Document]:
                numbers = {path: number for number, path in enumerate(documents.paths, 1)}
                for document in documents:
                    bar.set_postfix_str(f"file {numbers.get(document.path or Path(), 1)}/{len(numbers)}", refresh=False)
                    yield document

            tagged: Iterable[Document] = tagging.tag(
                model,
                watched(inputs),
                across_ranks=several,
                min_score=args.min_score,
                entity_types=args.entity_types,
                prefer=prefer,
                forbid=forbid,
                progress=bar.update,
            )
            if rank > 0:
                deque(tagged, maxlen=0)
                return 0
            if args.least_confident:
                tagged = least_confident(tagged, args.least_confident)
            write_output(args, tagged, inputs)
    return inputs.exit_status
