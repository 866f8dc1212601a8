"""What `geoqa eval ner` and `geoqa eval intent` measure. They run the exported models, without torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from geoqa.core.text import Folded, fold
from geoqa.intent import vectors
from geoqa.intent.classifier import Classifier, Masked
from geoqa.intent.inputs import in_words
from geoqa.intent.labels import INTENTS, LABELS, OUT_OF_SCOPE
from geoqa.ner import tagger
from geoqa.ner.features import key
from geoqa.ner.lexicon import PREDICATE, VALUE
from geoqa.ner.tagger import Span, Tagger
from geoqa.qa.parse import Parser, masked
from geoqa.training import corpora, metrics
from geoqa.training.corpora import Sentence
from geoqa.training.examples import Labelled, labelled, tagged
from geoqa.training.questions import Generator, Question, starter_knowledge

GENERATED = 5_000
MISTAKES = 10  # listed


def _held_out() -> tuple[Generator, Random, list[Question]]:
    generator, rng = Generator(starter_knowledge(), "test"), Random(0)
    return generator, rng, [generator.draw(rng, natural=0) for _ in range(GENERATED)]


def tagger_scores(folder: Path | None, test: Path | None, plot: Path | None = None) -> dict[str, object]:
    model = Tagger(folder or tagger.SHIPPED)
    extra: dict[str, float] = {}
    if test:
        sentences = _as_read(corpora.read_tagged(test), model)
        read = [model.read(each.tokens, each.words) for each in sentences]
        found = [spans for spans, _ in read]
        if not model.features:  # a question's values are tagged only to be masked
            found = [[span for span in spans if span.type != VALUE] for spans in found]
        intents = [(each.intent, shares) for each, (_, shares) in zip(sentences, read, strict=True) if each.intent]
        if model.intents and intents:
            extra = {"intent_accuracy": metrics.accuracy([(a, metrics.likeliest(shares)) for a, shares in intents])}
    else:
        held_out = _held_out()
        sentences, found = _tagged_questions(model, *held_out, known=True)
        absent, guessed = _tagged_questions(model, *held_out, known=False)
        typed = [(each.spans, spans) for each, spans in zip(absent, guessed, strict=True)]
        extra = {
            "f1_absent_names": metrics.span_scores(typed)["f1"],
            "f1_absent_names_bounds_only": metrics.span_scores((_untyped(a), _untyped(b)) for a, b in typed)["f1"],
        }
    pairs = [(each.spans, spans) for each, spans in zip(sentences, found, strict=True)]
    if plot:
        metrics.plot_confusions([types for pair in pairs for _, types in metrics.aligned(*pair)], plot)
    return {
        **metrics.span_scores(pairs),
        **extra,
        "types": metrics.scores_by_type(pairs),
        "mistakes": _span_mistakes(sentences, found, " " * model.spaced),
    }


def _as_read(sentences: Sequence[Sentence], model: Tagger) -> list[Sentence]:
    """In the model's own tokens. One trained on questions gets them folded, and matched against the starter graph."""
    if model.features:
        return [each if model.spaced else each.in_characters() for each in sentences]
    knowledge = starter_knowledge()
    split = [each.in_characters() for each in sentences]
    texts = ["".join(key(char)[0] for char in each.tokens) for each in split]
    return [
        replace(each, tokens=text, words=knowledge.words(knowledge.scan(text)))
        for each, text in zip(split, texts, strict=True)
    ]


def _tagged_questions(
    model: Tagger, generator: Generator, rng: Random, questions: Sequence[Question], *, known: bool
) -> tuple[list[Sentence], list[list[Span]]]:
    """With every name in the lexicon, or none."""
    ignored, sentences, found = (VALUE,) if known else (VALUE, PREDICATE), [], []
    for question in questions:
        pieces = (replace(p, known=known) if p.slot in "ECVD" and p.type != VALUE else p for p in question.pieces)
        each = tagged(generator, rng, replace(question, pieces=tuple(pieces)))
        sentences.append(Sentence(each.text, [span for span in each.spans if span.type not in ignored]))
        found.append([span for span in model.read(each.text, each.words)[0] if span.type not in ignored])
    return sentences, found


def _untyped(spans: Sequence[Span]) -> list[Span]:
    return [replace(span, type="") for span in spans]


def _span_mistakes(sentences: Sequence[Sentence], found: Sequence[Sequence[Span]], joiner: str) -> list[object]:
    """The commonest, each with the line of the first sentence that has it."""
    counts, lines = Counter[tuple[str, str, str]](), dict[tuple[str, str, str], int]()
    for each, spans in zip(sentences, found, strict=True):
        for (start, end), (expected, got) in metrics.aligned(each.spans, spans):
            if expected != got:
                counts[mistake := (joiner.join(each.tokens[start:end]), expected, got)] += 1
                lines.setdefault(mistake, each.line)
    return [
        dict(zip(("text", "expected", "found"), mistake, strict=True)) | {"times": times, "line": lines[mistake]}
        for mistake, times in counts.most_common(MISTAKES)
    ]


def as_labelled(rows: Sequence[tuple[str, str]], *, mask: bool, spaced: bool = False) -> list[Labelled]:
    """With `mask`, entities are masked as the service would: by the shipped tagger, on the starter graph."""
    if not mask or not rows:
        return [Labelled(Masked(in_words(text) if spaced else fold(text)), label) for text, label in rows]
    parser, knowledge = Parser(Tagger(), Classifier()), starter_knowledge()
    parses = (max(parser.parse(Folded.of(text), knowledge, {}), key=lambda parse: parse.weight) for text, _ in rows)
    return [Labelled(masked(parse.text, parse.mentions), label) for parse, (_, label) in zip(parses, rows, strict=True)]


def classifier_scores(folder: Path | None, test: Path | None, plot: Path | None = None) -> dict[str, object]:
    """A folder with no classifier may hold a tagger that learnt intents too."""
    if test:
        rows = corpora.read_numbered_classified(test)
    else:
        _, rng, questions = _held_out()
        rows = [(0, each.text, each.label) for each in questions]
    joint = folder and not (folder / "intent.onnx").exists() and (folder / "ner.onnx").exists() and Tagger(folder)
    with_true_spans: dict[str, float] = {}
    if joint and joint.intents:
        shares = [joint.read(text.split() if joint.spaced else fold(text))[1] for _, text, _ in rows]
    else:
        model = Classifier(folder or vectors.SHIPPED)
        own = set(model.labels) == set(LABELS)
        shares = _classified(model, as_labelled([row[1:] for row in rows], mask=own, spaced=model.coding.spaced))
        if own and not test:  # without the tagger's mistakes
            true = [labelled(rng, each, False) for each in questions]
            with_true_spans["accuracy_nine_intents_true_spans"] = _among_nine(
                [each.label for each in true], _classified(model, true)
            )
    pairs = [(label, metrics.likeliest(each)) for (*_, label), each in zip(rows, shares, strict=True)]
    extra = {}
    if set(shares[0]) == set(LABELS):  # the paper's task: a choice among the nine intents and out of scope
        extra = {"accuracy_nine_intents": _among_nine([label for label, _ in pairs], shares)} | with_true_spans
    if plot:
        metrics.plot_confusions(pairs, plot)
    classes, wrong = metrics.scores_by_class(pairs), [at for at, (expected, got) in enumerate(pairs) if expected != got]
    surest = sorted(wrong, key=lambda at: -shares[at][pairs[at][1]])[:MISTAKES]
    return {
        "accuracy": metrics.accuracy(pairs),
        **extra,
        "macro_f1": sum(each["f1"] for each in classes.values()) / len(classes),
        "examples": len(pairs),
        "classes": classes,
        "confusions": dict(Counter(" -> ".join(pairs[at]) for at in wrong).most_common(MISTAKES)),
        "mistakes": [
            {"text": text, "expected": label, "found": pairs[at][1], "share": shares[at][pairs[at][1]], "line": line}
            for at in surest
            for line, text, label in [rows[at]]
        ],
    }


def _among_nine(labels: Sequence[str], shares: Sequence[dict[str, float]]) -> float:
    found = (max((*INTENTS, OUT_OF_SCOPE), key=each.__getitem__) for each in shares)
    return metrics.accuracy([pair for pair in zip(labels, found, strict=True) if pair[0] in INTENTS])


def _classified(model: Classifier, examples: Sequence[Labelled]) -> list[dict[str, float]]:
    return [model.classify([each.question])[0].labels for each in examples]
