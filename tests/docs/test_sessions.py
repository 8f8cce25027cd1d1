"""The docs' commands, typed in order against lab hosts."""

import json
import re

import pytest
import yaml

from tests.cli.terminal import Terminal
from tests.docs.pages import blocks, commands

# Only these selectors are run: any other could name a host outside the lab.
IN_THE_LAB = {"all", "web", "web*", "web1", "db1", "db01", "web*,!web03*", "web[01:40]"}
# The lab host has no such service.
CANNOT_RUN = "name=nginx"
PROGRAMS = ("app", "curl", "deploy", "systemctl")
FILES = {
    "bolt-project.yaml": "name: app\n",
    "site.pp": "file { '/etc/motd': content => 'new' }",
    "manifests/init.pp": "class app (String $version) { file { '/etc/app': content => $version } }",
    "tasks/deploy.sh": "#!/bin/sh\necho $PT_version\n",
    "tasks/deploy.ps1": "",
    "tasks/drain.sh": "#!/bin/sh\n",
    "files/common.sh": "",
    "release.json": '{"version": "1.4"}',
    "check.sh": "true\n",
    "rotate.sh": '#!/bin/sh\n[ "$LEVEL $*" = "2 --keep 7" ]\n',
    "app.conf": "port=80\n",
    "site/index.html": "",
}


def selectors(example):
    words = example.arguments
    return {words[at + 1] for at, word in enumerate(words) if word in ("-t", "--targets")}


def steady(text):
    """The lines of some output, less the time that it took and the order in which hosts spoke."""
    return sorted(re.sub(r"in [\d.]+ s", "", line).rstrip() for line in text.strip().splitlines())


def test_the_readme_shows_what_orch_prints(orch, lab):
    hosts = lab.hosts(3)
    for host in hosts:
        host.write("/etc/motd", "Welcome\n")
    (orch.home / ".ssh/config").write_text(lab.ssh_config(hosts))
    [inventory], [manifest] = blocks("yaml", ["README.md"]), blocks("puppet", ["README.md"])
    assert yaml.safe_load(inventory.text)["targets"] == [host.name for host in hosts]
    orch.write("inventory.yaml", inventory.text)
    orch.write("site.pp", manifest.text)

    shown = [example for example in commands(["README.md"]) if example.output]
    assert shown
    for example in shown:
        assert selectors(example) <= IN_THE_LAB
        screen = Terminal(orch, *example.arguments).finish(0).screen
        assert steady(screen) == steady(example.output), screen
    assert {host.read("/etc/motd") for host in hosts} == {"Managed by orch\n"}


@pytest.fixture
def project(orch, shared_host):
    """What the examples take for granted. All its targets are one lab host."""
    inventory = yaml.safe_load(orch.use(shared_host).read_text())
    names = ("web1", "web03", "db1", "db01")
    inventory["targets"] = [{"name": name, "uri": shared_host.uri} for name in names]
    inventory["groups"] = [{"name": "web", "targets": ["web1"]}]
    orch.write("inventory.yaml", yaml.safe_dump(inventory))
    for path, text in FILES.items():
        orch.write(path, text)
    orch.write("plans/deploy.pp", blocks("puppet", ["docs/plans.md"])[0].text)
    orch.write("tasks/deploy.json", blocks("json", ["docs/tasks.md"])[0].text)
    for program in PROGRAMS:
        shared_host.write(f"/usr/local/bin/{program}", "#!/bin/sh\n", mode=0o755)
    shared_host.run("mkdir -p /var/www /var/log/nginx; echo old >/etc/motd")
    return orch


@pytest.mark.parametrize(
    "page", ["coming-from-bolt", "commands", "facts", "files", "inventory", "plans", "tasks"]
)
def test_a_pages_commands_succeed(project, page):
    examples = [
        example
        for example in commands([f"docs/{page}.md"])
        if selectors(example) <= IN_THE_LAB and CANNOT_RUN not in example.text
    ]
    assert examples
    for example in examples:
        project(*example.arguments, code=0)


def test_a_replaced_file_comes_back_as_the_page_on_runs_says(project, shared_host):
    project("run", "site.pp", "-t", "web1", code=0)
    find, copy = [one for one in commands(["docs/run.md"]) if "backups" in one.text]
    assert selectors(find) | selectors(copy) <= IN_THE_LAB
    digest = re.findall(r"[0-9a-f]{64}", project(*find.arguments, code=0).stdout)[-1]
    project(*(word.replace("SHA256", digest) for word in copy.arguments), code=0)
    assert shared_host.read("/etc/motd") == "old\n"


def test_the_page_on_hiera_shows_what_lookup_prints(orch):
    orch.write("hiera.yaml", blocks("yaml", ["docs/hiera.md"])[0].text)
    orch.write("data/roles/web.yaml", "---\nports: [80]\n")
    orch.write("data/common.yaml", "ports: [22]\n")
    orch.write("web1.json", json.dumps({"roles": ["web"], "clientcert": "web1"}))
    example = commands(["docs/hiera.md"])[0]
    printed = orch(*example.arguments, code=0).stdout
    assert printed.replace(str(orch.project), "/srv/site") == example.output


def test_a_failure_is_run_again_as_the_page_on_history_says(project):
    project("command", "false", "-t", "db1", code=1)
    for example in commands(["docs/history.md"]):
        assert not selectors(example)
        words = [word for word in example.arguments if word != "[RUN]"]
        printed = project(*words, code=0).stdout
    assert "1 succeeded: db1" in printed


@pytest.mark.slow
def test_the_test_in_the_guide_for_contributors_passes(lab, orch):
    defined = {}
    exec(blocks("python", ["docs/contributing.md"])[0].text, defined)
    [test] = [value for name, value in defined.items() if name.startswith("test_")]
    test(lab, orch)
