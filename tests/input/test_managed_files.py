"""Every editing type keeps a file's encoding, its mark, and a last line with no line break."""

import base64

FORMS = {
    "latin": lambda text: text.encode("latin-1"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "wide": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
CODECS = {"latin": "latin-1", "bom": "utf-8-sig", "wide": "utf-16"}
# A file's first lines, and a resource that changes "old" there into "new".
EDITS = {
    "hosts": ("::1 NAME old", "host { NAME: ip => '::1', host_aliases => new, target => 'PATH' }"),
    "aliases": ("NAME: old", "mailalias { NAME: recipient => new, target => 'PATH' }"),
    "fstab": (
        "old /NAME xfs defaults 0 0",
        "mount { '/NAME': ensure => defined, device => new, target => 'PATH' }",
    ),
    "keys": (
        "ssh-ed25519 old0 NAME",
        "ssh_authorized_key { NAME: user => root, type => 'ssh-ed25519', key => new0,"
        " target => 'PATH' }",
    ),
    "known": (
        "NAME ssh-ed25519 old0",
        "sshkey { NAME: type => 'ssh-ed25519', key => new0, target => 'PATH' }",
    ),
    "repo": ("[NAME]\nname=old", "yumrepo { NAME: descr => new }"),
    "ini": (
        "[a]\nk=old",
        "ini_setting { NAME: path => 'PATH', section => a, setting => k, value => new }",
    ),
    "line": ("k=old", "file_line { NAME: path => 'PATH', line => 'k=new', match => '^k=' }"),
}


def test_an_edit_of_the_first_record_loses_nothing(runs):
    setup, manifest, expected = ["mkdir -p /etc/yum.repos.d"], [], {}
    for form, save in FORMS.items():
        for kind, (record, resource) in EDITS.items():
            name = form + kind
            path = f"/etc/yum.repos.d/{name}.{kind}"
            text = record.replace("NAME", name) + "\n# café\n# last"
            setup.append(f"echo {base64.b64encode(save(text)).decode()} | base64 -d > {path}")
            manifest.append(resource.replace("NAME", name).replace("PATH", path))
            expected[path] = form, text.replace("old", "new")
    runs.host.run("\n".join(setup))
    assert len(runs("\n".join(manifest)).having("changed")) == len(expected)
    assert runs("\n".join(manifest)).having("changed") == []
    script = "\n".join(f"base64 -w0 {path}; echo" for path in expected)
    contents = map(base64.b64decode, runs.host.run(script).stdout.split())
    for (form, text), content in zip(expected.values(), contents, strict=True):
        assert content.startswith(FORMS[form](""))
        assert content.decode(CODECS[form]).split() == text.split()
