"""From the values of --targets, and the files that they name, to a list of terms."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from orchestrator.errors import InputError, Position
from orchestrator.textfiles import STDIN, read_stdin, read_text
from orchestrator.uri import without_password

# Commas and white space separate words, except inside [] and {}.
_WORD = re.compile(r"(?:\[[^\[\]\s]*\]|\{(?:[^{}]|\{[^{}]*\})*\}|[^,\s])+")
_COMMENT = re.compile(r"(?:^|\s)#.*")


class Term(NamedTuple):
    # "" adds targets, "&" keeps only these and "!" leaves these out.
    operator: str
    word: str
    position: Position | None = None


def read_terms(
    selectors: Sequence[str], stray_arguments: Sequence[str], known: Container[str]
) -> list[Term]:
    _refuse_shell_expansion(selectors, stray_arguments, known)
    terms: list[Term] = []
    for selector in selectors:
        whole_file = selector.startswith("@") and os.path.exists(os.path.expanduser(selector[1:]))
        for word in [selector] if whole_file else _WORD.findall(selector):
            term = _term(word, None, known)
            if term.word not in known and (term.word == "-" or term.word.startswith("@")):
                terms += _listed_terms(term, known)
            else:
                terms.append(term)
    return terms


def _term(word: str, position: Position | None, known: Container[str]) -> Term:
    if word in known or word[0] not in "!&":
        return Term("", word, position)
    if len(word) == 1:
        raise InputError(f"'{word}' must be followed directly by a name or pattern", position)
    return Term(word[0], word[1:], position)


def _listed_terms(reference: Term, known: Container[str]) -> Iterator[Term]:
    if reference.operator == "&":
        raise InputError(f"'&' does not take a list; write '{reference.word},&group' instead")
    if reference.word == "-":
        name, text = STDIN, read_stdin()
    else:
        name = os.path.expanduser(reference.word[1:])
        text = read_text(Path(name))
    terms = [
        _term(word, Position(name, number), known)
        for number, line in enumerate(text.splitlines(), 1)
        for word in _WORD.findall(_COMMENT.sub("", line))
    ]
    if not terms and not reference.operator:
        raise InputError("this list names no targets", Position(name))
    for term in terms:
        if reference.operator and term.operator:
            raise InputError("a list of targets to leave out cannot use ! or &", term.position)
        yield term._replace(operator=reference.operator or term.operator)


def _refuse_shell_expansion(
    selectors: Sequence[str], stray_arguments: Sequence[str], known: Container[str]
) -> None:
    files = [value for value in selectors if value[:1] not in "@-" and os.path.lexists(value)]
    unknown = [value for value in files if value not in known and value != "localhost"]
    stray_files = [value for value in stray_arguments if os.path.lexists(value)]
    hint = "Put the pattern in quotes, as in --targets 'web*'."
    if files and stray_files:
        names = [*files, *stray_files]
        shown = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
        raise InputError(
            f"the shell has expanded an unquoted pattern into file names: {shown}", hint=hint
        )
    if unknown:
        name = unknown[0]
        if os.path.isfile(name):
            hint += f" To read targets from the file, write @{name}."
        raise InputError(
            f"'{name}' is a file name here, not a target: "
            "the shell has probably expanded an unquoted pattern",
            hint=f"{hint} For a host of this name, write ssh://{name}.",
        )
    if stray_arguments:
        raise InputError(
            f"unexpected argument '{without_password(stray_arguments[0])}'",
            hint="Separate targets with commas, and put a command or a pattern in quotes.",
        )
