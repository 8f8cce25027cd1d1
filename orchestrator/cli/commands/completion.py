"""`orch completion`. Each shell's script hands the words typed so far to `orch --complete`.

Answering only reads files: it never prompts, connects or runs a program.
"""

import enum
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.output.screen import Screen
from orchestrator.errors import OrchError

if TYPE_CHECKING:
    from orchestrator.session.workspace import Workspace

# An inventory is data, and bash would put any name on the command line unquoted.
_HARMLESS = re.compile(r"[\w@%+=:,./-]+")

_SCRIPTS = {
    "bash": r"""_orch() {
  local line=${COMP_LINE:0:COMP_POINT} words typed
  read -ra words <<<"${line//[\'\"]/}"
  [[ $line != *[[:space:]] ]] || words+=('')
  COMPREPLY=($("$1" --complete "${words[@]:1}" 2>/dev/null))
  # bash replaces only what follows the last : or =.
  typed=${words[${#words[@]}-1]}
  COMPREPLY=("${COMPREPLY[@]#"${typed%"$2"}"}")
}
complete -o default -F _orch orch
""",
    "zsh": r"""_orch() {
  local -a found
  found=(${(f)"$(${(Q)words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _orch orch
""",
    "fish": r"""function __orch_ask
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -g __orch_found (command orch --complete $words[2..] "$current" 2>/dev/null)
    set -q __orch_found[1]
end
complete -c orch -f -n __orch_ask -a '$__orch_found'
""",
}


class Shell(enum.StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


def completion(shell: Annotated[Shell, typer.Argument(help="The shell to complete in.")]) -> None:
    """Print a script for Tab completion.

    For example: source <(orch completion bash)
    """
    Screen().out.write(_SCRIPTS[shell])


def print_completions(app: typer.Typer, words: Sequence[str]) -> None:
    """What the last of `words` could become. With no answer, the shell offers files."""
    *before, typed = words or [""]
    with suppress(OrchError, OSError):
        found = set(_candidates(typer.main.get_command(app), before, typed))
        fitting = (each for each in found if each.startswith(typed) and _HARMLESS.fullmatch(each))
        Screen().out.write("".join(f"{each}\n" for each in sorted(fitting)))


def _candidates(command: Any, before: list[str], typed: str) -> Iterator[str]:
    path: list[str] = []
    arguments: list[str] = []
    given: dict[str, str] = {}
    waiting = None
    for word in before:
        flag, equals, value = word.partition("=")
        if waiting:
            given[waiting.name], waiting = word, None
        elif option := _option_with_value(command, flag):
            given[option.name], waiting = value, None if equals else option
        elif word in getattr(command, "commands", ()):
            command = command.commands[word]
            path.append(word)
        elif not word.startswith("-"):
            arguments.append(word)

    flag, equals, _ = typed.partition("=")
    if waiting:
        yield from _values(waiting, typed, given)
    elif equals and (option := _option_with_value(command, flag)):
        yield from (f"{flag}={each}" for each in _values(option, typed[len(flag) + 1 :], given))
    elif typed.startswith("-"):
        yield "--help"
        for parameter in command.params:
            if not getattr(parameter, "hidden", False):
                yield from (*parameter.opts, *parameter.secondary_opts)
    elif hasattr(command, "commands"):
        yield from (name for name, child in command.commands.items() if not child.hidden)
    elif path[0] in ("task", "plan") and not arguments:
        from orchestrator.session.completion import plan_names

        if path[0] == "task":
            yield from (name for name, _ in _workspace(given).tasks(filter=typed)["tasks"])
        else:
            yield from plan_names(_workspace(given))
    elif path == ["history"] and not arguments:
        yield "show"
    elif not arguments:
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                yield from _values(parameter, typed, given)


def _option_with_value(command: Any, flag: str) -> Any:
    for parameter in command.params:
        if parameter.param_type_name == "option" and flag in parameter.opts:
            return None if parameter.is_flag else parameter
    return None


def _values(parameter: Any, typed: str, given: dict[str, str]) -> list[str]:
    if parameter.name != "targets":
        return [str(choice) for choice in getattr(parameter.type, "choices", ())]
    from orchestrator.session.completion import target_names

    earlier = typed[: typed.rfind(",") + 1]
    names = target_names(_workspace(given), _path(given.get("inventoryfile")))
    return [earlier + name for name in names]


def _path(text: str | None) -> Path | None:
    return Path(text).expanduser() if text else None


def _workspace(given: dict[str, str]) -> "Workspace":
    from orchestrator.session.workspace import Workspace

    return Workspace(_path(given.get("project")), modulepath=given.get("modulepath") or None)
