"""MIT's KDC on loopback, and Python's bindings for Kerberos. Both come from conda-forge."""

import os
import socket
import subprocess

from tests.lab import cache
from tests.lab.host import wait_until
from tests.lab.parts import call, require

REALM = "EXAMPLE.TEST"
CONFIG = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1

[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}

[logging]
kdc = FILE:{folder}/log
"""


class Kdc:
    """A realm in `folder`. A client or a server needs `env`, and nothing outside that folder."""

    def __init__(self, folder):
        require("micromamba")
        self._programs = cache.kerberos()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        config = folder / "krb5.conf"
        config.write_text(CONFIG.format(realm=REALM, port=self._port, folder=folder))
        self.env = {
            "KRB5_CONFIG": str(config),
            "KRB5_KDC_PROFILE": str(config),
            "KRB5_KTNAME": str(folder / "keytab"),
            "KRB5CCNAME": str(folder / "tickets"),
            "KRB5RCACHEDIR": str(folder),
            "PYTHONPATH": str(self._programs / "bindings"),
        }

    def __enter__(self):
        self.call("kdb5_util", "create", "-s", "-P", "lab")
        self._process = subprocess.Popen([self._find("krb5kdc"), "-n"], env=os.environ | self.env)
        wait_until(self._listens, "the KDC")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def add_user(self, name, password, *flags):
        self.call("kadmin.local", "addprinc", "+requires_preauth", *flags, "-pw", password, name)

    def add_service(self, principal, *, known_to_servers=True):
        self.call("kadmin.local", "addprinc", "-randkey", principal)
        if known_to_servers:
            self.call("kadmin.local", "ktadd", "-k", self.env["KRB5_KTNAME"], principal)

    def call(self, program, *arguments, **options):
        return call(self._find(program), *arguments, env=os.environ | self.env, **options)

    def _find(self, program):
        return next(self._programs.glob(f"*bin/{program}"))

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
