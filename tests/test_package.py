import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.skipif(not UV.exists(), reason="`make test` installs uv, which builds the wheel")
def test_the_wheel_answers_from_any_folder_without_torch(tmp_path):
    run(UV, "build", "--wheel", "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert sum(each.file_size for each in archive.infolist() if "/weights/" in each.filename) < 22e6
        assert not any(b"site-packages" in archive.read(name) for name in archive.namelist() if name.endswith(".onnx"))
    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    run(UV, "pip", "install", "--python", tmp_path / "env", "-c", ROOT / "requirements/serve.txt", wheel)
    geoqa = tmp_path / "env/bin/geoqa"
    reply = json.loads(run(geoqa, "ask", "--json", "青藏高原的简介是什么", cwd=tmp_path))
    assert (reply["status"], reply["intent"]) == ("answered", "definition")
    refused = subprocess.run([geoqa, "train", "ner"], capture_output=True, text=True, cwd=tmp_path)
    assert (refused.returncode, "`train` extra" in refused.stderr) == (1, True)
