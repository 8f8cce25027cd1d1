import pytest


def test_a_changed_host_key_is_refused_before_the_login(orch, host):
    orch.use(host)
    host.restart_sshd(new_host_key=True)
    logins = host.logins
    for flags in ([], ["--accept-new-host-keys"]):
        refusal = orch("command", "touch /ran", "-t", "web1", "--format=json", *flags, code=1)
        assert refusal.items["web1"]["value"]["_error"]["issue_code"] == "HOST_KEY_ERROR"
    assert host.logins == logins
    assert not host.exists("/ran")


@pytest.mark.slow
def test_a_bad_certificate_is_refused_before_the_login(orch, lab):
    host = lab.windows_host(https="wrong-name")
    orch.use(host)
    assert "certificate" in repr(orch("command", "hostname", "-t", host.name, code=1))
    assert host.server.logins == 0
