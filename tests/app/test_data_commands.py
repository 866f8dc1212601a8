"""The data commands."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
import typer
from fastapi import FastAPI
from typer.testing import CliRunner, Result

from geoqa.app.admin import mount_admin
from geoqa.app.data_commands import register
from geoqa.app.services import Services, Worker
from geoqa.app.settings import Settings
from geoqa.core.errors import InvalidInputError
from geoqa.kg import starter
from geoqa.kg.engine import Neo4jAddress
from tests.neo4j_server import run_cypher

Run = Callable[..., Result]
FILES = {
    "bundled": "s,p,o,subject_type\n石英,硬度,6,GENT\n",
    "a.csv": "s,p,o\n萤石,硬度,4\n萤石,硬度,4\n萤石,简介,\x1b[2J一种矿物\n",
    "terms.txt": "石英 30 n\n萤石 4 n\n",
    "graph/edges.csv": ":START_ID,:END_ID,:TYPE\n1,2,属于\n",
    "graph/nodes.csv": ":ID,name\n1,滑石\n2,矿物\n",
}


@pytest.fixture
def geoqa(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Run:
    (tmp_path / "graph").mkdir()
    for name, content in FILES.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GEOQA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(starter, "starter_files", lambda: [tmp_path / "bundled"])
    app = typer.Typer()
    register(app)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def loaded(geoqa: Run) -> dict[str, int]:
    listed = json.loads(geoqa("list --json").stdout)
    return {item["name"]: item["size"] for items in listed.values() for item in items if not item["deleted"]}


def test_import_reports_and_a_dry_run_changes_nothing(geoqa: Run) -> None:
    output = geoqa("import a.csv --dry-run").stdout
    assert all(part in output for part in ("utf-8", "萤石 | 硬度 | 4", "merged, line 3", "简介=定义", "dry run"))
    assert "\x1b" not in output
    assert loaded(geoqa) == {"starter": 1}
    assert (
        json.loads(geoqa("import a.csv --name 甲 --predicate 简介=定义 --json").stdout)["first"][1]["predicate"]
        == "定义"
    )
    assert loaded(geoqa) == {"starter": 1, "甲": 2}


def test_files_find_their_own_names_and_kinds(geoqa: Run) -> None:
    geoqa("import a.csv terms.txt")
    geoqa("import graph/edges.csv graph/nodes.csv")
    assert loaded(geoqa) == {"starter": 1, "a": 2, "graph": 1, "terms": 2}
    assert "replaced" in geoqa("import graph").stdout
    assert geoqa("export terms --dictionary").stdout == "石英\n萤石\n"


@pytest.mark.parametrize(
    ("content", "kind", "size"),
    [
        ("枕状熔岩", "dictionary", 1),
        ("石英\tgent\n", "dictionary", 1),
        ("硬度\tRELA\t抗刻划能力\n", "dictionary", 1),
        ("石英 300 n\n", "dictionary", 1),
        ("term\ttype\n石英\tGENT\n", "dictionary", 1),
        ("石英\n萤石\n", "dictionary", 2),
        ("石英,硬度,7", "source", 1),
        ("名称,频率\n石英,32768\n", "source", 1),
        ("名称,颜色\n石英,白色\n", "source", 1),
        ("石英 硬度 7\n萤石 硬度 4\n", "source", 2),
    ],
)
def test_a_file_of_a_line_or_two_finds_its_kind(geoqa: Run, content: str, kind: str, size: int) -> None:
    Path("short.txt").write_text(content, encoding="utf-8")
    report = json.loads(geoqa("import short.txt --dry-run --json").stdout)
    assert (report["kind"], report["added"]) == (kind, size)


@pytest.mark.parametrize(
    "content", ["石英,7", "石英,7\n萤石,4", "石英、硬度、7\n萤石、硬度、4", "石英很硬。\n滑石很软。"]
)
def test_broken_facts_and_prose_are_not_taken_for_terms(geoqa: Run, content: str) -> None:
    Path("short.txt").write_text(content, encoding="utf-8")
    with pytest.raises(InvalidInputError, match="line 1"):
        geoqa("import short.txt")


def test_what_is_not_data_in_a_folder_is_skipped_and_reported(geoqa: Run, tmp_path: Path) -> None:
    for name in "__init__.py", "README.txt", "map.png", ".DS_Store":
        (tmp_path / "graph" / name).write_text('"""Not, a table', encoding="utf-8")
    for output in geoqa("import graph").stdout, geoqa("check ./graph").stderr:
        assert [name in output for name in ("__init__.py", "README.txt", "map.png", ".DS")] == [True, True, True, False]
    assert loaded(geoqa)["graph"] == 1


def test_delete_restore_and_the_starter_graph(geoqa: Run) -> None:
    geoqa("import terms.txt --dictionary")
    geoqa("delete terms --dictionary")
    geoqa("delete starter --purge")
    assert loaded(geoqa) == {}
    assert "deleted, restorable" in geoqa("list").stdout
    geoqa("restore terms --dictionary")
    geoqa("import --starter")
    assert loaded(geoqa) == {"starter": 1, "terms": 2}


def test_facts_export_and_backup(geoqa: Run, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    geoqa("fact correct 石英 硬度 7")
    geoqa("fact add 石英 产地 东海 --object-type GLOC")
    geoqa("fact add 石英 颜色 黑色")
    geoqa("fact withdraw 石英 颜色 黑色")
    assert geoqa("fact list").stdout.count("\n") == 3
    everything = geoqa("export").stdout
    assert everything.splitlines()[1:] == ["石英,硬度,7,GENT,,", "石英,产地,东海,GENT,GLOC,"]
    geoqa("export -o all.xlsx")
    geoqa("backup saved.zip")

    monkeypatch.setenv("GEOQA_DATA_DIR", str(tmp_path / "elsewhere"))
    geoqa("restore --backup saved.zip")
    assert geoqa("export").stdout == everything
    geoqa("import all.xlsx")
    assert geoqa("export all").stdout == everything


def test_check_fails_on_findings(geoqa: Run) -> None:
    assert geoqa("check starter").exit_code == 0
    result = geoqa("check a.csv")
    assert result.exit_code == 1 and "no type: 萤石" in result.stdout
    geoqa("import graph")
    assert {finding["source"] for finding in json.loads(geoqa("check --json").stdout)} == {"graph"}


def test_an_existing_neo4j_graph(geoqa: Run, neo4j_address: Neo4jAddress, monkeypatch: pytest.MonkeyPatch) -> None:
    run_cypher(neo4j_address, "CREATE (:Mineral {name: '滑石', 硬度: 1})")
    monkeypatch.setenv("GEOQA_IMPORT_PASSWORD", neo4j_address.password or "")
    geoqa(
        f"import --neo4j {neo4j_address.uri} --user {neo4j_address.user} --database {neo4j_address.database} --name n"
    )
    assert "滑石,硬度,1,Mineral" in geoqa("export n").stdout
    assert run_cypher(neo4j_address, "MATCH (n) RETURN count(n)") == [[1]]


@pytest.mark.parametrize(
    "line",
    [
        "import",
        "import absent.csv",
        "import a.csv --starter",
        "export -o x.doc",
        "backup no/such/x.zip",
        "restore",
        "restore --backup a.csv",
    ],
)
def test_a_mistake_gets_a_message(geoqa: Run, line: str) -> None:
    with pytest.raises(InvalidInputError):
        geoqa(line)


def test_help_imports_no_store() -> None:
    code = "import sys, geoqa.app.data_commands; sys.exit(bool({'geoqa.kg.store', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_manual_covers_every_command_option_and_route(tmp_path: Path) -> None:
    manual = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")
    commands, service, settings = typer.Typer(), FastAPI(), Settings(data_dir=tmp_path)
    register(commands)
    store = settings.open_store(starter=False)
    mount_admin(service, Services(settings, store, None, Worker(store)))
    group = typer.main.get_command(commands)
    names = [f"geoqa {name}" for name in group.commands] + list(service.openapi()["paths"])
    names += [option.opts[0] for option in group.commands["import"].params if option.opts[0].startswith("--")]
    assert [name for name in names if name not in manual] == []
