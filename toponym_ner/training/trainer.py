"""The Trainer for a tagger: three learning rates, span scores, and checkpoints that survive a kill."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback
from transformers.trainer import TRAINER_STATE_NAME
from transformers.utils import SAFE_WEIGHTS_NAME

from modeling_toponym import ToponymTagger
from toponym_ner.checkpoints import saving
from toponym_ner.errors import InputError
from toponym_ner.metrics import score
from toponym_ner.pipeline import Recognizer
from toponym_ner.tagging import tag
from toponym_ner.training.arguments import RunArguments
from toponym_ner.training.examples import Encode, EpochSampler

logger = logging.getLogger(__name__)

_DIVERGED = "the {} is no longer finite at step {}, so training stopped and saved nothing more; lower the learning rate"


def recognizer_for(model: ToponymTagger, tokenizer: Any, *, bf16: bool, encode: Encode | None = None) -> Recognizer:
    """What `toponym tag` would run, on the model's own head and CRF. `encode` stands in for the encoder."""
    view = model.for_inference(bf16=None if bf16 and encode is None else False)

    def emit(ids: Tensor, mask: Tensor) -> Tensor:
        return view.head((encode or view.encode)(ids, mask), mask.bool())

    return Recognizer(tokenizer=tokenizer, config=view.config, crf=view.crf, emit=emit, device=view.device)


@contextmanager
def _plain_attention(encoder: Any) -> Iterator[None]:
    usual = encoder.config._attn_implementation
    encoder.set_attn_implementation("eager")
    try:
        yield
    finally:
        encoder.set_attn_implementation(usual)


class _Progress(ProgressCallback):
    """The Trainer's bar, with one line for each evaluation in place of its dictionaries."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        line = ", ".join(f"{key} {logs[key]:.4f}" for key in ("loss", "eval_f1", "eval_LOC_f1") if key in logs)
        if line and self.training_bar is not None:
            self.training_bar.clear()
            logger.info("Epoch %.3g: %s", state.epoch or 0, line)


class _SaveAfterEvaluation(TrainerCallback):
    """Puts off a save on an epoch's last step until that epoch is scored, or a resumed run would skip the score."""

    pending = False

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if control.should_save and (state.epoch % 1 == 0 or control.should_training_stop):
            control.should_save, self.pending = False, True

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_save, self.pending = control.should_save or self.pending, False


class ToponymTrainer(Trainer):
    """Trains on examples and evaluates on documents. Its checkpoints hold only the weights that change."""

    def __init__(self, *, run: RunArguments, sampler: EpochSampler, tokenizer: Any, keep_best: bool, **kwargs: Any):
        super().__init__(train_dataset=sampler.examples, callbacks=[_SaveAfterEvaluation()], **kwargs)
        self.run, self.sampler, self.tagger_tokenizer = run, sampler, tokenizer
        self.epoch_times: list[float] = []
        # Set here, the Trainer does not insist that it saves as often as it evaluates; a best model is saved anyway.
        self.args.load_best_model_at_end = keep_best
        self.remove_callback(PrinterCallback)
        if self.pop_callback(ProgressCallback):
            self.add_callback(_Progress())

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochSampler:
        self.sampler.batch_size = self._train_batch_size
        return self.sampler

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        head = self.args.learning_rate if self.run.head_learning_rate is None else self.run.head_learning_rate
        rates = {
            self.model.encoder: head if self.model.config.encoder_config is None else self.args.learning_rate,
            self.model.head: head,
            self.model.crf: head if self.run.crf_learning_rate is None else self.run.crf_learning_rate,
        }
        groups = []
        for part, rate in rates.items():
            for matrices in (True, False):
                if weights := [w for w in part.parameters() if w.requires_grad and (w.ndim > 1) == matrices]:
                    decay = self.args.weight_decay if matrices and part is not self.model.crf else 0.0
                    groups.append({"params": weights, "lr": rate, "weight_decay": decay})
        kind, settings = self.get_optimizer_cls_and_kwargs(self.args, self.model)
        self.optimizer_cls_and_kwargs = kind, settings | {"params": groups}
        return super().create_optimizer(model)

    def training_step(self, *args: Any, **kwargs: Any) -> Tensor:
        # On a CPU in bf16, the fused attention kernel's backward pass only pays on long windows.
        config = self.model.config
        tuned = config.encoder_config is not None and not config.freeze_encoder
        plain = tuned and self.args.bf16 and self.args.device.type == "cpu" and config.max_seq_length <= 128
        with _plain_attention(self.model.encoder) if plain else nullcontext():
            loss = super().training_step(*args, **kwargs)
        if not loss.isfinite():
            raise InputError(_DIVERGED.format("loss", self.state.global_step + 1))
        return loss

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the Trainer's estimate walks the whole model at every step, and ignores freezing

    def check_weights(self) -> None:
        """Raise if the last step ruined the weights."""
        if not all(weight.sum().isfinite() for weight in self.model.parameters() if weight.requires_grad):
            raise InputError(_DIVERGED.format("model", self.state.global_step))

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        start, gold = time.monotonic(), eval_dataset or self.eval_dataset
        recognizer = recognizer_for(
            self.model, self.tagger_tokenizer, bf16=self.args.bf16, encode=self.data_collator.encode
        )
        predicted = list(tag(recognizer, gold, across_ranks=True))
        scores = score(gold, predicted) | {"runtime": time.monotonic() - start}
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.log(metrics)
        self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def history(self) -> list[dict[str, float]]:
        """One row for each evaluation: the epoch, the last loss and the scores."""
        rows, loss = [], None
        for entry in self.state.log_history:
            loss = entry.get("loss", loss)
            if "eval_f1" in entry:
                rows.append({name.removeprefix("eval_"): value for name, value in entry.items()} | {"loss": loss})
        return rows

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        name = "eval_" + self.args.metric_for_best_model.removeprefix("eval_")
        if name not in metrics:
            raise InputError(f"--metric_for_best_model: there is no {name}; choose from {', '.join(metrics)}")
        if metrics[name] == self.state.best_metric:  # on a tie, which small corpora often give, more training wins
            self.state.best_metric = None
        improved: bool = super()._determine_best_metric(metrics, trial)
        if improved:
            self.state.best_global_step = self.state.global_step
            self.control.should_save |= self.args.load_best_model_at_end
        self.control.should_training_stop |= self._out_of_patience()
        return improved

    def _out_of_patience(self) -> bool:
        """Read off the history, so that it holds across a restart. An F1 of zero does not count.

        A slow model hits a name by chance, then tags nothing for some epochs, and only then begins to learn.
        """
        scores = [entry["eval_f1"] for entry in self.state.log_history if entry.get("eval_f1")]
        if not self.run.early_stopping_patience or not scores:
            return False
        return len(scores) - 1 - scores.index(max(scores)) >= self.run.early_stopping_patience

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if self._out_of_patience() or self.state.global_step >= self.state.max_steps:  # killed just before the end
            self.control.should_training_stop = True
        else:
            start, before = time.monotonic(), self.state.epoch or 0
            super()._run_epoch(*args, **kwargs)
            self.epoch_times.append((time.monotonic() - start) / (self.state.epoch - before))

    @property
    def seconds_per_epoch(self) -> float:
        """The median, with the epoch's evaluation and checkpoint."""
        return median(self.epoch_times or [0.0])

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        self.check_weights()
        # The state file, written last, marks a checkpoint as complete.
        Path(self.args.output_dir, f"checkpoint-{self.state.global_step}", TRAINER_STATE_NAME).unlink(missing_ok=True)
        self.accelerator.wait_for_everyone()
        with saving(self.args.output_dir):
            super()._save_checkpoint(model, trial)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()  # every rank's file must be there before the state file is

    def _save(self, output_dir: str, state_dict: Any = None) -> None:
        if self.args.should_save:
            Path(output_dir).mkdir(parents=True, exist_ok=True)
            weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}
            save_file(
                {name: weight.cpu().contiguous() for name, weight in weights.items()},
                Path(output_dir, SAFE_WEIGHTS_NAME),
            )

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        changing = {name for name, weight in self.model.named_parameters() if weight.requires_grad}
        if load_result.unexpected_keys or changing.intersection(load_result.missing_keys):
            raise InputError("the checkpoint is from a run with another model", self.args.output_dir)
