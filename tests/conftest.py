"""Fixtures that every suite shares."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from pydantic import SecretStr

from geoqa.app.settings import Settings
from geoqa.kg.engine import Neo4jAddress
from geoqa.kg.store import Store
from tests import neo4j_server as servers

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """No test can reach the developer's own data folder or database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("GEOQA_") and not name.startswith("GEOQA_TEST_"):
                patch.delenv(name)
        patch.setenv("GEOQA_DATA_DIR", str(tmp_path_factory.mktemp("default-data")))
        yield


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[servers.Neo4jServer]:
    """A server of the tests' own, which they may kill and freeze."""
    if servers.external_address() is not None:
        pytest.skip("this test stops the server, and GEOQA_TEST_NEO4J_URI names one that it did not start")
    if missing := servers.missing_programs():
        reason = f"the Neo4j tests need Java and Maven; not found: {', '.join(missing)}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with servers.running_server(tmp_path_factory.mktemp("neo4j"), servers.SHORT_LIVED) as server:
        yield server


@pytest.fixture
def neo4j_address(request: pytest.FixtureRequest) -> Neo4jAddress:
    """An empty database."""
    address = servers.external_address()
    if address is None:
        server: servers.Neo4jServer = request.getfixturevalue("neo4j_server")
        server.start()
        address = server.address
    servers.empty(address)
    return address


@pytest.fixture(params=["embedded", "neo4j"])
def settings(request: pytest.FixtureRequest, tmp_path: Path) -> Settings:
    """An empty store, on each engine in turn."""
    if request.param == "embedded":
        return Settings(data_dir=tmp_path / "data")
    address: Neo4jAddress = request.getfixturevalue("neo4j_address")
    return Settings(
        data_dir=tmp_path / "data",
        neo4j_uri=address.uri,
        neo4j_user=address.user,
        neo4j_password=SecretStr(address.password or ""),
        neo4j_database=address.database,
    )


@pytest.fixture
def store(settings: Settings) -> Iterator[Store]:
    """Without the starter graph."""
    store = settings.open_store(starter=False)
    yield store
    store.close()


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """Public data sets, which are not in the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not here")
    return folder
