"""Debian's real packages for hosts with a private network."""

import http.server
import re
import shutil
import urllib.error
import urllib.parse
import urllib.request

from tests.lab.images import debian_mirror
from tests.lab.web import WebServer

# No part starts with a dot, so no path leads out of the two folders.
ARCHIVE_PATH = re.compile(r"/(dists|pool)(/\w[\w.+~:-]*)+", re.ASCII)


class _Forwarder(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.site.requests.append(self.path)
        path = urllib.parse.unquote(self.path)
        if not ARCHIVE_PATH.fullmatch(path):
            self.send_error(403, "only dists and pool are served")
            return
        try:
            answer = urllib.request.urlopen(debian_mirror() + urllib.parse.quote(path), timeout=60)
        except urllib.error.HTTPError as error:
            with error:
                self.send_error(error.code)
        except OSError as error:
            self.send_error(502, explain=str(error))
        else:
            with answer:
                self.send_response(200)
                if length := answer.headers["Content-Length"]:
                    self.send_header("Content-Length", length)
                self.end_headers()
                shutil.copyfileobj(answer, self.wfile)

    def log_message(self, *_):
        """`WebServer.requests` is the log."""


class DebianArchive(WebServer):
    """Made by `Lab.debian_archive`. Passes requests on to the mirror that this machine uses."""

    def enable(self, host):
        """Make the archive a source of a booted host, and fetch its list of packages."""
        host.write("/etc/apt/sources.list.d/debian.list", f"deb {self.url} {host.suite} main\n")
        host.run("apt-get update -q --error-on=any", timeout=600)

    def _handler(self):
        return _Forwarder
