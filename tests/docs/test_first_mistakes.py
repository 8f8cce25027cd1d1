"""What a newcomer gets wrong is answered with the way forward."""

import pytest


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("run -t localhost --dry-run", "--noop"),
        ("command id --hosts web1", "--targets"),
        ("run uptime -t localhost", "orch command"),
    ],
)
def test_a_wrong_command_line_names_the_right_one(orch, line, advice):
    assert advice in orch(*line.split(), code=2).stderr


def test_an_ignored_key_is_named_when_it_leaves_no_targets(orch):
    orch.write("inventory.yaml", "hosts: [web1]\n")
    assert "unknown key 'hosts'" in orch("command", "id", "-t", "all", code=2).stderr


def test_a_first_login_names_the_flags_that_it_lacks(orch, host):
    line = ("command", "id", "-t", host.uri, "--user", "root")
    assert "--accept-new-host-keys" in orch(*line, code=1).stdout
    assert "--private-key" in orch(*line, "--accept-new-host-keys", code=1).stdout
    orch(*line, "--private-key", host.lab.key, code=0)


def test_a_module_cloned_under_its_repositorys_name_is_pointed_out(orch):
    orch.write("modules/puppetlabs-ntp/manifests/init.pp", "class ntp {}")
    assert "puppetlabs-ntp to 'ntp'" in orch("validate", "-e", "include ntp").stderr
