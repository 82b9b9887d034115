"""`toponym evaluate`: scores and errors against gold labels."""

import argparse
import logging
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

import toponym_ner
from toponym_ner.cli.options import add_reading_arguments, refuse_overwrite
from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError
from toponym_ner.formats import read
from toponym_ner.formats.files import find_files
from toponym_ner.formats.jsonl import to_record
from toponym_ner.formats.records import to_json
from toponym_ner.formats.tables import write_csv
from toponym_ner.formats.writing import open_output
from toponym_ner.metrics.evaluation import Evaluation, evaluate
from toponym_ner.metrics.mistakes import Mistake
from toponym_ner.metrics.summary import names, summarise

logger = logging.getLogger(__name__)

FORMATS = ("jsonl", "json", "csv")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="toponym evaluate",
        description="Strict precision, recall and F1 by type, and each error in context.",
        epilog="The input flags apply to GOLD, and to PREDICTED and --train_file where they have GOLD's suffix.",
    )
    parser.add_argument("gold", nargs="?", metavar="GOLD", help="the right labels: a file, a folder, a glob or -")
    parser.add_argument("predicted", nargs="?", metavar="PREDICTED", help="the same texts, tagged, in any format")
    parser.add_argument("--model", help="tag the gold text with this model, in place of PREDICTED")
    parser.add_argument("--train_file", metavar="PATH", help="the training data, for recall on seen and unseen names")
    parser.add_argument("--entity_types", nargs="+", metavar="LABEL", help="score only these labels (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="of the bootstrap (default: 0)")
    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="a file (default: standard output)")
    parser.add_argument("--to", type=str.lower, choices=FORMATS, help="default: by -o's suffix, else jsonl")
    corpus = parser.add_argument_group("a corpus in place of GOLD")
    corpus.add_argument("--dataset_name", metavar="NAME", help="a built-in corpus or a Hub dataset")
    corpus.add_argument("--dataset_config_name", metavar="NAME", help="a Hub dataset's configuration")
    corpus.add_argument("--data_dir", metavar="PATH", help="the corpus's files, if you have them")
    corpus.add_argument("--split", help="train, validation or test (default: test)")
    add_reading_arguments(parser)
    return parser


def _arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    args = parser.parse_intermixed_args(argv)
    if args.dataset_name:
        if args.predicted:
            parser.error("give GOLD or --dataset_name, not both")
        args.gold, args.predicted = None, args.gold
    elif not args.gold:
        parser.error("give GOLD, or --dataset_name")
    elif args.data_dir or args.split or args.dataset_config_name:
        parser.error("--data_dir, --split and --dataset_config_name go with --dataset_name")
    if bool(args.predicted) == bool(args.model):
        parser.error("give either PREDICTED or --model")
    if [args.gold, args.predicted, args.train_file].count("-") > 1:
        parser.error("only one input can be standard input")
    if args.seed < 0:
        parser.error("--seed cannot be negative")
    args.output = None if args.output in (None, Path("-")) else args.output.expanduser()
    args.to = args.to or (args.output and args.output.suffix.lower()[1:]) or "jsonl"
    if args.to not in FORMATS:
        parser.error(f"cannot write .{args.to}; name a .jsonl, .json or .csv file, or give --to")
    return args


def main(argv: Sequence[str]) -> int:
    args = _arguments(argv)
    inputs = [args.gold, args.predicted, args.train_file, args.data_dir]
    if args.model:
        inputs += [Path(args.model, name) for name in ("config.json", "tokenizer*", "model*")]
    refuse_overwrite(args.output, (path for name in inputs if name for path in find_files(name)))

    gold, train = _corpus(args) if args.dataset_name else (_read(args.gold, args), None)
    if args.train_file:
        train = _read(args.train_file, args)
        if not any(document.spans for document in train):
            raise InputError("marks no names, so none would count as seen (--train_file)", args.train_file)
    predicted = list(toponym_ner.tag(args.model, gold)) if args.model else _read(args.predicted, args)
    evaluation = evaluate(gold, predicted, train=train, entity_types=args.entity_types or (), seed=args.seed)

    print(summarise(evaluation), file=sys.stderr)
    with open_output(args.output) as file:
        _write(evaluation, file, args.to)
    return 0


def _read(name: str, args: argparse.Namespace) -> list[Document]:
    """All of an input. An unreadable file is an error here, since skipping it would change the scores."""
    like_gold = args.gold and Path(name).suffix.lower() == Path(args.gold).suffix.lower()
    flags = {
        "format": args.from_format,
        "encoding": args.encoding,
        "text_column": args.text_column_name,
        "label_column": args.label_column_name,
    }
    documents = list(read(name, **flags) if like_gold else read(name))
    if not any(document.text.strip() for document in documents):
        raise InputError("holds no text", name)
    return documents


def _corpus(args: argparse.Namespace) -> tuple[list[Document], list[Document] | None]:
    """The chosen split, and the train split."""
    from dataset_scripts import load_corpus

    corpus = load_corpus(
        args.dataset_name,
        dataset_config_name=args.dataset_config_name,
        data_dir=args.data_dir,
        format=args.from_format,
        encoding=args.encoding,
        text_column_name=args.text_column_name,
        label_column_name=args.label_column_name,
    )
    split = args.split or "test"
    if not corpus.splits.get(split):
        raise InputError(f"{corpus.name} has no {split} split; give --split, one of: {', '.join(corpus.splits)}")
    logger.info("Gold: the %s split of %s%s", split, corpus.name, " (synthetic)" if corpus.synthetic else "")
    return corpus.splits[split], corpus.splits.get("train") or None


def _write(evaluation: Evaluation, file: TextIO, format: str) -> None:
    records = map(_record, evaluation.mistakes)
    if format == "jsonl":
        file.writelines(to_json(record) + "\n" for record in (evaluation.scores, *records))
    elif format == "json":
        file.write(to_json({**evaluation.scores, "errors": list(records)}) + "\n")
    else:
        header = [field.name for field in fields(Mistake)]
        write_csv(file, header, (_record(mistake, names).values() for mistake in evaluation.mistakes))


def _entities(spans: Sequence[Span]) -> list[dict[str, Any]]:
    return to_record(Document("", tuple(spans)))["entities"]


def _record(mistake: Mistake, show: Callable[[Sequence[Span]], Any] = _entities) -> dict[str, Any]:
    return {**vars(mistake), "gold": show(mistake.gold), "predicted": show(mistake.predicted)}
