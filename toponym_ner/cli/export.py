"""`toponym export`: an int8 ONNX copy of a model, for faster tagging."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from toponym_ner.errors import import_extra
from toponym_ner.formats import read
from toponym_ner.review import opening

logger = logging.getLogger(__name__)

SAMPLE_CHARACTERS = 15_000


def main(argv: Sequence[str]) -> int:
    """Prints the agreement with the original as one line of JSON."""
    parser = argparse.ArgumentParser(prog="toponym export", description="Write an int8 ONNX copy that `tag` accepts.")
    parser.add_argument("model", metavar="MODEL", help="a trained model: a folder, or a name on the Hub")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--sample",
        nargs="+",
        metavar="INPUT",
        help="text to check the agreement on (default: the model's test passages, or the synthetic demo corpus)",
    )
    parser.add_argument("--overwrite_output_dir", action="store_true", help="replace a model in DIR")
    args = parser.parse_args(argv)
    import_extra("onnxruntime", "onnx")

    from dataset_scripts import load_corpus
    from toponym_ner.checkpoints import check_output_folder
    from toponym_ner.export import export

    check_output_folder(args.output, overwrite=args.overwrite_output_dir, source=args.model)
    tested = Path(args.model, "predictions.jsonl")
    source = args.sample or (tested if tested.exists() else None)
    documents = read(source, labelled=False) if source else load_corpus("genglubu_demo").splits["test"]
    results = export(args.model, args.output, opening(documents, SAMPLE_CHARACTERS))
    f1, names = results["agreement_f1"], results["agreement_names"]
    logger.info("Saved in %s. Agreement with the original: F1 %.1f on %d names", args.output, 100 * f1, names)
    if f1 < 0.97 or names < 20:
        logger.warning("Check it on labelled text with `toponym evaluate` before you rely on it")
    print(json.dumps(results))
    return 0
