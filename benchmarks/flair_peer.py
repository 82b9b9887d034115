"""Flair's BiLSTM-CRF on stored embeddings: FOLDER ENCODER EPOCHS. Flair needs an environment of its own."""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from flair.datasets import ColumnCorpus
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer
from flair.trainers.plugins import TrainerPlugin

folder, encoder, epochs = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
marks: list[float] = []


class Clock(TrainerPlugin):
    @TrainerPlugin.hook
    def before_training_epoch(self, **_: Any) -> None:
        marks.append(time.perf_counter())

    @TrainerPlugin.hook
    def after_training_loop(self, **_: Any) -> None:
        marks.append(time.perf_counter())


corpus = ColumnCorpus(folder, {0: "text", 1: "ner"}, "train.txt", "validation.txt", "validation.txt")
embeddings = TransformerWordEmbeddings(encoder, fine_tune=False, layers="-1")
tagger = SequenceTagger(embeddings, corpus.make_label_dictionary("ner"), "ner", hidden_size=128)
ModelTrainer(tagger, corpus).train(
    folder / "out", mini_batch_size=32, max_epochs=epochs, embeddings_storage_mode="cpu", plugins=[Clock()]
)
(folder / "seconds.json").write_text(json.dumps([end - start for start, end in pairwise(marks)]))
