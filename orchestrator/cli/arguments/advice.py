"""Advice on command lines that habit brings: from Bolt, from other tools, or without a verb.

For these, the parser's guess at the nearest spelling misleads.
"""

import shlex
from collections.abc import Sequence

import typer

from orchestrator.errors import InputError

_BOLTS_COMMANDS = {
    "guide": "See 'orch --help'.",
    "module add": "Add it to 'modules' in bolt-project.yaml, and run: orch module install",
    "module generate-types": "orch reads a module's types when it needs them.",
    "plan convert": "Plans run in either language.",
    "plan new": "Write the file under plans/.",
    "plugin": "orch has env_var, pkcs7, prompt, task, terraform, vault, yaml and modules' own.",
    "policy": "Use: orch apply -e 'include NAME'",
    "project": "A folder with a bolt-project.yaml, even an empty one, is a project.",
}
_BOLTS_FLAGS = {
    flag: advice
    for flags, advice in (
        ("--clear-cache", "Leave it out: no plugin's answer is cached."),
        ("--compile-concurrency", "Leave it out: only commands that apply code take it."),
        (
            "--resolve --no-resolve",
            "Leave it out: a Puppetfile that suits 'modules' is used as is.",
        ),
        ("--log-level --trace", "Use -v or --log-file."),
        ("--save-rerun --no-save-rerun", "Set save-rerun in bolt-project.yaml."),
    )
    for flag in flags.split()
}
_HABITS = {
    **dict.fromkeys(["--dry-run", "--check"], "Where a command has a preview, it is --noop."),
    **dict.fromkeys(["--hosts", "--host", "--nodes", "--limit"], "Select hosts with --targets."),
    **dict.fromkeys(["--become", "--sudo"], "Use --run-as root."),
}
_VERBS = {
    "task": ("run", "show"),
    "plan": ("run", "show"),
    "script": ("run",),
    "file": ("upload", "download"),
}


def raise_with_advice(arguments: Sequence[str], error: typer.TyperException) -> None:
    """Raise a better error than `error`, which parsing `arguments` gave, if there is one."""
    for command in (arguments[0], " ".join(arguments[:2])):
        if advice := _BOLTS_COMMANDS.get(command):
            raise InputError(f"orch does not have Bolt's command '{command}'", hint=advice)
    if advice := _BOLTS_FLAGS.get(flag := getattr(error, "option_name", "")):
        raise InputError(f"orch does not have Bolt's flag {flag}", hint=advice)
    if advice := _HABITS.get(flag):
        raise InputError(f"No such option: {flag}", hint=advice)
    if advice := _missing_verb(arguments, error):
        raise InputError(error.format_message(), hint=advice)


def _missing_verb(arguments: Sequence[str], error: typer.TyperException) -> str | None:
    group, *rest = arguments
    if group not in _VERBS or not rest or rest[0] in _VERBS[group]:
        return None
    # A word that may be a misspelt verb is not offered back as the name.
    is_name = not rest[0].startswith("-") and "Did you mean" not in error.format_message()
    name = shlex.quote(rest[0]) if is_name else "NAME"
    lines = [f"  orch {group} {verb} {name} ..." for verb in _VERBS[group]]
    return "\n".join(["The verb comes first:", *lines])
