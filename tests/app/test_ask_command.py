import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from geoqa.app.cli import app
from geoqa.app.settings import Settings
from geoqa.core.errors import InvalidInputError


def ask(*arguments, **options):
    return CliRunner().invoke(app, ["ask", *map(str, arguments)], **options)


def test_one_question():
    assert ask("石英的硬度是多少").output.startswith("石英的莫氏硬度：7。")
    assert json.loads(ask("石英的硬度是多少", "--json").output)["values"] == ["7"]
    assert ask().exit_code == ask("石英", "--file", "-").exit_code == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    text = '石英的硬度是多少\r\n\r\n {"question": "方解石的硬度是多少", "id": 7} \r\n讲个笑话'
    (tmp_path / "questions.txt").write_bytes(text.encode(encoding))
    replies = [json.loads(line) for line in ask("--file", tmp_path / "questions.txt", "--json").output.splitlines()]
    assert [(each["line"], each["question"], each["values"]) for each in replies] == [
        (1, "石英的硬度是多少", ["7"]),
        (3, "方解石的硬度是多少", ["3"]),
        (4, "讲个笑话", []),
    ]


def test_a_bad_line_spoils_no_other():
    result = ask("--file", "-", input='{"q": 1}\n' + "长" * 201 + "\n石英的硬度\x1b是多少\n")
    assert result.output.splitlines()[4:] == ["石英的硬度 是多少", "  石英的莫氏硬度：7。（据模型编写的入门图谱）"]
    assert str(result.exception) == "the input, line 1: question: Field required. Lines without a reply: 2."


@pytest.mark.parametrize(("content", "cause"), [(None, "cannot be read"), (b"\n", "empty"), (b"a\n\0\n", "line 2")])
def test_a_file_that_cannot_be_used(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "questions.txt").write_bytes(content)
    result = ask("--file", tmp_path / "questions.txt")
    assert isinstance(result.exception, InvalidInputError) and cause in str(result.exception) and not result.output


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GEOQA_KEEP_QUESTIONS", "hunter2"),
        ("GEOQA_KEEP_QUESTIONS_DAYS", "0"),
        ("GEOQA_MAX_WAIT_SECONDS", "nan"),
        ("GEOQA_LOG_FORMAT", "xml"),
        ("GEOQA_CORS_ORIGINS", "example.org"),
        ("GEOQA_CORS_ORIGINS", '["https://example.org"]'),
        ("GEOQA_DATA_DIR", "~no-such-user/data"),
        ("GEOQA_NEO4J_URI", "bolt://neo4j:hunter2@127.0.0.1"),
    ],
)
def test_a_bad_setting_is_named_in_one_line_without_its_value(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInputError, match=f"^{name} cannot be used: .*$") as raised:
        Settings()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], {"numpy", "pydantic", "ladybug", "uvicorn", "asyncio"}),
        (
            ["ask", "石英的硬度"],
            {"fastapi", "uvicorn", "neo4j", "openpyxl", "torch", "pyoxigraph", "pypdfium2", "docx"},
        ),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unneeded):
    command = [sys.executable, "-X", "importtime", "-c", "from geoqa.app.cli import main; main()", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported and not imported & unneeded
