import os

import pytest

from orchestrator import Message, Session
from orchestrator.project.modules import settings
from tests.lab.module_server import ModuleServer


@pytest.fixture
def server(tmp_path):
    with ModuleServer(tmp_path / "served") as server:
        yield server


class Project:
    """Installs in this process, which is quicker than the command."""

    def __init__(self, orch):
        self.folder, self.write = orch.project, orch.write
        self.warnings = []

    def _session(self):
        self.warnings.clear()
        return Session(
            self.folder,
            on_event=lambda it: isinstance(it, Message) and self.warnings.append(it.text),
        )

    def install(self, puppetfile=None, **flags):
        """Each module's status, or its error."""
        if puppetfile is not None:
            self.write("Puppetfile", puppetfile)
        with self._session() as session:
            self.document = session.module_install(**flags)
        return {it["name"]: it["error"] or it["status"] for it in self.document["modules"]}

    def show(self):
        with self._session() as session:
            return session.module_show()

    def versions(self):
        return {it["name"]: it["version"] for it in self.show()["modules"]}

    def read(self, path):
        return (self.folder / path).read_text()


@pytest.fixture
def project(orch, server, monkeypatch):
    """Whatever a test leaves out, no Forge but the one on loopback can be meant."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("XDG_", "GIT_", "ORCH_", "BOLT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(orch.home))
    monkeypatch.setattr(settings, "PUBLIC_FORGE", server.url)
    orch.env["ORCH_FORGE_URL"] = server.url
    return Project(orch)
