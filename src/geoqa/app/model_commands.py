"""`geoqa train` and `geoqa eval`."""

import atexit
import gc
from collections.abc import Iterator, Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from geoqa.app import terminal
from geoqa.app.data_commands import AsJson
from geoqa.core.errors import InvalidInputError

train = typer.Typer(help="Train a model. With no files, rebuild the shipped one.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure a model, or whole answers.", no_args_is_help=True)

Train = Annotated[Path | None, typer.Option("--train", exists=True, dir_okay=False, help="Your training file.")]
Dev = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Default: a tenth of --train.")]
Out = Annotated[Path, typer.Option(file_okay=False, help="The model folder, which GEOQA_MODEL_DIR can serve.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="At most this many passes.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same model.")]
ModelDir = Annotated[
    Path | None, typer.Option("--model", exists=True, file_okay=False, help="Default: the shipped one.")
]
Test = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Default: held-out generated questions.")]
Plot = Annotated[Path | None, typer.Option(dir_okay=False, help="Draw the confusion matrix: .png, .svg or .pdf.")]
MODELS = Path("models")


def register(app: typer.Typer) -> None:
    app.add_typer(train, name="train")
    app.add_typer(evaluate, name="eval")


@train.callback()
def _needs_torch() -> None:
    if not all(map(find_spec, ("torch", "onnxscript", "safetensors", "tqdm"))):
        raise InvalidInputError('Training needs the `train` extra: in a clone of geoqa, run pip install ".[train]".')
    atexit.register(gc.unfreeze)  # torch's extensions print a page of warnings if their objects are never freed


def _trained(score: float, out: Path) -> None:
    typer.echo(f"Best dev score {score:.4f}. The model is in {out}.")


@train.command("ner")
def train_ner(
    train: Train = None,
    dev: Dev = None,
    out: Out = MODELS,
    dictionary: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="A term list for the lattice; repeatable.")
    ] = None,
    vectors: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Pretrained vectors, as word2vec's text.")
    ] = None,
    epochs: Epochs = None,
    seed: Seed = 0,
) -> None:
    """The Lattice-LSTM-CRF, from BIO, BIOES, BMES or JSON Lines files."""
    from geoqa.training import recipes
    from geoqa.training.corpus_task import Sources

    _trained(recipes.tagger(train, dev, out, epochs, seed, Sources(tuple(dictionary or ()), vectors)), out)


@train.command("intent")
def train_intent(
    train: Train = None, dev: Dev = None, out: Out = MODELS, epochs: Epochs = None, seed: Seed = 0
) -> None:
    """The character CNN, from lines of a text, a tab and a class, or from CSV or JSON Lines."""
    from geoqa.training import recipes

    _trained(recipes.classifier(train, dev, out, epochs, seed), out)


@train.command("predicates")
def train_predicates(out: Out = MODELS, epochs: Epochs = None, seed: Seed = 0) -> None:
    """The model that matches questions to predicates by meaning."""
    from geoqa.training import recipes

    _trained(recipes.matcher(out, epochs, seed), out)


@train.command("passages")
def train_passages(out: Out = MODELS, epochs: Epochs = None, seed: Seed = 0) -> None:
    """The judge of answers found in prose. It builds on the other models, so train it last."""
    from geoqa.training import recipes

    _trained(recipes.passage_judge(out, epochs, seed), out)


@evaluate.command("ner")
def eval_ner(model: ModelDir = None, test: Test = None, plot: Plot = None, as_json: AsJson = False) -> None:
    """Entity F1."""
    from geoqa.training import evaluation

    _report(evaluation.tagger_scores(model, test, plot), as_json)


@evaluate.command("intent")
def eval_intent(model: ModelDir = None, test: Test = None, plot: Plot = None, as_json: AsJson = False) -> None:
    """Classification accuracy."""
    from geoqa.training import evaluation

    _report(evaluation.classifier_scores(model, test, plot), as_json)


@evaluate.command("qa")
def eval_qa(
    test: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="JSON Lines of questions and values.")],
    graph: Annotated[
        list[Path] | None, typer.Option(exists=True, help="Ask this graph alone. Default: your data.")
    ] = None,
    model: ModelDir = None,
    misses: Annotated[bool, typer.Option("--misses", help="List the questions that were not right.")] = False,
    as_json: AsJson = False,
) -> None:
    """Right, wrong and refused answers, by kind of question."""
    import asyncio

    from geoqa.app.settings import Settings
    from geoqa.training import grading

    settings, cases = Settings(), grading.read_cases(test)
    with grading.scratch_store(graph) if graph else closing(settings.open_store()) as store:
        graded = asyncio.run(grading.grade(cases, store, model or settings.model_dir))
    _report(grading.summary(graded) | ({"misses": grading.misses(graded)} if misses else {}), as_json)


def _report(scores: Mapping[str, object], as_json: bool) -> None:
    def cell(value: object) -> str:
        if isinstance(value, Mapping):
            return "  ".join(f"{key} {cell(each)}" for key, each in value.items())
        return f"{value:.4f}" if isinstance(value, float) else str(value)

    def lines() -> Iterator[str]:
        for key, value in scores.items():
            if isinstance(value, Mapping | list):
                yield f"{key}:"
                rows = value.items() if isinstance(value, Mapping) else enumerate(value, 1)
                yield from (f"  {name!s:<22} {cell(each)}" for name, each in rows)
            else:
                yield f"{key}: {cell(value)}"

    terminal.show(scores if as_json else lines())
