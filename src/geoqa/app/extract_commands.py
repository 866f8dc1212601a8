"""`geoqa extract` and `geoqa review`."""

import typer


def register(app: typer.Typer) -> None:
    pass
