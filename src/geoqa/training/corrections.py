"""Trains an intent model on admins' labels, and holds it against the one that is served."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import cast

from geoqa.core.errors import InvalidInputError
from geoqa.intent.labels import LABELS
from geoqa.training.evaluation import classifier_scores
from geoqa.usage.labels import Correction, training_file
from geoqa.usage.text import key_of

FEWEST = 20
HELD_OUT = 5  # one label in this many
TOLERANCE = 0.01  # of accuracy on generated questions, which a change of seed also moves


@dataclass(frozen=True, slots=True)
class Accuracies:
    examples: int
    served: float
    new: float

    @property
    def gained(self) -> int:
        """How many more the new model gets right."""
        return round((self.new - self.served) * self.examples)


@dataclass(frozen=True, slots=True)
class Comparison:
    trained_corrections: Accuracies
    held_out_corrections: Accuracies
    held_out_generated: Accuracies
    serve_new: bool
    reason: str


def train_and_compare(
    corrections: Sequence[Correction], model_dir: Path | None, out: Path, epochs: int | None, seed: int
) -> Comparison:
    """`model_dir` is what is served now. `out` gets its other models too, so that it can take its place."""
    from geoqa.training import recipes

    if model_dir and out.resolve() == model_dir.resolve():
        raise InvalidInputError(f"{out} is being served, and would be overwritten untested. Give another --out.")
    if model_dir and not model_dir.is_dir():
        raise InvalidInputError(f"GEOQA_MODEL_DIR is {model_dir}, which is not a folder.")
    served = model_dir if model_dir and (model_dir / "intent.onnx").exists() else None
    parts = split([each for each in corrections if each.label in LABELS])
    with tempfile.TemporaryDirectory() as folder:
        trained, held_out = files = Path(folder, "trained.tsv"), Path(folder, "held-out.tsv")
        for path, part in zip(files, parts, strict=True):
            path.write_bytes(training_file(part))
        # First, so that a served model that cannot be read is found before minutes of training.
        before = [classifier_scores(served, test) for test in (trained, held_out, None)]
        _copy_others(model_dir, out)
        recipes.classifier(trained, trained, out, epochs, seed)  # the best epoch is chosen on generated questions too
        after = [classifier_scores(out, test) for test in (trained, held_out, None)]
    return judge(
        *(
            Accuracies(cast(int, new["examples"]), cast(float, old["accuracy"]), cast(float, new["accuracy"]))
            for old, new in zip(before, after, strict=True)
        )
    )


def split(corrections: Sequence[Correction]) -> tuple[list[Correction], list[Correction]]:
    """By a hash of the question, so that what is held out today was not in yesterday's model either."""
    trained: list[Correction] = []
    held_out: list[Correction] = []
    for each in corrections:
        (trained if int.from_bytes(sha256(key_of(each.question).encode()).digest()) % HELD_OUT else held_out).append(
            each
        )
    if len(corrections) < FEWEST or not (trained and held_out):
        raise InvalidInputError(
            f"There are {len(corrections)} labels, too few to train on some and test on others: that takes at least "
            f"{max(FEWEST, len(corrections) + 1)}. `geoqa questions queue` lists what to label next."
        )
    return trained, held_out


def judge(trained: Accuracies, held_out: Accuracies, generated: Accuracies) -> Comparison:
    if generated.new < generated.served - TOLERANCE:
        serve, reason = False, f"it loses {100 * (generated.served - generated.new):.1f} points on generated questions"
    elif held_out.gained < 0:
        serve, reason = False, f"it gets {-held_out.gained} fewer of the held-out corrections right"
    elif (gained := trained.gained + held_out.gained) <= 0:
        serve, reason = False, "it gets no more of the corrections right"
    else:
        serve, reason = True, f"it gets {gained} more of the corrections right, {held_out.gained} of them held out"
    return Comparison(trained, held_out, generated, serve, reason)


def _copy_others(model_dir: Path | None, out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        for path in model_dir.iterdir() if model_dir else ():
            if path.is_file() and path.stem != "intent":
                shutil.copyfile(path, out / path.name)
    except OSError as error:
        raise InvalidInputError(f"{out} cannot be written: {error.strerror}.") from error
