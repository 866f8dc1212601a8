"""Rows of cells to facts: triple tables and wide tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from geoqa.kg.options import ROLES
from geoqa.kg.readers import vocabulary
from geoqa.kg.readers.attributes import Attributes
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.delimited import Row, unescaped
from geoqa.kg.readers.layout import SAMPLE_ROWS, TRIPLE, Layout, infer_layout
from geoqa.kg.readers.report import Log, shown
from geoqa.kg.readers.reshape import reshaped

_BRACKETS = {"(": ")", "（": "）", "<": ">"}


def read_grid(rows: Iterator[Row], builder: Builder, *, escaped: bool) -> None:
    """`escaped` is for text files, where an export puts a quote before whatever could run as a formula."""
    log = builder.log
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return
    if all(len(cells) == 3 and _is_bracketed(cells) for _, cells in sample):
        log.infer("each line is a triple in brackets")
        sample = [(line, _unbracketed(cells)) for line, cells in sample]
        rows = ((line, _unbracketed(cells)) for line, cells in rows)
    sample = reshaped(sample, log)
    layout = infer_layout(sample, log)
    describe(layout, log)
    titles = sample[: layout.start - bool(layout.header)]
    for line, _ in titles:
        log.note(line, "skipped", "this line is above the table")
    if not layout.header:
        log.infer("there is no header")
    data = _without_headers(
        chain(sample[layout.start :], rows), sample[layout.start - 1][1] if layout.header else [], log
    )
    if layout.kind == "wide":
        read_wide(data, layout, builder)
    elif _refers_to_nodes(sample[layout.start :], layout, builder):
        _read_edges(data, layout, builder)
    else:
        if escaped and list(layout.header[:3]) == list(TRIPLE):
            data = unescaped(data)
        # Columns that a mapping leaves out are no mistake.
        read_triples(data, layout, builder, max(len(cells) for _, cells in sample) if log.options.columns else 0)


def describe(layout: Layout, log: Log) -> None:
    log.file.layout = layout.kind
    for role, column in sorted(layout.roles.items(), key=lambda item: item[1]):
        log.infer(f"{_column_name(layout, column)} is the {role}")
    for column in layout.serials:
        log.infer(f"{_column_name(layout, column)} is a serial number, and is left out")


def read_triples(rows: Iterable[Row], layout: Layout, builder: Builder, width: int) -> None:
    """`width` is how many cells a row may fill where there is no header to say."""
    log, header, roles = builder.log, layout.header, layout.roles
    needed = max(roles[role] for role in TRIPLE) + 1
    if header:
        width = max([*roles.values(), *(column for column, name in enumerate(header) if name)]) + 1
    spare = [column for column, name in enumerate(header) if name and column not in roles.values()]
    objects = [
        roles["object"],
        *(c for c in spare if header[c : c + 1] == header[roles["object"] : roles["object"] + 1]),
    ]
    for column in spare:
        log.infer(f"{_column_name(layout, column)} is {'one more object' if column in objects else 'left out'}")
    width = max(width, max(roles.values()) + 1)
    # A role that the table lacks reads the blank that each row is padded with.
    subject, predicate, _, subject_type, object_type, citation, unit = (roles.get(role, width) for role in ROLES)
    typed = "object_type" in roles
    padding = [""] * (width + 1)
    for line, cells in rows:
        count = len(cells)
        if count > width and any(cells[width:]):
            log.malformed(line, _too_many(cells, width))
            continue
        if count < needed:
            log.malformed(line, f"{shown(','.join(cells))} has {count} of the {needed} cells that a fact needs")
            continue
        cells += padding[count:]
        values = [cells[column] for column in objects if cells[column]]
        if not values and not cells[predicate] and cells[subject] and cells[subject_type]:
            builder.declare(line, cells[subject], cells[subject_type])
            continue
        for value in values or [""]:
            builder.add(
                line,
                cells[subject],
                cells[predicate],
                value and value + cells[unit],
                relation=bool(cells[object_type]) if typed else None,
                subject_type=cells[subject_type],
                object_type=cells[object_type],
                citation=cells[citation],
            )


def read_wide(rows: Iterable[Row], layout: Layout, builder: Builder) -> None:
    log, header, roles = builder.log, layout.header, layout.roles
    width = max(len(header), max(roles.values()) + 1)
    subject, subject_type, citation = (roles.get(role, width) for role in ("subject", "subject_type", "citation"))
    others = [c for c in range(len(header)) if c not in roles.values() and c not in layout.serials]
    attributes = Attributes(builder)
    spare_names = [column for column in others if vocabulary.fold(header[column]) in vocabulary.words("name")]
    ids = [column for column, name in enumerate(header) if vocabulary.fold(name) in vocabulary.words("node_id")]
    first_lines: dict[str, int] = {}
    for line, cells in rows:
        if any(cells[width:]):
            log.malformed(line, _too_many(cells, width))
            continue
        if vocabulary.fold(next(filter(None, cells))) in vocabulary.words("total"):
            log.note(line, "skipped", "this row is a total")
            continue
        cells += [""] * (width + 1 - len(cells))
        cells[subject] = cells[subject] or next((cells[column] for column in spare_names if cells[column]), "")
        if not cells[subject]:
            log.note(line, "skipped", f"the name, in {_column_name(layout, subject)}, is empty")
            continue
        if (first := first_lines.setdefault(cells[subject], line)) != line:
            log.note(line, "noted", f"{shown(cells[subject])} is on line {first} too; the two are one entity")
        if ids and builder.node_names.setdefault(cells[ids[0]], cells[subject]) != cells[subject]:
            builder.node_names[cells[ids[0]]] = ""
        values = [(header[column], cells[column]) for column in others if cells[column]]
        if any(not name for name, _ in values):
            log.note(line, "skipped", "a cell is in a column that has no header")
        named = [(name, value) for name, value in values if name]
        if not attributes.add(line, cells[subject], named, cells[subject_type], cells[citation]):
            log.note(line, "skipped", f"{shown(cells[subject])} has nothing but its name")


def _refers_to_nodes(sample: Sequence[Row], layout: Layout, builder: Builder) -> bool:
    """Whether both ends of nearly every row are ids from a table of nodes that was read before."""
    names, roles = builder.node_names, layout.roles
    ends = [cells[roles[role]] for _, cells in sample for role in ("subject", "object") if roles[role] < len(cells)]
    if sum(names.get(end, end) != end for end in ends) > 0.9 * len(ends):
        builder.log.infer("subjects and objects are the ids of nodes")
        return True
    if ends and all(map(str.isdecimal, ends)):
        builder.log.infer("subjects and objects are numbers. If they are ids, load the nodes under the same name")
    return False


def _read_edges(rows: Iterable[Row], layout: Layout, builder: Builder) -> None:
    for line, cells in rows:
        start, predicate, end = ("".join(cells[layout.roles[role] :][:1]) for role in TRIPLE)
        subject, target = builder.node_names.get(start), builder.node_names.get(end)
        if subject and target:
            builder.add(line, subject, predicate, target, relation=True)
        else:
            builder.log.malformed(line, f"no node, or more than one, has the id {shown(end if subject else start)}")


def _too_many(cells: Sequence[str], width: int) -> str:
    filled = max(column for column, cell in enumerate(cells, 1) if cell)
    return f"there are {filled} cells for {width} columns; a value that holds the separator needs quotes"


def _is_bracketed(cells: Sequence[str]) -> bool:
    closing = _BRACKETS.get(cells[0][:1])
    return closing is not None and cells[-1].endswith(closing) and cells[0].count(cells[0][0]) > cells[0].count(closing)


def _unbracketed(cells: list[str]) -> list[str]:
    if len(cells) < 2 or not _is_bracketed(cells):
        return cells
    inner = [cell.strip() for cell in (cells[0][1:], *cells[1:-1], cells[-1][:-1])]
    return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] in "'\"" else cell for cell in inner]


def _without_headers(rows: Iterable[Row], header: Sequence[str], log: Log) -> Iterator[Row]:
    """Files that were joined end to end repeat their header."""
    for line, cells in rows:
        if cells == header:
            log.note(line, "skipped", "the header is repeated")
        else:
            yield line, cells


def _column_name(layout: Layout, column: int) -> str:
    name = layout.header[column] if column < len(layout.header) else ""
    return f"column {column + 1}" + (f" ({shown(name)})" if name else "")
