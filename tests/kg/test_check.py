"""`geoqa check` finds each kind of mistake, and none in the starter graph."""

from pathlib import Path

import pytest

from geoqa.kg.check import check_table
from geoqa.kg.starter import read_starter
from tests.kg.helpers import read

SOUND = "s,p,o\n矿物,定义,天然的晶体\n石英,属于,矿物\n萤石,属于,矿物\n石英,别名,水晶\n石英,硬度,7\n石英,粒径,5 mm\n"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("石英,颜色,无色\n石英,颜色,白色\n石英,硬度,6.5-7\n萤石,粒径,2-3 mm", []),
        ("黄山（安徽）,别名,黄岳\n黄山（山东）,别名,黄岳", []),
        ("石英,属于,硅酸岩", [("dangling object", "硅酸岩", True), ("no type", "硅酸岩", True)]),
        ("矿物,属于,石英", [("cycle", "石英", True)]),
        ("萤石,别名,水晶", [("shared alias", "水晶", True)]),
        ("萤石,别名,石英", [("shared alias", "石英", True)]),
        ("石英,硬度,5", [("conflicting values", "石英", True)]),
        ("矿物,定义,一种动物", [("conflicting values", "矿物", True)]),
        ("\n".join(f"矿{n},晶系,三方" for n in range(40)) + "\n矿0,晶系,等轴", [("conflicting values", "矿0", True)]),
        ("萤石,粒径,3毫米", [("mixed units", "粒径", True)]),
        ("萤石,粒径,3", [("mixed units", "粒径", True)]),
        ("萤石,粒径,3 cm", [("mixed units", "粒径", False)]),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_findings(tmp_path: Path, rows: str, expected: list[tuple[str, str, bool]]) -> None:
    table, _ = read(tmp_path, SOUND + rows, type="GENT")
    assert [(finding.kind, finding.subject, finding.error) for finding in check_table(table)] == expected


def test_another_source_can_describe_an_object(tmp_path: Path) -> None:
    other, _ = read(tmp_path, SOUND, type="GENT")
    assert check_table(read(tmp_path, "s,p,o\n滑石,属于,矿物", type="GENT")[0], [other]) == []


def test_the_starter_graph_is_sound() -> None:
    table, report = read_starter()
    assert [finding for finding in check_table(table) if finding.error] == []
    assert report.skipped == 0
    assert len(table) >= 20_000 and len(table.types) >= 3_000
