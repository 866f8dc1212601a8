"""Every Cypher statement. Names, predicates and values are always parameters.

The graph of a source is (:GeoqaEntity)-[:REL]->(:GeoqaEntity) and (:GeoqaEntity)-[:HAS]->(:GeoqaValue). An edge has
its predicate as `name` and its row number as `n`. The embedded store keeps one database for each version of a
source; in Neo4j they share one, and each node carries its `version`.
"""

import glob
import hashlib
from functools import cache
from pathlib import Path
from typing import Literal

from geoqa.core import limits
from geoqa.kg.engine import Anchor

# `{key}` is where the property that the anchor is found by goes.
_PATTERNS: dict[Anchor, str] = {
    "subject": "(s:GeoqaEntity{key})-[r:REL|HAS]->(o)",
    "related_subject": "(s:GeoqaEntity{key})-[r:REL]->(o:GeoqaEntity)",
    "described_subject": "(s:GeoqaEntity{key})-[r:HAS]->(o:GeoqaValue)",
    "entity": "(s:GeoqaEntity)-[r:REL]->(o:GeoqaEntity{key})",
    "value": "(s:GeoqaEntity)-[r:HAS]->(o:GeoqaValue{key})",
    "predicate": "(s:GeoqaEntity{key})-[r:REL|HAS]->(o)",
}
_EITHER = ("coalesce(o.name, o.value)", "o.name IS NOT NULL")
_OBJECTS: dict[Anchor, tuple[str, str]] = {
    "subject": _EITHER,
    "related_subject": ("o.name", "true"),
    "described_subject": ("o.value", "false"),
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

# How it finds the anchors: one `$name` by the index, each node tested against a list of `$names`, the whole graph
# joined with `$names`, or with no names at all.
Plan = Literal["index", "list", "join", "all"]

EMBEDDED_SCHEMA = (
    "CREATE NODE TABLE GeoqaEntity(name STRING PRIMARY KEY, type STRING)",
    "CREATE NODE TABLE GeoqaValue(key STRING PRIMARY KEY, value STRING)",
    "CREATE REL TABLE REL(FROM GeoqaEntity TO GeoqaEntity, name STRING, n INT64, citation STRING)",
    "CREATE REL TABLE HAS(FROM GeoqaEntity TO GeoqaValue, name STRING, n INT64, citation STRING)",
)


def embedded_copy(table: str, path: Path) -> str:
    """COPY takes no parameter. The path is of a file of ours, in the data folder."""
    literal = glob.escape(path.as_posix()).replace("\\", "\\\\").replace("'", "\\'")
    return f"COPY {table} FROM '{literal}' (header=false, parallel=false, auto_detect=false, escape='\"')"


@cache
def embedded_select(anchor: Anchor, plan: Plan, *, filtered: bool, ordered: bool) -> str:
    key = {"index": f" {{{_key(anchor)}: $name}}", "join": f" {{{_key(anchor)}: name}}"}.get(plan, "")
    start = "o" if anchor in ("entity", "value") else "s"
    conditions = ["r.name IN $predicates"] * filtered + [f"{start}.{_key(anchor)} IN $names"] * (plan == "list")
    value, relation = _OBJECTS[anchor]
    # Values are many, so the predicates thin them out before each is tested against the list.
    joint = " WITH s, r, o WHERE " if anchor == "value" else " AND "
    return (
        ("UNWIND $names AS name " if plan == "join" else "")
        + f"MATCH {_PATTERNS[anchor].format(key=key)} "
        + (f"WHERE {joint.join(conditions)} " if conditions else "")
        + f"RETURN r.n AS n, s.name AS subject, r.name AS predicate, {value} AS object, {relation} AS relation, "
        + f"r.citation AS citation {'ORDER BY n ' if ordered else ''}LIMIT {limits.QUERY_ROWS}"
    )


# Neo4j. Every pattern starts at a Geoqa label, so other data in the database is never matched.

NEO4J_SCHEMA = (
    "CREATE CONSTRAINT geoqa_store IF NOT EXISTS FOR (n:GeoqaStore) REQUIRE n.id IS UNIQUE",
    "CREATE CONSTRAINT geoqa_lock IF NOT EXISTS FOR (n:GeoqaLock) REQUIRE n.id IS UNIQUE",
    "CREATE INDEX geoqa_chunk IF NOT EXISTS FOR (n:GeoqaChunk) ON (n.version)",
    "CREATE INDEX geoqa_entity IF NOT EXISTS FOR (n:GeoqaEntity) ON (n.version, n.name)",
    "CREATE INDEX geoqa_value IF NOT EXISTS FOR (n:GeoqaValue) ON (n.version, n.key)",
    *(f"CALL db.awaitIndex('geoqa_{name}', 600)" for name in ("chunk", "entity", "value")),
    "MERGE (:GeoqaLock {id: 1})",
)
IS_SET_UP = "MATCH (n:GeoqaLock {id: 1}) RETURN count(n) > 0"
LOCK = "MERGE (n:GeoqaLock {id: 1}) SET n.taken = timestamp()"
READ_MANIFEST = "MATCH (g:GeoqaStore {id: 1}) RETURN g.manifest"
WRITE_MANIFEST = (
    "MERGE (g:GeoqaStore {id: 1}) SET g.manifest = $manifest, g.generation = $generation, g.previous = $previous"
)
GENERATION = "OPTIONAL MATCH (g:GeoqaStore {id: 1}) RETURN g.generation AS generation"

# A version's first chunk is written first and deleted last, so whatever a kill leaves can be found by it.
VERSIONS = "MATCH (c:GeoqaChunk) RETURN DISTINCT c.version"
WRITE_CHUNK = "CREATE (:GeoqaChunk {version: $version, n: $n, chunks: $chunks, data: $data})"
READ_CHUNKS = "MATCH (c:GeoqaChunk {version: $version}) RETURN c.data, c.chunks ORDER BY c.n"
# A batch of rows is one string: the driver takes longer to pack a million values than the server takes to split them.
ROW_END, CELL_END = "\x1e", "\x1f"
_EACH_ROW = r"UNWIND split($rows, '\u001e') AS row WITH split(row, '\u001f') AS cell "
WRITE_ENTITIES = (  # name, type
    f"{_EACH_ROW}CREATE (n:GeoqaEntity {{version: $version, name: cell[0], type: cell[1]}}) RETURN collect(id(n))"
)
# An id is quicker than the index. The version is checked too, since the ids of deleted nodes are used again.
_ENTITY = "MATCH ({0}:GeoqaEntity) WHERE id({0}) = toInteger(cell[{1}]) AND {0}.version = $version "
_EDGE = "{name: cell[1], n: toInteger(cell[3]), citation: nullIf(cell[4], '')}"
WRITE_RELATIONS = (  # the subject's id, predicate, the object's id, row number, citation
    f"{_EACH_ROW}{_ENTITY.format('s', 0)}WITH cell, s {_ENTITY.format('o', 2)}CREATE (s)-[:REL {_EDGE}]->(o)"
)
WRITE_ATTRIBUTES = (  # the subject's id, predicate, value, row number, citation, key
    f"{_EACH_ROW}{_ENTITY.format('s', 0)}"
    f"CREATE (s)-[:HAS {_EDGE}]->(:GeoqaValue {{version: $version, key: cell[5], value: cell[2]}})"
)
_IN_BATCHES = "IN TRANSACTIONS OF 10000 ROWS"
DELETE_VERSION = (
    f"MATCH (n:GeoqaValue {{version: $version}}) WHERE n.key IS NOT NULL CALL (n) {{ DETACH DELETE n }} {_IN_BATCHES}",
    "MATCH (n:GeoqaEntity {version: $version})-[r:REL]->() WHERE n.name IS NOT NULL "
    f"CALL (r) {{ DELETE r }} {_IN_BATCHES}",
    "MATCH (n:GeoqaEntity {version: $version}) WHERE n.name IS NOT NULL "
    f"CALL (n) {{ DETACH DELETE n }} {_IN_BATCHES}",
    "MATCH (c:GeoqaChunk {version: $version}) DETACH DELETE c",
)


@cache
def neo4j_select(anchor: Anchor, *, filtered: bool) -> str:
    """The generation is read after the facts: if it has not moved, no sweep can have touched them."""
    scan = anchor == "predicate"
    key = " {version: source.version" + ("}" if scan else f", {_key(anchor)}: name}}")
    value, relation = _OBJECTS[anchor]
    return (
        "UNWIND $sources AS source "
        + ("" if scan else "UNWIND source.names AS name ")
        + f"MATCH {_PATTERNS[anchor].format(key=key)} WHERE r.n IS NOT NULL "
        + ("AND s.name IS NOT NULL " if scan else "")
        + ("AND r.name IN $predicates " if filtered else "")
        + f"WITH source.rank AS rank, s, r, o ORDER BY rank, r.n LIMIT {limits.QUERY_ROWS} "
        + f"WITH collect([rank, r.n, s.name, r.name, {value}, {relation}, r.citation]) AS facts "
        + "OPTIONAL MATCH (g:GeoqaStore {id: 1}) RETURN g.generation AS generation, g.previous AS previous, facts"
    )


# Reading someone else's graph

FOREIGN_NODES = (
    "MATCH (n) WHERE none(label IN labels(n) WHERE label STARTS WITH 'Geoqa') "
    "RETURN elementId(n), labels(n), properties(n)"
)
FOREIGN_EDGES = (
    "MATCH (a)-[r]->(b) WHERE none(label IN labels(a) + labels(b) WHERE label STARTS WITH 'Geoqa') "
    "RETURN elementId(a), type(r), elementId(b), properties(r)"
)

# An exported script. Each statement follows an UNWIND of literal rows.

EXPORT_MARK = "// geoqa export, format 1"
EXPORT_ENTITY_LABEL, EXPORT_VALUE_LABEL = "KgEntity", "KgValue"
EXPORT_SCHEMA = "CREATE INDEX kg_entity IF NOT EXISTS FOR (n:KgEntity) ON (n.name);"
EXPORT_ROWS = "UNWIND [\n{rows}\n] AS row"
EXPORT_ENTITIES = "MERGE (n:KgEntity {name: row[0]}) SET n.type = row[1];"
EXPORT_FACTS = """MATCH (s:KgEntity {name: row[0]})
FOREACH (_ IN CASE WHEN row[3] THEN [1] ELSE [] END |
  MERGE (o:KgEntity {name: row[2]}) MERGE (s)-[:REL {name: row[1], citation: row[4]}]->(o))
FOREACH (_ IN CASE WHEN row[3] THEN [] ELSE [1] END |
  MERGE (s)-[:HAS {name: row[1], citation: row[4]}]->(:KgValue {value: row[2]}));"""
