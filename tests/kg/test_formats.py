"""JSON, RDF, neo4j-admin files and dictionaries; exports that read back; and noise that never crashes a reader."""

import csv
import io
import json
import struct
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.kg import stored
from geoqa.kg.export import FORMATS, HEADER, write_dictionary
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers import read_dictionary, read_source
from geoqa.kg.readers.number_format import displayed
from geoqa.kg.table import FactTable
from tests.kg.helpers import csv_text, read, triples, write

FACTS = {("石英", "硬度", "7.0"), ("石英", "属于", "矿物"), ("萤石", "属于", "矿物")}
JSON_FORMS = {
    "triples": '[{"s":"石英","p":"硬度","o":7.0},'
    '{"o":"矿物","s":"石英","p":"属于"},{"s":"萤石","p":"属于","o":["矿物"]}]',
    "arrays": '[\n["石英","硬度",7.0],\n["石英","属于","矿物"],\n["萤石","属于","矿物"]\n]',
    "wrapped": '{"code":0,"data":{"rows":[{"id":1,"name":"石英","硬度":7.0,"属于":"矿物"},'
    '{"id":2,"name":"萤石","属于":"矿物"}]}}',
    "keyed": '{"石英":{"硬度":7.0,"属于":["矿物"]},"萤石":{"属于":{"name":"矿物"},"硬度":null}}',
    "lines": '{"名称":"石英","properties":{"硬度":7.0,"属于":"矿物"}}\n\n{"名称":"萤石","属于":"矿物","硬度":NaN}\n',
    "spo lists": '{"text":"…","spo_list":[["石英","硬度","7.0"],["石英","属于","矿物"]]}\n'
    '{"spo_list":[["萤石","属于","矿物"]]}',
    "nodes and edges": """{"nodes":[{"id":1,"name":"石英","硬度":7.0},{"id":2,"name":"萤石"},{"id":3,"name":"矿物"}],
        "links":[{"source":1,"target":3,"label":"属于"},{"source":2,"target":3,"relation":"属于"}]}""",
    "pairs": '[{"entity":"石英","avp":[["硬度",7.0],["属于","矿物"]]},'
    '{"entity":"萤石","info":[{"key":"属于","value":"矿物"}]}]',
    "pandas columns": '{"名称":{"0":"石英","1":"萤石"},"硬度":{"0":7.0,"1":null},"属于":{"0":"矿物","1":"矿物"}}',
    "pandas split": '{"columns":["名称","硬度","属于"],"data":[["石英",7.0,"矿物"],["萤石",null,"矿物"]]}',
    "apoc": """{"type":"node","id":"0","labels":["M"],"properties":{"name":"石英","硬度":7.0}}
        {"type":"node","id":"1","labels":["M"],"properties":{"name":"萤石"}}
        {"type":"node","id":"2","labels":["C"],"properties":{"name":"矿物"}}
        {"type":"relationship","id":"0","label":"属于","start":{"id":"0"},"end":{"id":"2"}}
        {"type":"relationship","id":"1","label":"属于","start":{"id":"1"},"end":{"id":"2"}}""",
}
TURTLE = """# minerals
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:quartz a :Mineral ; :hardness 7.0 ; rdfs:label "Quartz"@en, "石 英"@zh, "Quarz"@de ; skos:altLabel "水晶"@zh ;
    skos:definition "A mineral"@en, "一种矿物"@zh-CN ; :foundIn :%E4%B8%9C%E6%B5%B7 ; :density [ :value "2.65" ] .
:Mineral a owl:Class ; rdfs:label "矿物"@zh ; rdfs:subClassOf :Thing, [ a owl:Restriction ] .
:hardness a owl:DatatypeProperty ; rdfs:label "硬度"@zh .
"""
NODES = "id:ID(M),name,colours:string[],x:IGNORE,:LABEL\n1,石英,无色;白色,0,Mineral;Thing\n2,萤石,,0,Mineral\n"


def scel(*groups: list[str]) -> bytes:
    def field(data: bytes) -> bytes:
        return struct.pack("<H", len(data)) + data

    head = (b"\x40\x15\0\0DCS\1".ljust(0x120, b"\0") + struct.pack("<I", len(groups))).ljust(0x1540, b"\0")
    body = struct.pack("<IH", 1, 0) + field("a".encode("utf-16-le"))
    for terms in groups:
        body += struct.pack("<H", len(terms)) + field(b"\0\0")
        body += b"".join(field(term.encode("utf-16-le")) + field(bytes(10)) for term in terms)
    return head + body


def exported(table: FactTable, name: str) -> bytes:
    out = io.BytesIO()
    FORMATS[name].write(table, out)
    return out.getvalue()


@pytest.mark.parametrize("form", JSON_FORMS)
def test_json(tmp_path: Path, form: str) -> None:
    assert set(triples(tmp_path, JSON_FORMS[form])) == FACTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"s":"a","p":"b","o":"c"},\n{"s":}]', "line 3.*not valid JSON"),
        ('{"s":"a","p":"b","o":"c"}\n{"s":"a"\n', "line 2.*not valid JSON"),
        ('[{"s":"a","p":"b","o":"c"},{"s":"a","p":"b","o":"\\ud800"}]', "record 2.*not text"),
        ("[" * 500_000, "nested too deeply"),
        ('{"name":"a","p":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("[]", "no facts"),
        (TURTLE + ":a :b .", "line 8.*not valid Turtle"),
        (":START_ID,:END_ID,:TYPE\n1,2,r\n", "node files"),
        (scel(["石英"]), "as a dictionary"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_refusals(tmp_path: Path, content: str | bytes, message: str) -> None:
    with pytest.raises(InvalidInputError, match=message):
        read(tmp_path, content)


def test_turtle_is_read_by_its_chinese_labels(tmp_path: Path) -> None:
    table, report = read(tmp_path, TURTLE.encode("gbk"), predicates={"foundIn": "产地"})
    assert {row[:4] for row in table.rows()} == {
        ("石英", "属于", "矿物", True),
        ("石英", "硬度", "7.0", False),
        ("石英", "英文名", "Quartz", False),
        ("石英", "别名", "水晶", False),
        ("石英", "定义", "一种矿物", False),
        ("石英", "产地", "东海", True),
        ("石英", "density.value", "2.65", False),
        ("矿物", "属于", "Thing", True),
    }
    assert (table.types["石英"], report.skipped) == ("矿物", 1)


def test_a_nested_entity_keeps_its_own_facts(tmp_path: Path) -> None:
    table, report = read(tmp_path, '{"name":"花岗岩","组成":[{"name":"石英","硬度":7}]}')
    assert list(table.triples()) == [("花岗岩", "组成", "石英"), ("石英", "硬度", "7")]
    assert report.relations == ["组成"]


def test_n_triples(tmp_path: Path) -> None:
    content = (
        '<urn:x:q> <urn:x:硬度> "7" .\n<urn:x:q> <http://www.w3.org/2000/01/rdf-schema#label> "\\u77F3\\u82F1"@zh .\n'
    )
    assert triples(tmp_path, content) == [("石英", "硬度", "7")]


def test_neo4j_admin_files_in_any_order(tmp_path: Path) -> None:
    files = {
        "header": ":START_ID(M),:END_ID(R),:TYPE\n",
        "edges": "1,1,found_in\n2,9,found_in\n",
        "minerals": NODES,
        "rocks": ":ID(R);名称\n1;花岗岩\n",
    }
    table, report = read_source([write(tmp_path, content, name) for name, content in files.items()])
    assert list(table.triples()) == [
        ("石英", "colours", "无色"),
        ("石英", "colours", "白色"),
        ("石英", "found_in", "花岗岩"),
    ]
    assert table.types == {"石英": "Mineral", "萤石": "Mineral", "花岗岩": "R"}
    assert [(note.file, note.line) for note in report.notes] == [("edges", 2)]


def test_the_csv_that_apoc_exports(tmp_path: Path) -> None:
    table, _ = read(
        tmp_path,
        "_id,_labels,name,硬度,_start,_end,_type\n0,:Mineral:Gem,石英,7,,,\n1,:Rock,花岗岩,,,,\n,,,,1,0,含有\n",
    )
    assert list(table.triples()) == [("石英", "硬度", "7"), ("花岗岩", "含有", "石英")]
    assert table.types == {"石英": "Mineral", "花岗岩": "Rock"}


UNTYPED = {"石英": "", "枕状 熔岩": "", "浸出": ""}
TYPED = {"石英": "GENT", "枕状 熔岩": "", "浸出": "RELA"}
DICTIONARIES = {
    "a term a line": ("# 注释\n石英\n\n枕状 熔岩\n浸出\n石英\n", UNTYPED),
    "jieba": ("石英 30 n\n枕状 熔岩 5\n浸出 v\n", UNTYPED),
    "thuocl": ("\ufeff石英 \t 30\r枕状 熔岩\t5\r浸出\t1", UNTYPED),
    "scel": (scel(["石英", "枕状 熔岩"], ["浸出"]), UNTYPED),
    "json": (json.dumps(list(UNTYPED)), UNTYPED),
    "tsv": ("石英\tgent\n枕状 熔岩\n浸出\tRELA\n".encode("gbk"), TYPED),
    "type first": ("GENT\t石英\t30\n\t枕状 熔岩\t2\nRELA\t浸出\t1\n", TYPED),
    "types late in the file": ("枕状 熔岩\n" * 600 + "石英\tGENT\n浸出\tRELA\n", TYPED),
    "spaces": ("石英 GENT\n枕状 熔岩\n浸出 RELA\n", TYPED),
    "csv": ("石英,GENT\n枕状 熔岩,\n浸出,RELA\n", TYPED),
    "full-width types": ("```\n石英,ＧＥＮＴ\n枕状 熔岩,\n浸出,rela.\n```\n", TYPED),
    "a stray tab": ("石英,GENT\n枕状 熔岩\t,\n浸出,RELA\n", TYPED),
    "rime": ("石英\tshi ying\t9\n枕状熔岩\tzhen zhuang rong yan\t1\n", {"石英": "", "枕状熔岩": ""}),
    "sogou text": ("'shi'ying 石英\n'jin'chu 浸出\n", {"石英": "", "浸出": ""}),
    "header": ("术语表\n序号,类型,术语\n1,GENT,石英\n2,,枕状 熔岩\n3,RELA,浸出\n", TYPED),
    "json object": (json.dumps(TYPED), TYPED),
    "one term with a comma": ("1,3-丁二烯\n", {"1,3-丁二烯": ""}),
    "two terms, one with a comma": ("2,4-滴\n石英\n", {"2,4-滴": "", "石英": ""}),
    "a frequency after a digit": ("碳14,30\n", {"碳14": ""}),
    "english": (
        "pillow lava\n2,4-D\nZone 3\nmarl\ntill\n",
        dict.fromkeys(["pillow lava", "2,4-D", "Zone 3", "marl", "till"], ""),
    ),
}


@pytest.mark.parametrize("form", DICTIONARIES)
def test_dictionaries(tmp_path: Path, form: str) -> None:
    content, terms = DICTIONARIES[form]
    dictionary, _ = read_dictionary("d", write(tmp_path, content))
    assert dictionary.terms == terms
    out = io.BytesIO()
    write_dictionary(dictionary, out)
    assert read_dictionary("d", write(tmp_path, out.getvalue()))[0].terms == terms


def test_a_dictionary_has_aliases_a_default_type_and_reads_back(tmp_path: Path) -> None:
    content = "石英\t\t水晶、硅石\n=1+1\t我的类型\t2,4-D,水晶\t-甲\n"
    dictionary, _ = read_dictionary("d", write(tmp_path, content), ReadOptions(type="GENT"))
    assert dictionary.terms == {"石英": "GENT", "=1+1": "我的类型"}
    assert dictionary.aliases == {"水晶": ["石英", "=1+1"], "硅石": ["石英"], "2,4-D": ["=1+1"], "-甲": ["=1+1"]}
    out = io.BytesIO()
    write_dictionary(dictionary, out)
    assert b"\n=" not in out.getvalue()
    again, _ = read_dictionary("d", write(tmp_path, out.getvalue()))
    assert (again.terms, again.aliases) == (dictionary.terms, dictionary.aliases)


@pytest.mark.parametrize(
    ("content", "message"),
    [("\n\n", "empty"), ("石英\tGENT\n\tGENT\n", "line 2.*empty"), (scel(["石英", "萤石"])[:-15], "term 2.*cut short")],
)
def test_a_bad_dictionary_is_refused(tmp_path: Path, content: str | bytes, message: str) -> None:
    with pytest.raises(InvalidInputError, match=message):
        read_dictionary("d", write(tmp_path, content))


PIECES = [
    "石英",
    "a",
    "=",
    "+",
    "-",
    "@",
    "'",
    '"',
    ",",
    ";",
    "\t",
    "\n",
    " ",
    "\\",
    "#N/A",
    "007",
    "<",
    "%41",
    "𠀀",
    "_x000A_",
]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(str.strip)
ROWS = st.lists(
    st.tuples(
        TEXT,
        TEXT | st.sampled_from(["属于", "别名", "label", "subClassOf"]),
        TEXT,
        TEXT | st.just(""),
        st.sampled_from(["", "GENT", "ENTITY"]),
        TEXT | st.just(""),
    ),
    min_size=1,
    max_size=6,
)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=60)
@given(rows=ROWS)
def test_an_export_reads_back_the_same(tmp_path: Path, name: str, rows: list[tuple[str, ...]]) -> None:
    table, _ = read(tmp_path, csv_text([HEADER, *rows, ("孤立", "", "", "ENTITY", "", "")]), encoding="utf-8")
    assert stored.load_table(stored.dump_table(table)) == table
    assert read(tmp_path, exported(table, name))[0] == table


def test_a_version_that_could_not_be_read_back_is_not_stored(monkeypatch: pytest.MonkeyPatch) -> None:
    table = FactTable(["a", "b", "c"], ["p"] * 3, ["o"] * 3, [False] * 3, [""] * 3, dict.fromkeys("abc", ""))
    monkeypatch.setattr(stored, "_SLICE", 2)
    assert stored.load_table(stored.dump_table(table)) == table
    monkeypatch.setattr(limits, "STORED_BYTES", 100)
    with pytest.raises(TooLargeError):
        stored.dump_table(table)


def test_no_exported_cell_is_a_formula(tmp_path: Path) -> None:
    table, _ = read(tmp_path, csv_text([HEADER, ("=A1", "+A1", "-A1", "@A1", "", "=A2")]))
    assert list(csv.reader(io.StringIO(exported(table, "csv").decode())))[1] == [
        "'=A1",
        "'+A1",
        "'-A1",
        "'@A1",
        "",
        "'=A2",
    ]
    cells = [cell for cell in load_workbook(io.BytesIO(exported(table, "xlsx"))).active[2] if cell.value]
    assert [(cell.value, cell.data_type) for cell in cells] == [(v, "s") for v in ("=A1", "+A1", "-A1", "@A1", "=A2")]


SEEDS = [
    *(
        text.encode()
        for text in (*JSON_FORMS.values(), TURTLE, NODES, "名称,硬度,硬度\n石英,7,8\n", "s\tp\to\na\tb\tc\n")
    ),
    *(content if isinstance(content, bytes) else content.encode() for content, _ in DICTIONARIES.values()),
    *(exported(FactTable(["a"], ["b"], ["c"], [False], ["d"], {"a": ""}), name) for name in FORMATS),
]
EDITS = st.tuples(
    st.floats(0, 1),
    st.integers(0, 12),
    st.binary(max_size=2) | st.sampled_from([*b'" , \n \t [] {} : null 1 \\'.split(b" "), b""]),
)
OPTIONS = st.builds(
    ReadOptions,
    layout=st.sampled_from([None, None, "triples", "wide"]),
    header=st.sampled_from([None, None, True, False]),
    columns=st.dictionaries(
        st.sampled_from(["subject", "object", "citation"]),
        st.sampled_from(["1", "3", "9", "0", "name", ""]),
        max_size=2,
    ),
)
JSON_KEYS = ["name", "id", "s", "p", "o", "nodes", "edges", "source", "target", "type", "data", "spo_list", "term", ""]
JSON_VALUES = st.recursive(
    st.sampled_from([None, True, 1, "", "a", "石英", "node"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(JSON_KEYS), inner, max_size=4),
    max_leaves=12,
)


def read_or_refuse(path: Path, options: ReadOptions) -> None:
    with suppress(InvalidInputError):
        table, report = read_source(path, options)
        assert table.linked_entities() <= set(table.types) and all(map(all, table.triples()))
        assert stored.load_table(stored.dump_table(table)) == table and report.added == len(table)
    with suppress(InvalidInputError):
        dictionary, _ = read_dictionary("d", path, options)
        assert stored.load_dictionary("d", stored.dump_dictionary(dictionary)).terms == dictionary.terms


@settings(max_examples=500)
@given(seed=st.sampled_from(SEEDS), edits=st.lists(EDITS, max_size=3), options=st.just(ReadOptions()) | OPTIONS)
def test_a_mangled_file_is_read_or_refused(tmp_path: Path, seed: bytes, edits: list, options: ReadOptions) -> None:
    for share, cut, inserted in edits:
        position = int(share * len(seed))
        seed = seed[:position] + inserted + seed[position + cut :]
    read_or_refuse(write(tmp_path, seed), options)


@settings(max_examples=300)
@given(documents=st.lists(JSON_VALUES, min_size=1, max_size=2))
def test_any_json_is_read_or_refused(tmp_path: Path, documents: list[object]) -> None:
    read_or_refuse(write(tmp_path, "\n".join(map(json.dumps, documents))), ReadOptions())


@settings(max_examples=300)
@given(
    rows=st.lists(
        st.lists(st.sampled_from(["", "1", "2", "名称", "硬度", "石英", "关系", "值", "id", ":ID", "²"]), max_size=5),
        max_size=5,
    ),
    options=st.just(ReadOptions()) | OPTIONS,
)
def test_any_table_is_read_or_refused(tmp_path: Path, rows: list[list[str]], options: ReadOptions) -> None:
    read_or_refuse(write(tmp_path, csv_text(rows)), options)


@settings(max_examples=300)
@given(
    value=st.integers() | st.floats() | st.datetimes() | st.times(),
    code=st.text('0#?.,/%;"\\_[]$E+ymdhs 米', max_size=8),
)
def test_any_number_format_gives_text(value: object, code: str) -> None:
    assert isinstance(displayed(value, code), str)


@pytest.mark.parametrize(
    ("pattern", "facts", "fact"),
    [
        ("agriculture/*", 4943, ("密度板", "别名", "纤维板")),
        ("neo4j-stock/*", 11091, ("金枫酒业", "code", "600616")),
        ("soil-mechanics/*", 1745, ("第1章 土的物理性质与工程分类", "包含", "1.1 土的形成")),
        ("strakg/Instances.csv", 17626, ("大峪沟(岩)组", "rock", "片岩")),
        ("strakg/Location.csv", 236, ("河北省", "capital", "石家庄市")),
        ("xlsx/*", 863, ("董必武", "出生时间", "1886年")),
    ],
)
def test_public_sources(shared_data: Path, pattern: str, facts: int, fact: tuple[str, str, str]) -> None:
    table, _ = read_source(sorted((shared_data / "import").glob(pattern)))
    assert len(table) == facts and fact in set(table.triples())


@pytest.mark.parametrize(("pattern", "terms"), [("sogou/*.scel", 14521), ("sogou/*.txt", 5000), ("thuocl/*", 4999)])
def test_public_dictionaries(shared_data: Path, pattern: str, terms: int) -> None:
    dictionary, _ = read_dictionary("d", sorted((shared_data / "import").glob(pattern)))
    assert len(dictionary.terms) == terms and not any(dictionary.terms.values())
