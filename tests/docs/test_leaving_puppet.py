"""The guide's commands, typed in order in a clone of the example control repository."""

import shutil
import subprocess
from pathlib import Path

from tests.docs.pages import commands

EXAMPLE = Path(__file__).parents[2] / "examples/control-repo"


def follow_the_guide(orch, lab, host, puppet_modules, tmp_path):
    shutil.copytree(EXAMPLE, orch.project, dirs_exist_ok=True)
    (orch.home / ".ssh/config").write_text(lab.ssh_config([host]))
    # Debian's stdlib takes the place of the one that the Puppetfile names.
    mirror = shutil.copytree(puppet_modules / "stdlib", tmp_path / "puppetlabs-stdlib.git")
    who = "-c user.name=T -c user.email=t@example.com"
    subprocess.run(
        f"git init -q && git add . && git {who} commit -qm 1 && git tag v9.7.0",
        shell=True,
        cwd=mirror,
        check=True,
    )
    (orch.home / ".gitconfig").write_text(
        f'[url "{tmp_path}/"]\ninsteadOf = https://github.com/puppetlabs/\n'
    )

    for example in commands(["docs/leaving-puppet.md"]):
        orch(*example.arguments, code=0)
        if "--noop" in example.arguments:
            assert not host.exists("/srv/site")

    assert host.read("/srv/site/index.html") == "<h1>The first web server</h1>\n"
    assert host.read("/etc/motd").startswith("web1.example.test is in the environment production")


def test_with_stand_ins_for_the_agent(orch, lab, host, puppet_modules, tmp_path):
    for program in ("puppet", "systemctl"):
        host.write(f"/usr/local/bin/{program}", "#!/bin/sh\n", mode=0o755)
    follow_the_guide(orch, lab, host, puppet_modules, tmp_path)


def test_beside_a_real_agent(orch, lab, trixie_host, puppet_modules, tmp_path):
    trixie_host.run("systemctl enable --now puppet")
    follow_the_guide(orch, lab, trixie_host, puppet_modules, tmp_path)
    assert not trixie_host.succeeds("systemctl is-active puppet || systemctl is-enabled puppet")
    assert "moving to orch" in trixie_host.output(
        "cat $(puppet config print agent_disabled_lockfile)"
    )
