"""Text to candidate facts, and their review."""

from fastapi import FastAPI

from geoqa.app.services import Services


def mount_extract(app: FastAPI, services: Services) -> None:
    pass
