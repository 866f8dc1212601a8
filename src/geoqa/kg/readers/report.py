"""What a load tells its user, and the log that gathers it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.kg.readers.options import ReadOptions

Action = Literal["merged", "skipped", "noted"]

FIRST = 10  # facts or terms shown
_NOTES = 500  # kept of each action; the counts are always whole
_MALFORMED_SHARE = 0.02  # more bad rows than this, and it is the file that is bad


@dataclass(frozen=True)
class Note:
    file: str
    line: int  # 0 where the format has no lines
    action: Action
    reason: str


@dataclass
class FileReport:
    name: str
    format: str = ""
    encoding: str = ""
    layout: str = ""
    inferred: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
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
        self._malformed: list[Note] = []

    def begin(self, name: str) -> FileReport:
        self.file = FileReport(name)
        self.files.append(self.file)
        return self.file

    def infer(self, what: str) -> None:
        if what not in self.file.inferred:
            self.file.inferred.append(what)

    def note(self, line: int, action: Action, reason: str) -> None:
        self.counts[action] += 1
        if self.counts[action] <= _NOTES:
            self.notes.append(Note(self.file.name, line, action, reason))

    def malformed(self, line: int, reason: str) -> None:
        """Skip a row that cannot be read. `check_malformed` decides whether that spoils the file."""
        self.note(line, "skipped", reason)
        self._malformed.append(self._malformed[0] if self._malformed else Note(self.file.name, line, "skipped", reason))

    def check_malformed(self, good: int) -> None:
        bad, self._malformed = self._malformed, []
        if len(bad) > _MALFORMED_SHARE * (good + len(bad)) and not self.options.skip_bad_rows:
            others = f" {len(bad) - 1} more rows cannot be read." if len(bad) > 1 else ""
            raise InvalidInputError(
                f"{_place(bad[0].file, bad[0].line)}: {bad[0].reason}.{others} "
                "Mend the file, or set the skip-bad-rows option."
            )

    def check_not_empty(self, added: int, what: str) -> None:
        if added:
            return
        if skipped := next((note for note in self.notes if note.action == "skipped"), None):
            raise InvalidInputError(f"{_place(skipped.file, skipped.line)}: {skipped.reason}, and no line has {what}.")
        raise self.refusal(1, f"the file has no {what}")

    def refusal(self, line: int, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{_place(self.file.name, line)}: {cause}.")

    def too_large(self, line: int, cause: str) -> TooLargeError:
        return TooLargeError(f"{_place(self.file.name, line)}: {cause}.")


def shown(text: str) -> str:
    """A user's text, quoted for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def _place(file: str, line: int) -> str:
    return f"{file}, line {line}" if line else file
