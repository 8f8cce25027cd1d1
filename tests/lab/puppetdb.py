"""Debian's PuppetDB with its PostgreSQL, unpacked and never installed, in a network of its own."""

import os
import socket
import subprocess
import time
from pathlib import Path

import requests

from tests.lab.cache import CACHE, cached
from tests.lab.parts import LabError, call, search_path
from tests.lab.relay import Relay, socket_inside

_PACKAGES = ["puppetdb", "postgresql"]
_SECONDS_TO_START = 400


def _packages():
    """Those that this machine lacks, to be laid over its /usr."""

    def build(folder):
        archives = folder / "archives"
        (archives / "partial").mkdir(parents=True)
        options = ["-o", f"Dir::Cache::archives={archives}", "-o", "Debug::NoLocking=1"]
        options += ["--download-only", "--no-install-recommends", "--no-upgrade", "--yes"]
        call("apt-get", "install", *options, "--reinstall", *_PACKAGES)
        for package in archives.glob("*.deb"):
            call("dpkg", "-x", package, folder)
            package.unlink()
        # The package's installation script would make this link.
        for jar in sorted(folder.glob("usr/share/java/clojure-1.*.jar"))[:1]:
            jar.with_name("clojure.jar").symlink_to(jar.name)

    return cached(CACHE / "puppetdb", _PACKAGES, build)


class PuppetDB:
    """It serves `url` in the clear, and `secure_url` to a client that shows `cert`."""

    def __init__(self, folder, address):
        self.url, self.secure_url = f"http://{address}:8080", f"https://{address}:8081"
        self.cert, self.key = folder / "cert.pem", folder / "key.pem"
        self._http = requests.Session()
        self._http.trust_env = False
        self._log = folder / "log"
        names = ["-subj", "/CN=puppetdb", "-addext", f"subjectAltName=IP:{address}"]
        files = ["-keyout", self.key, "-out", self.cert]
        call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files)
        alone = ["setpriv", "--pdeathsig=KILL", "unshare", "-nmpf", "--kill-child", "--mount-proc"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*alone, "sh", Path(__file__).with_suffix(".sh"), _packages(), folder, address],
                env={**os.environ, "PATH": search_path()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._relays = [
            Relay((address, port), socket.socket(), lambda: socket_inside(self._process.pid))
            for port in (8080, 8081)
        ]

    def __enter__(self):
        try:
            self._wait_for(self._has_started, _SECONDS_TO_START)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._http.close()
        for relay in self._relays:
            relay.stop()
        self._process.kill()
        self._process.wait()

    def query(self, query):
        response = self._http.post(f"{self.url}/pdb/query/v4", json={"query": query})
        if not response.ok:
            raise LabError(f"{query}: {response.text}")
        return response.json()

    def command(self, name, version, payload):
        named = {"command": name, "version": version, "certname": payload["certname"]}
        self._http.post(f"{self.url}/pdb/cmd/v1", params=named, json=payload).raise_for_status()
        self.settle()

    def settle(self):
        """Wait until every command has been carried out."""

        def is_idle():
            status = self._http.get(f"{self.url}/status/v1/services/puppetdb-status").json()
            return status["status"]["queue_depth"] == 0

        self._wait_for(is_idle, 120)

    def _has_started(self):
        return "PuppetDB finished starting" in self._log.read_text()

    def _wait_for(self, is_done, seconds):
        deadline = time.monotonic() + seconds
        while not is_done():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise LabError(f"PuppetDB has ended, or is stuck:\n{self._log.read_text()[-3000:]}")
            time.sleep(0.2)
