"""examples/bolt-project as it is, on two Linux hosts and one Windows host."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

EXAMPLE = Path(__file__).parents[2] / "examples/bolt-project"


def provision(orch, lab, linux, windows):
    """Supply what the example leaves to its user: a Terraform state, hosts and a password."""
    shutil.copytree(EXAMPLE, orch.project, dirs_exist_ok=True)
    (orch.home / ".ssh/known_hosts").write_text(lab.known_hosts.read_text())
    orch.env["SHOP_SSH_KEY"] = str(lab.key)
    instances = [
        {"index_key": index, "attributes": {"tags": {"Name": host.name}, "private_ip": host.uri}}
        for index, host in enumerate(linux)
    ]
    resource = {"type": "aws_instance", "name": "web", "instances": instances}
    orch.write("infra/terraform.tfstate", json.dumps({"version": 4, "resources": [resource]}))
    (entry,) = lab.inventory([windows])["targets"]
    password = entry["config"]["winrm"].pop("password")
    orch.write("hosts/windows.yaml", yaml.safe_dump([entry]))
    return orch.write("secrets/winrm", f"{password}\n")


@pytest.mark.slow
def test_a_rolling_deployment_reaches_both_systems_and_stops_at_a_sick_host(lab, orch):
    (web1, web2), windows = lab.hosts(2), lab.windows_host()
    secret = provision(orch, lab, [web1, web2], windows)
    deploy = ("plan", "run", "webapp::deploy", "--format", "json")

    done = orch(*deploy, "-t", "web", "version=1.4.0", code=0, timeout=400)

    assert done.json == {"version": "1.4.0", "deployed": ["web1", "web2", "win1"]}
    assert "Deploying 1.4.0 to web1, web2\n" in done.stderr
    assert web2.read("/opt/shop/app.conf") == "version=1.4.0\nport=8080\n"
    assert windows.read("C:/shop/app.conf") == "version=1.4.0\nport=8081\n"
    assert not web1.exists("/opt/shop/drained")
    assert not windows.exists("C:/shop/drained")
    assert (web1.logins, web2.logins) == (1, 1)

    # Linux hosts do not need the Windows password, so its plugin must not run.
    secret.unlink()
    web1.write("/opt/shop/crashed", "")
    stopped = orch(*deploy, "-t", "linux", "version=1.5.0", "batch_size=1", code=1).json

    assert (stopped["kind"], stopped["details"]["servers"]) == ("webapp/unhealthy", ["web1"])
    assert web1.exists("/opt/shop/drained")
    web1.remove("/opt/shop/crashed")
    versions = orch("plan", "run", "shop::versions", "-t", "linux", "--format", "json", code=0)
    assert versions.json == ["web1 1.5.0", "web2 1.4.0"]
