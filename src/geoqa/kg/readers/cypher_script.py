"""The Cypher script that `geoqa export` writes. Its rows are JSON, one a line; nothing in it is run."""

import json

from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.cells import UNTYPED
from geoqa.kg.readers.text import TextFile


def read_script(text: TextFile, builder: Builder) -> None:
    text.log.file.format, text.log.file.layout = "cypher", "geoqa export"
    number, last = 0, ""
    for number, line in enumerate(text.lines(), 1):
        last = line.strip() or last
        if not line.startswith("["):
            continue
        try:
            row = json.loads(line.rstrip(", \n"))
        except ValueError, RecursionError:
            row = None
        match row:
            case [str(name), str(kind)]:
                builder.declare(number, name, kind or UNTYPED)
            case [str(subject), str(predicate), str(value), bool(relation), str(citation)]:
                builder.add(number, subject, predicate, value, relation=relation, citation=citation)
            case _:
                raise text.log.refusal(number, "this is not a row as `geoqa export` writes it")
    if not last.endswith(";"):
        raise text.log.refusal(number, "the script stops in the middle of a statement")
