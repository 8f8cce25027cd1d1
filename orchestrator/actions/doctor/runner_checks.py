"""Checks of what `orch run` needs: Python or PowerShell, the runner, and Ruby for modules."""

from orchestrator.actions.doctor.examination import Examination, Finding
from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.ruby_facts import RubyFacts, RubySettings
from orchestrator.actions.runner.session import open_runner
from orchestrator.errors import OrchError
from orchestrator.facts.external import ModuleFacts
from orchestrator.language.modules import Modules

_PYTHON_VERSION = """
for python in ${ORCH_PYTHON:+"$ORCH_PYTHON"} python3 /usr/libexec/platform-python; do
  "$python" -V 2>/dev/null && break
done; true
"""


async def interpreter(target: Examination) -> Finding:
    if not target.is_posix:
        version = [int(part) for part in target.powershell.split(".")[:2] if part.isdecimal()]
        if version < [5, 1]:
            raise OrchError(f"PowerShell {target.powershell} is older than 5.1")
        return Finding("ok", f"PowerShell {target.powershell}")
    # Only the runner's own search tells whether a Python will do.
    async with open_runner(target.visit) as session:
        await session.greet()
    interpreters = target.shell.options.interpreters
    named = interpreters.get(".py") or interpreters.get("py") or ""
    env = {"ORCH_PYTHON": named if isinstance(named, str) else named[0]}
    lines = await target.lines(_PYTHON_VERSION, "", env)
    return Finding("ok", lines[0] if lines else "Python 3.6 or newer")


async def runner(target: Examination) -> Finding:
    async with open_runner(target.visit) as session:
        target.facts = await ask_for_facts(session, target.visit, ModuleFacts(), optional=())
    match target.facts.get("os"):
        case {"name": str(name), "release": {"full": str(release)}}:
            return Finding("ok", f"gathers facts: {name} {release}")
    return Finding("ok", "gathers facts")


async def ruby(target: Examination) -> Finding:
    """With no module and no cloud facts. A runtime that has to be sent is not kept."""
    async with open_runner(target.visit) as session:
        await ask_for_facts(session, target.visit, ModuleFacts())
        if not session.serves("ruby_facts"):
            advice = "For modules' Ruby types and facts, install Puppet or OpenVox there."
            return Finding("warning", "the target has no Ruby that orch can use", advice)
        known = {name: each for name, each in target.facts.items() if not name.startswith("ruby")}
        resolver = RubyFacts(Modules([], None), RubySettings())
        facts = await resolver.add(session, target.visit, known, ["rubyversion"])
    if not (version := facts.get("rubyversion")):
        raise OrchError("Facter did not tell Ruby's version")
    return Finding("ok", f"Ruby {version} loads Puppet's libraries")
