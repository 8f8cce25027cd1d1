"""Another process holds a real package manager's lock."""

import pytest

from tests.lab.host import wait_until
from tests.runs import apply

HOLDER = """import fcntl, os, sys, time
file = open(sys.argv[1], "w")
if not file.name.endswith(".pid"):
    fcntl.lockf(file, fcntl.LOCK_EX)
print(os.getpid(), end="", file=file, flush=True)
time.sleep(600)
"""


@pytest.mark.parametrize(
    ("provider", "lock"),
    [
        ("apt", "/var/lib/dpkg/lock-frontend"),
        pytest.param("apt", "/var/lib/apt/lists/lock", marks=pytest.mark.slow),
        pytest.param("zypper", "/run/zypp.pid", marks=pytest.mark.slow),
        pytest.param("dnf", "/var/cache/dnf/metadata_lock.pid", marks=pytest.mark.slow),
        pytest.param("dnf", "/var/lib/rpm/.rpm.lock", marks=pytest.mark.slow),
    ],
)
def test_a_held_lock_is_waited_for_with_a_bound(orch, lab, provider, lock):
    host = lab.host(sshd_config="SetEnv ORCH_PACKAGE_LOCK_TIMEOUT=0.5")
    repo = lab.apt_repo() if provider == "apt" else lab.rpm_repo()
    repo.add("lab-tool", files={"/opt/tool": "whole"})
    repo.enable(host, *([] if provider == "apt" else [provider]))
    host.write("/srv/hold.py", HOLDER)
    host.run(f"mkdir -p $(dirname {lock}); python3 /srv/hold.py {lock} >/dev/null 2>&1 &")
    holder = wait_until(lambda: host.exists(lock) and host.read(lock), "the lock")
    manifest = f"package {{ 'lab-tool': provider => {provider} }}"

    report = apply(orch, host, manifest, code=1)
    assert "held the package manager's lock for 0.5 seconds" in report.message("Package[lab-tool]")

    # The holder goes only after the manager has been turned away once more.
    host.restart_sshd(config="")
    program = "apt-get" if provider == "apt" else provider
    release = f'/usr/bin/{program} "$@" || {{ code=$?; kill {holder}; exit $code; }}'
    host.write(f"/usr/local/bin/{program}", f"#!/bin/sh\n{release}\n", 0o755)
    apply(orch, host, manifest)
    assert host.read("/opt/tool") == "whole"


@pytest.mark.parametrize("lock", ["/var/lib/dnf/system-repo.lock", "/var/lib/rpm/.rpm.lock"])
def test_dnf_5_is_not_left_to_wait_without_end(orch, lab, sid_host, lock):
    host, repo = sid_host, lab.rpm_repo()
    host.restart_sshd(config="SetEnv ORCH_PACKAGE_LOCK_TIMEOUT=0.5")
    repo.add("lab-tool", files={"/opt/tool": "whole"})
    repo.enable(host)
    host.write("/srv/hold.py", HOLDER)
    host.run(f"mkdir -p $(dirname {lock}); python3 /srv/hold.py {lock} >/dev/null 2>&1 &")
    holder = wait_until(lambda: host.exists(lock) and host.read(lock), "the lock")
    manifest = "package { 'lab-tool': provider => dnf }"

    report = apply(orch, host, manifest, code=1)
    assert "held the package manager's lock for 0.5 seconds" in report.message("Package[lab-tool]")

    host.run(f"kill {holder}")
    apply(orch, host, manifest)
    assert host.read("/opt/tool") == "whole"


@pytest.mark.slow
def test_what_is_unmet_in_the_midst_of_anothers_transaction_is_waited_out(orch, lab):
    host, repo = lab.host(sshd_config="SetEnv ORCH_PACKAGE_LOCK_TIMEOUT=0.5"), lab.apt_repo()
    repo.add("lab-tool")
    host.write("/srv/app.deb", repo.add("lab-app", requires=["lab-to-come"]).read_bytes())
    repo.enable(host)
    host.write("/srv/hold.py", HOLDER)
    host.run("dpkg --unpack /srv/app.deb")
    host.run("python3 /srv/hold.py /var/lib/dpkg/lock-frontend >/dev/null 2>&1 &")
    wait_until(lambda: host.read("/var/lib/dpkg/lock-frontend"), "the lock")

    report = apply(orch, host, "package { 'lab-tool': }", code=1)
    assert "held the package manager's lock" in report.message("Package[lab-tool]")
