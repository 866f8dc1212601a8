"""Fixtures that every suite shares."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from geoqa.app.settings import Settings
from geoqa.kg.store import Store


@pytest.fixture(params=["embedded"])
def settings(tmp_path: Path) -> Settings:
    return Settings(data_dir=tmp_path / "data", neo4j_uri=None, admin_token=None)


@pytest.fixture
def store(settings: Settings) -> Iterator[Store]:
    store = settings.open_store(starter=False)
    yield store
    store.close()
