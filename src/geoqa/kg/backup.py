"""Everything in a store as one zip file: the manifest, and each version in its stored form."""

import zipfile
import zlib
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, StoreUnavailableError, TooLargeError
from geoqa.kg import stored
from geoqa.kg.engine import Progress, no_progress
from geoqa.kg.manifest import KINDS, Kind, Manifest, Version, check_name, new_id
from geoqa.kg.store import Store, Transaction
from geoqa.kg.table import FactTable

_MANIFEST = "manifest.json"


def write_backup(store: Store, out: IO[bytes]) -> None:
    """`out` must be seekable: a load that commits meanwhile can make it start again."""

    def write(manifest: Manifest) -> None:
        out.seek(0)
        out.truncate()
        with zipfile.ZipFile(out, "w") as archive:
            archive.writestr(_MANIFEST, manifest.dumps())
            for version in sorted(manifest.held_ids()):
                archive.writestr(_member(version), store.engine.blob(version))

    store.read(write)


def restore_backup(store: Store, path: Path, progress: Progress = no_progress) -> None:
    """Make the store hold what the backup does, whole or not at all. What was live stays restorable."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise _not_a_backup(error) from None
    with archive, store.transaction() as transaction:
        try:
            saved = Manifest.loads(_read(archive, _MANIFEST))
        except StoreUnavailableError as error:
            raise _not_a_backup(error.__cause__ or error) from None
        manifest = transaction.manifest
        for kind in KINDS:
            # An untouched bundled graph can always be had again, so it displaces no version that the backup holds.
            changed = {n: v for n, v in manifest.live[kind].items() if v.withdrawn or not v.bundled}
            earlier = {name: version for name, version in saved.displaced[kind].items() if name not in changed}
            manifest.displaced[kind] |= _copy(archive, kind, earlier, transaction, progress) | changed
            manifest.live[kind] = _copy(archive, kind, saved.live[kind], transaction, progress)
        manifest.starter_seen = saved.starter_seen


def _copy(
    archive: zipfile.ZipFile, kind: Kind, shelf: dict[str, Version], transaction: Transaction, progress: Progress
) -> dict[str, Version]:
    copies = {}
    for name, version in shelf.items():
        check_name(name)
        blob = _read(archive, _member(version.id))
        try:
            table = _checked(kind, name, blob)
        except StoreUnavailableError as error:
            raise _not_a_backup(error.__cause__ or error) from None
        copies[name] = replace(version, id=new_id())
        transaction.writer.write(copies[name].id, blob, table, progress)
    return copies


def _checked(kind: Kind, name: str, blob: bytes) -> FactTable | None:
    """A version that could not be served must not be committed. Encoding raises on anything but text."""
    with stored.readable(name):
        if kind == "dictionary":
            dictionary = stored.load_dictionary(name, blob)
            for text in chain(
                dictionary.terms, dictionary.terms.values(), dictionary.aliases, *dictionary.aliases.values()
            ):
                text.encode()
            return None
        table = stored.load_table(blob)
        for text in chain(table.types, table.types.values(), table.predicates, table.objects, table.citations):
            text.encode()
        if len({row[:3] for row in table.rows()}) < len(table) or not table.linked_entities() <= table.types.keys():
            raise ValueError("its facts and entities do not agree")
        return table


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    try:
        if archive.getinfo(member).file_size > limits.UNPACKED_BYTES:
            raise TooLargeError(f"{member} in the backup unpacks to more than {limits.UNPACKED_BYTES:,} bytes.")
        return archive.read(member)
    except (KeyError, zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise _not_a_backup(error) from None


def _member(version: str) -> str:
    return f"versions/{version}.json.gz"


def _not_a_backup(error: BaseException) -> InvalidInputError:
    return InvalidInputError(f"The file is not a whole geoqa backup ({error}). Nothing was changed.")
