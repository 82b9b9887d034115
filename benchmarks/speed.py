"""Us and the peers in turn, on the same data. Run it on an idle machine; docs/speed.md has the method."""

import argparse
import json
import math
import random
from collections.abc import Callable
from functools import cached_property, partial
from itertools import cycle
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch
import torchcrf

import toponym_ner
from benchmarks import peers
from benchmarks.measuring import command, record, seconds
from dataset_scripts import load_corpus
from modeling_toponym import CRF
from toponym_ner import Document
from toponym_ner.training.arguments import DEFAULT_ENCODER

Figures = dict[str, Any]
SENTENCE = "归至绍兴。筑室阳明洞中。"


class Jobs(argparse.Namespace):
    """One method for each job, with the command's flags as attributes."""

    scratch: Path

    @cached_property
    def splits(self) -> dict[str, list[Document]]:
        return load_corpus("chisiec", data_dir=self.data_dir).splits

    @property
    def data_flags(self) -> tuple[str, ...]:
        return ("--dataset_name", "chisiec", *(("--data_dir", self.data_dir) if self.data_dir else ()))

    def crf(self) -> Figures:
        figures: Figures = {}
        for types in (1, 4):
            ours = CRF(types, scheme="BIO")
            theirs, size = torchcrf.CRF(ours.num_tags, batch_first=True), ours.num_tags
            emissions, mask = torch.randn(32, 128, size, requires_grad=True), torch.ones(32, 128, dtype=torch.bool)
            tags = ours.tags(torch.randint(size, mask.shape), mask)
            pairs: dict[str, tuple[Callable[[], Any], ...]] = {
                "loss": tuple(partial(_backward, loss, emissions, tags, mask) for loss in (ours.nll, theirs)),
                "decoding": tuple(partial(_paths, crf, emissions, mask) for crf in (ours, theirs)),
            }
            for job, pair in pairs.items():
                mine, peer = (1000 * seconds(work, 50) for work in pair)
                name = f"{job}_{size}_tags"
                figures |= {f"{name}_ms": mine, f"{name}_peer_ms": peer, f"{name}_ratio": peer / mine}
        return figures

    def tagging(self) -> Figures:
        texts = [document.text for document in self.splits["test"]]
        characters, stock = sum(map(len, texts)), peers.stock_pipeline()
        stock(SENTENCE)
        figures = {
            f"stock_batch_{size}": characters / seconds(partial(stock, texts, batch_size=size))
            for size in (1, 2, 4, 32)
        }
        best = max(figures.values())
        figures["stock_one_sentence_ms"] = 1000 * seconds(partial(stock, SENTENCE), 20)
        for path in self.models:
            name, tag = path.name, toponym_ner.load(path)
            figures[f"{name}_one_sentence_ms"] = 1000 * seconds(partial(tag, SENTENCE), 20)
            figures[name] = characters / seconds(partial(tag, texts), 3)
            figures[f"{name}_ratio"] = figures[name] / best
            figures[f"{name}_one_long_text"] = characters / seconds(partial(tag, "".join(texts)))
        return figures

    def finetuning(self) -> Figures:
        sample = random.Random(0).sample(self.splits["train"], 400)
        toponym_ner.write(sample, train := self.scratch / "sample.jsonl")
        toponym_ner.write(self.splits["validation"][:1], validation := self.scratch / "one.jsonl")
        out = self.scratch / "tuned"
        command(
            "train",
            "--train_file",
            train,
            "--validation_file",
            validation,
            "--num_train_epochs",
            1,
            "--output_dir",
            out,
        )
        ours = json.loads((out / "all_results.json").read_bytes())["seconds_per_epoch"]
        stock = peers.stock_epoch(sample)
        grouped = min(peers.stock_epoch(sample, **peers.GROUPED, per_device_train_batch_size=size) for size in (8, 16))
        figures = {"characters": sum(len(document.text) for document in sample), "seconds": ours}
        return figures | {
            "stock": stock,
            "stock_ratio": stock / ours,
            "grouped": grouped,
            "grouped_ratio": grouped / ours,
        }

    def convergence(self) -> Figures:
        command("train", *self.data_flags, "--output_dir", out := self.scratch / "accurate")
        results, history = (json.loads((out / name).read_bytes()) for name in ("all_results.json", "history.json"))
        ours = [(results["train_runtime"] * row["epoch"] / results["epoch"], row["LOC_f1"]) for row in history]
        stock = peers.stock_recipe(self.splits)
        peer, target = max(stock, key=lambda point: point[1])
        mine = next((time for time, f1 in ours if f1 >= target), None)
        curves = {
            name: [[round(time), round(100 * f1, 2)] for time, f1 in curve]
            for name, curve in (("curve", ours), ("stock_curve", stock))
        }
        figures = {"target_f1": 100 * target, "seconds": mine, "stock": peer, "ratio": mine and peer / mine}
        return figures | curves | {"bf16": peers.GROUPED["bf16"]}

    def frozen(self) -> Figures:
        recipe = ("--recipe", "genglubu-paper", "--model_name_or_path", DEFAULT_ENCODER, "--entity_types", "LOC")
        ours, memory = command("train", *recipe, *self.data_flags, "--output_dir", self.scratch / "frozen")
        plain = peers.plain_paper_step(self.splits["train"]) * math.ceil(len(self.splits["train"]) / 32) * 25
        figures = {"seconds": ours, "memory_mb": memory, "plain": plain, "plain_ratio": plain / ours}
        if self.flair_python:
            quarter = {name: self.splits[name][::4] for name in ("train", "validation")}
            first, *later = peers.flair_epochs(self.flair_python, quarter, 4)
            flair = 4 * (first + 24 * fmean(later))
            figures |= {"flair": flair, "flair_ratio": flair / ours}
        return figures

    def memory(self) -> Figures:
        figures: Figures = {}
        texts = cycle(document.text for document in self.splits["train"])
        for millions in (1, 10):
            (folder := self.scratch / f"{millions}M").mkdir()
            for number in range(100 * millions):
                text = ""
                while len(text) < 10_000:
                    text += next(texts) + "\n"
                (folder / f"{number}.txt").write_text(text, encoding="utf-8")
            _, figures[f"{millions}M_mb"] = command("tag", self.models[-1], folder, "-o", self.scratch / "tagged.jsonl")
        return figures | {"growth": figures["10M_mb"] / figures["1M_mb"]}

    def commands(self) -> Figures:
        small, large = self.scratch / "small.jsonl", self.scratch / "large.jsonl"
        toponym_ner.write(self.splits["test"][:1], small)
        toponym_ner.write(self.splits["train"] * 10, large)
        lines: dict[str, tuple[object, ...]] = {"help": ("--help",)}
        for size, file in (("small", small), ("large", large)):
            lines[f"convert_{size}"] = ("convert", file, "--to", "csv")
            lines[f"evaluate_{size}"] = ("evaluate", file, file)
        lines |= {f"tag_{path.name}_small": ("tag", path, small) for path in self.models}
        return {name: seconds(partial(command, *words), 3) for name, words in lines.items()}


def _backward(loss: Callable[..., torch.Tensor], *inputs: torch.Tensor) -> None:
    loss(*inputs).sum().backward()


@torch.no_grad()
def _paths(crf: Any, *inputs: torch.Tensor) -> list[list[int]]:
    paths = crf.decode(*inputs)
    return paths if isinstance(paths, list) else paths.tolist()


def main() -> None:
    names = ["crf", "tagging", "finetuning", "convergence", "frozen", "memory", "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=names, default=names)
    parser.add_argument("--data_dir", help="CHisIEC's files (default: download them)")
    parser.add_argument(
        "--models", nargs="+", type=Path, default=[], help="folders to tag with; `memory` uses the last one"
    )
    parser.add_argument("--flair_python", help="the python of an environment with flair 0.15")
    jobs = parser.parse_args(namespace=Jobs())
    for name in jobs.jobs:
        with TemporaryDirectory() as scratch:
            jobs.scratch = Path(scratch)
            record("speed.json", name, getattr(jobs, name)())


if __name__ == "__main__":
    main()
