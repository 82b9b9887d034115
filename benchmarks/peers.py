"""The peers, each as its own documentation would have it. Times are in seconds."""

import json
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import torchcrf
from seqeval.metrics import f1_score
from torch import nn
from transformers import (
    AutoModel,
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    pipeline,
    set_seed,
)

from modeling_toponym import has_fast_bf16
from toponym_ner import Document
from toponym_ner.training.arguments import DEFAULT_ENCODER

TAGS = ["O", "B-LOC", "I-LOC"]
# The stock Trainer at its fastest. Emulated, bf16 would only slow it down.
GROUPED = {"bf16": has_fast_bf16(torch.device("cpu")), "train_sampling_strategy": "group_by_length"}


def _tags(document: Document) -> list[int]:
    tags = [0] * len(document.text)
    for span in document.keep_labels(["LOC"]).spans:
        tags[span.start : span.end] = [1] + [2] * (span.end - span.start - 1)
    return tags


def _stock_model() -> tuple[Any, Any]:
    model = AutoModelForTokenClassification.from_pretrained(DEFAULT_ENCODER, id2label=dict(enumerate(TAGS)))
    return model, AutoTokenizer.from_pretrained(DEFAULT_ENCODER)


def _rows(documents: Sequence[Document], tokenizer: Any) -> list[dict[str, list[int]]]:
    return [
        {
            "input_ids": tokenizer.convert_tokens_to_ids(["[CLS]", *document.text[:126], "[SEP]"]),
            "labels": [-100, *_tags(document)[:126], -100],
        }
        for document in documents
    ]


def stock_pipeline() -> Any:
    """The token-classification pipeline. Its untrained head is set to find nothing, which is its fastest case."""
    model, tokenizer = _stock_model()
    model.classifier.bias.data[0] = 100
    return pipeline("token-classification", model=model, tokenizer=tokenizer, aggregation_strategy="simple")


def _stock_trainer(
    folder: str, splits: Mapping[str, Sequence[Document]], measure: Any = None, **settings: Any
) -> Trainer:
    set_seed(42)
    model, tokenizer = _stock_model()
    return Trainer(
        model,
        TrainingArguments(folder, use_cpu=True, save_strategy="no", disable_tqdm=True, **settings),
        data_collator=DataCollatorForTokenClassification(tokenizer),
        train_dataset=_rows(splits["train"], tokenizer),
        eval_dataset=_rows(splits.get("validation", ()), tokenizer),
        compute_metrics=measure,
    )


def stock_epoch(documents: Sequence[Document], **settings: Any) -> float:
    """One epoch of the stock Trainer, without evaluation or checkpoints."""
    with TemporaryDirectory() as folder:
        trainer = _stock_trainer(folder, {"train": documents}, num_train_epochs=1, **settings)
        return float(trainer.train().metrics["train_runtime"])


def _f1(output: Any) -> dict[str, float]:
    gold, guess = (
        [[TAGS[tag] for tag in row[labels >= 0]] for row, labels in zip(rows, output.label_ids, strict=True)]
        for rows in (output.label_ids, output.predictions.argmax(-1))
    )
    return {"f1": float(f1_score(gold, guess))}


def stock_scores(splits: Mapping[str, Sequence[Document]]) -> dict[str, float]:
    """The F1 on validation and on test after training with the Trainer's defaults, with GROUPED."""
    with TemporaryDirectory() as folder:
        trainer = _stock_trainer(folder, splits, _f1, **GROUPED)
        trainer.train()
        tokenizer = trainer.data_collator.tokenizer
        return {name: trainer.evaluate(_rows(splits[name], tokenizer))["eval_f1"] for name in ("validation", "test")}


def stock_recipe(splits: Mapping[str, Sequence[Document]]) -> list[tuple[float, float]]:
    """The seconds so far and the validation F1 after each epoch of the Trainer's defaults, with GROUPED."""
    curve = []

    def measure(output: Any) -> dict[str, float]:
        scores = _f1(output)
        curve.append((time.perf_counter() - start, scores["f1"]))
        return scores

    with TemporaryDirectory() as folder:
        trainer = _stock_trainer(folder, splits, measure, eval_strategy="epoch", **GROUPED)
        start = time.perf_counter()
        trainer.train()
    return curve


def plain_paper_step(documents: Sequence[Document], steps: int = 4) -> float:
    """One step of the first paper written plainly: the frozen encoder runs, on 32 rows padded to 128, in fp32."""
    encoder, tokenizer = AutoModel.from_pretrained(DEFAULT_ENCODER), AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    conv, lstm = nn.Conv1d(768, 256, 3, padding=1), nn.LSTM(256, 128, batch_first=True, bidirectional=True)
    linear, crf, dropout = nn.Linear(256, 3), torchcrf.CRF(3, batch_first=True), nn.Dropout(0.5)
    optimizer = torch.optim.Adam(nn.ModuleList([conv, lstm, linear, crf]).parameters(), 1e-4)
    collate = DataCollatorForTokenClassification(tokenizer, padding="max_length", max_length=128)
    times = []
    for step in range(steps):
        start = time.perf_counter()
        batch = collate(_rows(documents[32 * step : 32 * step + 32], tokenizer))
        labels = batch.pop("labels")
        with torch.no_grad():
            hidden = encoder(**batch).last_hidden_state
        emissions = linear(dropout(lstm(conv(dropout(hidden).transpose(1, 2)).relu().transpose(1, 2))[0]))
        likelihood = crf(emissions, labels.clamp(min=0), batch["attention_mask"].bool(), reduction="token_mean")
        loss = nn.functional.cross_entropy(emissions.transpose(1, 2), labels) - likelihood
        optimizer.zero_grad()
        (loss / 2).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    return min(times)


def flair_epochs(python: str, splits: Mapping[str, Sequence[Document]], epochs: int) -> list[float]:
    """Each epoch of Flair's tagger with stored embeddings, run by the `python` of an environment that has Flair."""
    with TemporaryDirectory() as folder:
        for name, documents in splits.items():
            blocks = (
                "".join(f"{token} {TAGS[tag]}\n" for token, tag in zip(document.text, _tags(document), strict=True))
                for document in documents
            )
            Path(folder, f"{name}.txt").write_text("\n".join(blocks), encoding="utf-8")
        script = Path(__file__).with_name("flair_peer.py")
        subprocess.run([python, script, folder, DEFAULT_ENCODER, str(epochs)], check=True, stdout=subprocess.DEVNULL)
        return list(json.loads(Path(folder, "seconds.json").read_bytes()))
