"""Flags, and what admins learn from the questions."""

from collections.abc import Callable

from fastapi import FastAPI

from geoqa.app.services import Services
from geoqa.qa.reply import Reply

Record = Callable[[str, Reply], None]


def mount_usage(app: FastAPI, services: Services) -> Record:
    """Returns what /ask calls with each question and its reply."""
    return lambda question, reply: None
