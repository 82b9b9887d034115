"""The stock Trainer's LOC F1 on CHisIEC: the figure that the recipes have to beat."""

import argparse

from benchmarks.measuring import record
from benchmarks.peers import stock_scores
from dataset_scripts import load_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", help="CHisIEC's files (default: download them)")
    scores = stock_scores(load_corpus("chisiec", data_dir=parser.parse_args().data_dir).splits)
    record("accuracy.json", "stock", {"models": 1, **{f"{split}_plain": 100 * f1 for split, f1 in scores.items()}})


if __name__ == "__main__":
    main()
