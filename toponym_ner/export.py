"""Exporting a tagger: its int8 ONNX copy, and how well the two agree."""

import copy
import json
import shutil
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import modeling_toponym
from toponym_ner.checkpoints import ONNX_FILE, load_tagger, load_tokenizer, new_model_folder, public_name, saving
from toponym_ner.documents import Document
from toponym_ner.metrics import score
from toponym_ner.model_card import render_exported_card
from toponym_ner.onnx_model import load_exported, write_graph
from toponym_ner.pipeline import ToponymPipeline
from toponym_ner.tagging import tag


def export(name: str | PathLike[str], folder: Path, sample: Sequence[Document]) -> dict[str, float]:
    """Write the copy to `folder`. Returns its F1 on `sample`, taking the original's names as right, and their count."""
    model, tokenizer = load_tagger(name), load_tokenizer(name)
    config = copy.deepcopy(model.config)
    config.exported = True
    with new_model_folder(folder) as staged:
        write_graph(model, staged / ONNX_FILE)
        with saving(folder):
            config.save_pretrained(staged)
            tokenizer.save_pretrained(staged)
        shutil.copy(modeling_toponym.__file__, staged)
        original = list(tag(ToponymPipeline(model=model, tokenizer=tokenizer), sample))
        exported = list(tag(load_exported(staged, config, tokenizer), sample))
        names = [sum(len(document.spans) for document in documents) for documents in (original, exported)]
        results = {"agreement_f1": score(original, exported)["f1"] if any(names) else 1.0, "agreement_names": names[0]}
        (staged / "all_results.json").write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
        card = render_exported_card(name=folder.resolve().name, original=public_name(name), results=results)
        (staged / "README.md").write_text(card, encoding="utf-8")
    return results
