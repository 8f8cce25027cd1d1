"""A folder served over HTTP on one of the lab's addresses."""

import base64
import functools
import http.server
import socketserver
import sys
import threading


class _Handler(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        site = self.server.site
        site.requests.append(self.path)
        if site.auth:
            token = base64.b64encode(":".join(site.auth).encode()).decode()
            if self.headers["Authorization"] != f"Basic {token}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="lab"')
                self.send_header("Content-Length", "0")
                self.end_headers()
                return None
        # HTTP dates count seconds, and a test changes a repository faster than that.
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def send_header(self, keyword, value):
        if keyword != "Last-Modified":
            super().send_header(keyword, value)

    def log_message(self, *_):
        """`WebServer.requests` is the log."""


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        """A client that hangs up, as a killed apt does, is no error."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class WebServer:
    """Serves `folder` at `url`. Set `auth` to (user, password) to ask for basic authentication."""

    def __init__(self, lab, auth=None):
        self.address = lab.new_address()
        self.port = lab.port
        self.url = f"http://{self.address}:{self.port}"
        self.folder = lab.folder / self.address
        self.folder.mkdir()
        self.auth = auth
        self.requests = []
        self._server = None

    def start(self):
        self._server = _Server((self.address, self.port), self._handler())
        self._server.site = self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        """Refuse connections until `start`."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def _handler(self):
        return functools.partial(_Handler, directory=self.folder)
