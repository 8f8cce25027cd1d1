import textwrap
from pathlib import Path

import pytest

from orchestrator.inventory.loading import load_inventory
from orchestrator.project import settings


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """An empty current directory, cut off from this machine's Bolt settings."""
    directory = tmp_path / "project"
    directory.mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("BOLT_PROJECT", raising=False)
    monkeypatch.delenv("BOLT_INVENTORY", raising=False)
    monkeypatch.setattr(settings, "SYSTEM_DEFAULTS", tmp_path / "system-defaults.yaml")
    return directory


@pytest.fixture
def write():
    def write(path, text=""):
        file = Path(path).expanduser()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))
        return file

    return write


@pytest.fixture
def select(write):
    """`select(inventory_text, *selectors)`, by default `all`."""

    def select(text, *selectors, flags=None, stray=()):
        write("inventory.yaml", text)
        inventory = load_inventory(settings.find_project(), None, flags)
        return inventory.select(selectors or ["all"], stray)

    return select
