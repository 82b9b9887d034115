"""`toponym convert`: read one format, write another."""

import argparse
from collections.abc import Sequence

from toponym_ner.cli.options import add_input_arguments, add_output_arguments, read_inputs, write_output


def main(argv: Sequence[str]) -> int:
    """Convert the inputs. The exit status is 1 if one of them could not be read."""
    parser = argparse.ArgumentParser(prog="toponym convert", description="Read one format, write another.")
    add_input_arguments(parser)
    add_output_arguments(parser)
    args = parser.parse_args(argv)
    inputs = read_inputs(args)
    write_output(args, inputs, inputs)
    return inputs.exit_status
