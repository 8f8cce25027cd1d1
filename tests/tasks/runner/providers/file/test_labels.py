"""The kernel's part is a stand-in: libselinux and the attributes are real, and nothing enforces."""

import os


def test_labels_follow_the_policy_and_the_manifest(run, host):
    host.run("mount -t tmpfs none /sys/fs && mount -t tmpfs none /mnt")
    host.write("/sys/fs/selinux/enforce", "1")
    host.write("/etc/selinux/config", "SELINUX=enforcing\nSELINUXTYPE=lab\n")
    host.write(
        "/etc/selinux/lab/contexts/files/file_contexts", "/mnt/.* system_u:object_r:web_t:s0\n"
    )
    for name in ("drifted", "left"):
        host.write(f"/mnt/{name}", "")
        os.setxattr(host.path(f"/mnt/{name}"), "security.selinux", b"user_u:object_r:tmp_t:s0\0")
    run.converge(
        """
        file { '/mnt/new': content => 'x', selrange => 's0:c1,c2' }
        file { '/mnt/folder': ensure => directory, seltype => 'own_t' }
        file { '/mnt/link': target => 'left' }
        file { '/mnt/drifted': }
        file { '/mnt/left': content => 'x', selinux_ignore_defaults => true, seltype => 'own_t' }
        """,
        "ls /mnt",
    )
    labels = {
        path.name: os.getxattr(path, "security.selinux", follow_symlinks=False).rstrip(b"\0")
        for path in host.path("/mnt").iterdir()
    }
    assert labels == {
        "new": b"system_u:object_r:web_t:s0:c1,c2",
        "folder": b"system_u:object_r:own_t:s0",
        "link": b"system_u:object_r:web_t:s0",
        "drifted": b"system_u:object_r:web_t:s0",
        "left": b"user_u:object_r:own_t:s0",
    }
