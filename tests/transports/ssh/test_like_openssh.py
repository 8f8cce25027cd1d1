"""Each config is given to OpenSSH's own client and to orch, and the outcomes must be the same."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import require
from tests.lab.parts import call
from tests.transports.running import run_once
from transports.errors import TransportError
from transports.options import SshOptions

# It follows each config, so it holds what that leaves unsaid. Only `key` logs in by itself.
DEFAULTS = """
Host bastion
  HostName {bastion}
  User root
  IdentityFile {f}/key
Host *
  HostName {web}
  Port {port}
  User root
  UserKnownHostsFile {f}/known
  GlobalKnownHostsFile /dev/null
  BatchMode yes
"""
KEY = "IdentityFile {f}/key\n"
STRANGER = KEY + "UserKnownHostsFile {f}/empty\n"
EXPIRED = KEY + "HostName {expired}\n"
AGENT = "IdentityAgent {f}/agent\n"
CROWD = "IdentityAgent {f}/crowd\n"
BEHIND = "IdentityFile {f}/key\nHost web\nUser inner\n"
IN, OUT = "root", None
EITHER = object()  # It depends on the release of OpenSSH.

# The user `inner` gets in only from the address 127.0.0.1, and `near` only from the lab's own.
CONFIGS = {
    # Structure
    "plain": (KEY, IN),
    "first value wins": (KEY + "User dev\nUser root", "dev"),
    "negated host": (KEY + "Host * !web\nUser dev", IN),
    "include": ("Include {f}/include.d/*.conf", "dev"),
    "match exec": (KEY + 'Match exec "test %n = web"\nUser dev', "dev"),
    "match final": (KEY + "Match final host {web}\nSetEnv LC_ORCH=final", "root final"),
    "equals and quotes": ('IdentityFile="{f}/a key"\nuser = dev', "dev"),
    "tokens and variables": ("IdentityFile ${{ORCH_KEYS}}/%r@%n", IN),
    "another host's token": (KEY + "Host other\nPKCS11Provider /no/such.so", IN),
    "ignored unknown": (KEY + "IgnoreUnknown UseKeychain\nUseKeychain yes", IN),
    # Keys
    "wrong key": ("IdentityFile {f}/useless", OUT),
    "second key": ("IdentityFile {f}/useless\nIdentityFile {f}/missing\n" + KEY, IN),
    "no public keys": (KEY + "PubkeyAuthentication no", OUT),
    "only passwords preferred": (KEY + "PreferredAuthentications password", OUT),
    "certificate as identity": ("IdentityFile {f}/bare\nIdentityFile {f}/elsewhere.pub", IN),
    "certificate file": ("IdentityFile {f}/bare\nCertificateFile {f}/elsewhere.pub", IN),
    "certificate beside": ("IdentityFile {f}/signed", IN),
    "no certificate": ("IdentityFile {f}/bare", OUT),
    "certificate for the agent's key": (AGENT + "CertificateFile {f}/elsewhere.pub", IN),
    "agent's certificate": (
        "IdentityAgent {f}/certified\nIdentitiesOnly yes\nIdentityFile {f}/held-cert.pub",
        IN,
    ),
    "public half only": (CROWD + "IdentitiesOnly yes\nIdentityFile {f}/half", IN),
    "crowded agent": (CROWD, OUT),
    "agent before files": (
        "IdentityAgent {f}/few\n" + "".join(f"IdentityFile {{f}}/junk{n}\n" for n in range(6)),
        IN,
    ),
    "no agent": ("IdentityAgent none", OUT),
    "key tied to the host": ("IdentityAgent {f}/tied\nHostKeyAlgorithms ssh-ed25519", IN),
    "key type not accepted": (KEY + "PubkeyAcceptedAlgorithms rsa-sha2-512", OUT),
    "key type by its old name": (KEY + "PubkeyAcceptedKeyTypes -ssh-ed25519", OUT),
    "SHA-1 signatures off": ("IdentityFile {f}/rsa\nUser old", OUT),
    "SHA-1 signatures on": (
        "IdentityFile {f}/rsa\nUser old\nPubkeyAcceptedAlgorithms ssh-rsa",
        "old",
    ),
    "RSA key": ("IdentityFile {f}/rsa", IN),
    "RSA key too short": ("IdentityFile {f}/rsa\nRequiredRSASize 3072", OUT),
    "missing token": (KEY + "PKCS11Provider /no/such.so", IN),
    "GSSAPI without a ticket": (KEY + "GSSAPIAuthentication yes", IN),
    # Host keys
    "unknown host": (STRANGER, OUT),
    "accept-new": (KEY + "UserKnownHostsFile ~/new\nStrictHostKeyChecking accept-new", IN),
    "nothing recorded": (KEY + "UserKnownHostsFile /dev/null\nStrictHostKeyChecking no", IN),
    "changed key": (KEY + "UserKnownHostsFile {f}/changed\nStrictHostKeyChecking accept-new", OUT),
    "global file": (STRANGER + "GlobalKnownHostsFile {f}/empty {f}/known", IN),
    "alias": (KEY + "HostKeyAlias pet\nUserKnownHostsFile {f}/pet", IN),
    "localhost unchecked": (STRANGER + "NoHostAuthenticationForLocalhost yes", IN),
    "command knows it": (STRANGER + "KnownHostsCommand /bin/grep -F %H {f}/known", IN),
    "command knows nothing": (STRANGER + "KnownHostsCommand /bin/true %H", OUT),
    "command adds nothing": (KEY + "KnownHostsCommand /bin/true %H", IN),
    "command revokes": (KEY + "KnownHostsCommand /bin/cat {f}/revoking", OUT),
    "revocation list has it": (KEY + "RevokedHostKeys {f}/krl", OUT),
    "revocation list lacks it": (KEY + "RevokedHostKeys {f}/useless.pub", IN),
    "host certificate": (KEY + "UserKnownHostsFile {f}/authority", IN),
    "authority's type not accepted": (
        KEY + "UserKnownHostsFile {f}/authority\nCASignatureAlgorithms rsa-sha2-512",
        OUT,
    ),
    "certificate for another name": (KEY + "UserKnownHostsFile {f}/authority\nHostKeyAlias x", OUT),
    "certificate for any name": (
        KEY + "HostName {bastion}\nUserKnownHostsFile {f}/authority",
        EITHER,
    ),
    "expired certificate": (EXPIRED + "UserKnownHostsFile {f}/authority", OUT),
    "expired, key known": (EXPIRED + "UserKnownHostsFile {f}/authority {f}/known", IN),
    "expired, key revoked": (
        EXPIRED + "UserKnownHostsFile {f}/authority {f}/known {f}/revoking",
        OUT,
    ),
    "other authority, key known": (KEY + "UserKnownHostsFile {f}/other-authority {f}/known", IN),
    # The way there
    "jump": (BEHIND + "ProxyJump bastion", "inner"),
    "jump with a token": (KEY + "Host web\nProxyJump %r@bastion:{port}", IN),
    "jump turned off": (KEY + "ProxyJump none\nHost *\nProxyJump nowhere", IN),
    "jump needs ssh": (BEHIND + "ProxyJump bastion\nHost bastion\nBindInterface lo", "inner"),
    "target needs ssh": (BEHIND + "ProxyJump bastion\nKnownHostsCommand /bin/true", "inner"),
    "jump refuses": (KEY + "Host web\nProxyJump nobody@bastion", OUT),
    "proxy command": (BEHIND + "ProxyCommand ssh -F ~/.ssh/config -W %h:%p bastion", "inner"),
    "passed descriptor": (
        KEY + "ProxyUseFdpass yes\nProxyCommand {python} -IS {f}/pass.py %h %p",
        IN,
    ),
    "source address": (KEY + "User near\nBindAddress {lab}", "near"),
    "wrong source address": (KEY + "User near", OUT),
    "wrong family": (KEY + "AddressFamily inet6", OUT),
    "stale control socket": (KEY + "ControlPath {f}/empty", IN),
    # Algorithms and sessions
    "cipher and compression": (KEY + "Ciphers aes128-ctr\nMACs hmac-sha2-256\nCompression yes", IN),
    "no common cipher": (KEY + "Ciphers aes128-cbc", OUT),
    "key exchange that asyncssh lacks": (
        KEY + "KexAlgorithms sntrup761x25519-sha512@openssh.com",
        IN,
    ),
    "no common host key": (KEY + "HostKeyAlgorithms rsa-sha2-512", OUT),
    "interactive habits": (
        KEY + "ControlMaster auto\nControlPath none\nLogLevel QUIET\nEscapeChar none",
        IN,
    ),
}
# `make test` takes every second row, and those that users have reported.
REPORTED = ["command knows it", "certificate as identity", "expired, key known"]
QUICK = {*list(CONFIGS)[::2], *REPORTED}

PASS_DESCRIPTOR = """import socket, sys
connection = socket.create_connection(sys.argv[1:])
socket.send_fds(socket.socket(fileno=1), [b"0"], [connection.fileno()])
"""
SSHD = """AcceptEnv LC_ORCH
TrustedUserCAKeys /etc/ssh/ca.pub
AllowUsers root dev old inner@127.0.0.1 near@{lab}
KexAlgorithms curve25519-sha256,sntrup761x25519-sha512@openssh.com
HostCertificate /etc/ssh/cert.pub
Match User old
  PubkeyAcceptedAlgorithms ssh-rsa
"""


@pytest.fixture(scope="module")
def site(shared_lab, start_agent):
    """What the configs' braces stand for."""
    require("ssh")
    lab, f = shared_lab, shared_lab.folder / "site"
    f.mkdir()
    web, bastion, expired = lab.hosts(["web", "bastion", "expired"])

    def key(name, source=None):
        source = source or lab.new_key()
        for end in ("", ".pub"):
            shutil.copy(f"{source}{end}", f / f"{name}{end}")
        return f / name

    def sign(path, *arguments):
        call("ssh-keygen", "-s", authority, "-I", "test", *arguments, f"{path}.pub")
        return Path(f"{path}-cert.pub").read_text()

    def public(path):
        return Path(f"{path}.pub").read_text()

    authority = key("ca")
    for name in ("key", "a key", "root@web", "half"):
        key(name, lab.key)
    (f / "half").unlink()
    junk = [key(f"junk{number}") for number in range(6)]
    (f / "elsewhere.pub").write_text(sign(key("signed"), "-n", "root"))
    key("bare", f / "signed")
    key("useless")
    sign(key("held"), "-n", "root")
    call("ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", f / "rsa")
    call("ssh-keygen", "-k", "-f", f / "krl", f"{lab.host_key}.pub")
    files = {
        "empty": "",
        "known": lab.known_hosts.read_text(),
        "changed": f"* {public(authority)}",
        "pet": f"pet {public(lab.host_key)}",
        "revoking": f"@revoked * {public(lab.host_key)}",
        "authority": f"@cert-authority * {public(authority)}",
        "other-authority": f"@cert-authority * {public(junk[0])}",
        "include.d/a.conf": f"Host web\nUser dev\nIdentityFile {f}/key\n",
        "pass.py": PASS_DESCRIPTOR,
    }
    (f / "include.d").mkdir()
    for name, text in files.items():
        (f / name).write_text(text)
    start_agent(f / "agent", f / "bare")
    start_agent(f / "few", lab.key)
    start_agent(f / "crowd", *junk, lab.key)
    start_agent(f / "certified", f / "held")
    (f / "held").unlink()
    start_agent(f / "tied", "-H", f / "pet", "-h", "pet", lab.key)

    for user in ("dev", "old", "inner", "near"):
        web.add_user(user, shell="/bin/sh")
    for user in ("root", "old"):
        web.authorize(f / "rsa", user)
    terms = {
        web: ["-n", web.address],
        expired: ["-n", expired.address, "-V", "20200101:20200102"],
        bastion: [],
    }
    for host, arguments in terms.items():
        certificate = sign(key("host", lab.host_key), "-h", *arguments)
        host.write("/etc/ssh/cert.pub", certificate)
        host.write("/etc/ssh/ca.pub", public(authority))
        host.restart_sshd(config=SSHD.format(lab=lab.address))
    addresses = {host.name: host.address for host in (web, bastion, expired)}
    return {"f": f, "port": lab.port, "lab": lab.address, "python": sys.executable, **addresses}


@pytest.mark.parametrize(
    "native_ssh", [None, pytest.param(True, marks=pytest.mark.slow)], ids=["default", "native"]
)
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in CONFIGS]
)
async def test_the_outcome_is_opensshs(site, ssh_folder, monkeypatch, name, native_ssh):
    text, expected = CONFIGS[name]
    monkeypatch.setenv("ORCH_KEYS", str(site["f"]))
    # ssh takes `~` from the account, not from $HOME. Its own first key exchange is slow.
    text = (text + DEFAULTS + "KexAlgorithms curve25519-sha256\n").format(**site)
    (config := ssh_folder / "config").write_text(text.replace("~", os.environ["HOME"]))
    script = "echo $(id -un) $LC_ORCH"

    theirs = subprocess.run(["ssh", "-nF", config, "web", script], capture_output=True, text=True)
    (ssh_folder.parent / "new").unlink(missing_ok=True)
    try:
        ran = await run_once(SshOptions(host="web", native_ssh=native_ssh), script)
        ours, complaint = ran.stdout.decode().strip(), None
    except TransportError as error:
        ours, complaint = OUT, error

    outcome = theirs.stdout.strip() if theirs.returncode == 0 else OUT
    assert expected in (outcome, EITHER), theirs.stderr
    assert ours == outcome, complaint
