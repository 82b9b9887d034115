"""Tiny encoders, a tiny corpus and a tiny trained tagger."""

import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PLACES = ["绍兴", "龙场", "阳明洞", "山阴", "大潭", "东海", "猫注", "鸟仔峙", "余姚", "南昌", "𠀀山"]
FRAMES = [
    "归至{}。",
    "徙居{}",
    "筑室{}中，",
    "自{}过",
    "1508年行3.5里至{}",
    "之之之{}之之",
    "去{}，用乙辛，二更收。",
    "{}",
]


def tiny_documents(count, seed):
    """Synthetic JSON Lines records with places (LOC) and now and then a person (PER)."""
    draw = random.Random(seed)
    for _ in range(count):
        text, entities = "", []
        for frame in draw.choices(FRAMES, k=draw.randint(1, 4)):
            name, label = ("守仁", "PER") if draw.random() < 0.1 else (draw.choice(PLACES), "LOC")
            start = len(text) + frame.index("{")
            text += frame.format(name) + "之" * draw.choice([0, 1, 1, 2, 12])
            entities.append({"start": start, "end": start + len(name), "label": label})
        yield {"text": text, "entities": entities}


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tiny models gain nothing from threads, and lose much on a busy machine."""
    before = os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    yield
    if before is None:
        del os.environ["OMP_NUM_THREADS"]


@pytest.fixture(scope="session")
def tiny_vocabulary():
    characters = sorted(set("".join([*PLACES, *FRAMES, "守仁紹興陰龍場府年「」abceps[],0123456789"])) - set("{}𠀀"))
    return ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, tiny_vocabulary):
    """A folder with a randomly initialised BERT of four layers."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 32}
    encoder = BertModel(BertConfig(vocab_size=len(tiny_vocabulary), **sizes))
    torch.nn.init.normal_(encoder.get_input_embeddings().weight)  # characters stand out from positions
    encoder.save_pretrained(folder)
    BertTokenizer(vocab={token: index for index, token in enumerate(tiny_vocabulary)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    """The flags that name three small JSON Lines files."""
    folder, flags = tmp_path_factory.mktemp("corpus"), []
    for seed, (split, count) in enumerate({"train": 160, "validation": 24, "test": 24}.items()):
        path = folder / f"{split}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in tiny_documents(count, seed)), encoding="utf-8")
        flags += [f"--{split}_file", str(path)]
    return flags


@pytest.fixture(scope="session")
def train_flags(tiny_encoder, tiny_corpus):
    """The flags of a run that takes a second or two."""
    sizes = "--recipe fast --conv_channels 32 --lstm_size 16 --dropout 0.1 --head_learning_rate 0.02 --bf16 false"
    schedule = "--per_device_train_batch_size 16 --num_train_epochs 2 --disable_tqdm true"
    return ["--model_name_or_path", str(tiny_encoder), *tiny_corpus, *sizes.split(), *schedule.split()]


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, train_flags):
    """A folder with a trained tagger that finds PLACES."""
    from toponym_ner.cli import main

    folder = tmp_path_factory.mktemp("model") / "tiny"
    assert main(["train", *train_flags, "--num_train_epochs", "12", "--output_dir", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def launch():
    """Runs `accelerate launch` with two CPU ranks on this machine."""

    def run(*words):
        ranks = ["--multi_gpu", "--num_processes", "2", "--main_process_ip", "127.0.0.1", "--main_process_port"]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        command = [sys.executable, "-m", "accelerate.commands.launch", *ranks, port, *map(str, words)]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=300, check=False)
        assert result.returncode == 0, result.stderr
        return result

    return run
