"""`toponym distill`: a small encoder-free student, taught on raw text."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from toponym_ner.cli.options import add_input_arguments, read_inputs
from toponym_ner.errors import InputError

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> int:
    """Returns 1 if any file could not be read."""
    parser = argparse.ArgumentParser(
        prog="toponym distill",
        description="Train a small Conv1D-BiLSTM-CRF on what MODEL finds in raw text. "
        "Flags of `toponym train`, such as --num_train_epochs, may follow.",
        allow_abbrev=False,
    )
    parser.add_argument("model", metavar="MODEL", help="the teacher: a folder, or a name on the Hub")
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    args, rest = parser.parse_known_args(argv)
    inputs = read_inputs(args, labelled=False)

    from toponym_ner.checkpoints import check_output_folder
    from toponym_ner.training.arguments import parse_flags
    from toponym_ner.training.distillation import distill

    flags = parse_flags(rest) | {"output_dir": str(args.output)}
    if flags.get("push_to_hub"):
        raise InputError("publish the student afterwards, with `toponym push`")
    check_output_folder(args.output, overwrite=bool(flags.get("overwrite_output_dir")), source=args.model)
    results = distill(args.model, inputs, flags)
    logger.info("Saved in %s", args.output)
    if "eval_f1" in results:
        logger.info("Agreement with the teacher on held-out passages: F1 %.1f", 100 * results["eval_f1"])
    return inputs.exit_status
