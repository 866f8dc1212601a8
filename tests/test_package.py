"""geoqa as users install it: from a wheel, from a git URL, and as the Dockerfile does."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from geoqa.app.settings import Settings
from tests.service import running

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")
QUESTION = "青藏高原的简介是什么"

pytestmark = pytest.mark.skipif(not UV.exists(), reason="`make test` installs uv, which builds the wheel")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from only the files that the Dockerfile copies."""
    context = tmp_path_factory.mktemp("context")
    for name in " ".join(re.findall(r"^COPY (?!--)(.+) \S+$", (ROOT / "Dockerfile").read_text(), re.M)).split():
        assert f"!{name}" in (ROOT / ".dockerignore").read_text().split()
        (context / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    run(UV, "build", "--wheel", context)
    return next(context.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Beside the locked dependencies, which must be all that it needs. Returns the `geoqa` command."""
    folder = tmp_path_factory.mktemp("environment")
    run(UV, "venv", "--python", sys.executable, folder)
    run(UV, "pip", "install", "--python", folder, "--require-hashes", "-r", ROOT / "requirements/serve.txt")

    def install(package):
        run(UV, "pip", "install", "--python", folder, "--no-deps", "--reinstall", package)
        run(UV, "pip", "check", "--python", folder)
        return folder / "bin/geoqa"

    return install


def test_the_weights_keep_to_their_budget_and_name_no_build_path(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert 1e6 < sum(each.file_size for each in archive.infolist() if "/weights/" in each.filename) < 30 * 2**20
        assert not any(b"site-packages" in archive.read(name) for name in archive.namelist() if name.endswith(".onnx"))


def test_the_wheel_serves_from_any_folder_without_torch(wheel, install, tmp_path):
    geoqa = install(wheel)
    with running([geoqa, "serve"], {"GEOQA_DATA_DIR": "data"}, cwd=tmp_path) as service:
        assert service.ask(QUESTION).json()["status"] == "answered"
        assert {service.client.get(path).status_code for path in ("/", "/static/main.js", "/docs")} == {200}
    refused = subprocess.run([geoqa, "train", "ner"], capture_output=True, text=True, cwd=tmp_path)
    assert (refused.returncode, "`train` extra" in refused.stderr) == (1, True)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_last_commit_answers_and_writes_only_its_data_folder(install, tmp_path):
    """ONNX Runtime keeps a device identifier in the home folder if its telemetry is on."""
    geoqa, environment = install(f"git+{ROOT.as_uri()}"), {"HOME": str(tmp_path), "GEOQA_DATA_DIR": "data"}
    reply = json.loads(run(geoqa, "ask", "--json", QUESTION, cwd=tmp_path, env=environment))
    assert (reply["status"], reply["intent"]) == ("answered", "definition")
    assert [each.name for each in tmp_path.iterdir()] == ["data"]


def test_compose_passes_on_real_settings_only():
    passed = re.findall(r"^ +GEOQA_(\w+):", (ROOT / "docker-compose.yml").read_text(), re.M)
    assert "ASK_TOKEN" in passed and {name.lower() for name in passed} <= set(Settings.model_fields)
