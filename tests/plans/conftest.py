import textwrap

import pytest
import trio

from orchestrator.fleet.events import Observers
from orchestrator.fleet.rollout import Rollout
from orchestrator.inventory.loading import load_inventory
from orchestrator.inventory.project import find_project
from orchestrator.plans.data import to_data
from orchestrator.plans.executor import Audience, Executor, Rules, StepObserver
from orchestrator.plans.runtime import PlanRuntime
from orchestrator.plans.yaml_plan import YamlPlan
from transports.connector import open_connector

INVENTORY = """
config: {transport: local}
groups:
  - name: web
    vars: {tier: front}
    targets: [{uri: a, alias: one, facts: {rack: {row: 1}}, features: [fast]}, b]
  - {name: db, vars: {tier: back, port: 5432}, targets: [c]}
  - {name: none, targets: []}
"""


class Unwatched(Observers, StepObserver):
    def ended(self, results):
        pass


class Plans(Audience):
    """Runs the body of a plan in this process, on the local targets a, b and c."""

    def __init__(self, orch):
        self.write, self.project = orch.write, orch.project
        self.said, self.answers = [], []
        self.write("bolt-project.yaml", "name: site\n")
        self.write("inventory.yaml", INVENTORY)

    def __call__(self, body):
        body = textwrap.dedent(body).strip()
        self.write("plans/init.pp", f"plan site() {{ $here = '{self.project}' {body} }}")
        project = find_project(self.project)
        runtime = PlanRuntime(project, load_inventory(project), YamlPlan)

        async def run():
            rules = Rules(10, None, lambda action: (action, Rollout(0, None, None)))
            runtime.executor = executor = Executor(rules, self)
            async with open_connector(ask_secret=None) as connector:
                return await executor.run(
                    lambda: runtime.run(runtime.find("site"), {}),
                    lambda target: connector.connect(target.options),
                )

        return to_data(trio.run(run))

    def say(self, level, text):
        self.said.append((level, text))

    def ask(self, prompt, *, secret):
        return self.answers.pop(0) if self.answers else None

    def step_began(self, action, targets, description):
        return Unwatched()


@pytest.fixture
def plan(orch):
    return Plans(orch)
