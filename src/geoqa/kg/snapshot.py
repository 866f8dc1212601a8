"""One generation, loaded: its catalog, and the means to query it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from geoqa.kg import stored
from geoqa.kg.engine import Engine, View
from geoqa.kg.glossary import synonyms
from geoqa.kg.manifest import Manifest, Version
from geoqa.kg.memo import Memo
from geoqa.kg.model import Catalog, Dictionary, SourceIndex, Triple


@dataclass(frozen=True)
class LoadedSource:
    version: Version
    index: SourceIndex
    withdrawn: frozenset[Triple]
    uses: frozenset[tuple[str, bool]]  # each predicate, as a relation (True), an attribute, or both
    synonyms: Dictionary | None  # Chinese words for its English predicates


@dataclass(frozen=True)
class Snapshot:
    catalog: Catalog
    sources: Mapping[str, LoadedSource]  # by version id, in the order of answers
    dictionaries: Mapping[str, Dictionary]  # by version id
    view: View
    memo: Memo = field(default_factory=Memo)


def load_snapshot(engine: Engine, manifest: Manifest, last: Snapshot | None) -> Snapshot:
    """Reads only the versions that `last` does not have."""
    sources = {}
    for name, version in manifest.sources():
        source = last.sources.get(version.id) if last else None
        if source is None or source.version != version:
            table = stored.load_table(engine.blob(version.id)).without(version.withdrawn)
            uses = frozenset(zip(table.predicates, table.relations, strict=True))
            index = table.index(name)
            source = LoadedSource(version, index, frozenset(version.withdrawn), uses, synonyms(name, index.predicates))
        sources[version.id] = source
    dictionaries = {
        version.id: (last and last.dictionaries.get(version.id))
        or stored.load_dictionary(name, engine.blob(version.id))
        for name, version in reversed(manifest.live["dictionary"].items())
    }
    catalog = Catalog(
        manifest.generation,
        [source.index for source in sources.values()],
        [*dictionaries.values(), *(source.synonyms for source in sources.values() if source.synonyms)],
        bundled_starter=any(source.version.bundled for source in sources.values()),
    )
    return Snapshot(catalog, sources, dictionaries, engine.view(manifest))
