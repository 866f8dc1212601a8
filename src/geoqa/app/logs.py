"""The service's log: an event a line, as JSON or as text, with no secret and no question in it."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Iterable
from datetime import UTC, datetime

from geoqa.app.settings import Settings
from geoqa.core.printable import blanked

_FIELDS = ("method", "route", "status", "ms")  # what `extra` may add to an event
_CREDENTIALS = re.compile(r"(?<=://)\S*@")
_SHORTEST_SECRET = 8  # a shorter one occurs by chance, as neo4j does, and striking it out would give it away


class Formatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str], *, as_json: bool) -> None:
        super().__init__()
        self._secrets = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), self._redacted(record.getMessage().strip())
        fields = {name: getattr(record, name) for name in _FIELDS if hasattr(record, name)}
        if record.exc_info and (error := record.exc_info[1]):
            # Where, but not the exception's own message, which may quote a question: KeyError('石英').
            frames = traceback.extract_tb(error.__traceback__)
            fields |= {"error": type(error).__name__, "stack": [f"{f.filename}:{f.lineno} {f.name}" for f in frames]}
        if self._as_json:
            source = record.name.removesuffix(".error")  # uvicorn logs everything under that name
            event = {"time": time, "level": level, "logger": source, "pid": record.process, "message": message}
            return json.dumps(event | fields)
        stack = fields.pop("stack", [])
        line = " ".join([time, level, message, *(f"{name}={value}" for name, value in fields.items())])
        return "\n    ".join([blanked(line), *stack])

    def _redacted(self, message: str) -> str:
        for secret in self._secrets:
            message = message.replace(secret, "***")
        return _CREDENTIALS.sub("***@", message)


def configure(settings: Settings) -> None:
    """Other libraries stay at warnings: below that, database drivers log the parameters of queries."""
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings.secrets(), as_json=as_json))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in "geoqa", "uvicorn":
        logging.getLogger(name).setLevel(logging.INFO)
