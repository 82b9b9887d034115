"""Encoders with the quirks of the Chinese ones on the Hub, as tiny local folders."""

import pytest
import torch
from transformers import AutoConfig, AutoModel

import toponym_ner
from toponym_ner.cli import main


def save_encoder(kind, vocabulary, folder):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = AutoConfig.for_model(kind, vocab_size=len(vocabulary), max_position_embeddings=66, **sizes)
    config.save_pretrained(folder)
    torch.save(AutoModel.from_config(config).half().state_dict(), folder / "pytorch_model.bin")
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")


@pytest.mark.parametrize("kind", ["albert", "bert", "roberta", "electra", "deberta-v2"])
@pytest.mark.parametrize("recipe", ["fast", "accurate"])
def test_an_encoder_with_only_a_vocabulary_and_bin_weights_trains(kind, recipe, tiny_vocabulary, tiny_corpus, tmp_path):
    save_encoder(kind, tiny_vocabulary, tmp_path)
    flags = ["--model_name_or_path", str(tmp_path), "--recipe", recipe, "--max_steps", "2"]
    assert main(["train", *flags, *tiny_corpus, "--output_dir", str(tmp_path / "out")]) == 0

    tag = toponym_ner.load(tmp_path / "out")
    assert tag.tokenizer.tokenize("山隂1508") == list("山阴1508")
    assert tag.model.config.max_seq_length == (64 if kind == "roberta" else 66)
    assert all(entity["end"] <= 900 for entity in tag("归至绍兴。之" * 150))


@pytest.mark.parametrize(("kind", "refused"), [("albert", True), ("bert", False)])
def test_activation_checkpointing_needs_the_encoders_support(
    kind, refused, tiny_vocabulary, tiny_corpus, tmp_path, capsys
):
    save_encoder(kind, tiny_vocabulary, tmp_path)
    flags = ["--model_name_or_path", str(tmp_path), "--activation_checkpointing", "true", "--max_steps", "2"]
    assert main(["train", *flags, *tiny_corpus, "--output_dir", str(tmp_path / "out")]) == refused
    assert ("error: --activation_checkpointing needs" in capsys.readouterr().err) == refused
