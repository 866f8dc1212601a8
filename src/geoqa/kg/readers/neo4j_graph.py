"""An existing Neo4j graph, with its own labels and relationship types. It is only read."""

from collections.abc import Iterable, Iterator
from typing import Any

import neo4j

from geoqa.kg import cypher
from geoqa.kg.engine import Neo4jAddress, Progress, no_progress
from geoqa.kg.neo4j_driver import blocking_driver, reachable
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.property_graph import Node, PropertyGraph, flatten
from geoqa.kg.readers.report import Log, Report
from geoqa.kg.table import FactTable


def read_neo4j(
    address: Neo4jAddress, options: ReadOptions | None = None, progress: Progress = no_progress
) -> tuple[FactTable, Report]:
    """geoqa's own nodes are left out, so the database may be the one that it stores in."""
    log = Log(options or ReadOptions())
    file = log.begin(f"the database {address.database}", unit="record")
    file.format, file.layout = "neo4j", "nodes and relationships"
    builder = Builder(log, progress)
    graph = PropertyGraph(builder)
    values: dict[str, str] = {}  # the value nodes of a script that `geoqa export` wrote

    def nodes(records: Iterable[Any]) -> Iterator[Node]:
        for number, (node_id, labels, properties) in enumerate(records, 1):
            if cypher.EXPORT_VALUE_LABEL in labels:
                values[node_id] = str(properties.get("value", ""))
                continue
            label = str(properties.pop("type", "")) if cypher.EXPORT_ENTITY_LABEL in labels else next(iter(labels), "")
            yield Node(number, node_id, label, list(flatten(dict(sorted(properties.items())))))

    with (
        reachable(),
        blocking_driver(address) as driver,
        driver.session(database=address.database, default_access_mode=neo4j.READ_ACCESS, fetch_size=10_000) as session,
    ):
        graph.add_nodes(nodes(session.run(cypher.FOREIGN_NODES)))
        for number, (start, kind, end, properties) in enumerate(session.run(cypher.FOREIGN_EDGES), 1):
            fields = list(flatten(properties))
            if end in values and (subject := graph.name_of(start)):
                predicate, citation = graph.edge_words("", fields)
                builder.add(number, subject, predicate, values[end], relation=False, citation=citation)
            else:
                graph.add_edge(number, start, kind, end, fields)
    return builder.finish()
