"""A Forge and Git repositories behind one HTTP server on loopback."""

import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

_PAGE = 2
_GIT_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "lab"), ("EMAIL", "lab@example.test"))
}


def git(folder, *arguments):
    command = ["git", "-C", folder, *arguments]
    return subprocess.check_output(command, env=_GIT_ENV, text=True).strip()


def tarball(files):
    """A value is a file's content, or the attributes of any other member."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), b""
            if isinstance(content, dict):
                for key, value in content.items():
                    setattr(member, key, value)
            else:
                data = _as_bytes(content)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def metadata(slug, version, needs=None):
    needs = [{"name": name, "version_requirement": it} for name, it in (needs or {}).items()]
    words = dict.fromkeys(["author", "license", "source", "summary"], "lab")
    return {"name": slug, "version": version, "dependencies": needs, **words}


class Repository:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        folder.mkdir(parents=True)
        git(folder, "init", "-q", "-b", "main", "--template=")

    def commit(self, files, tag=None):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(_as_bytes(content))
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "change")
        if tag:
            git(self.folder, "tag", "-a", "-m", tag, tag)
        return git(self.folder, "rev-parse", "HEAD")


class ModuleServer:
    def __init__(self, folder):
        self.folder = folder
        self.releases = {}
        self.files = {}
        self.redirects = {}
        # Each request's path and Authorization header.
        self.requests = []
        # The Authorization header without which all is refused.
        self.login = None
        # Called with each request's path, before it is answered.
        self.before = lambda path: None
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def repository(self, name):
        return Repository(self.folder / name, f"{self.url}/git/{name}")

    def release(self, slug, version, needs=None, files=None, archive=None):
        """Returns what the Forge says of it, which a test may alter."""
        about, name = metadata(slug, version, needs), f"{slug}-{version}"
        content = {
            "metadata.json": json.dumps(about),
            "manifests/init.pp": f"class {slug.split('-')[1]} {{ notify {{ '{name}': }} }}\n",
            **(files or {}),
        }
        archive = archive or tarball({f"{name}/{path}": it for path, it in content.items()})
        self.files[f"/v3/files/{name}.tar.gz"] = archive
        self.releases.setdefault(slug, {})[version] = {
            "slug": name,
            "version": version,
            "metadata": about,
            "file_uri": f"/v3/files/{name}.tar.gz",
            "file_sha256": hashlib.sha256(archive).hexdigest(),
            "file_md5": hashlib.md5(archive).hexdigest(),
        }
        return self.releases[slug][version]

    def answer(self, path, query):
        if path == "/v3/releases":
            slug, offset = query["module"][0], int(query.get("offset", [0])[0])
            found, end = list(self.releases.get(slug, {}).values()), offset + _PAGE
            link = f"{path}?module={slug}&offset={end}" if end < len(found) else None
            return {"pagination": {"next": link}, "results": found[offset:end]}
        if match := re.fullmatch(r"/v3/releases/(\w+-\w+)-(.+)", path):
            return self.releases.get(match[1], {}).get(match[2])
        if found := self.releases.get(slug := path.removeprefix("/v3/modules/")):
            return {"slug": slug, "current_release": list(found.values())[-1]}
        return self.files.get(path)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """An interrupted client hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server, url = self.server.owner, urlsplit(self.path)
        server.requests.append((self.path, self.headers["Authorization"]))
        server.before(url.path)
        if server.login and self.headers["Authorization"] != server.login:
            return self._send(401, b"", {"WWW-Authenticate": 'Basic realm="lab"'})
        if url.path in server.redirects:
            return self._send(302, b"", {"Location": server.redirects[url.path]})
        if url.path.startswith("/git/"):
            return self._serve_git(server.folder, url)
        answer = server.answer(url.path, parse_qs(url.query))
        if isinstance(answer, bytes):
            return self._send(200, answer, {})
        headers = {"Content-Type": "application/json"}
        return self._send(200 if answer else 404, json.dumps(answer or {}).encode(), headers)

    do_POST = do_GET

    def _serve_git(self, folder, url):
        env = _GIT_ENV | {
            "GIT_PROJECT_ROOT": str(folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path.removeprefix("/git"),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._send(int(headers.pop("Status", "200")[:3]), body, headers)

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
