"""Every Cypher statement. Names, predicates and values are always parameters.

The graph of a source is (:GeoqaEntity)-[:REL]->(:GeoqaEntity) and (:GeoqaEntity)-[:HAS]->(:GeoqaValue). An edge has
its predicate as `name` and its row number as `n`. The embedded store keeps one database for each version of a
source; in Neo4j they share one, and each node carries its `version`.
"""

import hashlib
from functools import cache
from pathlib import Path

from geoqa.core import limits
from geoqa.kg.engine import Anchor

# `{key}` is where the property that the anchor is found by goes.
_PATTERNS: dict[Anchor, str] = {
    "subject": "(s:GeoqaEntity{key})-[r:REL|HAS]->(o)",
    "related_subject": "(s:GeoqaEntity{key})-[r:REL]->(o:GeoqaEntity)",
    "entity": "(s:GeoqaEntity)-[r:REL]->(o:GeoqaEntity{key})",
    "value": "(s:GeoqaEntity)-[r:HAS]->(o:GeoqaValue{key})",
    "predicate": "(s:GeoqaEntity{key})-[r:REL|HAS]->(o)",
}
_EITHER = ("coalesce(o.name, o.value)", "o.name IS NOT NULL")
_OBJECTS: dict[Anchor, tuple[str, str]] = {
    "subject": _EITHER,
    "related_subject": ("o.name", "true"),
    "entity": ("o.name", "true"),
    "value": ("o.value", "false"),
    "predicate": _EITHER,
}


def value_key(value: str) -> str:
    """What a GeoqaValue is found by. A digest is longer than any short value, so the two cannot meet."""
    return value if len(value) <= limits.SHORT_VALUE_CHARS else hashlib.sha256(value.encode()).hexdigest()


def _key(anchor: Anchor) -> str:
    return "key" if anchor == "value" else "name"


# The embedded store

EMBEDDED_SCHEMA = (
    "CREATE NODE TABLE GeoqaEntity(name STRING PRIMARY KEY, type STRING)",
    "CREATE NODE TABLE GeoqaValue(key STRING PRIMARY KEY, value STRING)",
    "CREATE REL TABLE REL(FROM GeoqaEntity TO GeoqaEntity, name STRING, n INT64, citation STRING)",
    "CREATE REL TABLE HAS(FROM GeoqaEntity TO GeoqaValue, name STRING, n INT64, citation STRING)",
)


def embedded_copy(table: str, path: Path) -> str:
    """COPY takes no parameter. The path is of a file of ours, in the data folder."""
    literal = path.as_posix().replace("\\", "\\\\").replace("'", "\\'")
    return f"COPY {table} FROM '{literal}' (header=false, parallel=false, auto_detect=false, escape='\"')"


@cache
def embedded_select(anchor: Anchor, *, many: bool, filtered: bool) -> str:
    """With one `$name` the engine uses its index; with many `$names` it scans."""
    key = "" if anchor == "predicate" else f" {{{_key(anchor)}: {'name' if many else '$name'}}}"
    value, relation = _OBJECTS[anchor]
    return (
        ("UNWIND $names AS name " if many else "")
        + f"MATCH {_PATTERNS[anchor].format(key=key)} "
        + ("WHERE r.name IN $predicates " if filtered else "")
        + f"RETURN r.n AS n, s.name AS subject, r.name AS predicate, {value} AS object, {relation} AS relation, "
        + f"r.citation AS citation ORDER BY n LIMIT {limits.QUERY_ROWS}"
    )
