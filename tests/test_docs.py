"""Every route, setting and command is in the manual."""

import re
from pathlib import Path

import pytest
import typer.main

from geoqa.app import cli
from geoqa.app.api import create_app
from geoqa.app.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def commands(group, prefix):
    for name, command in group.commands.items():
        yield from commands(command, f"{prefix} {name}") if hasattr(command, "commands") else [f"{prefix} {name}"]


def test_routes_settings_and_commands(tmp_path):
    routes = create_app(Settings(data_dir=tmp_path)).openapi()["paths"]
    settings = [f"GEOQA_{name.upper()}" for name in Settings.model_fields]
    names = (*routes, *settings, *commands(typer.main.get_command(cli.app), "geoqa"))
    missing = [name for name in names if not re.search(rf"{re.escape(name)}(?![\w/])", MANUAL)]
    assert not missing, f"The manual lacks {', '.join(missing)}"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
