"""Whether the sudoers files let an account run a shell as another user.

`sudo -l` cannot answer this: it reads only files that are already in place.
"""

import fnmatch
import os
import re
from typing import Callable, Dict, Iterator, List, Optional

from .account import Account
from .view import View

_FILES = ("/etc/sudoers", "/usr/etc/sudoers")
_DEEPEST = 32
_ALIASES = re.compile(r"(?:User|Runas|Host|Cmnd|Cmd)_Alias\s+(.*)")
_DEFAULTS = re.compile(r"Defaults(?::(\S+))?\s+(.*)")
_RULE = re.compile(r'((?:"[^"]*"|\\.|\S)+)\s+[^=]+=(.*)')
_COMMAND = re.compile(
    r"\s*(?:\((?P<users>[^):]*)[^)]*\))?\s*(?:[A-Z_]+=\S+\s+)*(?P<tags>(?:[A-Z_]+\s*:\s*)*)"
    r"(?P<command>(?:\\.|[^,:\\])+)(?:,|:[^=]*=|$)"
)


class Sudoers:
    def __init__(self, view: View, account: Account, run_as: str) -> None:
        self._view = view
        self._account = account
        self._run_as = run_as
        self._aliases: Dict[str, str] = {}
        self._tags: Optional[List[str]] = None
        self.flags = {"authenticate": True}
        lines = list(self._lines(next(filter(view.find, _FILES), _FILES[0]), 0))
        for aliases in filter(None, map(_ALIASES.match, lines)):
            self._aliases.update(re.findall(r"(\w+)\s*=\s*((?:\\.|[^:])*)", aliases.group(1)))
        for line in lines:
            defaults, rule = _DEFAULTS.match(line), _RULE.match(line)
            if defaults and self._includes(defaults.group(1) or "ALL", self._is_account):
                for flag in defaults.group(2).split(","):
                    self.flags[flag.strip().lstrip("!")] = not flag.strip().startswith("!")
            elif rule and not (line.startswith("Defaults") or _ALIASES.match(line)):
                self._take(*rule.groups())

    @property
    def allows(self) -> bool:
        return self._tags is not None

    @property
    def asks_password(self) -> bool:
        tags = self._tags or []
        return tags[-1] == "PASSWD" if tags else self.flags["authenticate"]

    def _take(self, users: str, commands: str) -> None:
        """The last rule that fits decides. Its hosts are taken to fit."""
        if not self._includes(users, self._is_account):
            return
        targets, tags = "root", []
        for match in _COMMAND.finditer(commands):
            targets = targets if match.group("users") is None else match.group("users")
            tags += re.findall(r"\b(?:NO)?PASSWD\b", match.group("tags"))
            if self._includes(targets, self._is_target):
                allowed = self._includes(match.group("command"), _is_shell)
                if allowed is not None:
                    self._tags = list(tags) if allowed else None

    def _includes(self, items: str, fits: Callable[[str], bool], depth: int = 0) -> Optional[bool]:
        """False if a list leaves something out with `!`, and None if it does not mention it."""
        for item in reversed(re.findall(r"(?:\\.|[^,])+", items)):
            name = re.sub(r'["\\]', "", item.lstrip("! \t").strip())
            if name in self._aliases and depth < _DEEPEST:
                found = self._includes(self._aliases[name], fits, depth + 1)
            else:
                found = name == "ALL" or fits(name) or None
            if found is not None:
                return not found if item.strip().startswith("!") else found
        return None

    def _is_account(self, name: str) -> bool:
        account = self._account
        if name.startswith("%"):
            return any(name[1:] in (group, f"#{gid}") for group, gid in account.groups.items())
        return name in (account.name, f"#{account.uid}")

    def _is_target(self, name: str) -> bool:
        return name == self._run_as or (name, self._run_as) == ("#0", "root")

    def _lines(self, path: str, depth: int) -> Iterator[str]:
        entry = self._view.find(path)
        # sudo reads no file that another user could have written.
        if not entry or entry.uid or entry.mode & (0o022 if entry.gid else 0o002):
            return
        for line in (self._view.text(path) or "").replace("\\\n", " ").split("\n"):
            include = re.match(r'\s*[#@]include(dir)?\s+"?([^"]*[^"\s])', line)
            if include and depth < _DEEPEST:
                named = os.path.join(os.path.dirname(path), include.group(2))
                paths = [named]
                if include.group(1):
                    names = (name for name in self._view.names(named) if "." not in name)
                    paths = [os.path.join(named, name) for name in names if name[-1] != "~"]
                for each in paths:
                    yield from self._lines(each, depth + 1)
            else:
                yield re.sub(r"\s*,\s*", ",", re.sub(r"(?<!\\)#(?!\d).*", "", line)).strip()


def _is_shell(command: str) -> bool:
    pattern = command + "*" * command.endswith("/")
    return any(fnmatch.fnmatchcase(path, pattern) for path in ("/bin/sh", "/usr/bin/sh"))
