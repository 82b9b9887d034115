"""One training run, from a corpus to a finished model's folder. Every command that trains comes through here."""

import inspect
import json
import logging
import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import xxhash
from transformers import TrainingArguments, set_seed

from dataset_scripts import Corpus, load_corpus
from toponym_ner import formats
from toponym_ner.checkpoints import holds_model, load_tagger, load_tokenizer, new_model_folder, save_tagger
from toponym_ner.documents import Document
from toponym_ner.errors import InputError
from toponym_ner.metrics import calibration_error, score
from toponym_ner.output import atomic_file
from toponym_ner.pipeline import Recognizer, Windowing
from toponym_ner.review import opening
from toponym_ner.tagging import tag
from toponym_ner.tokenization import is_chinese
from toponym_ner.training import resuming
from toponym_ner.training.arguments import Arguments
from toponym_ner.training.calibration import SAMPLE_CHARACTERS, apply_temperature, fit_temperature
from toponym_ner.training.card import card_text
from toponym_ner.training.examples import Collator, EpochSampler, Example, make_examples
from toponym_ner.training.feature_cache import build_cache
from toponym_ner.training.models import starting_model
from toponym_ner.training.trainer import ToponymTrainer, recognizer_for

logger = logging.getLogger(__name__)

Splits = Mapping[str, Sequence[Document]]

# Flags that may change between a run and its resumption.
_INCIDENTAL = re.compile(
    r"(hub_.*|.*_dir|.*_file|log.*|save_.*|do_.*|token|push_to_hub|disable_tqdm|resume_.*|report_to|run_name|local_rank)"
)


def corpus_of(arguments: Arguments) -> Corpus:
    """The corpus that the data flags name."""
    flags = asdict(arguments.data) | {"cache_dir": arguments.model.cache_dir, "token": arguments.model.token}
    return load_corpus(**{name: flags[name] for name in inspect.signature(load_corpus).parameters})


def train(arguments: Arguments, corpus: Corpus, *, teacher: str | None = None) -> dict[str, float]:
    """Train, score and save as `arguments` say, and return what goes into all_results.json."""
    start = time.monotonic()
    splits, folder = _splits(arguments, corpus), arguments.output_dir
    labels = _labels(splits)
    settings = arguments.trainer(**_schedule(arguments, splits))
    set_seed(settings.seed)
    model, tokenizer = starting_model(arguments, labels, (document.text for document in splits["train"]))
    model.to(settings.device)
    windowing = Windowing(tokenizer, model.config)
    augment = arguments.run.unpunctuated_share > 0 and is_chinese(tokenizer.get_vocab())
    examples, views = make_examples(splits["train"], windowing, labels, unpunctuated=augment)
    if settings.activation_checkpointing and not getattr(model.encoder, "supports_gradient_checkpointing", False):
        raise InputError("--activation_checkpointing needs an encoder that supports it, as BERT does; leave it out")
    settings.num_train_epochs = _epochs(settings, windows=len(views), min_steps=arguments.run.min_steps)

    # A student starts from a scratch folder, whose name is new each time.
    facts = identity(arguments, splits) | {"its labels": labels} | ({"model_name_or_path": teacher} if teacher else {})
    checkpoint = _checkpoint_to_resume(arguments, settings, facts)
    calibration, cache = opening(splits.get("validation", ()), SAMPLE_CHARACTERS), None
    if model.config.freeze_encoder and arguments.run.feature_cache:
        held_out = ([*splits.get("validation", ()), *calibration], splits.get("test", ()))
        cache = build_cache(
            model.for_inference(bf16=None if settings.bf16 else False),
            windowing,
            _rows_to_cache(examples, views, held_out, windowing),
            Path(arguments.run.feature_cache_dir or folder / resuming.FEATURES),
            rank=settings.process_index,
            ranks=settings.world_size,
            progress=settings.should_save and not settings.disable_tqdm,
        )
    trainer = ToponymTrainer(
        model=model,
        args=settings,
        run=arguments.run,
        tokenizer=tokenizer,
        sampler=EpochSampler(
            examples,
            views,
            batch_size=settings.train_batch_size,
            unpunctuated_share=arguments.run.unpunctuated_share,
            strategy=settings.train_sampling_strategy,
            seed=settings.seed if settings.data_seed is None else settings.data_seed,
        ),
        data_collator=Collator(windowing, cache, model.config.max_seq_length * arguments.data.pad_to_max_length),
        eval_dataset=splits.get("validation"),
        keep_best=arguments.values["load_best_model_at_end"],
    )
    results = trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint)).metrics
    trainer.check_weights()
    del results["total_flos"]
    recognizer = recognizer_for(model, tokenizer, bf16=settings.bf16, encode=cache)
    results["temperature"] = fit_temperature(recognizer, calibration)
    apply_temperature(model, results["temperature"])
    scores, predicted = _score(recognizer, splits)
    results |= scores | {"train_samples": len(splits["train"]), "parameters": model.num_parameters()}
    results |= {"runtime": time.monotonic() - start, "seconds_per_epoch": trainer.seconds_per_epoch}
    settings.distributed_state.wait_for_everyone()
    if settings.should_save:
        with new_model_folder(folder) as staged:
            save_tagger(model, tokenizer, staged)
            card = card_text(arguments, corpus, splits, model, results, teacher=teacher)
            (staged / "README.md").write_text(card, encoding="utf-8")
            (staged / "history.json").write_text(json.dumps(trainer.history(), indent=2), encoding="utf-8")
            _write_results(staged, results, predicted)
        if cache is not None:
            cache.shards.clear()  # Windows cannot remove a mapped file
        asked = {"save_steps", "save_strategy", "save_total_limit"} & arguments.given
        resuming.clean_up(folder, keep_checkpoints=bool(asked) and arguments.values["save_strategy"] != "no")
    settings.distributed_state.wait_for_everyone()
    return results


def evaluate(arguments: Arguments, corpus: Corpus) -> dict[str, float]:
    """Score a trained tagger without training it. Only the results and predictions are written."""
    splits, name, settings = _splits(arguments, corpus), arguments.model.model_name_or_path, arguments.trainer()
    folder = arguments.output_dir
    if not splits:
        raise InputError("there is nothing to do: the data has no split for the --do_eval or --do_predict asked for")
    if holds_model(folder) and folder.resolve() != Path(name).resolve() and not arguments.run.overwrite_output_dir:
        raise InputError("this folder holds another model, whose scores would be replaced; choose another", folder)
    model, tokenizer = load_tagger(name, **arguments.hub).to(settings.device), load_tokenizer(name, **arguments.hub)
    recognizer = recognizer_for(model, tokenizer, bf16=settings.bf16)
    results, predicted = _score(recognizer, splits, labels=arguments.data.entity_types)
    if settings.should_save:
        earlier = folder / "all_results.json"
        redone = tuple({key.partition("_")[0] for key in results})
        kept = json.loads(earlier.read_bytes()).items() if earlier.exists() else ()
        _write_results(folder, {k: v for k, v in kept if not k.startswith(redone)} | results, predicted)
    return results


def _splits(arguments: Arguments, corpus: Corpus) -> Splits:
    """The splits that the run uses. Training always uses the validation split, to choose its checkpoint."""
    data = arguments.data
    wanted = {
        "train": (arguments.does("train"), data.max_train_samples),
        "validation": (arguments.does("train") or arguments.does("eval"), data.max_eval_samples),
        "test": (arguments.does("predict"), data.max_predict_samples),
    }
    splits = {name: corpus.splits.get(name, [])[:limit] for name, (used, limit) in wanted.items() if used}
    if arguments.does("train") and not splits["train"]:
        raise InputError(f"{corpus.name} has no training split; to score a trained model on it, pass --do_eval")
    return {name: documents for name, documents in splits.items() if documents}


def _labels(splits: Splits) -> list[str]:
    found = {name: {span.label for document in splits[name] for span in document.spans} for name in splits}
    if not found["train"]:
        raise InputError("the training data holds no labelled names, so there is nothing to learn")
    if unseen := sorted(set().union(*found.values()) - found["train"]):
        logger.warning("%s never occurs in the training data, and will count as missed", ", ".join(unseen))
    return sorted(found["train"])


def _schedule(arguments: Arguments, splits: Splits) -> dict[str, str]:
    if "validation" not in splits:
        logger.warning("There is no validation data, so the last epoch is the one kept")
        return {"eval_strategy": "no"}
    # The best model has to be saved, to be kept.
    unsaved = arguments.values["save_strategy"] == "no" and arguments.values["load_best_model_at_end"]
    return {"save_strategy": "best"} if unsaved else {}


def _epochs(settings: TrainingArguments, *, windows: int, min_steps: int) -> float:
    if windows < (settings.train_batch_size if settings.dataloader_drop_last else 1):
        raise InputError("the training data does not fill one batch")
    steps = math.ceil(windows / (settings.train_batch_size * settings.world_size))
    if (epochs := math.ceil(min_steps / steps)) > settings.num_train_epochs:
        logger.info("The corpus is small, so training takes up to %d epochs", epochs)
    return max(epochs, settings.num_train_epochs)


def _checkpoint_to_resume(arguments: Arguments, settings: TrainingArguments, facts: Mapping[str, Any]) -> Path | None:
    """Ready the output folder for a run with these `facts`, and say where the run goes on from, if anywhere."""
    folder = arguments.output_dir
    checkpoint = resuming.requested_checkpoint(settings.resume_from_checkpoint, folder)
    if settings.should_save:
        afresh = arguments.run.overwrite_output_dir or str(settings.resume_from_checkpoint).lower() == "false"
        resuming.prepare(folder, facts, afresh=afresh, requested=checkpoint)
    settings.distributed_state.wait_for_everyone()
    if checkpoint := checkpoint or resuming.last_checkpoint(folder):
        logger.info("Resuming from %s", checkpoint)
    return checkpoint


def _rows_to_cache(
    examples: Sequence[Example], views: Sequence[range], held_out: Sequence[Sequence[Document]], windowing: Windowing
) -> list[list[list[int]]]:
    """Input ids, in the groups that another run may share: training windows, their copies, each held-out split."""
    return [
        [examples[view[0]].ids for view in views],
        [examples[index].ids for view in views for index in view[1:]],
        *([window.ids for document in split for window in windowing.windows(document.text)] for split in held_out),
    ]


def identity(arguments: Arguments, splits: Splits) -> dict[str, Any]:
    """All that makes one run differ from another."""
    flags = asdict(arguments.model) | asdict(arguments.data) | asdict(arguments.run) | dict(arguments.values)
    digest = xxhash.xxh3_128()
    for name, documents in splits.items():
        for document in documents:
            digest.update(ascii((name, document.text, document.spans)).encode())
    kept = {name: value for name, value in flags.items() if not _INCIDENTAL.fullmatch(name)}
    return {"its data": digest.hexdigest(), **kept}


def _score(
    recognizer: Recognizer, splits: Splits, *, labels: Sequence[str] | None = None
) -> tuple[dict[str, float], list[Document] | None]:
    """Scores on the held-out splits, and the predictions for the test split."""
    results: dict[str, float] = {}
    predictions = {}
    for name, prefix in (("validation", "eval"), ("test", "test")):
        if gold := splits.get(name):
            predicted = list(tag(recognizer, gold, across_ranks=True))
            predictions[name] = predicted = [doc.keep_labels(labels) for doc in predicted] if labels else predicted
            scores = score(gold, predicted) | {"samples": len(gold)}
            if (error := calibration_error(gold, predicted)) is not None:
                scores["calibration_error"] = error
            results |= {f"{prefix}_{key}": value for key, value in scores.items()}
    return results, predictions.get("test")


def _write_results(folder: Path, results: Mapping[str, float], predicted: Sequence[Document] | None) -> None:
    with atomic_file(folder / "all_results.json") as partial:
        partial.write_text(json.dumps(results, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    if predicted is not None:
        formats.write(predicted, folder / "predictions.jsonl")
