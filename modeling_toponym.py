"""The toponym tagger: an encoder or character embeddings, then Conv1D, BiLSTM and CRF, each optional.

This file is copied into every checkpoint and runs where the package is absent, so it imports only the standard
library, torch and transformers.
"""

import copy
import math
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, PreTrainedConfig, PreTrainedModel
from transformers import initialization as init
from transformers.configuration_utils import SubConfigSpec
from transformers.utils import ModelOutput, cached_file

FORMAT_VERSION = 1
IGNORED = -100
HEAD_NAME = re.compile(r"(conv-)?(attention-)?(bilstm-|lstm-)?(crf-)?|linear-")

# Finite, so that no sum or difference of scores is ever NaN.
_ILLEGAL = -1e9


class ToponymConfig(PreTrainedConfig):
    """Settings of a tagger; docs/model.md describes each. `id2label` is O, then B- and I- of each type in turn."""

    model_type = "toponym"
    keys_to_ignore_at_inference: ClassVar = ["emissions"]
    sub_configs_defaults: ClassVar = {"encoder_config": SubConfigSpec(AutoConfig, model_type="bert", optional=True)}

    encoder_config: Any = None
    encoder_layers: list[int] | None = None
    freeze_encoder: bool = False
    vocab_size: int = 0
    embedding_size: int = 128
    head: str = "conv-bilstm-crf"
    conv_kernel_size: int = 3
    conv_channels: int = 256
    lstm_size: int = 128
    attention_heads: int = 4
    dropout: float = 0.1
    tag_scheme: str = "BIOES"
    cross_entropy_weight: float = 0.5
    crf_weight: float = 0.5
    special_token_ids: list[int] | None = None
    max_seq_length: int = 128
    window_overlap: int = 16
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"this model has format version {self.format_version}; upgrade toponym-ner to load it")
        if not HEAD_NAME.fullmatch(f"{self.head}-"):
            raise ValueError(f'head "{self.head}" is not linear, or parts of conv-attention-bilstm-crf in that order')
        if "entity_types" in kwargs or getattr(self, "id2label", None) is None:
            labels = ["O", *(f"{edge}-{name}" for name in kwargs.pop("entity_types", ["LOC"]) for edge in "BI")]
            self.id2label = dict(enumerate(labels))
            self.label2id = {label: index for index, label in enumerate(labels)}
        super().__post_init__(**kwargs)
        if self.encoder_config is not None:
            self.encoder_config.name_or_path = ""  # may be a private path
        tagger = "modeling_toponym.ToponymTagger"
        self.auto_map = {
            "AutoConfig": "modeling_toponym.ToponymConfig",
            "AutoModel": tagger,
            "AutoModelForTokenClassification": tagger,
        }

    @property
    def entity_types(self) -> list[str]:
        return [self.id2label[index][2:] for index in range(1, len(self.id2label), 2)]


def _packing(mask: Tensor, *, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """The permutation that moves each row's unmasked tokens to its front, in order or reversed, and its inverse."""
    ones = mask.long()
    seen, lengths = ones.cumsum(1), ones.sum(1, keepdim=True)
    inverse = torch.where(mask, lengths - seen if reverse else seen - 1, lengths + (1 - ones).cumsum(1) - 1)
    return inverse.argsort(1), inverse


def _permute(values: Tensor, order: Tensor) -> Tensor:
    """Reorder the tokens of `values` [batch, length, width] by `order` [batch, length]."""
    rows = torch.arange(order.shape[0], device=order.device)[:, None] * order.shape[1]
    return values.flatten(0, 1).index_select(0, (rows + order).flatten()).view_as(values)


def _exp(scores: Tensor) -> Tensor:
    """The exponential of log-probabilities, in place. A CPU takes a slow path for every result that underflows."""
    return scores.clamp_(-80, 0).exp_()


def _logsumexp(scores: Tensor, dim: int) -> Tensor:
    top = scores.amax(dim)
    return _exp(scores.sub_(top.unsqueeze(dim))).sum(dim).log_().add_(top)


@torch.inference_mode()
def _sweep(first: Tensor, emissions: Tensor, transitions: Tensor, reduce: Callable[..., Tensor]) -> Tensor:
    """The score of all prefixes (logsumexp) or the best one (amax) that ends in each tag at each step.

    `emissions` and the result are [length, tags, batch]: with the batch last, each reduction is vectorised.
    """
    scores = emissions.clone(memory_format=torch.contiguous_format)
    scores[0] += first
    pairs = scores.new_empty(len(transitions), *scores.shape[1:])
    for previous, current in zip(scores[:-1, :, None].unbind(), scores[1:].unbind(), strict=True):
        current.add_(reduce(torch.add(previous, transitions, out=pairs), 0))
    return scores


@cache
def _penalties(types: int, scheme: str, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Zero for each legal first tag, pair of tags and last tag, and _ILLEGAL for the rest."""
    tags = [("O", -1), *((role, kind) for kind in range(types) for role in scheme.replace("O", ""))]
    first = [role in "OBS" for role, _ in tags]
    last = [role in "OES" or scheme == "BIO" for role, _ in tags]
    pairs = [
        [
            closed if opens else role in "BI" and kind == following
            for opens, (_, following) in zip(first, tags, strict=True)
        ]
        for closed, (role, kind) in zip(last, tags, strict=True)
    ]
    start, transitions, end = (~torch.tensor(legal, device=device) * _ILLEGAL for legal in (first, pairs, last))
    return start, transitions, end


@dataclass(frozen=True)
class Lattice:
    """Forward-backward over packed sequences. Scores are [batch, length, tags] and include their own emission."""

    emissions: Tensor
    forward: Tensor
    backward: Tensor
    log_partition: Tensor  # [batch]

    @property
    def marginals(self) -> Tensor:
        """The probability of each tag at each token."""
        return _exp(self.forward + self.backward - self.emissions - self.log_partition[:, None, None])

    def pair_counts(self, transitions: Tensor, mask: Tensor) -> Tensor:
        """How often [batch, tag, next tag] each transition is expected."""
        before = self.forward[:, :-1].mT.contiguous()[:, :, None]
        after = (self.backward - self.log_partition[:, None, None])[:, 1:].mT.contiguous()[:, None]
        return _exp((before + transitions[..., None]).add_(after)).mul_(mask[:, None, None, 1:].float()).sum(-1)


class CRF(nn.Module):
    """A linear-chain CRF over legal paths only, always in fp32. Masked tokens are skipped, wherever they stand.

    Labels are BIO ids outside. Inside, the tags are O and then B, I (and E, S under BIOES) of each type in turn.
    With `learned=False` all legal transitions score zero, which is how heads without a CRF are decoded.
    """

    def __init__(self, types: int, *, scheme: str = "BIOES", learned: bool = True) -> None:
        super().__init__()
        self.types, self.scheme, self.learned = types, scheme, learned
        self.roles = len(scheme) - 1
        self.num_tags = 1 + types * self.roles
        if learned:
            self.start_transitions = nn.Parameter(torch.zeros(self.num_tags))
            self.transitions = nn.Parameter(torch.zeros(self.num_tags, self.num_tags))
            self.end_transitions = nn.Parameter(torch.zeros(self.num_tags))

    @classmethod
    def from_config(cls, config: ToponymConfig) -> "CRF":
        return cls(len(config.entity_types), scheme=config.tag_scheme, learned=config.head.endswith("crf"))

    def tags(self, labels: Tensor, mask: Tensor) -> Tensor:
        """The inner tags of BIO `labels` [batch, length]. An I- that continues nothing opens a name."""
        order, inverse = _packing(mask)
        labels = (labels * mask).gather(1, order)
        kind = (labels - 1) // 2
        continues = (labels > 0) & (labels % 2 == 0) & (kind == nn.functional.pad(kind, (1, 0), value=-1)[:, :-1])
        role = continues.long()
        if self.scheme == "BIOES":
            role = torch.where(nn.functional.pad(continues, (0, 1))[:, 1:], role, 3 - role)
        return torch.where(labels > 0, 1 + kind * self.roles + role, 0).gather(1, inverse)

    def name_tags(self, kind: int, length: int) -> list[int]:
        """The inner tags of one name of `length` tokens."""
        roles = [0] + [1] * (length - 1)
        if self.scheme == "BIOES":
            roles[-1] = 3 - roles[-1]
        return [1 + kind * self.roles + role for role in roles]

    def labels(self, tags: Tensor) -> Tensor:
        """The BIO labels of inner `tags`."""
        kind, role = (tags - 1) // self.roles, (tags - 1) % self.roles
        return torch.where(tags > 0, 1 + 2 * kind + ((role == 1) | (role == 2)), 0)

    def nll(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood [batch] of inner `tags`, given `emissions` [batch, length, tags]."""
        order, _ = _packing(mask)
        emissions, tags, mask = self._pack(emissions, mask, order), tags.gather(1, order), mask.gather(1, order)
        with torch.no_grad():
            _, transitions, end = self._scores(emissions.device)
            lattice = self._lattice(emissions, mask)
            # The gradient of the loss is expected minus observed counts, so autograd need not record the sweep.
            gold = nn.functional.one_hot(tags, self.num_tags) * mask[..., None]
            surplus = lattice.marginals * mask[..., None] - gold
            pairs = lattice.pair_counts(transitions, mask).flatten(1)
            pairs.scatter_add_(1, tags[:, :-1] * self.num_tags + tags[:, 1:], -mask[:, 1:].float())
            last = (mask.sum(1, keepdim=True) - 1).clamp(min=0)
            score = (self._steps(emissions, tags) * mask).sum(1) + end[tags.gather(1, last)[:, 0]]
            value = (lattice.log_partition - score) * mask[:, 0]
        linear = (surplus * emissions).sum((1, 2))
        if self.learned:
            closing = surplus.gather(1, last[..., None].expand(-1, 1, self.num_tags))[:, 0]
            linear = linear + (surplus[:, 0] * self.start_transitions + closing * self.end_transitions).sum(1)
            linear = linear + (pairs * self.transitions.flatten()).sum(1)
        return value + (linear - linear.detach())

    @torch.no_grad()
    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The inner tags [batch, length] of the best legal path, and O where masked."""
        start, transitions, end = self._scores(emissions.device)
        # Sweeping from the end lets every row be traced from step 0, whatever its length.
        order, inverse = _packing(mask)
        backwards, restore = _packing(mask, reverse=True)
        steps = self._pack(emissions, mask, backwards).permute(1, 2, 0)
        best = _sweep(end[:, None], steps, transitions.T[..., None].contiguous(), torch.amax)
        ahead = _permute(best.permute(2, 0, 1).contiguous(), restore.gather(1, order)).unbind(1)
        with torch.inference_mode():
            path = [(ahead[0] + start).argmax(1)]
            for step in ahead[1:]:
                path.append(transitions.index_select(0, path[-1]).add_(step).argmax(1))
        return torch.stack(path, 1).gather(1, inverse) * mask

    @torch.no_grad()
    def logits(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Log-probabilities [batch, length, labels] of the BIO labels, lifted so that their argmax is the best path."""
        order, inverse = _packing(mask)
        lattice = self._lattice(self._pack(emissions, mask, order), mask.gather(1, order))
        marginals = _permute(lattice.marginals, inverse) * mask[..., None]
        labels = self.labels(torch.arange(self.num_tags, device=mask.device))
        logits = marginals.new_zeros(*mask.shape, 1 + 2 * self.types).index_add_(2, labels, marginals)
        logits = logits.clamp(min=1e-30).log()
        path = self.labels(self.decode(emissions, mask))[..., None]
        lift = torch.where(mask, 1e-3, 60.0)[..., None]
        return logits.scatter(2, path, logits.amax(2, keepdim=True) + lift)

    @torch.no_grad()
    def spans(self, emissions: Tensor, mask: Tensor) -> list[tuple[int, int, int, int, float]]:
        """The best path's names: row, first token, last token, type, and the probability of exactly that span."""
        order, _ = _packing(mask)
        emissions, mask = self._pack(emissions, mask, order), mask.gather(1, order)
        tags, lattice = self.decode(emissions, mask), self._lattice(emissions, mask)
        labels = nn.functional.pad(self.labels(tags), (0, 1))
        inside = (labels > 0) & (labels % 2 == 0)
        rows, first = (labels % 2 == 1).nonzero(as_tuple=True)
        _, last = ((labels[:, :-1] > 0) & ~inside[:, 1:]).nonzero(as_tuple=True)
        kinds = (labels[rows, first] - 1) // 2

        # The next tag must not continue the name, or longer names would count too.
        _, transitions, end = self._scores(emissions.device)
        opens, _, _ = _penalties(self.types, self.scheme, emissions.device)
        following = lattice.backward[rows, (last + 1).clamp(max=mask.shape[1] - 1)]
        after = (transitions[tags[rows, last]] + opens + following).logsumexp(1)
        after = torch.where(last + 1 == mask.sum(1)[rows], end[tags[rows, last]], after)
        within = (self._steps(emissions, tags) * inside[:, :-1]).cumsum(1)
        score = lattice.forward[rows, first, tags[rows, first]] + within[rows, last] - within[rows, first] + after
        probability = (score - lattice.log_partition[rows]).exp().clamp(max=1)
        columns = (rows, order[rows, first], order[rows, last], kinds, probability)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _scores(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        start, transitions, end = _penalties(self.types, self.scheme, device)
        if not self.learned:
            return start, transitions, end
        return start + self.start_transitions, transitions + self.transitions, end + self.end_transitions

    def _pack(self, emissions: Tensor, mask: Tensor, order: Tensor) -> Tensor:
        # A shift at each token changes no probability, and keeps long sums small enough for fp32.
        emissions = emissions.float().masked_fill(~mask[..., None], 0)
        return _permute(emissions - emissions.detach().amax(-1, keepdim=True), order)

    def _steps(self, emissions: Tensor, tags: Tensor) -> Tensor:
        """What each token adds [batch, length] to the score of the path `tags`."""
        start, transitions, _ = self._scores(emissions.device)
        arrivals = torch.cat([start[tags[:, :1]], transitions[tags[:, :-1], tags[:, 1:]]], 1)
        return arrivals + emissions.gather(2, tags[..., None])[..., 0]

    def _lattice(self, emissions: Tensor, mask: Tensor) -> Lattice:
        start, transitions, end = self._scores(emissions.device)
        batch = len(mask)
        backwards, _ = _packing(mask, reverse=True)
        # Both directions run as one batch, which halves the steps.
        both = _sweep(
            torch.stack([start, end], -1).repeat_interleave(batch, -1),
            torch.cat([emissions, _permute(emissions, backwards)]).permute(1, 2, 0),
            torch.stack([transitions, transitions.T], -1).repeat_interleave(batch, -1),
            _logsumexp,
        )
        forward, backward = both.permute(2, 0, 1).contiguous().chunk(2)
        backward = _permute(backward, backwards)
        return Lattice(emissions, forward, backward, (start + backward[:, 0]).logsumexp(1))


class Dropout(nn.Dropout):
    """Dropout that gets four decisions from each random number. On a CPU, torch's own costs as much as an LSTM."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 1):
            return super().forward(values)
        draws = torch.empty(values.numel() // 4 + 1, dtype=torch.long).random_(-(2**63), None).view(torch.int16)
        kept = draws[: values.numel()].view(values.shape) >= int(self.p * 2**16) - 2**15
        return values * kept.view(torch.uint8).to(values.dtype) / (1 - self.p)


class ToponymHead(nn.Module):
    """From the encoder's layers to emissions. Padding never reaches the convolution, attention or an LSTM."""

    def __init__(self, config: ToponymConfig, *, width: int, num_tags: int) -> None:
        super().__init__()
        parts = config.head.split("-")
        layers = len(config.encoder_layers or [-1])
        self.layer_weights = nn.Parameter(torch.zeros(layers)) if layers > 1 else None
        self.dropout = Dropout(config.dropout)
        self.conv = self.attention = None
        if "conv" in parts:
            self.conv = nn.Conv1d(width, config.conv_channels, config.conv_kernel_size)
            width = config.conv_channels
        if "attention" in parts:
            self.attention_heads = math.gcd(config.attention_heads, width)
            self.attention = nn.Linear(width, 3 * width)
        # One LSTM for each direction: packed sequences would leave the CPU's fast kernels unused.
        directions = 2 if "bilstm" in parts else int("lstm" in parts)
        self.lstms = nn.ModuleList(nn.LSTM(width, config.lstm_size, batch_first=True) for _ in range(directions))
        self.classifier = nn.Linear(directions * config.lstm_size or width, num_tags)

    def features(self, layers: Sequence[Tensor], mask: Tensor) -> Tensor:
        """The classifier's input, from `layers` of [batch, length, width] and a boolean `mask`."""
        device = mask.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else self.classifier.weight.dtype
        hidden = layers[0].to(dtype)
        if self.layer_weights is not None:
            weights = self.layer_weights.softmax(0)
            hidden = hidden * weights[0]
            for index in range(1, len(layers)):
                hidden = hidden.addcmul(layers[index].to(dtype), weights[index])
        hidden = self.dropout(hidden * mask[..., None])
        if self.conv is not None:
            size = self.conv.kernel_size[0]
            padded = nn.functional.pad(hidden, (0, 0, (size - 1) // 2, size // 2))
            hidden = self.dropout(self.conv(padded.transpose(1, 2)).transpose(1, 2).relu().contiguous())
        if self.attention is not None:
            query, key, value = self.attention(hidden).unflatten(-1, (3, self.attention_heads, -1)).unbind(2)
            attended = nn.functional.scaled_dot_product_attention(
                query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), mask[:, None, None]
            )
            hidden = hidden + self.dropout(attended.transpose(1, 2).flatten(2))
        if self.lstms:
            outputs = []
            for direction, lstm in enumerate(self.lstms):
                order, inverse = _packing(mask, reverse=direction == 1)
                outputs.append(_permute(lstm(_permute(hidden, order))[0].contiguous(), inverse))
            hidden = self.dropout(torch.cat(outputs, -1))
        return hidden

    def forward(self, layers: Sequence[Tensor], mask: Tensor) -> Tensor:
        hidden = self.features(layers, mask)
        with torch.autocast(hidden.device.type, enabled=False):
            return self.classifier(hidden.to(self.classifier.weight.dtype)).float()


@dataclass
class ToponymOutput(ModelOutput):
    """`logits` are over BIO labels and their argmax is the Viterbi path; `emissions` are over the CRF's inner tags."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    emissions: Tensor | None = None


def has_fast_bf16(device: torch.device) -> bool:
    """Whether `device` has bf16 instructions. Emulated, bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class _PackedLinear(nn.Module):
    """A linear layer for inference, with its weights laid out for oneDNN once and not at every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight, 512)

    def forward(self, values: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(values, self.packed, self.bias, "none", [], "")


def _replace_modules(root: nn.Module, kind: type[nn.Module], make: Callable[[Any], nn.Module]) -> None:
    for name, module in list(root.named_modules()):
        if type(module) is kind:
            root.set_submodule(name, make(module).train(module.training))


class ToponymTagger(PreTrainedModel):
    """The whole tagger. `from_encoder` starts a new one; `from_pretrained` loads a trained one."""

    config: ToponymConfig
    encoder: Any
    config_class = ToponymConfig
    base_model_prefix = "tagger"
    accepts_loss_kwargs = True
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _auto_class = "AutoModel"
    _keep_in_fp32_modules_strict: ClassVar = ["head", "crf"]

    def __init__(self, config: ToponymConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        if config.encoder_config is None:
            if not config.vocab_size or hasattr(config, "num_hidden_layers"):
                raise ValueError("this is not a trained tagger; start one from an encoder with from_encoder()")
            self.encoder, width = nn.Embedding(config.vocab_size, config.embedding_size), config.embedding_size
        else:
            self.encoder = encoder or AutoModel.from_config(config.encoder_config, trust_remote_code=False)
            width = config.encoder_config.hidden_size
            if hasattr(self.encoder, "pooler"):
                self.encoder.pooler = None  # unused weights would stall DDP
            _replace_modules(self.encoder, nn.Dropout, lambda dropout: Dropout(dropout.p))
        self.crf = CRF.from_config(config)
        self.head = ToponymHead(config, width=width, num_tags=self.crf.num_tags)
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: PreTrainedModel, **settings: Any) -> "ToponymTagger":
        """A new head, with `settings` as in ToponymConfig, on a loaded `encoder`."""
        encoder = encoder.float()
        for module in encoder.modules():
            module._is_hf_initialized = True
        attention = encoder.config._attn_implementation  # the new config would reset it
        model = cls(ToponymConfig(encoder_config=encoder.config, attn_implementation=attention, **settings), encoder)
        model.encoder.requires_grad_(not model.config.freeze_encoder)
        return model

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, CRF | ToponymHead):
            for parameter in module.parameters(recurse=False):
                init.zeros_(parameter)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.3)
        else:
            super()._init_weights(module)

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> None:
        """Save the tagger and its code, including the pipeline file that it was loaded with."""
        super().save_pretrained(save_directory, *args, **kwargs)
        target = Path(save_directory, "pipeline.py")
        if hasattr(self.config, "custom_pipelines") and self.name_or_path and not target.exists():
            with suppress(OSError):  # the model itself is whole without it
                shutil.copyfile(cached_file(self.name_or_path, target.name), target)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder if self.config.encoder_config is None else self.encoder.get_input_embeddings()

    def train(self, mode: bool = True) -> "ToponymTagger":
        super().train(mode)
        self.encoder.train(mode and not self.config.freeze_encoder)
        return self

    def for_inference(self, *, bf16: bool | None = None) -> "ToponymTagger":
        """A view of this tagger in eval mode. Where it pays, the encoder is a bf16 copy; all else shares weights."""
        if bf16 is None:
            bf16 = has_fast_bf16(self.device) and getattr(self.config.encoder_config, "hidden_size", 0) >= 256
        weights = {id(weight): weight for weight in self.parameters()}
        if bf16:
            weights |= {id(w): nn.Parameter(w.detach().bfloat16(), False) for w in self.encoder.parameters()}
        view: ToponymTagger = copy.deepcopy(self, weights)
        if bf16 and self.device.type == "cpu" and has_fast_bf16(self.device) and torch.backends.mkldnn.is_available():
            _replace_modules(view.encoder, nn.Linear, _PackedLinear)
        return view.eval()

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> list[Tensor]:
        """The layers that the head reads, each [batch, length, width]."""
        if self.config.encoder_config is None:
            return [self.encoder(input_ids)]
        layers = self.config.encoder_layers
        with torch.set_grad_enabled(torch.is_grad_enabled() and not self.config.freeze_encoder):
            output = self.encoder(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=bool(layers))
        return [output.hidden_states[layer] for layer in layers] if layers else [output.last_hidden_state]

    def emit(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Emissions [batch, length, tags]."""
        return self.head(self.encode(input_ids, attention_mask), attention_mask.bool())

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        features: Sequence[Tensor] | None = None,
        num_items_in_batch: Tensor | int | None = None,
        return_logits: bool = True,
        return_dict: bool = True,
    ) -> ToponymOutput | tuple[Tensor, ...]:
        """Tag a batch. `labels` are BIO ids, or -100 to skip a token; `features` stand in for `encode()`.

        A passage is one segment, so `token_type_ids` are not used.
        """
        if attention_mask is None:
            attention_mask = torch.ones_like(input_ids)
        mask = attention_mask.bool()
        emissions = self.head(self.encode(input_ids, attention_mask) if features is None else features, mask)
        loss = None
        if labels is None:
            mask = mask & ~torch.isin(input_ids, input_ids.new_tensor(self.config.special_token_ids or []))
        else:
            mask = mask & (labels != IGNORED)
            tags = self.crf.tags(labels, mask)
            loss = nn.functional.cross_entropy(
                emissions.flatten(0, 1), tags.where(mask, IGNORED).flatten(), reduction="sum"
            )
            if self.crf.learned:
                nll = self.crf.nll(emissions, tags, mask).sum()
                loss = self.config.cross_entropy_weight * loss + self.config.crf_weight * nll
            # Dividing a sum by the whole step's tokens makes batch size, accumulation and ranks interchangeable.
            loss = loss / torch.as_tensor(mask.sum() if num_items_in_batch is None else num_items_in_batch).clamp(min=1)
        output = ToponymOutput(loss, self.crf.logits(emissions, mask) if return_logits else None, emissions)
        return output if return_dict else output.to_tuple()


# A checkpoint's copy of this file must not take over the registry for other checkpoints.
if not __name__.startswith("transformers_modules."):
    AutoConfig.register(ToponymConfig.model_type, ToponymConfig, exist_ok=True)
    AutoModel.register(ToponymConfig, ToponymTagger, exist_ok=True)
    AutoModelForTokenClassification.register(ToponymConfig, ToponymTagger, exist_ok=True)
