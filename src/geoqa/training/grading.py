"""What `geoqa eval qa` measures: whole answers against expected values."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError
from geoqa.core.text import fold
from geoqa.kg.store import Store, open_store
from geoqa.qa.answerer import Answerer
from geoqa.qa.reading import Status
from geoqa.qa.reply import Reply
from geoqa.training.corpora import numbered_lines

Verdict = Literal["right", "wrong", "refused"]
VERDICTS: tuple[Verdict, ...] = ("right", "wrong", "refused")


class Case(BaseModel, coerce_numbers_to_str=True):
    question: str = Field(pattern=r"\S", max_length=limits.QUESTION_CHARS)
    values: list[str] | None = None  # exactly these, in any order; empty if it should be refused
    includes: list[str] = []  # or: each of these, with alternatives split by |, stands within some value
    status: Status | None = None
    kind: str = "all"
    follows: bool = False


@dataclass(frozen=True)
class Graded:
    case: Case
    reply: Reply

    @property
    def answerable(self) -> bool:
        return bool(self.case.values or self.case.includes)

    @property
    def verdict(self) -> Verdict:
        if self.reply.status != "answered":
            return "refused" if self.answerable else "right"
        if not self.case.includes:
            return "right" if _spaced(self.reply.values) == _spaced(self.case.values or ()) else "wrong"
        given = [fold(value) for value in self.reply.values]
        held = (
            any(fold(key) in value for key in wanted.split("|") for value in given) for wanted in self.case.includes
        )
        return "right" if all(held) else "wrong"


def _spaced(values: Sequence[str]) -> set[str]:
    """An import turns odd spaces into plain ones."""
    return {" ".join(value.split()) for value in values}


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in numbered_lines(path):
        if not line.strip():
            continue
        try:
            cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            cause = error.errors()[0]
            raise InvalidInputError(
                f"{path.name}, line {number}: {' '.join(map(str, cause['loc']))} {cause['msg']}."
            ) from None
        if cases[-1].values is None and not cases[-1].includes and cases[-1].status in (None, "answered"):
            raise InvalidInputError(f'{path.name}, line {number}: give the expected "values", or [] for a refusal.')
    if not cases:
        raise InvalidInputError(f"{path.name} holds no questions.")
    return cases


@contextmanager
def scratch_store(files: Sequence[Path]) -> Iterator[Store]:
    """A store that holds only these files, away from the user's data."""
    with TemporaryDirectory() as folder, closing(open_store(Path(folder), starter=False)) as store:
        store.put_source("graph", files)
        yield store


async def grade(cases: Sequence[Case], store: Store, model_dir: Path | None = None) -> list[Graded]:
    answerer = Answerer(store, model_dir)
    graded: list[Graded] = []
    for case in cases:
        context = graded[-1].reply.context if case.follows and graded else None
        graded.append(Graded(case, await answerer.ask(case.question, context)))
    await store.aclose()
    return graded


def summary(graded: Sequence[Graded]) -> dict[str, object]:
    """`right` counts right answers, and refusals of what should be refused."""

    def shares(some: Sequence[Graded]) -> dict[str, float]:
        counts = Counter(each.verdict for each in some)
        return {"questions": len(some), **{verdict: counts[verdict] / len(some) for verdict in VERDICTS}}

    kinds = defaultdict(list)
    for each in graded:
        kinds[each.case.kind].append(each)
    scores: dict[str, object] = {"accuracy": shares(graded)["right"], **shares(graded)}
    if unanswerable := [each for each in graded if not each.answerable]:
        scores["unanswerable_answered"] = shares(unanswerable)["wrong"]
    if reasoned := [each for each in unanswerable if each.case.status]:
        scores["reason_right"] = sum(each.reply.status == each.case.status for each in reasoned) / len(reasoned)
    return scores | {"kinds": {kind: shares(some) for kind, some in kinds.items()}}


def misses(graded: Sequence[Graded]) -> list[dict[str, object]]:
    return [
        {
            "question": each.case.question,
            "expected": each.case.values or each.case.includes or each.case.status,
            "got": each.reply.values or each.reply.status,
            "answer": each.reply.answer,
        }
        for each in graded
        if each.verdict != "right" or (each.case.status and each.case.status != each.reply.status)
    ]
