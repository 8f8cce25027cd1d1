import pytest


def facts(orch, host, *names):
    orch.use(host)
    done = orch("facts", *names, "-t", host.name, "--format", "json", code=0)
    return list(done.items[host.name]["value"].values()), done.stderr


def test_files_and_programs_of_the_host_and_of_modules(orch, host):
    folder = "/etc/facter/facts.d"
    host.write(f"{folder}/a.txt", "# note\r\nRole=web=1\r\n")
    host.write(f"{folder}/b.yaml", "racks: {a: [1, 2]}\n")
    host.write(f"{folder}/c.json", '{"osfamily": "Mine"}')
    host.write(f"{folder}/d", "#!/bin/sh\necho who=$(hostname)\n", 0o755)
    host.write(f"{folder}/broken.yaml", "a: [\n")
    host.write(f"{folder}/fails", "#!/bin/sh\nexit 3\n", 0o755)
    orch.write("modules/m/facts.d/m.txt", "role=weaker\nsite=north\n")
    orch.write("modules/m/facts.d/m.sh", "#!/bin/sh\necho '{\"n\": 1}'\n").chmod(0o755)

    values, warnings = facts(orch, host, "role", "racks.a.1", "osfamily", "who", "site", "n")

    assert values == ["web=1", 2, "Mine", "web1", "north", 1]
    assert "broken.yaml" in warnings
    assert "fails exited with 3" in warnings
    assert host.output("ls /tmp") == ""


@pytest.mark.slow
def test_on_windows(orch, windows_host):
    windows_host.write("C:/ProgramData/PuppetLabs/facter/facts.d/a.txt", "role=web\r\n")
    orch.write("modules/m/facts.d/m.cmd", "@echo site=north\r\n")
    assert facts(orch, windows_host, "role", "site") == (["web", "north"], "")


def test_the_systemd_modules_facts(orch, systemd_host):
    # Each way in which a unit that is static can come to have a state of its own.
    systemd_host.run(
        "cd /etc/systemd/system; mkdir -p x.target.wants systemd-hwdb-update.service.d; "
        "ln -s /lib/systemd/system/systemd-halt.service x.target.wants/; "
        "ln -s /lib/systemd/system/systemd-kexec.service other.service; "
        "ln -s /lib/systemd/system/systemd-fsck@.service x.target.wants/systemd-fsck@a.service; "
        "printf '[Install]\\nWantedBy=x.target' | tee systemd-hwdb-update.service.d/a.conf "
        ">systemd-own.service; systemctl daemon-reload"
    )
    (version, services), _ = facts(
        orch, systemd_host, "systemd_version", "systemd_internal_services"
    )
    assert version == systemd_host.output("systemctl --version").split()[1]
    listing = systemd_host.output(
        "systemctl list-unit-files --no-legend 'systemd-*' -t service "
        "--state=enabled,disabled,enabled-runtime,indirect"
    )
    assert services == dict(line.split()[:2] for line in listing.splitlines())
    assert {"systemd-networkd.service", "systemd-own.service"} <= services.keys()


def test_the_version_of_an_installed_agent(orch, host):
    host.write("/opt/puppetlabs/puppet/VERSION", "8.10.0.12.gabc\n")
    assert facts(orch, host, "aio_agent_version")[0] == ["8.10.0.12"]


def test_one_error_on_many_hosts_is_shown_once(orch):
    orch.write("inventory.yaml", "targets: [a, b, c]\nconfig: {transport: local}\n")
    done = orch("run", "-e", "include nowhere", "-t", "all", code=1)
    assert done.stdout.count("Could not find class") == 1
    assert "a, b, c (3): failed" in done.stdout
