"""The admin token, and the gate that every /admin request passes before its body is read."""

import logging
import secrets
import tempfile
from pathlib import Path

from filelock import FileLock
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geoqa.app.settings import Settings
from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, StoreUnavailableError

logger = logging.getLogger(__name__)

_PLACEHOLDERS = frozenset(
    {"changeme", "changethis", "replaceme", "password", "yourtoken", "yourtokenhere", "placeholder", "example", "todo"}
)
_FORM_BYTES = 64 * 1024  # what multipart adds around the files


def admin_token(settings: Settings) -> str:
    if settings.admin_token is not None:
        return _checked(settings.admin_token.get_secret_value(), "GEOQA_ADMIN_TOKEN")
    path = settings.data_dir / "admin-token"
    try:
        if not path.exists():
            _create(path)
        token = path.read_text(encoding="utf-8")
    except OSError as error:
        raise StoreUnavailableError(
            f"The admin token cannot be kept in {path}: {error.strerror}. Set GEOQA_ADMIN_TOKEN or GEOQA_DATA_DIR."
        ) from error
    logger.warning("GEOQA_ADMIN_TOKEN is not set. The generated admin token is in %s", path)
    return _checked(token, str(path))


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
        raise InvalidInputError(
            f"{origin} holds a placeholder. Put a random token there, or remove it and one is generated."
        )
    if not (token.isascii() and token.isprintable()):
        raise InvalidInputError(f"{origin} must be printable ASCII, or no client could send it in a header.")
    return token


class AdminGate:
    """Middleware, because FastAPI reads a body before it runs a route's dependencies."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _is_admin(scope):
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode("latin-1"), self._token):
            detail = "Send the admin token, as the header Authorization: Bearer TOKEN."
            await JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
            return

        upload = headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit = limits.UPLOAD_BYTES if upload else limits.ADMIN_BODY_BYTES
        detail = f"{'An upload' if upload else 'A request that is not a multipart upload'} has at most {limit:,} bytes."
        left = limit + (_FORM_BYTES if upload else 0)
        declared = headers.get("content-length", "")
        if declared.isdecimal() and (len(declared) > 18 or int(declared) > left):
            await JSONResponse({"detail": detail}, 413)(scope, receive, send)
            return

        async def counted() -> Message:
            nonlocal left
            message = await receive()
            left -= len(message.get("body", b""))
            if left < 0:
                raise HTTPException(413, detail)
            return message

        await self._app(scope, counted, send)


def _is_admin(scope: Scope) -> bool:
    """Behind a proxy, the path may or may not begin with the prefix that the service is mounted at."""
    paths = (scope["path"], scope["path"].removeprefix(scope.get("root_path", "")))
    return any(f"{path}/".startswith("/admin/") for path in paths)
