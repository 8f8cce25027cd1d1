"""RubyGems, for the Ruby that the chosen command belongs to. Versions stand side by side."""

import os
import re
from typing import Any, Dict, List, Optional, Tuple

from ...commands import Completed
from ...errors import Failure, Unusable
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Resource
from . import sources
from .manager import Manager
from .transactions import Transaction

_PROGRAMS = {"gem": "gem", "puppet_gem": "/opt/puppetlabs/puppet/bin/gem"}
_CLAUSE = re.compile(r"(~>|[<>!]?=|[<>])?\s*(\d[^\s,]*)")
_DEPTH = 12  # parts of a version that are compared


class Gem(Manager):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        program = resource.get("command") or _PROGRAMS[resource["provider"]]
        self.database_name = self._program = host.commands.require(program)
        source = resource.get("source")
        self._file: Optional[str] = source if source and "://" not in source else None
        self._server = ["--source", source] if source and not self._file else []

    def installed(self) -> List[str]:
        def read() -> Dict[str, List[str]]:
            return _listed(self.check(self.run([self._program, "list", "--local"])).stdout)

        return self.host.cached("gem " + self._program, read).get(self.name, [])

    def satisfies(self, version: str, wanted: str) -> bool:
        return all(_holds(version, sign, bound) for sign, bound in _CLAUSE.findall(wanted))

    def defer_if_sources_will_change(self) -> None:
        def matters(path: str) -> bool:
            return path == self._file or path.endswith("gemrc")

        self.defer_for(lambda *change: matters(sources.path_of(*change) or ""))

    def newer_version(self) -> Optional[str]:
        def find() -> Optional[str]:
            newest = self._newest()
            return newest if _sort_key(newest) > _sort_key(self.installed()[-1]) else None

        return self.newest_unless_deferred(find)

    def install(self, version: Optional[str]) -> Transaction:
        argv = [
            self._program,
            "install",
            "--no-document",
            *self.resource.get("install_options", []),
        ]
        if self._file:
            return Transaction([*argv, self._existing_file()])
        if version:
            argv += ["--version", ", ".join(map("".join, _CLAUSE.findall(version)))]
        return Transaction([*argv, *self._server, self.name])

    def reinstall(self) -> Transaction:
        return self.install(self.installed()[-1])

    def remove(self) -> Transaction:
        options = self.resource.get("uninstall_options", [])
        return Transaction(
            [self._program, "uninstall", "--executables", "--all", self.name, *options]
        )

    def was_locked_out(self, done: Completed) -> bool:
        return False  # gem takes no lock

    def _existing_file(self) -> str:
        if not os.path.exists(self._file or ""):
            raise Unusable(f"the source {self._file} does not exist")
        return str(self._file)

    def _newest(self) -> str:
        if self._file:
            query = ["specification", self._existing_file(), "version"]
            done = self.check(self.run([self._program, *query]))
            offers = re.findall(r"^version: '?([\w.]+)", done.stdout, re.MULTILINE)
        else:
            options = sources.options_among(
                self.resource, ("--source", "-s", "--http-proxy", "-p"), ("--clear-sources",)
            )
            query = ["list", "--remote", *options, *self._server, rf"\A{re.escape(self.name)}\z"]
            done = self.run([self._program, *query])
            offers = _listed(done.stdout).get(self.name, [])
        if not offers:
            cause = redact_logins(done.stderr.strip()[-1000:]) or "no source offers the gem"
            raise Failure(f"cannot tell which version is the newest: {cause}")
        return str(offers[-1])


def _listed(output: str) -> Dict[str, List[str]]:
    """From lines such as `json (2.7.1 ruby java, default: 2.6.1)`; oldest first."""
    return {
        name: sorted(re.findall(r"(?:^|, )(?:default: )?(\d[\w.]*)", versions), key=_sort_key)
        for name, versions in re.findall(r"^(\S+) \((.*)\)$", output, re.MULTILINE)
    }


def _sort_key(version: str) -> List[Tuple[int, Any]]:
    """Letters mark a prerelease, so they come before any number."""
    parts = re.findall(r"\d+|[A-Za-z]+", version)
    key: List[Tuple[int, Any]] = [(1, int(one)) if one.isdigit() else (0, one) for one in parts]
    return key + [(1, 0)] * (_DEPTH - len(key))


def _holds(version: str, sign: str, bound: str) -> bool:
    have, want = _sort_key(version), _sort_key(bound)
    if sign == "~>":
        fixed = max(1, len(re.findall(r"\d+", re.split("[A-Za-z]", bound)[0])) - 1)
        return have >= want and have[:fixed] == want[:fixed]
    if sign == "!=":
        return have != want
    return ("<" if have < want else ">" if have > want else "=") in (sign or "=")
