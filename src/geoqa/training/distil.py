"""Distils two pretrained encoders into the static vectors that the small models start from.

    pip install --group distil && python -m geoqa.training.distil

The shipped models are trained on these very vectors, so rebuild all three afterwards.
"""

import string
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from geoqa.core.models import FORMAT
from geoqa.core.text import fold
from geoqa.intent.vectors import LONGEST_WORD, SCALE, SHIPPED

# name, layers run, dimensions kept. The first knows paraphrases; the second knows single characters far better.
TEACHERS = (
    ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 12, 88),
    ("google-bert/bert-base-chinese", 6, 72),
)
WORDS = 42_000
BATCH = 512


def distil(out: Path) -> None:
    chars, words = _vocabulary()
    halves = []
    for name, layers, dimensions in TEACHERS:
        # Centred apart, or the first component would only tell characters from words.
        groups = [_encode(name, layers, tokens) for tokens in (chars, words)]
        halves.append(_reduce(torch.cat([normalize(group - group.mean(0)) for group in groups]), dimensions))
    table = normalize(torch.cat(halves, 1)).mul(SCALE).round().clamp(-127, 127).numpy().astype(np.int8)
    out.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(
        out / "vectors.npz",
        format=FORMAT,
        tokens=np.frombuffer("\n".join(chars + words).encode(), np.uint8),
        table=np.concatenate([np.zeros_like(table[:1]), table]),
    )


def _vocabulary() -> tuple[list[str], list[str]]:
    """The characters of GB 2312, and jieba's commonest words."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    hanzi = "".join(code.decode("gb2312", "ignore") for code in codes)
    chars = list(dict.fromkeys(fold(string.printable + "。、《》“”·°" + hanzi)))
    entries = [line.split() for line in (files("jieba") / "dict.txt").read_text("utf-8").splitlines()]
    entries.sort(key=lambda entry: -int(entry[1]))
    words = dict.fromkeys(fold(word) for word, _, _ in entries if 1 < len(word) <= LONGEST_WORD)
    return chars, list(words)[:WORDS]


@torch.inference_mode()
def _encode(name: str, layers: int, tokens: Sequence[str]) -> torch.Tensor:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, num_hidden_layers=layers, dtype=torch.bfloat16, use_safetensors=True)
    pooled = []
    for start in tqdm(range(0, len(tokens), BATCH), desc=name):
        batch = tokenizer(list(tokens[start : start + BATCH]), padding=True, return_tensors="pt")
        states = model(**batch).last_hidden_state.float()  # (batch, pieces, hidden)
        mask = batch["attention_mask"][..., None]
        pooled.append((states * mask).sum(1) / mask.sum(1))
    return torch.cat(pooled)


def _reduce(vectors: torch.Tensor, dimensions: int) -> torch.Tensor:
    """Principal components, half whitened so that a few large ones do not decide every cosine."""
    variances, axes = torch.linalg.eigh(vectors.T @ vectors)
    return normalize(vectors @ axes[:, -dimensions:] / variances[-dimensions:] ** 0.25)


if __name__ == "__main__":
    distil(SHIPPED)
