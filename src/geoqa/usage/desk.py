"""Everything that is kept about use, in one data folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from geoqa.core.errors import NotFoundError
from geoqa.qa.reader import Reader
from geoqa.usage.labels import Labels
from geoqa.usage.log import QuestionLog
from geoqa.usage.queue import LabelQueue


@dataclass(frozen=True, slots=True)
class Erased:
    erased: bool  # false: the question was not there


class Usage:
    def __init__(self, data_dir: Path, days: int, reader: Callable[[], Reader]) -> None:
        self.log = QuestionLog(data_dir, days)
        self.labels = Labels(data_dir)
        self.queue = LabelQueue(self.log, self.labels, reader)

    def erase(self, question: str | None) -> Erased:
        """One question goes from everywhere, its label too. Without one, all counts and flags go, and labels stay."""
        if question is None:
            self.log.erase_all()
            found = True
        else:
            found = self.log.erase(question) | self.labels.delete(question)
        self.queue.forget()
        return Erased(found)

    def unlabel(self, question: str) -> None:
        if not self.labels.delete(question):
            raise NotFoundError(f"{question!r} has no label.")

    def dismiss(self, question: str) -> None:
        if not self.log.dismiss(question):
            raise NotFoundError(f"{question!r} is not flagged.")
