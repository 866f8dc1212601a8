"""The one training loop: seeded, with progress, early stopping, and a checkpoint to resume from."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryFile

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from tqdm import tqdm

from geoqa.training.export import writing

logger = logging.getLogger(__name__)


SCORED_TOKENS = 4096  # in one batch


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int = 64
    rate: float = 3e-3
    patience: int = 8
    seed: int = 0
    tokens: int = 0  # if set, a batch holds this many tokens, not `batch` examples
    bfloat16: bool = False  # for matrix products, where the processor has it


@contextmanager
def _without_denormals() -> Iterator[None]:
    """They slow a processor down. The setting is the thread's, so it is taken back."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def fit[T](
    network: nn.Module,
    examples: Callable[[Random], Sequence[T]],
    size: Callable[[T], int],
    loss: Callable[[Sequence[T], float], Tensor],
    score: Callable[[], float],
    schedule: Schedule,
    checkpoint: Path,
    data: str,
) -> float:
    """Leaves the network at its best `score`, and returns that.

    `examples` gives one epoch. `loss` is also told how far training has come, from 0 to 1. `data` identifies the
    training data: a checkpoint of other data or another schedule is ignored.
    """
    with writing(checkpoint.parent):  # now, not after the first epoch
        TemporaryFile(dir=checkpoint.parent).close()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, weight_decay=0.02, fused=True)
    run = json.dumps([data, asdict(schedule), [list(parameter.shape) for parameter in trained]])
    scores, best = _resume(checkpoint, run, network, optimiser)
    while len(scores) < schedule.epochs and (not scores or scores[::-1].index(max(scores)) < schedule.patience):
        rng = Random(f"{schedule.seed}/{len(scores)}")
        torch.manual_seed(rng.getrandbits(32))
        network.train()
        batches = _batches(examples(rng), size, schedule, rng)
        for step, batch in enumerate(tqdm(batches, f"epoch {len(scores) + 1}", leave=False, disable=None), 1):
            done = (len(scores) + step / len(batches)) / schedule.epochs
            optimiser.param_groups[0]["lr"] = schedule.rate * min(done * 40, 1.02 - done)
            optimiser.zero_grad()
            with _precision(schedule, device):
                cost = loss(batch, done)
            cost.backward()
            nn.utils.clip_grad_norm_(trained, 5.0, foreach=True)
            optimiser.step()
        network.eval()
        with torch.no_grad():
            scores.append(score())
        if scores[-1] == max(scores):
            best = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        logger.info("epoch %d of %d: dev %.4f", len(scores), schedule.epochs, scores[-1])
        _save(checkpoint, run, scores, network, best, optimiser)
    network.load_state_dict(best)
    network.cpu().eval()
    return max(scores)


def _precision(schedule: Schedule, device: str) -> torch.autocast:
    native = torch.cuda.is_bf16_supported(False) if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=schedule.bfloat16 and native)


def scoring_batches[T](examples: Sequence[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    rest, end = sorted(examples, key=size, reverse=True), 0
    while (start := end) < len(rest):
        end += max(SCORED_TOKENS // size(rest[start]), 1)
        yield rest[start:end]


def _batches[T](examples: Sequence[T], size: Callable[[T], int], schedule: Schedule, rng: Random) -> list[list[T]]:
    """Of about one length, so that little is padding; not exactly, so that labels stay mixed."""
    ordered = sorted(examples, key=lambda example: size(example) * rng.uniform(0.75, 1.25))
    batches: list[list[T]] = []
    room = 0
    for example in ordered:
        taken = size(example) if schedule.tokens else 1
        if taken > room:
            batches.append([])
            room = schedule.tokens or schedule.batch
        batches[-1].append(example)
        room -= taken
    rng.shuffle(batches)
    return batches


def _save(
    path: Path,
    run: str,
    scores: list[float],
    network: nn.Module,
    best: dict[str, Tensor],
    optimiser: torch.optim.Optimizer,
) -> None:
    groups = {"last": network.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    tensors = {
        f"{group}/{name}": tensor.contiguous() for group, some in groups.items() for name, tensor in some.items()
    }
    with writing(path.parent):
        path.with_suffix(".partial").write_bytes(save(tensors, {"run": run, "scores": json.dumps(scores)}))
        path.with_suffix(".partial").replace(path)


def _resume(
    path: Path, run: str, network: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[list[float], dict[str, Tensor]]:
    if not path.exists():
        return [], {}
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
    except SafetensorError:
        notes = {}
    if notes.get("run") != run:
        logger.warning("%s is damaged, or of other data or settings, so training starts afresh", path)
        return [], {}
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in load_file(path).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = tensor
    network.load_state_dict(groups.pop("last"))
    best = groups.pop("best")
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(key): state for key, state in groups.items()}})
    scores: list[float] = json.loads(notes["scores"])
    logger.info("resuming after epoch %d", len(scores))
    return scores, best
