"""What to do in place of the commands and flags that Bolt has and orch does not.

A few flags that habit brings from other tools are here too, since their nearest spelling misleads.
"""

from collections.abc import Sequence

import typer

from orchestrator.errors import InputError

_COMMANDS = {
    "guide": "See 'orch --help'.",
    "module": "Fill .modules or modules with Bolt, r10k or Git.",
    "plan convert": "Plans run in either language.",
    "plan new": "Write the file under plans/.",
    "plugin": "orch has env_var, prompt, task, terraform, yaml and modules' own.",
    "policy": "Use: orch apply -e 'include NAME'",
    "project": "A folder with a bolt-project.yaml, even an empty one, is a project.",
    "secret": "Keep secrets in eyaml, or get them from an inventory plugin.",
}
_FLAGS = {
    flag: advice
    for flags, advice in (
        ("--clear-cache", "Leave it out: no plugin's answer is cached."),
        ("--compile-concurrency", "Leave it out: catalogs are compiled in one process."),
        ("--log-level --trace", "Use -v or --log-file."),
        (
            "--native-ssh --no-native-ssh --ssh-command --copy-command",
            "orch has its own SSH client, which reads the ssh config.",
        ),
        ("--plan-hierarchy", "Call lookup() in a plan."),
        ("--query -q --puppetdb", "Pipe the names into --targets -"),
        ("--save-rerun --no-save-rerun", "Set save-rerun in bolt-project.yaml."),
    )
    for flag in flags.split()
}
_HABITS = {
    **dict.fromkeys(["--dry-run", "--check"], "Where a command has a preview, it is --noop."),
    **dict.fromkeys(["--hosts", "--host", "--nodes", "--limit"], "Select hosts with --targets."),
    **dict.fromkeys(["--become", "--sudo"], "Use --run-as root."),
}


def refuse_what_only_bolt_has(arguments: Sequence[str], error: typer.TyperException) -> None:
    """Raise a better error than `error`, which parsing `arguments` gave, if there is one."""
    for command in (arguments[0], " ".join(arguments[:2])):
        if advice := _COMMANDS.get(command):
            raise InputError(f"orch does not have Bolt's command '{command}'", hint=advice)
    if advice := _FLAGS.get(flag := getattr(error, "option_name", "")):
        raise InputError(f"orch does not have Bolt's flag {flag}", hint=advice)
    if advice := _HABITS.get(flag):
        raise InputError(f"No such option: {flag}", hint=advice)
