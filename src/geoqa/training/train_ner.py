"""Trains and exports the tagger."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import torch
from torch import Tensor

from geoqa.core.models import Alphabet
from geoqa.ner.decode import Chart
from geoqa.ner.features import Features, encode
from geoqa.ner.lattice import Lattice, LatticeBuilder, parts, scan_inputs
from geoqa.ner.lexicon import Word
from geoqa.ner.network import Extras, LatticeLstmCrf, Scanned, Sizes
from geoqa.ner.tagger import Span, best_spans
from geoqa.training.corpora import Sentence
from geoqa.training.examples import digest
from geoqa.training.export import export
from geoqa.training.loop import Schedule, fit, scoring_batches
from geoqa.training.metrics import span_scores


@dataclass(frozen=True)
class TaggerTask:
    """What to learn from, and the vocabularies to learn it with."""

    examples: Callable[[Random], Sequence[Sentence]]  # one epoch
    dev: Sequence[Sentence]
    types: Sequence[str]
    kinds: Sequence[str]
    alphabet: Alphabet
    vectors: Tensor  # (alphabet, any width)
    intents: Sequence[str] = ()
    features: Features | None = None
    word_vectors: Tensor | None = None
    notes: Mapping[str, object] = field(default_factory=dict)  # kept in the model's card


class TaggerTrainer:
    def __init__(self, task: TaggerTask, sizes: Sizes, schedule: Schedule) -> None:
        torch.manual_seed(schedule.seed)
        self.task, self.schedule = task, schedule
        self._builder = LatticeBuilder(task.alphabet, task.kinds)
        extras = None
        if (features := task.features) and task.word_vectors is not None:
            letters = len(features.letters) if features.letters.tokens else 0
            extras = Extras(len(features.grams), letters, task.word_vectors, len(task.intents))
        self.network = LatticeLstmCrf(task.vectors, len(task.kinds), task.types, sizes, extras)

    def fit(self, checkpoint: Path) -> float:
        """Returns F1 on dev; with intents, its mean with their accuracy."""
        task, network = self.task, self.network
        sample = task.examples(Random(self.schedule.seed))
        read = [(each.tokens, each.spans, each.intent, len(each.words)) for each in (*sample, *task.dev)]
        data = digest([*read, network.sizes, task.vectors.sum().item()])

        def loss(batch: Sequence[Sentence], _: float) -> Tensor:
            intents = [task.intents.index(each.intent) for each in batch] if task.intents else []
            return network.loss(list(map(self.lattice, batch)), list(map(self._tags, batch)), intents)

        def score() -> float:
            scores = self.scores(task.dev)
            return sum(scores.values()) / len(scores)

        return fit(network, task.examples, lambda each: len(each.tokens), loss, score, self.schedule, checkpoint, data)

    def scores(self, sentences: Sequence[Sentence]) -> dict[str, float]:
        found = list(self._predict(sentences))
        scores = {"f1": span_scores((each.spans, spans) for each, spans, _ in found)["f1"]}
        if self.task.intents and any(each.intent for each in sentences):
            scores["accuracy"] = sum(each.intent == intent for each, _, intent in found) / len(found)
        return scores

    def export(self, path: Path) -> None:
        task = self.task
        words = [Word(0, end, frozenset(["name"])) for end in (2, 3, 4)]
        inputs = scan_inputs(self.lattice(Sentence("abcdefg", [], words=words)))
        example = {name: (torch.from_numpy(each), (0, 2) if name == "slots" else (0,)) for name, each in inputs.items()}
        card = {
            "types": list(task.types),
            "kinds": list(task.kinds),
            "transitions": self.network.moves.tolist(),
            "alphabet": task.alphabet.tokens,
            **({"intents": list(task.intents), "features": task.features.to_card()} if task.features else {}),
            **task.notes,
        }
        export(Scanned(self.network), example, card, path)

    def lattice(self, sentence: Sentence) -> Lattice:
        return encode(self._builder, self.task.features, sentence.tokens, sentence.words)

    def _tags(self, sentence: Sentence) -> list[int]:
        types = self.task.types
        tags = [4 * len(types)] * len(sentence.tokens)
        for span in sentence.spans:
            number = types.index(span.type)
            tags[span.start : span.end] = [part * len(types) + number for part in parts(span.end - span.start)]
        return tags

    def _predict(self, sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, list[Span], str]]:
        moves = self.network.moves.tolist()
        for batch in scoring_batches(sentences, lambda each: len(each.tokens)):
            with torch.no_grad():
                states, shares = self.network.encode(list(map(self.lattice, batch)))
                emissions = self.network.emissions(states).cpu().numpy()
            for row, each in enumerate(batch):
                spans = best_spans(Chart(emissions[row, : len(each.tokens)], moves), self.task.types)
                yield each, spans, "" if shares is None else self.task.intents[int(shares[row].argmax())]


def train_ner(task: TaggerTask, sizes: Sizes, schedule: Schedule, out: Path) -> float:
    trainer, checkpoint = TaggerTrainer(task, sizes, schedule), out / "ner.checkpoint"
    best = trainer.fit(checkpoint)
    trainer.export(out / "ner")
    checkpoint.unlink()
    return best
