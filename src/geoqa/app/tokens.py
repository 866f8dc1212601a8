"""The tokens for /admin and for asking: given in the settings, or generated."""

import logging
import secrets
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

from geoqa.app.settings import Settings
from geoqa.core.errors import InvalidInputError, StoreUnavailableError

logger = logging.getLogger(__name__)

_PLACEHOLDERS = frozenset(
    {"changeme", "changethis", "replaceme", "password", "yourtoken", "yourtokenhere", "placeholder", "example", "todo"}
)


def admin_token(settings: Settings) -> str:
    if settings.admin_token is not None:
        return _checked(settings.admin_token.get_secret_value(), "GEOQA_ADMIN_TOKEN")
    path = settings.data_dir / "admin-token"
    try:
        if not path.exists():
            _create(path)
        token = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise StoreUnavailableError(
            f"The admin token cannot be kept in {path}: {error.strerror}. Set GEOQA_ADMIN_TOKEN or GEOQA_DATA_DIR."
        ) from error
    _announce(path)
    return _checked(token, str(path))


def asking_tokens(settings: Settings) -> list[str]:
    """Empty if anyone may ask."""
    if settings.ask_token is None:
        return []
    tokens = [_checked(settings.ask_token.get_secret_value(), "GEOQA_ASK_TOKEN"), admin_token(settings)]
    if tokens[0] == tokens[1]:
        raise InvalidInputError("GEOQA_ASK_TOKEN is the admin token, so whoever may ask could delete. Choose another.")
    return tokens


@cache
def _announce(path: Path) -> None:
    logger.warning("GEOQA_ADMIN_TOKEN is not set. The generated admin token is in %s", path)


def _create(path: Path) -> None:
    """Workers start together: one token must win, and none may read it half written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # mode 0600
                draft.write(secrets.token_urlsafe(32) + "\n")
            Path(draft.name).replace(path)


def _checked(token: str, origin: str) -> str:
    token = token.strip()
    letters = "".join(filter(str.isalnum, token.lower()))
    if not token or letters in _PLACEHOLDERS or token.lower() in ("admin", "token", "<token>"):
        raise InvalidInputError(f"{origin} holds a placeholder. Put a random token there, or remove it.")
    if not (token.isascii() and token.isprintable()):
        raise InvalidInputError(f"{origin} must be printable ASCII, or no client could send it in a header.")
    return token
