"""Two like hosts, to compare what Puppet and orch make of the same state and manifest."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from tests.lab.parts import call

HOSTNAME = "web1.example.test"
SCRATCH = "/srv/t"
MODULES = "/usr/share/puppet/modules"


@dataclass
class Side:
    code: int  # as --detailed-exitcodes gives it
    state: str
    output: str

    def __str__(self):
        return f"exit {self.code}\n--- state\n{self.state}\n--- output\n{self.output}"


@dataclass
class Comparison:
    puppet: Side
    orch: Side

    def __repr__(self):
        return f"\n=== Puppet: {self.puppet}\n=== orch: {self.orch}"


def boot_pair(lab):
    """Puppet's host and orch's, which differ only in the address of their sshd."""

    def boot(name):
        host = lab.systemd_host(name, hostname=HOSTNAME, suite="trixie")
        host.write("/etc/hosts", f"127.0.0.1 localhost\n127.0.1.1 {HOSTNAME} web1\n")
        return host

    return boot("puppet"), boot(HOSTNAME)


class Twins:
    def __init__(self, orch, puppet_host, orch_host, image):
        self._orch = orch
        self.hosts = self.puppet_host, self.orch_host = puppet_host, orch_host
        orch.use(orch_host)
        (orch.project / "modules").mkdir()
        for module in image.glob("usr/share/puppet/modules.available/*"):
            name = module.name.split("-", 1)[1].replace("-", "_")
            (orch.project / "modules" / name).symlink_to(module)
        # What orch owes from one test must not be paid in the next.
        self._on_both(
            lambda host: host.run(
                f"findmnt -rno TARGET | grep -E '^{SCRATCH}(/|$)' | sort -r | xargs -r umount -l\n"
                f"rm -rf {SCRATCH} /var/lib/orch /etc/puppet/code/modules && mkdir {SCRATCH}"
            )
        )

    def __call__(self, manifest, *, setup="", state="", code=None, noop=False, differs=None):
        """Run `setup`, apply `manifest` and run `state` on each host; the two must agree.

        `code` is the exit status that orch must give, so that a case cannot pass by failing twice.
        Without it, that is anything but 1, the status of code that does not compile.
        `differs` gives the reason why the two must not agree; assert the rest on what is returned.
        """
        __tracebackhide__ = True
        if setup:
            self.run(setup)
        flags = ["--detailed-exitcodes", *(["--noop"] if noop else [])]

        def apply_and_look(host):
            apply = self._apply_puppet if host is self.puppet_host else self._apply_orch
            status, output = apply(manifest, flags)
            looked = host.output(f"cd {SCRATCH}; exec 2>&1\n{state}", check=False)
            return Side(status, looked, output)

        both = Comparison(*self._on_both(apply_and_look))
        # Puppet leaves pending changes out of its status, and orch counts them.
        mask = ~2 if noop else ~0
        agree = both.puppet.state == both.orch.state and both.puppet.code == both.orch.code & mask
        if differs and agree:
            pytest.fail(f"the twins agree, though {differs}:{both}")
        if not differs and not agree:
            pytest.fail(f"the twins differ:{both}")
        if both.orch.code == 1 if code is None else both.orch.code != code:
            pytest.fail(f"orch's exit status is not the one expected:{both}")
        return both

    def run(self, script):
        """Run shell in the scratch folder of both hosts. It stops and fails at the first error."""
        self._on_both(lambda host: host.run(f"set -e; cd {SCRATCH}\n{script}", timeout=600))

    def add_module(self, folder, name=None):
        """Give both sides a module for this test, in the place of Debian's of that name."""
        name = name or folder.name
        link = self._orch.project / "modules" / name
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
        self.puppet_host.run("mkdir -p /etc/puppet/code/modules")
        call("cp", "-rL", folder, self.puppet_host.path(f"/etc/puppet/code/modules/{name}"))

    def _apply_puppet(self, manifest, flags):
        self.puppet_host.write("/root/site.pp", manifest)
        options = f"--color=false --certname={HOSTNAME} {' '.join(flags)}"
        modules = f"--modulepath=/etc/puppet/code/modules:{MODULES}"
        command = f"puppet apply {options} {modules} /root/site.pp 2>&1"
        done = self.puppet_host.run(command, check=False, timeout=600)
        return done.returncode, done.stdout

    def _apply_orch(self, manifest, flags):
        self._orch.write("site.pp", manifest)
        done = self._orch("run", "-t", HOSTNAME, *flags, timeout=600)
        return done.code, done.stdout + done.stderr

    def _on_both(self, function):
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(function, self.hosts))
