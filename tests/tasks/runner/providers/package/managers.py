"""One test for several real package managers."""

import pytest

from tests.runs import Runs

# Its image may have to be built first.
DNF5 = [pytest.mark.slow, pytest.mark.timeout(1800)]


def start_host(request, lab, manager):
    if manager == "dnf5":
        request.getfixturevalue("sid_image")
        return lab.systemd_host(suite="sid", os="rocky9")
    return lab.host(os="rocky9" if manager == "dnf4" else None)


def each(*managers, cheap=()):
    """Parametrise `site`. Only the managers in `cheap` run in `make test`."""
    marks = {name: DNF5 if name == "dnf5" else [pytest.mark.slow] for name in managers}
    cases = [pytest.param(name, marks=[] if name in cheap else marks[name]) for name in managers]
    return pytest.mark.parametrize("site", cases, indirect=True)


class Site:
    """A host, a repository that it knows, and runs that use its package manager."""

    def __init__(self, host, orch, manager):
        self.host, self.orch, self.manager = host, orch, manager
        self.provider = manager.rstrip("45")
        self.is_debian = manager == "apt"
        self.repo = self.new_repo("lab")
        self._runs = Runs(orch, host)
        host.write("/etc/apt/apt.conf.d/hurry", 'Acquire::Retries "0";')

    def new_repo(self, name):
        lab = self.host.lab
        repo = lab.apt_repo(name) if self.is_debian else lab.rpm_repo(name)
        repo.enable(self.host, *([] if self.is_debian else [self.provider]))
        return repo

    def run(self, manifest, *flags, code=0):
        __tracebackhide__ = True
        return self._runs(self._with_default(manifest), *flags, code=code)

    def start(self, manifest):
        self.orch.write("site.pp", self._with_default(manifest))
        return self.orch.start("run", "-t", self.host.name, "--format", "json")

    def installed(self):
        """`NAME VERSION` of each of the test's packages, with its state if that is not whole."""
        if self.is_debian:
            query = "dpkg-query -Wf '${Package} ${Version} ${db:Status-Status}\\n' 'lab-*'"
        else:
            query = "rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE} installed\\n' 'lab-*'"
        lines = self.host.output(query, check=False).splitlines()
        present = (line for line in lines if not line.endswith(("not-installed", "config-files")))
        return sorted({line.removesuffix("-1 installed") for line in present} - {"lab-base 1.0"})

    def _with_default(self, manifest):
        return f"Package {{ provider => {self.provider} }}\n{manifest}"
