"""The classes that admins gave to questions. They are work that cannot be redone, so they have a file of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.core.text import read_table
from geoqa.intent.labels import LABELS, MISREAD
from geoqa.usage.database import Database, scrub, typed
from geoqa.usage.text import checked, key_of

MOST_LABELS = 50_000
CHOICES = tuple(label for label in LABELS if label != MISREAD)  # that one is said of a tagging, not of a question

_FORMULA = tuple('=+-@"＝＋－＠')
_SCHEMA = "CREATE TABLE labels (key TEXT PRIMARY KEY, question TEXT, label TEXT);"


@dataclass(frozen=True, slots=True)
class Choice:
    name: str
    description: str


@dataclass(frozen=True, slots=True)
class Correction:
    question: str
    label: str


def choices() -> list[Choice]:
    described = {row[0]: row[1] for row in read_table("geoqa.usage", "labels.tsv")}
    return [Choice(name, described.get(name, "")) for name in CHOICES]


class Labels:
    def __init__(self, data_dir: Path) -> None:
        self.file = Database(data_dir / "labels.sqlite", _SCHEMA, "Restore it from a copy, or move it away.")

    def put(self, question: str, label: str) -> Correction:
        """A second label for the same question replaces the first."""
        name = next((each for each in CHOICES if each.lower() == label.strip().lower()), None)
        if name is None:
            raise InvalidInputError(f"There is no label {label[:40]!r}. The labels are: {', '.join(CHOICES)}.")
        question = checked(question)
        with self.file.writing() as db:
            db.execute("REPLACE INTO labels VALUES (?, ?, ?)", (key_of(question), question, name))
            if db.execute("SELECT count(*) FROM labels").fetchone()[0] > MOST_LABELS:
                raise TooLargeError(f"There are {MOST_LABELS:,} labels, which is the limit. Delete some first.")
        return Correction(question, name)

    def delete(self, question: str) -> bool:
        key = key_of(checked(question))
        with self.file.writing() as db:
            if found := bool(db.execute("DELETE FROM labels WHERE key = ?", (key,)).rowcount):
                scrub(db)
        return found

    def listed(self) -> list[Correction]:
        """Oldest first."""
        with self.file.reading() as db:
            return typed(Correction, db.execute("SELECT question, label FROM labels ORDER BY rowid"))


def training_file(corrections: Iterable[Correction]) -> bytes:
    """What `geoqa train intent --train` reads. A leading space keeps a spreadsheet from running a question."""
    lines = (f"{' ' * each.question.startswith(_FORMULA)}{each.question}\t{each.label}\n" for each in corrections)
    return "".join(lines).encode()
