"""Settings, read from GEOQA_* environment variables."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from geoqa.core.errors import InvalidInputError

if TYPE_CHECKING:
    from geoqa.kg.engine import Neo4jAddress
    from geoqa.kg.store import Store

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+")


def _expanded(path: Path) -> Path:
    """No shell does this for a value in a service file."""
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("its ~ names no home folder") from None


Folder = Annotated[Path, AfterValidator(_expanded)]
_AnyCase = BeforeValidator(lambda word: str(word).strip().lower())


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GEOQA_", env_ignore_empty=True)

    data_dir: Folder = Field(default_factory=lambda: user_data_path("geoqa", appauthor=False))
    admin_token: SecretStr | None = None
    ask_token: SecretStr | None = None
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"
    model_dir: Folder | None = None
    keep_questions: bool = True
    keep_questions_days: int = Field(default=90, ge=1, le=36_500)
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    max_wait_seconds: float = Field(default=1.0, gt=0, le=3600)
    shutdown_seconds: int = Field(default=30, ge=1, le=86_400)
    log_format: Annotated[Literal["auto", "json", "text"], _AnyCase] = "auto"
    access_log: bool = False

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:  # the value is left out, as it may be a secret
            causes = (
                f"GEOQA_{str(each['loc'][0]).upper()} cannot be used: {each['msg'].removeprefix('Value error, ')}."
                for each in error.errors()
            )
            raise InvalidInputError(" ".join(causes)) from None

    @field_validator("neo4j_uri")
    @classmethod
    def _without_credentials(cls, uri: str | None) -> str | None:
        """The driver would refuse them too, but its errors quote the URI."""
        if uri and ("@" in uri or "password" in uri.partition("?")[2].lower()):
            raise ValueError("the user and password belong in GEOQA_NEO4J_USER and GEOQA_NEO4J_PASSWORD")
        return uri and uri.strip()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins(cls, given: str | tuple[str, ...]) -> tuple[str, ...]:
        listed = given.replace(",", " ").split() if isinstance(given, str) else given
        origins = tuple(origin.lower().rstrip("/") for origin in listed)
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("give origins such as https://example.org:8443, with commas between them, or *")
        return origins

    def secrets(self) -> list[str]:
        return [value.get_secret_value().strip() for _, value in self if isinstance(value, SecretStr)]

    def neo4j_address(self) -> Neo4jAddress | None:
        from geoqa.kg.engine import Neo4jAddress

        if self.neo4j_uri is None:
            return None
        password = self.neo4j_password.get_secret_value() if self.neo4j_password else None
        return Neo4jAddress(self.neo4j_uri, self.neo4j_user, password, self.neo4j_database)

    def open_store(self, *, starter: bool = True) -> Store:
        from geoqa.kg.store import open_store

        return open_store(self.data_dir, self.neo4j_address(), starter=starter)
