"""`toponym export`."""

import json
import shutil

import pytest
import torch
from transformers import AutoModel

import toponym_ner
from modeling_toponym import ToponymConfig, ToponymTagger
from toponym_ner.checkpoints import load_tokenizer
from toponym_ner.cli import main
from toponym_ner.onnx_model import load_exported, write_graph


@pytest.mark.parametrize("head", ["conv-bilstm-crf", "attention-lstm-crf", "linear", None])
def test_the_graph_gives_pytorchs_tags_at_other_lengths_than_it_was_traced_on(tiny_encoder, tiny_model, tmp_path, head):
    torch.manual_seed(0)
    if head is None:
        model = ToponymTagger(ToponymConfig(vocab_size=60)).eval()
    else:
        model = ToponymTagger.from_encoder(AutoModel.from_pretrained(tiny_encoder), head=head, encoder_layers=[0, 4])
    write_graph(model.eval(), tmp_path / "model.onnx", int8=False)
    exported = load_exported(tmp_path, model.config, load_tokenizer(tiny_model))
    ids, mask = torch.randint(5, 60, (3, 42)), torch.arange(42) < torch.tensor([[4], [11], [42]])
    ours, theirs = model.emit(ids, mask.long()), exported.emit(ids, mask.long())
    torch.testing.assert_close(theirs[mask], ours[mask], atol=1e-5, rtol=0)
    assert torch.equal(exported.crf.decode(theirs, mask), model.crf.decode(ours, mask))


@pytest.fixture(scope="module")
def exported(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", str(tiny_model), "-o", str(folder)]) == 0
    return folder


def test_the_copy_agrees_with_the_original_and_says_so(exported, tiny_model):
    results = json.loads((exported / "all_results.json").read_bytes())
    assert results["agreement_f1"] > 0.95
    assert results["agreement_names"] > 40
    text = "之" * 200 + "归至紹興。"
    [ours], [theirs] = toponym_ner.load(tiny_model)(text), toponym_ner.load(exported)(text)
    assert theirs == ours | {"score": pytest.approx(ours["score"], abs=0.02)}


def test_an_export_replaces_no_model(exported, tiny_model, capsys):
    assert main(["export", str(tiny_model), "-o", str(exported)]) == 1
    assert main(["export", str(tiny_model), "-o", str(tiny_model), "--overwrite_output_dir"]) == 1
    assert capsys.readouterr().err.count("error: ") == 2


def test_a_damaged_copy_is_named(exported, tmp_path):
    copy = shutil.copytree(exported, tmp_path / "copy")
    (copy / "model.onnx").write_bytes(b"cut")
    with pytest.raises(toponym_ner.InputError, match=r"model\.onnx: damaged"):
        toponym_ner.load(copy)
