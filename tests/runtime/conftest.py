import functools
import http.server
import shutil
import threading

import pytest

from tests.lab import cache


@pytest.fixture
def serve():
    """`serve(folder)` gives a server on loopback, with its `url` and the paths `asked` for."""
    servers = []

    def start(folder):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_request(self, *_):
                server.asked.append(self.path)

            def log_message(self, *_):
                pass

        handler = functools.partial(Handler, directory=folder)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def channel(tmp_path, portable_runtime):
    """A folder that mirrors conda-forge's pinned packages."""
    return shutil.copytree(cache.runtime_folder() / "runtime-1/downloads", tmp_path / "channel")


@pytest.fixture
def fresh_orch(orch, tmp_path):
    """An orch that has no runtime yet, and no way to fetch one."""
    del orch.env["ORCH_RUNTIME_DIR"]
    orch.env["ORCH_CONDA_CHANNEL"] = str(tmp_path / "no-channel")
    orch.env["ORCH_GEM_SOURCE"] = f"file://{tmp_path}/no-gems"
    return orch
