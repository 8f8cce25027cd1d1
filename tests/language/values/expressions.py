"""Evaluates one expression, for tests that need no Puppet."""

from orchestrator.language.environment import Environment


def evaluate(expression, definitions=""):
    code = f"{definitions}\nnotify {{ 'result': message => [{expression}] }}"
    catalog = Environment(code=code, find_type=lambda name: None).compile("node", {})
    return catalog.resources[-1].parameters["message"][0]
