"""Settings, read from GEOQA_* environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GEOQA_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("geoqa", appauthor=False))
    admin_token: SecretStr | None = None
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"
    model_dir: Path | None = None
