"""What an operator is: a way to read a parse, and to run that reading on the graph."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from geoqa.kg.graph import Graph
from geoqa.kg.model import Fact
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.parse import Parse
from geoqa.qa.predicates import PredicateChooser

Status = Literal["answered", "ambiguous", "no_data", "unknown_entity", "out_of_scope"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str
    values: Sequence[str] = ()
    facts: Sequence[Fact] = ()


@dataclass(frozen=True)
class Tools:
    """What operators work with, for one question."""

    graph: Graph
    knowledge: Knowledge
    chooser: PredicateChooser
    read: Callable[[str, Mapping[str, str]], Reading]  # the best reading of another question, with pinned names


@dataclass(frozen=True)
class Reading:
    """Readings are equal if they ask the same of the graph; the beam then adds their weights."""

    subjects: tuple[str, ...] = ()
    predicates: tuple[str, ...] = ()
    intent: str | None = field(default="End2Rel", compare=False)

    async def run(self, tools: Tools) -> Outcome:
        raise NotImplementedError


@dataclass(frozen=True)
class Refusal(Reading):
    status: Status = "no_data"
    text: str = field(default="", compare=False)
    mention: str = ""  # the spelling that is unknown or ambiguous
    choices: tuple[str, ...] = ()

    async def run(self, tools: Tools) -> Outcome:
        return Outcome(self.status, self.text)


class UnreadableError(Exception):
    """Ends a planner early: with this parse, the operator can only refuse."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


Plans = Iterable[tuple[float, Reading]]


@dataclass(frozen=True, eq=False)
class Operator:
    """`hears` maps the classifier's labels to the share of their weight that this operator may claim.

    Labels that are easily confused feed each other's operators, and the graph decides. Only the labels heard in full
    are the operator's own: on the others it may answer, but not refuse.
    """

    hears: Mapping[str, float]
    plan: Callable[[Parse, Tools], Plans]
