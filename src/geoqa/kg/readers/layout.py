"""Works out from a table's first rows what its columns are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from geoqa.core.errors import InvalidInputError
from geoqa.kg.readers import vocabulary
from geoqa.kg.readers.cells import is_chinese, is_number
from geoqa.kg.readers.delimited import Row
from geoqa.kg.readers.report import Log, shown
from geoqa.kg.readers.vocabulary import fold, words

SAMPLE_ROWS = 500
HEADER_ROWS = 20  # a header is looked for among this many
TRIPLE = ("subject", "predicate", "object")

_NAME_CHARS = 40  # a column of longer cells, on average, holds prose
_UNNAMED = re.compile(r"unnamed: ?\d+|", re.IGNORECASE)
# As Neo4j Browser heads a result: a.name, type(r), b.name.
_QUERY_COLUMNS = re.compile(r"([a-z]\w*)\.\w+,(?:type\((\w+)\)|([a-z]\w*)\.\w+),([a-z]\w*)\.\w+")
_ASK_FOR_MAPPING = (
    "Add the header subject,predicate,object, or give the option layout as triples or wide "
    "(an entity a row), with the option column as subject=NAME_OR_NUMBER where needed"
)


class LayoutError(InvalidInputError):
    """The table can be read, but what its columns are cannot be told."""


@dataclass(frozen=True)
class Layout:
    kind: str  # "triples" or "wide"
    start: int  # how many of the rows come before the data
    header: Sequence[str]  # empty if there is none; "" for a column without a name
    roles: Mapping[str, int]
    serials: Sequence[int] = ()


class Columns:
    """The sample, column by column."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = len(rows)
        self._cells = [
            [row[i] for row in rows if i < len(row) and row[i]] for i in range(max(map(len, rows), default=0))
        ]

    def __getitem__(self, column: int) -> list[str]:
        return self._cells[column] if column < len(self._cells) else []

    def used(self) -> list[int]:
        """Stray cells beside a table do not make a column."""
        return [i for i, cells in enumerate(self._cells) if len(cells) > 0.1 * self.rows]

    def variety(self, column: int) -> float:
        return len(set(self[column])) / max(len(self[column]), 1)

    def numeric(self, column: int) -> bool:
        return sum(map(is_number, self[column])) > len(self[column]) / 2

    def chinese(self, column: int) -> bool:
        return sum(map(is_chinese, self[column])) > len(self[column]) / 2

    def counts_up(self, column: int) -> bool:
        numbers = [int(cell) for cell in self[column] if cell.isdecimal() and len(cell) < 10]
        return len(numbers) >= max(2, self.rows - 1) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def infer_layout(sample: Sequence[Row], log: Log) -> Layout:
    options = log.options
    rows = [cells for _, cells in sample]
    mapped = options.layout == "triples" or "predicate" in options.columns or "object" in options.columns
    if options.layout != "wide" and options.header is not False:
        for position, cells in enumerate(rows[:HEADER_ROWS]):
            if roles := triple_roles(cells, options.columns):
                return Layout("triples", position + 1, _names(cells), roles)

    start = _titles(rows)
    line, first, below = sample[start][0], rows[start], Columns(rows[start + 1 :])
    everything = Columns(rows[start:])
    used = everything.used()
    if len(used) > 3 and everything.counts_up(used[0]):
        used = used[1:]
    if len(used) < 2:
        raise _unclear(
            log,
            line,
            "there is one column, and a source needs subject,predicate,object. "
            "Name the separator with the delimiter option; a list of terms goes in as a dictionary",
        )
    wide = options.layout == "wide" or (not mapped and "subject" in options.columns)
    predicate = _predicate_column(used, first, everything) if len(used) == 3 and not wide else None
    if mapped or predicate is not None:
        header = _names(first) if _has_header(first, used, log) else []
        roles = {role: _column(header, wanted, line, log) for role, wanted in options.columns.items()}
        if predicate is not None and predicate not in roles.values():
            roles.setdefault("predicate", predicate)
        spare = [column for column in used if column not in roles.values()]
        roles |= zip((role for role in TRIPLE if role not in roles), spare, strict=False)
        if missing := [role for role in TRIPLE if role not in roles]:
            raise _unclear(log, line, f"there is no column for the {missing[0]}. {_ASK_FOR_MAPPING}")
        return Layout("triples", start + bool(header), header, roles)

    if options.header is False or not (wide or options.header or _heads_wide_table(first, used, below)):
        raise _unclear(log, line, f"cannot tell what the columns of {shown(','.join(first))} are. {_ASK_FOR_MAPPING}")
    return wide_layout(first, rows[start + 1 :], line, log, options.columns, start + 1)


def triple_roles(cells: Sequence[str], given: Mapping[str, str]) -> dict[str, int] | None:
    """The columns of a triple table, if these cells are the header of one."""
    free = {column: fold(cell) for column, cell in enumerate(_names(cells)) if cell}
    roles: dict[str, int] = {}
    if not given and (match := _QUERY_COLUMNS.fullmatch(",".join(free.values()))) and len({*match.groups()}) == 4:
        return dict(zip(TRIPLE, free, strict=True))

    def take(role: str, names: Sequence[str]) -> None:
        found = next((column for name in names for column, cell in free.items() if cell == name), None)
        if role not in roles and found is not None:
            roles[role] = found
            del free[found]

    for role, wanted in given.items():
        if wanted.isdecimal() and len(wanted) < 5 and int(wanted) - 1 in free:
            roles[role] = int(wanted) - 1
            del free[roles[role]]
        take(role, [fold(wanted)])
        if role not in roles:
            return None
    names = vocabulary.section("roles")
    for role in TRIPLE:
        take(role, names[role])
    if len(free) <= 3 and "subject" in roles and "object" in roles:
        take("predicate", words("edge_label"))
    for role in names:
        take(role, names[role])
    others = [column for column, cell in free.items() if cell not in words("serial")]
    if "subject" not in roles and len(others) == 1 and others[0] < roles.get("predicate", 0):
        roles["subject"] = others[0]
    numbered = all(given.get(role, "").isdecimal() for role in TRIPLE)  # numbers fit any row, so they show no header
    return roles if all(role in roles for role in TRIPLE) and not numbered else None


def wide_layout(
    header: Sequence[str], rows: Sequence[Sequence[str]], line: int, log: Log, given: Mapping[str, str], start: int = 0
) -> Layout:
    names, columns = _names(header), Columns(rows)
    if not given and log.options.layout is None and sum(fold(name) in words("only_triples") for name in names) > 1:
        raise _unclear(
            log, line, f"{shown(','.join(names))} lacks one of subject, predicate and object. {_ASK_FOR_MAPPING}"
        )
    roles = {role: _column(names, wanted, line, log) for role, wanted in given.items()}
    for column, name in enumerate(names):
        if fold(name) in words("entity_type"):
            roles.setdefault("subject_type", column)
        elif fold(name) == "citation":
            roles.setdefault("citation", column)
    serials = [
        column
        for column, name in enumerate(names)
        if (fold(name) in words("serial") and columns.numeric(column)) or (not name and columns.counts_up(column))
    ]
    if "subject" not in roles:
        candidates = [c for c in range(len(names)) if columns[c] and c not in serials and c not in roles.values()]
        if not candidates:
            raise _unclear(log, line, "there is a header, but no row under it names an entity")
        subject = _name_column(names, candidates, columns)
        if subject is None:
            raise _unclear(log, line, "no column holds names. Choose one with the option column as subject=HEADER")
        roles["subject"] = subject
    return Layout("wide", start, names, roles, [column for column in serials if column not in roles.values()])


def _name_column(names: Sequence[str], candidates: Sequence[int], columns: Columns) -> int | None:
    """Chinese names win. A column holds names if its header says so, or if it leads the table and never repeats."""
    texts = [
        c for c in candidates if not columns.numeric(c) and sum(map(len, columns[c])) <= _NAME_CHARS * len(columns[c])
    ]
    headed = [c for c in texts if _name_rank(names[c]) and len(columns[c]) > 0.2 * columns.rows]
    order = {word: position for position, word in enumerate(words("name"))}
    headed.sort(key=lambda column: order.get(fold(names[column]), len(order)))
    distinct = [
        c for c in texts if len(set(columns[c])) > 0.9 * columns.rows and fold(names[c]) not in words("predicates")
    ]
    leading = [column for column in distinct if column in candidates[:2]]
    # 矿物,英文名 is named by 矿物, but name,国家 is not named by 国家.
    rivals = headed if _name_rank(names[candidates[0]]) == 2 else headed + leading
    varied = [column for column in texts[:1] if columns.variety(column) > 0.7]
    return next(iter([c for c in rivals if columns.chinese(c)] or headed or leading or varied or distinct), None)


def _name_rank(header: str) -> int:
    """2 for a header such as 名称, 1 for one such as 矿床名称, else 0."""
    folded = fold(header)
    if folded in words("name"):
        return 2
    return int(folded.endswith(words("name_endings")) and folded not in words("not_name"))


def _is_predicate(cell: str) -> bool:
    folded = fold(cell)
    return folded in words("predicates") or (
        2 < len(folded) <= 6 and folded.isalpha() and folded.endswith(words("predicate_endings"))
    )


def _names(cells: Sequence[str]) -> list[str]:
    return ["" if _UNNAMED.fullmatch(cell) else cell for cell in cells]


def _titles(rows: Sequence[Sequence[str]]) -> int:
    """How many rows at the top are titles or remarks: far emptier than the table under them."""
    filled = [sum(map(bool, row)) for row in rows[:HEADER_ROWS]]
    return next((position for position, count in enumerate(filled) if count > max(filled) / 2), 0)


def _predicate_column(used: Sequence[int], first: Sequence[str], columns: Columns) -> int | None:
    """Of three columns with no known header, the one that holds predicates, if one does."""
    _, middle, last = used
    # Predicates stand in the middle unless there is firm evidence: a table may be about 密度 and 硬度.
    counts = {middle: sum(map(_is_predicate, columns[middle]))}
    for column in last, *used[: fold(columns[used[0]][0]) in words("predicates")]:
        counts[column] = sum(fold(cell) in words("predicates") for cell in columns[column])
    best = max(counts, key=counts.__getitem__)
    known = counts[best]
    headed = sum(_is_predicate(cell) or _name_rank(cell) > 0 for cell in first) > 1
    if known >= 0.25 * columns.rows and (known > 1 or (columns.rows <= 2 and not headed)):
        return best
    if headed or any(_name_rank(cell) == 2 for cell in first):
        return None
    column = last if columns.variety(middle) > max(0.5, 3 * columns.variety(last)) else middle
    if columns.numeric(column) or column >= len(first):
        return None
    recurs = columns[column].count(first[column]) > 1  # so the first row is data, not a header
    subjects_recur = columns.variety(used[0]) < 0.8
    return (
        column if recurs or (subjects_recur and column == middle and not _heads_numbers(first, used, columns)) else None
    )


def _heads_numbers(first: Sequence[str], used: Sequence[int], columns: Columns) -> bool:
    """A word above nothing but numbers is a header."""
    return any(
        not is_number(first[column]) and sum(map(is_number, columns[column])) >= max(len(columns[column]) - 1, 2)
        for column in used
        if column < len(first)
    )


def _heads_wide_table(first: Sequence[str], used: Sequence[int], below: Columns) -> bool:
    cells = {column: first[column] for column in used if column < len(first) and first[column]}
    if len(used) == 2 and triple_roles([*cells.values(), "object"], {}):
        return False  # a triple table that has lost a column
    if any(_name_rank(cell) == 2 for cell in first):
        return True
    if any(is_number(cell) or cell in below[column] for column, cell in cells.items()):
        return False  # the first row is data
    known = any(fold(cell) in words("predicates") or _name_rank(cell) for cell in cells.values())
    known |= fold(cells.get(used[0], "")) in words("classes")
    return known or len(used) > 3 or any(map(below.numeric, used))


def _has_header(first: Sequence[str], used: Sequence[int], log: Log) -> bool:
    if log.options.header is not None:
        return log.options.header
    known = {word for names in vocabulary.section("roles").values() for word in names}
    named = any(not wanted.isdecimal() for wanted in log.options.columns.values())
    return named or sum(fold(first[column]) in known for column in used if column < len(first)) > 1


def _column(header: Sequence[str], wanted: str, line: int, log: Log) -> int:
    folded = [fold(name) for name in header]
    if fold(wanted) and fold(wanted) in folded:
        return folded.index(fold(wanted))
    if wanted.isdecimal() and len(wanted) < 5 and int(wanted) > 0:
        return int(wanted) - 1
    raise _unclear(log, line, f"there is no column {shown(wanted)} among {shown(','.join(header))}")


def _unclear(log: Log, line: int, cause: str) -> LayoutError:
    return LayoutError(log.message(line, cause))
