"""pip, for the Python that the chosen command belongs to."""

import json
import os
import re
from typing import Dict, List, Optional, Sequence

from ...commands import Completed
from ...errors import Failure
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Change, Resource
from . import pip_versions, sources
from .manager import Manager
from .transactions import Transaction

_PROGRAMS = {"pip": ("pip", "pip3"), "pip2": ("pip2",), "pip3": ("pip3",)}
_NO_QUESTIONS = {"PIP_NO_INPUT": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
_INDEX_OPTIONS = (
    *("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--no-binary"),
    *("--only-binary", "--proxy", "--cert", "--client-cert", "--trusted-host"),
    *("--retries", "--timeout"),
)
_INDEX_FLAGS = ("--no-index", "--pre", "--ignore-requires-python", "--isolated")
# pip passes over an index that it cannot reach, and says so only in its most verbose output.
_NOT_FETCHED = re.compile(r"Could not fetch URL (?!\S+ 404 ).*")
_UNPINNED_REPOSITORY = re.compile(r"\w+\+\w+://[^/]*/[^@#]+")
_OFFERS = re.compile(r"(Available|from) versions: ([^)\n]*)")


class Pip(Manager):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        named = re.fullmatch(r"([A-Za-z0-9][\w.-]*)(\[[\w., -]+\])?", self.name)
        if not named:
            raise Failure("name a pip package as `name` or `name[extra]`; a version goes in ensure")
        self._project = _canonical(named.group(1))
        programs = [resource["command"]] if resource.get("command") else []
        programs = programs or list(_PROGRAMS[resource["provider"]])
        found = next(filter(None, map(host.commands.find, programs)), None)
        self._program = found or host.commands.require(programs[0])
        self.database_name = self._program

    def installed(self) -> List[str]:
        version = self.host.cached("pip " + self._program, self._list).get(self._project)
        return [version] if version else []

    def satisfies(self, version: str, wanted: str) -> bool:
        return pip_versions.satisfies(version, wanted)

    def defer_if_sources_will_change(self) -> None:
        def matters(resource: Resource, change: Change) -> bool:
            path = sources.path_of(resource, change) or ""
            return path.endswith(("/pip.conf", ".whl"))

        self.defer_for(matters)

    def newer_version(self) -> Optional[str]:
        return self.newest_unless_deferred(self._newer_version)

    def install(self, version: Optional[str]) -> Transaction:
        if self.resource["ensure"] == "latest" and version is None:
            version = self._newest()
        return self._install(version)

    def reinstall(self) -> Transaction:
        return self._install(self.installed()[-1], "--force-reinstall", "--no-deps")

    def remove(self) -> Transaction:
        options = self.resource.get("uninstall_options", [])
        return Transaction([self._program, "uninstall", "--yes", *options, self._project])

    def environment(self) -> Dict[str, str]:
        return _NO_QUESTIONS

    def was_locked_out(self, done: Completed) -> bool:
        return False  # pip takes no lock

    def _install(self, version: Optional[str], *flags: str) -> Transaction:
        wanted = self.resource.get("source")
        if wanted is None:
            wanted = self.name + (pip_versions.specifier(version) if version else "")
        elif version and wanted.endswith(".whl") and not self.satisfies(self._newest(), version):
            raise Failure(f"the source holds version {self._newest()}, not {version}")
        elif self.resource["ensure"] == version and _UNPINNED_REPOSITORY.fullmatch(wanted):
            wanted += f"@{version}"
        options = self.resource.get("install_options", [])
        return Transaction([self._program, "install", *flags, *options, wanted])

    def _list(self) -> Dict[str, str]:
        output = self.check(self._pip(["list", "--format=json"])).stdout
        try:
            return {_canonical(row["name"]): row["version"] for row in json.loads(output)}
        except ValueError:
            raise Failure(f"{self._program} did not list its packages as pip does") from None

    def _newer_version(self) -> Optional[str]:
        newest = self._newest()
        newer = pip_versions.sort_key(newest) > pip_versions.sort_key(self.installed()[-1])
        return newest if newer else None

    def _newest(self) -> str:
        if self.resource.get("source"):
            wheel = re.fullmatch(
                r"[^-]+-([^-]+)-.+\.whl", os.path.basename(self.resource["source"])
            )
            if not wheel:
                raise Failure("`latest` needs an index, or a `source` that is a wheel")
            return wheel.group(1).replace("%2B", "+")
        options = sources.options_among(self.resource, _INDEX_OPTIONS, _INDEX_FLAGS)
        options += ["-vv", "--no-cache-dir"]
        done = self._pip(["index", "versions", *options, self._project])
        if 'unknown command "index"' in done.stderr:
            # Before 21.2, pip names the versions only when asked for one that cannot exist.
            done = self._pip(["install", *options, self._project + "==999!0"])
        unreachable = _NOT_FETCHED.search(done.stdout + done.stderr)
        listed = _OFFERS.search(done.stdout + done.stderr)
        offers = re.findall(r"\d[^\s,]*", listed.group(2)) if listed else []
        if unreachable or not offers:
            cause = unreachable.group() if unreachable else done.stderr.strip()[-1000:]
            raise Failure(f"cannot tell which version is the newest: {redact_logins(cause)}")
        if "--pre" not in options:
            offers = [one for one in offers if not pip_versions.is_prerelease(one)] or offers
        return str(max(offers, key=pip_versions.sort_key))

    def _pip(self, arguments: Sequence[str]) -> Completed:
        env = {**_NO_QUESTIONS, "PYTHONDONTWRITEBYTECODE": "1"}
        return self.host.commands.run([self._program, *arguments], check=False, env=env)


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
