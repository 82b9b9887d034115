"""Time and memory of each command on one synthetic line of a million characters, and on one of ten million."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.formats import READ_ONLY, synthetic_document
from benchmarks.measuring import command, record
from toponym_ner import write

_WRITTEN = {
    "jsonl": "jsonl",
    "conll": "columns",
    "txt": "brackets",
    "xml": "tei",
    "ann": "brat",
    "json": "label-studio",
}


def _commands(folder: Path, characters: int, model: Path) -> Iterator[tuple[str, tuple[object, ...]]]:
    """Write the line in each format, and name the commands to run on it."""
    document, line, out = synthetic_document(random.Random(0), characters), folder / "line.jsonl", folder / "out.jsonl"
    write([document], line)
    for suffix, format in _WRITTEN.items():
        path = folder / format / f"line.{suffix}"
        yield f"write {format}", ("convert", line, "--to", format, "-o", path)
        yield f"read {format}", ("convert", path, "-o", out)
    for format, (head, render) in READ_ONLY.items():
        (folder / format).write_text(head + render(document), encoding="utf-8")
        yield f"read {format}", ("convert", folder / format, "-o", out)
    (gazetteer := folder / "places.csv").write_text("name,lon,lat\n绍兴,120.6,30\n龙场,106.7,26.8\n", encoding="utf-8")
    yield "write csv", ("convert", line, "-o", folder / "out.csv")
    yield "evaluate", ("evaluate", line, line, "-o", out)
    yield "link", ("link", line, "--gazetteer", gazetteer, "-o", out)
    yield "routes", ("routes", line, "-o", out)
    yield "report", ("report", line, "-o", folder / "out.html")
    yield "tag", ("tag", model, line, "-o", out)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    figures: dict[str, dict[str, float]] = {}
    with TemporaryDirectory() as scratch:
        # The smallest tagger, so that what is measured is the work around the network.
        model, sample = Path(scratch, "model"), Path(scratch, "sample.jsonl")
        write([synthetic_document(random.Random(seed), 100) for seed in range(200)], sample)
        shape = ("--model_name_or_path", "none", "--head", "conv-crf", "--embedding_size", 8, "--conv_channels", 8)
        command("train", *shape, "--learning_rate", 0.05, "--train_file", sample, "--output_dir", model)
        for millions in (1, 10):
            for name, words in _commands(Path(scratch, str(millions)), millions * 10**6, model):
                seconds, megabytes = command(*words)
                figures.setdefault(name, {}).update({f"{millions}M_seconds": seconds, f"{millions}M_mb": megabytes})
    for name, measured in figures.items():
        record("scale.json", name, measured)


if __name__ == "__main__":
    main()
