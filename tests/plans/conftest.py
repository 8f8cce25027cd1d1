import textwrap

import pytest

from orchestrator import Message, OrchError, Session

INVENTORY = """
config: {transport: local}
groups:
  - name: web
    vars: {tier: front}
    targets: [{uri: a, alias: one, facts: {rack: {row: 1}}, features: [fast]}, b]
  - {name: db, vars: {tier: back, port: 5432}, targets: [c]}
  - {name: none, targets: []}
"""


class Plans:
    """Runs the body of a plan in this process, on the local targets a, b and c."""

    def __init__(self, orch):
        self.write, self.project = orch.write, orch.project
        self.said, self.answers = [], []
        self.write("bolt-project.yaml", "name: site\n")
        self.write("inventory.yaml", INVENTORY)

    def __call__(self, body):
        body = textwrap.dedent(body).strip()
        self.write("plans/init.pp", f"plan site() {{ $here = '{self.project}' {body} }}")
        return self.run("site")

    def run(self, name, **params):
        with Session(self.project, on_event=self._hear, ask=self._answer) as session:
            result = session.plan(name, params)
        if result.error:
            raise OrchError(result.error.message, kind=result.error.kind)
        return result.value

    def _hear(self, event):
        if isinstance(event, Message):
            self.said.append((event.level, event.text))

    def _answer(self, _question):
        return self.answers.pop(0) if self.answers else None


@pytest.fixture
def plan(orch, monkeypatch):
    monkeypatch.setenv("HOME", str(orch.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    return Plans(orch)
