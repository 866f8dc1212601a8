"""The values that leave this package."""

from dataclasses import dataclass
from typing import Literal

CONFIDENCE = 0.85  # the least, by default
LARGEST_ID = 2**63 - 1
SUBJECT_HELP = "What the text is about, for sentences that do not say"
LEAST_HELP = "Leave out the candidates below this confidence"

Mark = Literal["new", "duplicate", "conflict"]


@dataclass(frozen=True, slots=True)
class Candidate:
    subject: str
    predicate: str
    object: str
    confidence: float
    start: int  # of the object, in the text as it was given
    end: int
    sentence: str
    object_type: str = ""  # makes it a relation
    document: str = ""
    page: int | None = None  # in a PDF
    id: int | None = None  # in the review queue
    mark: Mark = "new"
    existing: tuple[str, ...] = ()  # the graph's objects for this subject and predicate

    @property
    def citation(self) -> str:
        place = f"{self.document}, p. {self.page}" if self.page else self.document
        return f"{place}: {self.sentence}" if place else self.sentence
