def test_a_user_without_a_home_gets_a_private_state_folder(runs):
    host = runs.host
    host.add_user("homeless")
    host.add_user("squatter")
    uid = host.output("id -u homeless")
    host.run("usermod -d /nonexistent homeless; mkdir -p /var/tmp; chmod 1777 /var/tmp")
    host.run(f"mkdir -m 777 /var/tmp/orch-state-{uid}", user="squatter")
    host.write("/etc/sudoers.d/all", "root ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    manifest = """
        file { '/tmp/conf': content => 'new' }
        ~> exec { '/bin/cp /tmp/gate /tmp/refreshed': refreshonly => true }
    """

    runs(manifest, "--run-as", "homeless", code=1)

    assert host.output(f"ls -A /var/tmp/orch-state-{uid}") == ""
    assert host.output(f"stat -c '%U %a' /var/tmp/orch-state-{uid}-1") == "homeless 700"
    # The refresh stays owed when the better names become free.
    host.run(f"rmdir /var/tmp/orch-state-{uid}; install -d -o homeless /nonexistent; : >/tmp/gate")
    runs(manifest, "--run-as", "homeless")
    assert host.exists("/tmp/refreshed")
