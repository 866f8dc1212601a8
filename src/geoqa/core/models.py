"""A trained model on disk: NAME.onnx, and NAME.json with its format version, labels and alphabet."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoqa.core.errors import InvalidInputError

FORMAT = 1
PADDING, UNKNOWN = 0, 1  # the first two rows of every character embedding

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Alphabet:
    """Tokens -> rows of an embedding."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self._rows = {token: row for row, token in enumerate(tokens, UNKNOWN + 1)}

    def __len__(self) -> int:
        return len(self.tokens) + UNKNOWN + 1

    def rows(self, tokens: str | list[str] | tuple[str, ...]) -> list[int]:
        return [self._rows.get(token, UNKNOWN) for token in tokens]


class Model:
    def __init__(self, folder: Path, name: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else ONNX Runtime reports its use to Microsoft
        import onnxruntime

        try:
            self.card: dict[str, Any] = json.loads((folder / f"{name}.json").read_text("utf-8"))
            weights = (folder / f"{name}.onnx").read_bytes()
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"{folder} holds no {name} model ({error}). Run `geoqa train {name}`.") from error
        if self.card.get("format") != FORMAT:
            raise InvalidInputError(
                f"The {name} model in {folder} has format {self.card.get('format')}, and this geoqa reads {FORMAT}. "
                "Upgrade geoqa."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a question is too small to share out; workers use the other cores
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InvalidInputError(f"{folder / name}.onnx is damaged. Train or copy it again.") from error
        self.alphabet = Alphabet(self.card["alphabet"])

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[Floats]:
        outputs: list[Floats] = self._session.run(None, inputs)
        return outputs
