"""Triple tables and wide tables, as people save them."""

import io
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import Workbook

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.kg.readers import read_source
from geoqa.kg.readers.number_format import displayed
from tests.kg.helpers import csv_text, read, triples, write

FACTS = [
    ("石英", "硬度", "6.5-7"),
    ("石英", "属于", "矿物"),
    ("萤石", "硬度", "007"),
    ("萤石", "产地", '浙江, "武义"; 1/2'),
]
HEADER = ("subject", "predicate", "object")
CLEAN = csv_text([HEADER, *FACTS])


def workbook(*sheets: list[list[object]], prepare=lambda sheet: None) -> bytes:
    book = Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        prepare(sheet)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


SAVED = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("gbk", "utf-8-sig", "utf-16")},
    **{repr(end): CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n,,\n", ",,\n")},
    **{repr(delimiter): csv_text([HEADER, *FACTS], delimiter) for delimiter in "\t;|，"},
    **{
        header: csv_text([header.split(), *FACTS])
        for header in (
            "实体 属性 值",
            "头实体 关系 尾实体",
            "HEAD Relation tail",
            "实体 关系 实体",
            "矿物 属性名 属性值",
            "source type target",
        )
    },
    "reordered": csv_text([("tail", "head", "relation"), *((o, s, p) for s, p, o in FACTS)]),
    "no header": csv_text(FACTS),
    "no header, predicate last": csv_text((s, o, p) for s, p, o in FACTS),
    "serial numbers": csv_text([("序号", *HEADER), *((n, *fact) for n, fact in enumerate(FACTS))]),
    "serial numbers, no header": csv_text((n, *fact) for n, fact in enumerate(FACTS)),
    "title": "矿物表\n导出于 2024,,\n\n" + CLEAN,
    "separator hint": "sep=;\n" + csv_text([HEADER, *FACTS], ";"),
    "joined": CLEAN + "\ufeff" + CLEAN,
    "padded": csv_text([HEADER, *((f" {s}\u3000", f"\u200b{p}", f"{o}\xa0") for s, p, o in FACTS)]),
    "in a code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "".join(f"| {' | '.join(row)} |\n" for row in [HEADER, ("---", ":--", "--:"), *FACTS]),
    "neo4j browser": csv_text([("n.name", "type(r)", "m.name"), *FACTS]),
    "tabs without quoting": "\n".join(map("\t".join, [HEADER, *FACTS])),
    "xlsx": workbook([["矿物表"], [], list(HEADER), *map(list, FACTS)]),
    "xlsx, two sheets and remarks": workbook([["说明"], ["仅供参考"]], [HEADER, *FACTS[:2]], [HEADER, *FACTS[2:]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path: Path, form: str) -> None:
    assert triples(tmp_path, SAVED[form]) == FACTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1.*empty"),
        ("subject,predicate,object\n", "line 1.*no facts"),
        (CLEAN + "方解石,硬度\n", "line 6.*2 of the 3 cells"),
        (CLEAN + "方解石,产地,湖南,贵州\n", "line 6.*4 cells"),
        (CLEAN + ",硬度,3\n", "line 6.*subject is empty"),
        (CLEAN + '方解石,产地,"湖南\n滑石,硬度,1\n', "line 6.*quotation mark"),
        (CLEAN + "方解石,硬\0度,3\n", "line 6.*not utf-8 text"),
        ("subject,predicate\n石英,硬度\n萤石,硬度\n", "line 1.*cannot tell"),
        ("subject,predicate,subject_type,note\n石英,硬度,GENT,甲\n", "line 1.*lacks one of"),
        ('[{"subject": "石英", "predicate": "硬度"}]', "record 1.*lacks one of"),
        ("石英\n萤石\n", "line 1.*one column"),
        ("甲,乙,丙\n丁,戊,己\n庚,辛,壬\n", "line 1.*cannot tell.*layout"),
        ("石英,7,2.65,无色\n萤石,4,3.18,紫色\n", "line 1.*cannot tell"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Save it as xlsx"),
        (workbook([HEADER, *FACTS])[:900], "damaged"),
        ("<?xml version='1.0'?><a/>", "XML"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_refusal_names_the_line_and_the_cause(tmp_path: Path, content: str | bytes, message: str) -> None:
    with pytest.raises(InvalidInputError, match=message):
        read(tmp_path, content)


def test_an_encoding_can_be_named(tmp_path: Path) -> None:
    assert triples(tmp_path, "s,p,o\n螢石,硬度,4".encode("big5"), encoding="big5") == [("螢石", "硬度", "4")]
    with pytest.raises(InvalidInputError, match=r"line 2.*encoding"):
        read(tmp_path, CLEAN.encode("gbk"), encoding="utf-8")
    with pytest.raises(InvalidInputError, match="not a text encoding"):
        read(tmp_path, CLEAN, encoding="zlib")


def test_the_report_says_what_was_merged_and_skipped_by_line(tmp_path: Path) -> None:
    rows = [(f"矿{n}", "硬度", n) for n in range(100)]
    _, report = read(tmp_path, csv_text([HEADER, *rows, rows[0], ("甲", "硬度", ""), ("乙", "硬度")]).encode("gbk"))
    assert (report.added, report.merged, report.skipped) == (100, 1, 2)
    assert [(note.line, note.action) for note in report.notes] == [(102, "merged"), (103, "skipped"), (104, "skipped")]
    assert report.files[0].encoding == "gb18030"
    assert report.first[0] == {"line": 2, "subject": "矿0", "predicate": "硬度", "object": "0", "relation": False}


def test_a_mapping_settles_an_ambiguous_table(tmp_path: Path) -> None:
    content = "甲,乙,丙\n丁,戊,己\n"
    assert triples(tmp_path, content, layout="triples") == [("甲", "乙", "丙"), ("丁", "戊", "己")]
    assert triples(tmp_path, content, layout="wide") == [("丁", "乙", "戊"), ("丁", "丙", "己")]
    assert triples(tmp_path, content, columns={"subject": "丙"}) == [("己", "甲", "丁"), ("己", "乙", "戊")]
    assert triples(tmp_path, content, columns={"subject": "丙", "predicate": "甲", "object": "乙"}) == [
        ("己", "丁", "戊")
    ]
    assert triples(tmp_path, "问,甲,乙,丙\n", columns={"subject": "2", "predicate": "3", "object": "4"}) == [
        ("甲", "乙", "丙")
    ]
    assert triples(tmp_path, CLEAN + "坏行\n", skip_bad_rows=True) == FACTS
    with pytest.raises(InvalidInputError, match="no column '无'"):
        read(tmp_path, content, columns={"subject": "无"})


def test_predicates_and_types_map_onto_the_reserved_ones(tmp_path: Path) -> None:
    content = "s,p,o,subject_type\n石英,简介,一种矿物,Mineral\n石英,subClassOf,矿物,\n石英,备注,无,\n萤石,又称,氟石,\n"
    table, report = read(
        tmp_path,
        content,
        predicates={"简介": "定义", "subClassOf": "属于", "备注": ""},
        types={"Mineral": "GENT"},
        type="X",
    )
    assert [row[1:4] for row in table.rows()] == [
        ("定义", "一种矿物", False),
        ("属于", "矿物", True),
        ("又称", "氟石", False),
    ]
    assert table.types == {"石英": "GENT", "萤石": "X", "矿物": ""}
    assert "又称=别名" in report.hints[0]


def test_relations_are_told_from_attributes(tmp_path: Path) -> None:
    untyped = (
        "s,p,o\n甲,共生,乙\n乙,共生,甲\n乙,共生,丙\n甲,颜色,乙\n乙,颜色,白\n甲,中文名,甲\n甲,别名,乙\n甲,属于,丁\n"
    )
    assert read(tmp_path, untyped)[1].relations == ["共生", "属于"]
    typed = "s,p,o,object_type\n甲,共生,乙,\n乙,产地,丙,GLOC\n甲,定义,乙,GENT\n甲,属于,丁,\n"
    assert read(tmp_path, typed)[0].relations == [False, True, False, True]


def test_a_wide_table(tmp_path: Path) -> None:
    table, report = read(
        tmp_path,
        "地层一览,,,,,,\nNo.,English Name,Chinese Name,Other names,rock,rock,原子序数\n"
        "1,A Fm,甲组,子组、丑组等,砂岩,页岩,1\n2,B Fm,乙组,,灰岩,,2\n3,C Fm,,,,,3\n",
    )
    assert list(table.triples()) == [
        ("甲组", "English Name", "A Fm"),
        ("甲组", "别名", "子组"),
        ("甲组", "别名", "丑组"),
        ("甲组", "rock", "砂岩"),
        ("甲组", "rock", "页岩"),
        ("甲组", "原子序数", "1"),
        ("乙组", "English Name", "B Fm"),
        ("乙组", "rock", "灰岩"),
        ("乙组", "原子序数", "2"),
    ]
    assert [note.line for note in report.notes] == [1, 5]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("矿物,硬度,颜色\n石英,7,无色\n萤石,4,紫色\n", ("石英", "硬度", "7")),
        ("矿物,晶系,光泽\n石英,三方,玻璃\n方解石,三方,玻璃\n刚玉,三方,金刚\n", ("石英", "晶系", "三方")),
        ("山峰,峰顶高程\n珠峰,8848\n乔戈里峰,8611\n", ("珠峰", "峰顶高程", "8848")),
        ("矿物,英文名,硬度\n石英,quartz,7\n萤石,fluorite,4\n", ("石英", "英文名", "quartz")),
        ("省份,矿床名称,矿种,规模\n云南,个旧,锡,大\n湖南,柿竹园,钨,大\n", ("个旧", "省份", "云南")),
        ("name,国家,height\nEtna,意大利,3357\nFuji,日本,3776\n", ("Etna", "国家", "意大利")),
        ("编号,孔深,岩性,备注\nZK01,120,砂岩,\nZK02,80,灰岩,\n", ("ZK01", "孔深", "120")),
        (",名称,2020,2021\n0,甲矿,5,6\n1,乙矿,7,8\n", ("甲矿", "2020", "5")),
        ("名称,属性,值,单位\n珠峰,海拔,8848,米\n", ("珠峰", "海拔", "8848米")),
        ("甲,师从,乙\n丙,师从,丁\n丙,好友,甲\n", ("甲", "师从", "乙")),
        ("('石英', '硬度', 7)\n('萤石', '硬度', 4)\n", ("石英", "硬度", "7")),
        ("省,市,矿点,矿种\n云南,个旧,松树脚,锡\n云南,个旧,老厂,锡\n云南,昆明,东川,铜\n", ("松树脚", "省", "云南")),
        ("岩石,大类,代表\n花岗岩,岩浆岩,石英\n砂岩,沉积岩,长石\n", ("花岗岩", "大类", "岩浆岩")),
        ("硬度,name,中文名\n2,Abelsonite,\n7,Quartz,石英\n", ("Abelsonite", "硬度", "2")),
        ("label,name,硬度\n矿物,石英,7\n", ("石英", "label", "矿物")),
        ("石英 硬度 7\n萤石 硬度 4\n", ("石英", "硬度", "7")),
        ("石英,折射率,1.54\n", ("石英", "折射率", "1.54")),
        ("甲岩体,侵位深度,3km\n乙岩体,围岩,灰岩\n丙岩体,出露面积,30km2\n", ("甲岩体", "侵位深度", "3km")),
        ("样品,孔隙率,渗透率\n甲,12,3\n", ("甲", "孔隙率", "12")),
        ("属性,石英,萤石\n硬度,7,4\n颜色,无色,紫色\n", ("石英", "硬度", "7")),
        ("属性,符号,量纲\n密度,ρ,ML-3\n长度,l,L\n", ("密度", "符号", "ρ")),
        ("名称,海拔,面积\n,m,(km2)\n泰山,1545,426\n", ("泰山", "海拔(m)", "1545")),
        ("名称,别名,颜色,\n石英,,无色,待查\n萤石,氟石,紫色,\n", ("石英", "颜色", "无色")),
        ("名称,颜色,光泽\n,无色,玻璃\n萤石,紫色,油脂\n", ("萤石", "颜色", "紫色")),
        ("名称,密度,硬度\n石英,#DIV/0!,7\n", ("石英", "硬度", "7")),
        ("名称,属于\n石英,矿物；宝石\n", ("石英", "属于", "矿物")),
        ('s,p,o\n"岩芯",别名,"岩心"样\n', ("岩芯", "别名", '"岩心"样')),
        ("s,p,o\nMoho,全名,Mohorovic\u030cic\u0301\uf900\n", ("Moho", "全名", "Mohorovi\u010di\u0107\uf900")),
    ],
)
def test_the_layout_is_inferred(tmp_path: Path, content: str, first: tuple[str, str, str]) -> None:
    assert triples(tmp_path, content)[0] == first


TWO_HEADER_ROWS = [
    ["岩体一览"],
    ["序号", "名称", "化学成分(%)", None, "厚度（m）", None, "产量", None, "产地"],
    [None, None, "SiO2", "FeO", "最大", "最小", 2020, 2021, None],
    [1, "甲", 72, 1.6, 30, 10, 5, 6, "福建"],
    [2, "甲", 72],
    ["合计", None, None, None, None, None, 5, 6, None],
]


@pytest.mark.parametrize(
    "content",
    [csv_text(TWO_HEADER_ROWS), workbook(TWO_HEADER_ROWS, prepare=lambda sheet: sheet.merge_cells("B2:B3"))],
    ids=["csv", "xlsx"],
)
def test_a_header_of_two_rows_and_a_total(tmp_path: Path, content: str | bytes) -> None:
    table, report = read(tmp_path, content)
    assert set(table.subjects) == {"甲"}
    assert dict(zip(table.predicates, table.objects, strict=True)) == {
        "SiO2(%)": "72",
        "FeO(%)": "1.6",
        "最大厚度（m）": "30",
        "最小厚度（m）": "10",
        "产量2020": "5",
        "产量2021": "6",
        "产地": "福建",
    }
    assert [note.line for note in report.notes if note.action == "skipped"] == [1, 6]


def test_edges_find_their_nodes_by_id(tmp_path: Path) -> None:
    edges = write(tmp_path, "source,target,relation\n2,1,含有\n2,3,含有\n", "edges")
    nodes = write(tmp_path, "id,name,硬度\n1,石英,7\n2,花岗岩,\n3,长石,\n", "nodes")
    table, _ = read_source([edges, nodes])
    assert [row[:4] for row in table.rows()] == [
        ("石英", "硬度", "7", False),
        ("花岗岩", "含有", "石英", True),
        ("花岗岩", "含有", "长石", True),
    ]
    assert "If they are ids" in read_source(edges)[1].files[0].inferred[-1]
    with pytest.raises(InvalidInputError, match=r"edges, line 2.*more than one"):
        read_source([edges, nodes, write(tmp_path, "id,name,面积\n1,北京,16410\n", "places")])


def test_a_workbook_keeps_what_it_shows(tmp_path: Path) -> None:
    def prepare(sheet) -> None:
        sheet["C2"].number_format, sheet["C3"].number_format = "000", "# ?/?"
        sheet.merge_cells("A2:A4")

    rows = [HEADER, ["石英", "编号", 7], [None, "份额", 0.5], [None, "密度", 2.65], ["萤石", "硬度", "#N/A"]]
    assert triples(tmp_path, workbook(rows, prepare=prepare)) == [
        ("石英", "编号", "007"),
        ("石英", "份额", "1/2"),
        ("石英", "密度", "2.65"),
    ]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (7.0, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (2.5, "0.00_ ", "2.50"),
        (2.5, "0", "3"),
        (0.185, "0.0%", "18.5%"),
        (1234567.8, "#,##0", "1,234,568"),
        (-5, "0.0;(0.0)", "(5.0)"),
        (-154, '0"米"', "-154米"),
        (8848, 'General"m"', "8848m"),
        (12345, "0.00E+00", "1.23E+04"),
        (3.5, "# ?/?", "3 1/2"),
        (1.5, "?/4", "6/4"),
        (1234567, "000-0000", "123-4567"),
        (12, "[$¥-804]#,##0.00", "¥12.00"),
        (123456, '0\\.0"万"', "123456"),
        (True, "General", "TRUE"),
        (datetime(2024, 1, 2), "m/d", "1/2"),
        (datetime(2024, 1, 2), "mm-dd-yy", "2024-01-02"),
        (datetime(1976, 7, 28, 3, 42), 'yyyy"年"m"月"d"日" h:mm;@', "1976年7月28日 3:42"),
        (datetime(2024, 6, 7), "d-mmm", "7-Jun"),
    ],
)
def test_number_formats(value: object, code: str, text: str) -> None:
    assert displayed(value, code) == text


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("UPLOAD_BYTES", 50, CLEAN),
        ("SOURCE_FACTS", 3, CLEAN),
        ("CELL_CHARS", 10, CLEAN),
        ("NAME_CHARS", 1, CLEAN),
        ("COLUMNS", 2, CLEAN),
        ("UNPACKED_BYTES", 1000, workbook([HEADER, *FACTS])),
        ("DOCUMENT_VALUES", 3, '[["a","硬度","7"]]'),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_limits(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, limit: str, value: int, content: str | bytes) -> None:
    read(tmp_path, content)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TooLargeError, match=f"{value:,}"):
        read(tmp_path, content)
