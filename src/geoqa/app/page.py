"""The web page."""

from fastapi import FastAPI

from geoqa.app.services import Services


def mount_page(app: FastAPI, services: Services) -> None:
    pass
