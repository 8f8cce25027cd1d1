"""Evaluates one expression, for tests that need no Puppet."""

from tests.compiling import Code


def evaluate(expression, definitions=""):
    code = f"{definitions}\nnotify {{ 'result': message => [{expression}] }}"
    catalog = Code(code=code).compile("node", {})
    return catalog.resources[-1].parameters["message"][0]
