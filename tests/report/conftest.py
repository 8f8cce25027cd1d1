import json

import pytest

from orchestrator import Session


@pytest.fixture
def site(orch, monkeypatch, tmp_path):
    """`site(names)` gives a session on local targets."""
    monkeypatch.setenv("HOME", str(orch.home))
    orch.env["ORCH_HISTORY"] = str(tmp_path / "store")
    monkeypatch.setenv("ORCH_HISTORY", orch.env["ORCH_HISTORY"])
    orch.write("bolt-project.yaml", "name: site")

    def session(*targets):
        inventory = {"targets": targets, "config": {"transport": "local"}}
        orch.write("inventory.yaml", json.dumps(inventory))
        return Session(orch.project)

    return session
