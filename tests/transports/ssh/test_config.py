import subprocess

import pytest

from tests.lab import require
from transports.errors import TransportError
from transports.options import SshOptions
from transports.ssh.config import SshConfig
from transports.ssh.route import plan_route

CONFIG = r"""
Host web* !web3
  Include {folder}/conf.d/*
  Port=2200  # a comment
Host db1 db2
  HostName %h.example.org
Match host *.example.org !originalhost db2
  User "dba"
Match exec "test %n = web3"
  Port 2203
Match final host db2.example.org
  Port 2299
Host win
  User CORP\dev
Host *
  User fallback
"""


def route(host, **options):
    return plan_route(SshOptions(host=host, **options), SshConfig.load())


@pytest.mark.parametrize("name", ["web1", "web2", "web3", "db1", "db2", "win", "other"])
def test_agrees_with_openssh(ssh_folder, name):
    require("ssh")
    (ssh_folder / "conf.d").mkdir()
    (ssh_folder / "conf.d/a").write_text("HostName 127.0.0.9\nHost web2 web3\n  User second\n")
    (ssh_folder / "config").write_text(CONFIG.format(folder=ssh_folder))
    printed = subprocess.check_output(["ssh", "-GTF", ssh_folder / "config", name], text=True)
    theirs = dict(line.split(" ", 1) for line in printed.splitlines())
    ours = route(name)
    assert [ours.host, str(ours.port), ours.user] == [
        theirs[k] for k in ("hostname", "port", "user")
    ]


def test_options_beat_the_config(ssh_folder):
    (ssh_folder / "config").write_text("User a\nPort 1\nProxyCommand nc %h %p\n")
    planned = route("web", user="b", port=2, proxyjump="none")
    assert (planned.user, planned.port, planned.proxy_command) == ("b", 2, None)


def test_a_chain_of_jump_hosts():
    last = route("web", proxyjump="a@one,ssh://b@[::1]:2222").jump
    assert (last.user, last.address, last.jump.user, last.jump.host) == (
        "b",
        "[::1]:2222",
        "a",
        "one",
    )


@pytest.mark.parametrize(
    ("config", "name", "message"),
    [
        ("\nPort many", "web", "config:2: Port must be a number"),
        ('User "a', "web", "config:1: User has a quote"),
        ("Include config", "web", "nested too deeply"),
        ("ProxyJump bastion", "web", "form a loop"),
        ("ProxyCommand nc %h", "a b", "would pass 'a b' to a shell"),
    ],
)
def test_errors_name_the_line(ssh_folder, config, name, message):
    (ssh_folder / "config").write_text(config)
    with pytest.raises(TransportError, match=message):
        route(name)


@pytest.mark.parametrize(
    ("config", "options", "needs_ssh"),
    [
        ("KnownHostsCommand /bin/true", {}, True),
        ("KnownHostsCommand /bin/true", {"host_key_check": False}, False),
        ("Host other\nPKCS11Provider /lib/token.so", {}, False),
        ("PKCS11Provider /lib/token.so\nPubkeyAuthentication no", {}, False),
        ("ProxyUseFdpass yes", {}, False),
        ("BindInterface lo", {"proxyjump": "bastion"}, False),
        ("Match host other localnetwork 10.0.0.0/8\nUser a", {}, False),
        ("Match host web localnetwork 10.0.0.0/8\nUser a", {}, True),
        ("Include %h.conf", {}, True),
        ("GSSAPIAuthentication yes\nControlMaster auto\nControlPath ~/%C", {}, False),
    ],
)
def test_only_a_line_that_ssh_would_act_on_calls_for_it(ssh_folder, config, options, needs_ssh):
    (ssh_folder / "config").write_text(config)
    assert bool(route("web", **options).beyond_asyncssh) == needs_ssh
