"""Writes a trained network as a model folder."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from geoqa.core.errors import InvalidInputError
from geoqa.core.models import FORMAT


def export(
    network: nn.Module, example: Mapping[str, tuple[Tensor, tuple[int, ...]]], card: Mapping[str, Any], path: Path
) -> None:
    """Write PATH.onnx and PATH.json. `example` maps each input to a tensor and its axes of free size."""
    for name in "torch.onnx", "torch.export":  # they log attempts that they recover from, and raise real failures
        logging.getLogger(name).setLevel(logging.CRITICAL)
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
    files = {
        ".onnx": model.SerializeToString(),
        ".json": json.dumps({"format": FORMAT, **card}, ensure_ascii=False).encode() + b"\n",
    }
    with writing(path.parent):  # both drafts first, so that a full disk leaves the folder's last model whole
        for suffix, content in files.items():
            path.with_suffix(f"{suffix}.partial").write_bytes(content)
        for suffix in files:
            path.with_suffix(f"{suffix}.partial").replace(path.with_suffix(suffix))


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Makes the folder, and turns a failure to write there into a plain error."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InvalidInputError(f"{folder} cannot be written: {error.strerror}. Give another --out.") from error


def _strip(graph: onnx.GraphProto) -> None:
    """The exporter notes the source file of every node, with the paths of the machine that ran it."""
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _strip(attribute.g)
