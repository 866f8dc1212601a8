"""Requests generated from the OpenAPI document get replies that the document allows, and never a 500."""

import re
import subprocess

from tests.service import GEOQA, running

TOKEN = "s3cret-token"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis(tmp_path):
    environment = {"GEOQA_DATA_DIR": str(tmp_path / "data"), "GEOQA_ADMIN_TOKEN": TOKEN}
    with (tmp_path / "log").open("ab") as log, running([GEOQA, "serve"], environment, log=log) as service:
        command = [GEOQA.with_name("schemathesis"), "run", f"{service.client.base_url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--request-timeout", "60"]
        command += ["--phases", "examples,coverage,fuzzing", "--max-examples", "10", "--generation-deterministic"]
        command += ["--no-shrink", "--suppress-health-check", "all"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        operations = sum(map(len, service.client.get("/openapi.json").json()["paths"].values()))
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(rf"Tested: {operations}\b", result.stdout), result.stdout
