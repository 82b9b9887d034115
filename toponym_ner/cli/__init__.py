"""The `toponym` command. Each subcommand is a module with `main(argv) -> exit status`, imported only when it runs."""

import argparse
import importlib
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence

from toponym_ner import __version__
from toponym_ner.errors import InputError
from toponym_ner.launcher import is_first_rank

COMMANDS = {
    "train": "train a tagger; the same as run_ner.py",
    "tag": "find the names in files",
    "convert": "read one format, write another",
    "evaluate": "scores and errors against gold labels",
    "compare": "a table over a grid of heads, encoders, settings and seeds",
    "export": "an int8 ONNX copy of a model, for faster tagging",
    "distill": "a small encoder-free student, taught on raw text",
    "link": "give names coordinates",
    "routes": "sailing legs from tagged rutters",
    "report": "one HTML page to read, count and map",
    "push": "publish a model to the Hub",
}


def run(command: Callable[[], int]) -> int:
    """Run an entry point: messages go to standard error, and a user's mistake is one line with exit status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    handler = logging.StreamHandler()
    loggers = [logging.getLogger(name) for name in ("toponym_ner", "dataset_scripts")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO if is_first_rank() else logging.ERROR)
    try:
        return command()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        from tqdm import tqdm

        tqdm.write(f"error: {error}", file=sys.stderr)  # on a line of its own, even under an open progress bar
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


def main(argv: Sequence[str] | None = None) -> int:
    """Dispatch to a subcommand."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="toponym", description="Find place names in historical Chinese text.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, job in COMMANDS.items():
        commands.add_parser(name, help=job)
    name = parser.parse_args(argv[:1]).command
    return run(lambda: importlib.import_module(f"toponym_ner.cli.{name}").main(argv[1:]))
