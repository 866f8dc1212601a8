"""What `geoqa train extract` runs."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from geoqa.core.errors import InvalidInputError
from geoqa.extract.infobox import SHIPPED, Infobox
from geoqa.kg.model import Triple
from geoqa.training.extract_corpora import Example, Passage, examples_of, read_passages
from geoqa.training.extract_labelling import labelled_by_graph
from geoqa.training.extract_prose import Prose
from geoqa.training.loop import Schedule
from geoqa.training.train_extract import train_extract

logger = logging.getLogger(__name__)

SENTENCES = 24_000  # an epoch of the shipped model
FROM_NOTHING = Schedule(12, rate=4e-3, patience=12, tokens=1400, bfloat16=True)
ADAPTING = Schedule(6, rate=2e-3, patience=3, tokens=700, bfloat16=True)
_LEAST_SENTENCES = 400  # an epoch; fewer are repeated
_DEV = 300  # passages at most, when they are set aside


def shipped_extractor(out: Path, epochs: int | None, seed: int) -> float:
    prose = Prose()
    schedule = replace(FROM_NOTHING, epochs=epochs or FROM_NOTHING.epochs, seed=seed)
    return train_extract(lambda rng: prose.draw(rng, SENTENCES), prose.held_out(), out, schedule)


def from_labels(files: Sequence[Path], dev: Path | None, out: Path, epochs: int | None, seed: int) -> float:
    """Goes on from the shipped model, towards the files' own predicates and conventions."""
    passages = [each for path in files for each in read_passages(path)]
    passages, held_out = (passages, read_passages(dev)) if dev else _split(passages, seed)
    examples = [example for each in passages for example in examples_of(each)]
    found = sum(bool(entry.predicate) for each in examples for entry in each.entries)
    if not found:
        raise InvalidInputError("No fact's object occurs in its text, beside its subject, so nothing can be learnt.")
    logger.info("%d of %d facts were found in their text", found, sum(len(each.facts) for each in passages))
    repeated = examples * max(_LEAST_SENTENCES // len(examples), 1)
    return train_extract(lambda _: repeated, held_out, out, _adapting(epochs, seed), SHIPPED)


def from_graph(
    documents: Sequence[Path], facts: Iterable[Triple], dev: Path | None, out: Path, epochs: int | None, seed: int
) -> float:
    """A graph holds few of the facts that a text states, so the shipped prose is mixed in to keep the others."""
    labelled = list(labelled_by_graph(documents, facts, Infobox.load()))
    if not labelled:
        raise InvalidInputError("No sentence states a fact of the graph. Import facts on these documents' subjects.")
    logger.info("%d sentences state a fact of the graph", len(labelled))
    labelled, set_aside = (labelled, []) if dev else _split(labelled, seed)
    held_out = read_passages(dev) if dev else [Passage(e.text, e.topic, tuple(e.facts())) for e in set_aside]
    repeated, prose = labelled * max(_LEAST_SENTENCES // len(labelled), 1), Prose()

    def epoch(rng: Random) -> list[Example]:
        return repeated + prose.draw(rng, 2 * len(repeated))

    return train_extract(epoch, held_out, out, _adapting(epochs, seed), SHIPPED)


def _adapting(epochs: int | None, seed: int) -> Schedule:
    return replace(ADAPTING, epochs=epochs or ADAPTING.epochs, seed=seed)


def _split[T](items: list[T], seed: int) -> tuple[list[T], list[T]]:
    if len(items) < 10:
        raise InvalidInputError(f"There are only {len(items)} examples, too few to set some aside. Give --dev.")
    Random(seed).shuffle(items)
    aside = min(len(items) // 10, _DEV)
    return items[aside:], items[:aside]
