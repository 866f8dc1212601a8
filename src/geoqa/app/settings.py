"""Settings, read from GEOQA_* environment variables."""

from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

if TYPE_CHECKING:
    from geoqa.kg.engine import Neo4jAddress
    from geoqa.kg.store import Store


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GEOQA_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("geoqa", appauthor=False))
    admin_token: SecretStr | None = None
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"
    model_dir: Path | None = None
    keep_questions: bool = True
    keep_questions_days: int = Field(default=90, ge=1)

    def neo4j_address(self) -> "Neo4jAddress | None":
        from geoqa.kg.engine import Neo4jAddress

        if self.neo4j_uri is None:
            return None
        password = self.neo4j_password.get_secret_value() if self.neo4j_password else None
        return Neo4jAddress(self.neo4j_uri, self.neo4j_user, password, self.neo4j_database)

    def open_store(self, *, starter: bool = True) -> "Store":
        from geoqa.kg.store import open_store

        return open_store(self.data_dir, self.neo4j_address(), starter=starter)
