import pytest

INVENTORY = """
config:
  ssh:
    sudo-password: hunter2
    private-key: {key-data: hunter2}
    proxyjump: 'first:22,jump:hunter2@bastion'
groups:
  - name: web
    vars:
      db: {admin_password: hunter2, url: 'postgres://app:hunter2@db/app', port: 5432}
      api_key: hunter2
      limit: .inf
    targets: [{name: web1, uri: 'ssh://u:hunter2@h1:2222', alias: w}, 'u:hunter2@web2']
  - name: devices
    config: {transport: remote, remote: {token: hunter2}}
    targets: [switch]
"""


@pytest.fixture(autouse=True)
def inventory(orch):
    orch.write("inventory.yaml", INVENTORY)


def test_names_can_be_piped_back_in(orch):
    listed = orch("inventory", "show", code=0)
    assert listed.stdout == "web1\nu@web2\nswitch\n"
    assert "'remote' is not supported" in listed.stderr
    again = orch("inventory", "show", "-t", "-", "-t", "!switch", input=listed.stdout, code=0)
    assert again.stdout == "web1\nu@web2\n"


def test_json_is_bolts(orch):
    assert orch("inventory", "show", "-t", "w,192.0.2.1", "--format", "json", code=0).json == {
        "adhoc": {"count": 1, "targets": ["192.0.2.1"]},
        "inventory": {"count": 1, "targets": ["web1"], "file": f"{orch.project}/inventory.yaml"},
        "targets": ["web1", "192.0.2.1"],
        "count": 2,
    }


@pytest.mark.parametrize("format", ["human", "json"])
def test_detail_hides_secrets(orch, format):
    flags = ["-t", "all,x:hunter2@new,other", "--password", "hunter2", "--format", format]
    outcome = orch("inventory", "show", "--detail", *flags, code=0)
    assert "hunter2" not in outcome.stdout + outcome.stderr
    assert "postgres://app:[hidden]@db/app" in outcome.stdout
    assert "first:22,jump:[hidden]@bastion" in outcome.stdout


def test_detail_shows_merged_settings(orch):
    outcome = orch("inventory", "show", "--detail", "-t", "w", "--format", "json", code=0)
    (target,) = outcome.json["targets"]
    assert (target["uri"], target["alias"]) == ("ssh://u@h1:2222", ["w"])
    assert target["groups"] == ["web", "all"]
    assert target["config"]["ssh"]["port"] == 2222
    assert target["vars"]["limit"] == "inf"


def test_an_expanded_glob_is_wrong_usage(orch):
    orch.write("web.pp", "")
    orch.write("web.txt", "")
    outcome = orch("inventory", "show", "-t", "web.pp", "web.txt", code=2)
    assert "expanded an unquoted pattern into file names: web.pp, web.txt" in outcome.stderr


def test_groups(orch):
    shown = orch("group", "show", code=0).stdout
    assert shown == "all (3 targets)\n  web (2 targets)\n  devices (1 target)\n"
    as_json = orch("group", "show", "--format", "json", code=0).json
    assert as_json == {"count": 3, "groups": ["all", "devices", "web"]}
