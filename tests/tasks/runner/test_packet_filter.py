"""Judging iptables' rules. tests/acceptance/test_ruby_roles.py holds this against the kernel."""

import pytest

from tasks.runner.access.packet_filter import Connection, PacketFilter

OURS = Connection("10.1.2.3", "10.0.0.5", 22)


@pytest.mark.parametrize(
    ("policy", "rules", "closed"),
    [
        ("ACCEPT", [], False),
        ("DROP", [], True),
        (
            "DROP",
            ["INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT", "INPUT -i lo -j ACCEPT"],
            True,
        ),
        ("DROP", ["INPUT -p tcp -m multiport --dports 20:25,80 -j ACCEPT"], False),
        ("DROP", ["INPUT -s 10.9.0.0/16 -p tcp -m tcp --dport 22 -j ACCEPT"], True),
        ("DROP", ["INPUT ! -s 10.9.0.0/16 -p tcp -m tcp --dport 22 -j ACCEPT"], False),
        ("DROP", ["INPUT -i eth0 -m set --match-set admins src -j ACCEPT"], False),
        ("ACCEPT", ["INPUT -m recent --update --seconds 9 -j DROP"], False),
        ("ACCEPT", ['INPUT -m comment --comment "-j it\'s # all" -j REJECT --reject-with x'], True),
        (
            "ACCEPT",
            ["INPUT -j LOG", "INPUT -j mine", "mine -p udp -j ACCEPT", "INPUT -j DROP"],
            True,
        ),
        ("ACCEPT", ["INPUT -j mine", "mine -p tcp -j ACCEPT", "INPUT -j DROP"], False),
        ("ACCEPT", ["INPUT -g mine", "INPUT -j DROP"], False),
        ("DROP", ["INPUT -p tcp -m tcp --dport 22 -m state --state NEW -j ACCEPT"], True),
        (
            "ACCEPT",
            ["OUTPUT -p tcp -m multiport --dports 22,443 -j ACCEPT", "OUTPUT -j DROP"],
            True,
        ),
        ("ACCEPT", ["OUTPUT -o lo -j ACCEPT", "OUTPUT -d 10.0.0.0/8 -j REJECT"], True),
        ("ACCEPT", ["OUTPUT -m state --state ESTABLISHED -j ACCEPT", "OUTPUT -j DROP"], False),
        ("ACCEPT", ["OUTPUT -p tcp -m tcp --sport 22 -j ACCEPT", "OUTPUT -j DROP"], False),
        ("ACCEPT", ["OUTPUT -p tcp -m tcp --dport 1024:65535 -j ACCEPT", "OUTPUT -j DROP"], False),
    ],
)
def test_only_a_sure_refusal_counts(policy, rules, closed):
    saved = f"*filter\n:INPUT {policy} [0:0]\n:mine - [0:0]\n" + "".join(
        f"-A {each}\n" for each in rules
    )
    assert PacketFilter(saved, OURS).turns_away() is closed
