"""What `geoqa eval ner` and `geoqa eval intent` measure. They run the exported models, without torch."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from geoqa.core.text import Folded, fold
from geoqa.intent import vectors
from geoqa.intent.classifier import Classifier, Masked
from geoqa.intent.labels import INTENTS, LABELS, OUT_OF_SCOPE
from geoqa.ner import tagger
from geoqa.ner.lexicon import PREDICATE, VALUE
from geoqa.ner.tagger import Span, Tagger
from geoqa.qa.parse import Parser, masked
from geoqa.training import corpora
from geoqa.training.examples import Labelled, Tagged, tagged
from geoqa.training.metrics import span_scores
from geoqa.training.questions import Generator, Question, starter_knowledge

GENERATED = 5_000


def _held_out() -> tuple[Generator, Random, list[Question]]:
    generator, rng = Generator(starter_knowledge(), "test"), Random(0)
    return generator, rng, [generator.draw(rng, natural=0) for _ in range(GENERATED)]


def tagger_scores(folder: Path | None, test: Path | None) -> dict[str, object]:
    model = Tagger(folder or tagger.SHIPPED)

    def pairs(sentences: Sequence[Tagged], keep: Callable[[Span], bool]) -> list[tuple[list[Span], list[Span]]]:
        return [
            (list(filter(keep, each.spans)), list(filter(keep, model.tag(each.text, each.words)))) for each in sentences
        ]

    extra = {}
    if test:
        sentences = corpora.read_tagged(test)
        if model.terms:
            sentences = [corpora.with_words(each, model.terms) for each in sentences]
        else:
            knowledge = starter_knowledge()
            sentences = [replace(each, words=knowledge.words(knowledge.scan(each.text))) for each in sentences]
    else:
        generator, rng, questions = _held_out()

        def with_lexicon(*, known: bool) -> list[Tagged]:
            changed = (
                replace(
                    each,
                    pieces=tuple(
                        replace(p, known=known) if p.slot in "ECVD" and p.type != VALUE else p for p in each.pieces
                    ),
                )
                for each in questions
            )
            return [tagged(generator, rng, each) for each in changed]

        sentences = with_lexicon(known=True)
        absent = pairs(with_lexicon(known=False), lambda span: span.type not in (VALUE, PREDICATE))
        untyped = [tuple([replace(span, type="") for span in spans] for spans in pair) for pair in absent]
        extra = {
            "f1_absent_names": span_scores(absent)["f1"],
            "f1_absent_names_bounds_only": span_scores((expected, found) for expected, found in untyped)["f1"],
        }
    results = pairs(sentences, lambda span: span.type != VALUE)
    types = sorted({span.type for expected, _ in results for span in expected})
    by_type = {
        type_: span_scores(
            ([s for s in expected if s.type == type_], [s for s in found if s.type == type_])
            for expected, found in results
        )
        for type_ in types
    }
    return {**span_scores(results), **extra, "types": by_type}


def as_labelled(rows: Sequence[tuple[str, str]], *, mask: bool) -> list[Labelled]:
    """With `mask`, entities are masked as the service would: by the shipped tagger, on the starter graph."""
    if not mask or not rows:
        return [Labelled(Masked(fold(text)), label) for text, label in rows]
    parser, knowledge = Parser(Tagger(), Classifier()), starter_knowledge()
    parses = (max(parser.parse(Folded.of(text), knowledge, {}), key=lambda parse: parse.weight) for text, _ in rows)
    return [Labelled(masked(parse.text, parse.mentions), label) for parse, (_, label) in zip(parses, rows, strict=True)]


def classifier_scores(folder: Path | None, test: Path | None) -> dict[str, object]:
    model = Classifier(folder or vectors.SHIPPED)
    ours = set(model.labels) == set(LABELS)
    rows = corpora.read_classified(test) if test else [(each.text, each.label) for each in _held_out()[2]]
    examples = as_labelled(rows, mask=ours)
    scores = [model.classify([each.question])[0].labels for each in examples]
    pairs = [(each.label, max(shares, key=shares.__getitem__)) for each, shares in zip(examples, scores, strict=True)]

    def accuracy(some: Sequence[tuple[str, str]]) -> float:
        return sum(expected == found for expected, found in some) / max(len(some), 1)

    extra = {}
    if ours:  # the paper's task: questions of the nine intents, and a choice among those and out of scope
        choices = (*INTENTS, OUT_OF_SCOPE)
        nine = [
            (each.label, max(choices, key=shares.__getitem__))
            for each, shares in zip(examples, scores, strict=True)
            if each.label in INTENTS
        ]
        extra = {"accuracy_nine_intents": accuracy(nine)}
    confusions = Counter(f"{expected} -> {found}" for expected, found in pairs if expected != found)
    return {
        "accuracy": accuracy(pairs),
        **extra,
        "examples": len(pairs),
        "classes": {label: accuracy([pair for pair in pairs if pair[0] == label]) for label in sorted(dict(pairs))},
        "confusions": dict(confusions.most_common(10)),
    }
