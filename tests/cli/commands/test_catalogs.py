SITE = """
class web { file { '/srv': ensure => directory } file { '/srv/"a"': } ~> exec { '/bin/true': } }
node web1 { include web }
node db1 { notify { 'db': } }
"""


def test_validate_checks_every_named_node_offline(orch):
    orch.write("site.pp", SITE)
    assert orch("validate", code=0).stdout == "web1: valid, 3 resources\ndb1: valid, 1 resource\n"

    orch.write("site.pp", SITE + "node db2 { exec { '/bin/true': tries => 0 } }")
    assert "site.pp:5:" in orch("validate", code=2).stderr
    orch("validate", "--node", "web1", code=0)


def test_graph_draws_both_syntaxes(orch):
    orch.write("site.pp", SITE)
    dot = orch("graph", "--node", "web1", code=0).stdout
    mermaid = orch("graph", "--node", "web1", "--syntax", "mermaid", code=0).stdout

    assert dot.startswith("digraph")
    assert r'label="File[/srv/\"a\"]"' in dot
    assert (dot.count("[style=dashed]"), dot.count('[label="refresh"]')) == (1, 1)
    assert '["File[/srv/#34;a#34;]"]' in mermaid
    assert (mermaid.count("-.->"), mermaid.count("-->|refresh|")) == (1, 1)


def test_compile_hides_secrets_unless_asked(orch):
    orch.write("facts.yaml", "fqdn: a.example.com\n")
    arguments = [
        "compile",
        "--facts",
        "facts.yaml",
        "-e",
        "notify { a: message => Sensitive(abc1) }",
    ]
    assert "abc1" not in orch(*arguments, code=0).stdout
    assert "abc1" in orch(*arguments, "--show-sensitive", code=0).stdout
