"""A target chooses its facts, and must gain nothing by that."""

import json

import pytest

HIERA = 'version: 5\nhierarchy: [{name: Node, path: "nodes/%{clientcert}.yaml"}]\n'


@pytest.mark.parametrize(
    "code",
    [
        'notice(file("app/${up}/private.yaml"))',
        'notice(file("${app}/files/${up}/private.yaml"))',
        'notice(binary_file("app/${up}/private.yaml"))',
        'notice(template("app/${up}/private.yaml"))',
        'notice(epp("app/${up}/private"))',
        'notice(loadyaml("${app}/files/${up}/private.yaml"))',
        'notice(glob("${app}/files/${up}/*"))',
        'file { "/a": source => "puppet:///modules/app/${up}/private.yaml" }',
        'file { "/a": source => "puppet:///modules/app/${encoded}/private.yaml" }',
    ],
)
def test_a_fact_cannot_lead_out_of_a_modules_folder(orch, code):
    for name in ("files/a", "templates/a", "private.yaml", "private.epp"):
        orch.write(f"modules/app/{name}", "treasure")
    orch.write("facts.json", json.dumps({"fqdn": "a", "up": "..", "encoded": "%2e%2e"}))
    code = f"$app = module_directory('app') {code}"
    refusal = orch("validate", "-e", code, "-m", "modules", "--facts", "facts.json", code=2)
    assert "has '..' in it" in refusal.stderr or "must stay inside" in refusal.stderr
    assert "treasure" not in repr(refusal)


def test_a_target_cannot_pass_for_another(orch, hosts):
    honest, liar = hosts(["db", "web"])
    orch.use(honest, liar)
    claims = {
        **dict.fromkeys(("clientcert", "fqdn", "hostname", "settings::certname"), "db"),
        "trusted": {"certname": "db"},
        "facts": {"clientcert": "db"},
    }
    liar.run("mkdir -p /etc/facter/facts.d")
    liar.write("/etc/facter/facts.d/claims.json", json.dumps(claims))
    orch.write("hiera.yaml", HIERA)
    for name in ("db", "web"):
        orch.write(f"data/nodes/{name}.yaml", f"key: for-{name}")
    orch.write(
        "site.pp",
        """
        file { '/srv/who':
          content => "${lookup('key')} ${trusted['certname']} ${settings::certname}",
        }
        node 'db' { file { '/srv/db': content => 'treasure' } }
        node default { }
        """,
    )
    orch("run", "-t", "db,web", "--concurrency", "1", code=0)
    assert [host.read("/srv/who") for host in (honest, liar)] == ["for-db db db", "for-web web web"]
    assert (honest.exists("/srv/db"), liar.exists("/srv/db")) == (True, False)
