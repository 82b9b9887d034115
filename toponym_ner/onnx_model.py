"""The int8 ONNX copy of a tagger. The graph ends at the emissions; windows and the CRF are the usual ones."""

import json
import logging
import threading
import warnings
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn
from transformers.utils import cached_file

from modeling_toponym import CRF, ToponymConfig, ToponymTagger
from toponym_ner.checkpoints import ONNX_FILE, loading, quietly
from toponym_ner.errors import InputError, import_extra
from toponym_ner.pipeline import Recognizer


class _Emissions(nn.Module):
    def __init__(self, tagger: ToponymTagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.tagger.emit(input_ids, attention_mask)


def write_graph(model: ToponymTagger, path: Path, *, int8: bool = True) -> None:
    """Write `model` as ONNX, with the CRF's few weights in the graph's metadata."""
    onnx, quantization = import_extra("onnx", "onnx"), import_extra("onnxruntime.quantization", "onnx")
    model = model.for_inference(bf16=False)
    if model.config.encoder_config is not None:
        model.encoder.set_attn_implementation("eager")
    # With padding, or the trace would leave the mask out.
    mask = torch.tensor([[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0]])
    names, axes = ["input_ids", "attention_mask", "emissions"], {0: "batch", 1: "length"}
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"), quietly():
        plain = Path(scratch, ONNX_FILE)
        torch.onnx.export(
            _Emissions(model).eval(),
            (mask.clone(), mask),
            plain,
            input_names=names[:2],
            output_names=names[2:],
            dynamic_axes=dict.fromkeys(names, axes),
            opset_version=20,
            dynamo=False,
        )
        if int8:
            _quantize(quantization, onnx.load(plain), plain)
        graph = onnx.load(plain)
    crf = {name: weight.tolist() for name, weight in model.crf.state_dict().items()}
    onnx.helper.set_model_props(graph, {"crf": json.dumps(crf)})
    onnx.save(graph, path)


def _quantize(quantization: Any, graph: Any, path: Path) -> None:
    # Without a handler on the root logger, the quantizer's advice would install one and be printed.
    logging.root.addHandler(silence := logging.NullHandler())
    try:
        quantization.quantize_dynamic(
            graph,
            path,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=[node.name for node in graph.graph.node if "/head/" in node.name],
            per_channel=True,
        )
    finally:
        logging.root.removeHandler(silence)


def load_exported(name: str | PathLike[str], config: ToponymConfig, tokenizer: Any, **hub: Any) -> Recognizer:
    """What tags with an exported model, on the CPU."""
    runtime = import_extra("onnxruntime", "onnx")
    with loading(name):
        path = cached_file(name, ONNX_FILE, **hub)
    sessions: dict[int, Any] = {}
    lock = threading.Lock()

    def session() -> Any:
        """One for as many threads as torch would use here: all of them, or one in each of the recognizer's workers."""
        threads = torch.get_num_threads()
        with lock:
            if threads not in sessions:
                options = runtime.SessionOptions()
                options.intra_op_num_threads = threads
                options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
                options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores next
                if not any("vnni" in name and has for name, has in torch.cpu.get_capabilities().items()):
                    options.add_session_config_entry("session.x64quantprecision", "1")  # or int8 sums overflow
                sessions[threads] = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            return sessions[threads]

    try:
        weights = json.loads(session().get_modelmeta().custom_metadata_map["crf"])
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise InputError("damaged, or not written by `toponym export`", path) from error
    crf = CRF.from_config(config)
    crf.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})

    def emit(ids: Tensor, mask: Tensor) -> Tensor:
        return torch.from_numpy(session().run(None, {"input_ids": ids.numpy(), "attention_mask": mask.numpy()})[0])

    return Recognizer(tokenizer=tokenizer, config=config, crf=crf, emit=emit, device=torch.device("cpu"))
