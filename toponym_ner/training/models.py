"""The tagger that a run starts from: a new head on an encoder, a trained tagger, or character embeddings."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer, BertTokenizer
from transformers.utils import cached_file

from modeling_toponym import ToponymConfig, ToponymTagger
from toponym_ner.checkpoints import load_config, load_tagger, load_tokenizer, loading
from toponym_ner.errors import InputError
from toponym_ner.tokenization import character_tokenizer, corpus_tokenizer, is_chinese
from toponym_ner.training.arguments import Arguments

logger = logging.getLogger(__name__)

_SHAPE = ("head", "conv_kernel_size", "conv_channels", "lstm_size", "embedding_size", "tag_scheme")
_WINDOWS = ("max_seq_length", "window_overlap")
_TRAINING = ("freeze_encoder", "dropout", "cross_entropy_weight", "crf_weight")


def head_settings(arguments: Arguments, labels: Sequence[str]) -> dict[str, Any]:
    """The part of a tagger's config that comes straight from the flags."""
    flags = asdict(arguments.model)
    return {key: flags[key] for key in (*_SHAPE, *_WINDOWS, *_TRAINING)} | {"entity_types": list(labels)}


def starting_model(arguments: Arguments, labels: Sequence[str], texts: Iterable[str]) -> tuple[ToponymTagger, Any]:
    """A tagger for `labels` and its tokenizer. `texts` give the vocabulary where there is no encoder."""
    name, settings = arguments.model.model_name_or_path, head_settings(arguments, labels)
    if name.lower() == "none":
        tokenizer = corpus_tokenizer(texts)
        settings |= {"freeze_encoder": False, "vocab_size": len(tokenizer)}
        model = ToponymTagger(ToponymConfig(**settings))
    elif isinstance(config := load_config(arguments.model.config_name or name, **arguments.hub), ToponymConfig):
        tokenizer = load_tokenizer(name, **arguments.hub)
        inherited = {key: getattr(config, key) for key in (*_SHAPE, *_WINDOWS) if key not in arguments.given}
        trained = load_tagger(name, **arguments.hub)
        if config.encoder_config is None:
            tokenizer = corpus_tokenizer(texts, known=tokenizer.get_vocab())
            settings |= {"freeze_encoder": False, "vocab_size": len(tokenizer)}
        model = _continued(trained, settings | inherited, arguments)
    else:
        tokenizer = _encoder_tokenizer(arguments)
        model = _on_encoder(config, settings, arguments)
    model.config.special_token_ids = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id]
    if (encoder := model.config.encoder_config) is not None:
        # RoBERTa's positions start after its padding index.
        unusable = getattr(getattr(model.encoder, "embeddings", None), "padding_idx", -1) + 1
        tokenizer.model_max_length = limit = getattr(encoder, "max_position_embeddings", 512) - unusable
        if model.config.max_seq_length > limit and "max_seq_length" in arguments.given:
            raise InputError(f"--max_seq_length is above this encoder's limit of {limit}; longer texts take windows")
        model.config.max_seq_length = min(model.config.max_seq_length, limit)
        if arguments.model.frozen_layers is not None:
            _freeze_lower_layers(model, arguments.model.frozen_layers)
    return model, tokenizer


def _layer(word: str, depth: int) -> int:
    """The layer that "8", "-1" or "67%" means. Layer 0 is the embeddings."""
    try:
        layer = round(float(word[:-1]) * depth / 100) if word.endswith("%") else int(word)
    except (ValueError, OverflowError):
        raise InputError(f'"{word}" is not a layer: expected a number, or a share of the depth such as 67%') from None
    if not -depth <= layer <= depth:
        raise InputError(f"there is no layer {word}: this encoder has {depth}")
    return layer if layer >= 0 else depth + 1 + layer


def _layers(arguments: Arguments, depth: int) -> list[int]:
    words = " ".join(arguments.model.encoder_layers or ["-1"]).replace(",", " ").split()
    return sorted({_layer(word, depth) for word in words})


def _on_encoder(config: Any, settings: dict[str, Any], arguments: Arguments) -> ToponymTagger:
    name = arguments.model.model_name_or_path
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise InputError(f"a {config.model_type} model is not a BERT-like encoder", name)
    layers = _layers(arguments, config.num_hidden_layers)
    # Layers above the last one read are dropped. ALBERT's groups and per-layer settings depend on the depth.
    if getattr(config, "num_hidden_groups", 1) == 1 and not getattr(config, "layer_types", None):
        config.num_hidden_layers = max(1, layers[-1])
    if arguments.model.attention_dropout is not None:
        for setting in {"attention_probs_dropout_prob", "attention_dropout"} & config.to_dict().keys():
            setattr(config, setting, arguments.model.attention_dropout)
    with loading(name):
        encoder, report = AutoModel.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            ignore_mismatched_sizes=arguments.model.ignore_mismatched_sizes,
            output_loading_info=True,
            **arguments.hub,
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler")):
        raise InputError(f"the encoder's checkpoint lacks weights, such as {missing[0]}", name)
    last_only = layers == [config.num_hidden_layers]
    return ToponymTagger.from_encoder(encoder, encoder_layers=None if last_only else layers, **settings)


def _encoder_tokenizer(arguments: Arguments) -> Any:
    name = arguments.model.tokenizer_name or arguments.model.model_name_or_path

    def has(file: str) -> bool:
        return cached_file(name, file, _raise_exceptions_for_missing_entries=False, **arguments.hub) is not None

    with loading(name):
        # Chinese ALBERTs and RoBERTas come with BERT's vocabulary, which their model type does not reveal.
        kind = BertTokenizer if has("vocab.txt") and not has("tokenizer.json") else AutoTokenizer
        tokenizer = kind.from_pretrained(name, trust_remote_code=False, **arguments.hub)
    vocabulary = tokenizer.get_vocab()
    if None in (tokenizer.cls_token, tokenizer.sep_token, tokenizer.pad_token) or len(vocabulary) <= 5:
        raise InputError("found no BERT-like tokenizer here; name one with --tokenizer_name", name)
    if is_chinese(vocabulary):
        return character_tokenizer(vocabulary, tokenizer.special_tokens_map, simplify=arguments.model.simplify)
    return tokenizer


def _continued(trained: ToponymTagger, settings: dict[str, Any], arguments: Arguments) -> ToponymTagger:
    """A tagger with `settings` that starts from whatever fits of `trained`. Labels are matched by name."""
    old = trained.config
    if old.encoder_config is None:
        model = ToponymTagger(ToponymConfig(**settings))
    else:
        chosen = "encoder_layers" in arguments.given
        layers = _layers(arguments, old.encoder_config.num_hidden_layers) if chosen else old.encoder_layers
        model = ToponymTagger.from_encoder(trained.encoder, encoder_layers=layers, **settings)

    def tags(tagger: ToponymTagger, labels: list[str]) -> list[int]:
        roles, known = tagger.crf.roles, tagger.config.entity_types
        return [0, *(1 + known.index(label) * roles + role for label in labels for role in range(roles))]

    shared = [label for label in model.config.entity_types if label in old.entity_types]
    if added := [label for label in model.config.entity_types if label not in shared]:
        logger.info("The model knows %s; it starts afresh on %s", ", ".join(old.entity_types), ", ".join(added))
    new_tags, old_tags = torch.tensor(tags(model, shared)), torch.tensor(tags(trained, shared))
    weights = trained.state_dict()
    for key, target in model.state_dict().items():
        if (source := weights.get(key)) is None:
            continue
        if not key.startswith(("crf.", "head.classifier.")):
            if source.shape == target.shape:
                target.copy_(source)
            elif key == "encoder.weight" and source.shape[1] == target.shape[1]:  # new characters come last
                target[: len(source)] = source
        elif old.tag_scheme != model.config.tag_scheme:
            continue
        elif key == "crf.transitions":
            target[new_tags[:, None], new_tags] = source[old_tags[:, None], old_tags]
        elif source.shape[1:] == target.shape[1:]:
            target[new_tags] = source[old_tags]
    return model


def _freeze_lower_layers(model: ToponymTagger, word: str) -> None:
    depth = model.config.encoder_config.num_hidden_layers
    # ALBERT shares one layer throughout, so only its embeddings can stay fixed.
    stacks = (part for part in model.encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth)
    for module in [getattr(model.encoder, "embeddings", nn.Identity()), *next(stacks, [])[: _layer(word, depth)]]:
        module.requires_grad_(False)
