"""The one record that says which version of each source and dictionary is live. Replacing it is the commit."""

import json
import re
import uuid
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Literal

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, NotFoundError, TooLargeError
from geoqa.kg import stored
from geoqa.kg.model import CORRECTIONS, STARTER, Triple

Kind = Literal["source", "dictionary"]
KINDS: tuple[Kind, ...] = ("source", "dictionary")
VERSION_ID = re.compile(r"[0-9a-f]{16}")


def new_id() -> str:
    return uuid.uuid4().hex[-16:]


@dataclass(frozen=True)
class Version:
    """What one load stored. The data under an id never changes."""

    size: int  # facts or terms
    id: str = field(default_factory=new_id)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    bundled: str = ""  # the fingerprint of the starter graph, if that is what this is
    withdrawn: tuple[Triple, ...] = ()  # facts that it holds and that no longer count

    def __post_init__(self) -> None:
        if not VERSION_ID.fullmatch(self.id):  # it becomes a file name
            raise ValueError(f"{self.id!r} is not a version id")


Shelves = dict[Kind, dict[str, Version]]


def _empty() -> Shelves:
    return {kind: {} for kind in KINDS}


@dataclass
class Manifest:
    generation: str = ""
    previous: str = ""  # the generation before, if every version that was live in it is still held
    starter_seen: bool = False  # so a missing starter graph is one that the user deleted
    live: Shelves = field(default_factory=_empty)  # oldest first
    displaced: Shelves = field(default_factory=_empty)

    def sources(self) -> list[tuple[str, Version]]:
        """In the order of answers: corrections, users' sources from the newest, the starter graph."""
        newest_first = reversed(self.live["source"].items())
        return sorted(newest_first, key=lambda item: (item[0] != CORRECTIONS, item[0] == STARTER))

    def live_ids(self) -> set[str]:
        return {version.id for shelf in self.live.values() for version in shelf.values()}

    def held_ids(self) -> set[str]:
        return self.live_ids() | {version.id for shelf in self.displaced.values() for version in shelf.values()}

    def get(self, kind: Kind, name: str) -> Version:
        if name not in self.live[kind]:
            raise NotFoundError(f"There is no {kind} named {name!r}.")
        return self.live[kind][name]

    def check_room(self, kind: Kind, name: str) -> None:
        if name not in self.live[kind] and len(self.live[kind]) >= limits.COLLECTIONS:
            raise TooLargeError(f"A store holds at most {limits.COLLECTIONS} of this kind. Delete a {kind} first.")

    def put(self, kind: Kind, name: str, version: Version) -> None:
        self.check_room(kind, name)
        if name in self.live[kind]:
            self.delete(kind, name)
        self.live[kind][name] = version
        self.starter_seen |= (kind, name) == ("source", STARTER)

    def delete(self, kind: Kind, name: str) -> None:
        self.displaced[kind][name] = self.get(kind, name)
        del self.live[kind][name]

    def purge(self, kind: Kind, name: str) -> None:
        if self.displaced[kind].pop(name, None) is None:
            self.get(kind, name)
        self.live[kind].pop(name, None)

    def restore(self, kind: Kind, name: str) -> None:
        if name not in self.displaced[kind]:
            raise NotFoundError(f"There is no earlier version of the {kind} {name!r} to restore.")
        self.put(kind, name, self.displaced[kind].pop(name))

    def dumps(self) -> str:
        return json.dumps({"format": stored.FORMAT, **asdict(self)}, ensure_ascii=False)

    @classmethod
    def loads(cls, text: str | bytes) -> Manifest:
        with stored.readable("the manifest"):
            document = json.loads(text)
            stored.check_format(document)
            manifest = cls(document["generation"], document["previous"], document["starter_seen"])
            for key, shelves in ("live", manifest.live), ("displaced", manifest.displaced):
                for kind in KINDS:
                    for name, fields in document[key][kind].items():
                        withdrawn = tuple((s, p, o) for s, p, o in fields["withdrawn"])
                        shelves[kind][name] = Version(**{**fields, "withdrawn": withdrawn})
            return manifest


def check_name(name: str) -> None:
    """A name is a path segment of a URL, and is shown in answers. It never becomes a file name."""
    if (
        not name.strip(". ")
        or name != name.strip()
        or len(name) > limits.COLLECTION_NAME_CHARS
        or not name.replace("\u3000", "").isprintable()
        or {"/", "\\"} & set(name)
    ):
        raise InvalidInputError(
            f"{name[:120]!r} cannot be a name: use 1 to {limits.COLLECTION_NAME_CHARS} printable characters, "
            "with no slash and no space at either end."
        )
