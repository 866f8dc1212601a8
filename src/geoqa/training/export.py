"""Writes a trained network as a model folder."""

import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from geoqa.core.models import FORMAT


def export(
    network: nn.Module, example: Mapping[str, tuple[Tensor, tuple[int, ...]]], card: Mapping[str, Any], path: Path
) -> None:
    """Write PATH.onnx and PATH.json. `example` maps each input to a tensor and its axes of free size."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network.cpu().eval().requires_grad_(False),
            tuple(tensor for tensor, _ in example.values()),
            input_names=list(example),
            dynamic_shapes=[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for _, axes in example.values()],
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _strip(model.graph)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".onnx").write_bytes(model.SerializeToString())
    path.with_suffix(".json").write_text(json.dumps({"format": FORMAT, **card}, ensure_ascii=False) + "\n", "utf-8")


def _strip(graph: onnx.GraphProto) -> None:
    """The exporter notes the source file of every node, with the paths of the machine that ran it."""
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _strip(attribute.g)
