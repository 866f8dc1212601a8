"""What a load tells its user, and the log that gathers it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.core.printable import blanked
from geoqa.kg.options import ReadOptions

Action = Literal["merged", "skipped", "noted"]

FIRST = 10  # facts or terms shown
_NOTES = 500  # kept of each action; the counts are always whole
_MALFORMED_SHARE = 0.02  # more bad rows than this, and it is the file that is bad


@dataclass(frozen=True)
class Note:
    file: str
    line: int  # 0 if it is about no one line
    action: Action
    reason: str


@dataclass
class FileReport:
    name: str
    format: str = ""
    encoding: str = ""
    layout: str = ""
    unit: str = "line"  # what the numbers in notes count, in a format without lines
    inferred: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    kind: Literal["source", "dictionary"]
    added: int  # facts or terms
    merged: int
    skipped: int
    files: Sequence[FileReport]
    first: Sequence[Mapping[str, object]]
    notes: Sequence[Note]
    entities: int = 0
    relations: Sequence[str] = ()  # the predicates that link entities
    attributes: Sequence[str] = ()
    hints: Sequence[str] = ()
    name: str = ""
    dry_run: bool = False
    replaced: int | None = None  # the size of the version that this one displaces


class Log:
    """Every message about a file is made here, so that each one names the file and the line."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.files: list[FileReport] = []
        self.file = FileReport("")
        self.notes: list[Note] = []
        self.counts: Counter[Action] = Counter()
        self._malformed = 0
        self._first_malformed = self._first_skipped = ""

    def begin(self, name: str, unit: str = "line") -> FileReport:
        self.file = FileReport(name, unit=unit)
        self.files.append(self.file)
        return self.file

    def infer(self, what: str) -> None:
        if len(self.file.inferred) < _NOTES and what not in self.file.inferred:
            self.file.inferred.append(what)

    def note(self, line: int, action: Action, reason: str) -> None:
        self.counts[action] += 1
        if action == "skipped" and not self._first_skipped:
            self._first_skipped = self.message(line, reason)
        if self.counts[action] <= _NOTES:
            self.notes.append(Note(self.file.name, line, action, reason))

    def malformed(self, line: int, reason: str) -> None:
        """Skip a row that cannot be read. `check` decides whether that spoils the file."""
        self.note(line, "skipped", reason)
        self._first_malformed = self._first_malformed or self.message(line, reason)
        self._malformed += 1

    def check(self, kept: int, what: str) -> None:
        """Refuse a load that has too many bad rows, or no good one."""
        rows = kept + self.counts["merged"] + self._malformed
        if self._malformed > _MALFORMED_SHARE * rows and not self.options.skip_bad_rows:
            others = f" {self._malformed - 1} more cannot be read." if self._malformed > 1 else ""
            raise InvalidInputError(f"{self._first_malformed}{others} Mend the file, or set the option skip-bad-rows.")
        if not kept:
            raise InvalidInputError(
                f"{self._first_skipped} There are no {what} at all."
                if self._first_skipped
                else self.message(1, f"it is empty, or has no {what}")
            )

    def refusal(self, line: int, cause: str) -> InvalidInputError:
        return InvalidInputError(self.message(line, cause))

    def too_large(self, line: int, cause: str) -> TooLargeError:
        return TooLargeError(self.message(line, cause))

    def too_many_facts(self, line: int) -> TooLargeError:
        return self.too_large(line, f"a source holds at most {limits.SOURCE_FACTS:,} facts. Split the file")

    def message(self, line: int, cause: str) -> str:
        return f"{self.file.name}, {self.file.unit} {line}: {cause}." if line else f"{self.file.name}: {cause}."


def printable(name: str) -> str:
    """A file's name, safe to show in a terminal or a log."""
    return blanked(name[:200], "?")


def shown(text: str) -> str:
    """A user's text, quoted for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
