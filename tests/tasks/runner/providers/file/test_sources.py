import hashlib
import http.server
import socketserver
import ssl
import threading

import pytest

from tests.runs import Runs

pytestmark = pytest.mark.slow

STATE = "find /srv -printf '%p %s %C@\\n'"


def test_the_first_source_that_exists_is_used(orch, run, host):
    web = host.lab.web_server(auth=("me", "p@ss"))
    (web.folder / "a b").write_text("web")
    url = web.url.replace("//", "//me:p%40ss@")
    orch.write("modules/m/files/here", "module")
    host.write("/srv/local", "local")
    run.converge(
        f"""
        file {{ '/srv/1': source => ['/srv/no', '{url}/no', 'puppet:///modules/m/here'] }}
        file {{ '/srv/2': source => ['puppet:///modules/m/no', 'file:/srv/local', '{url}/a b'] }}
        file {{ '/srv/3': source => '{url}/a b' }}
        """,
        STATE,
    )
    assert [host.read(f"/srv/{name}") for name in "123"] == ["module", "local", "web"]

    (web.folder / "a b").write_text("new")
    report = run(
        f"file {{ '/srv/3': source => '{url}/a b' }} file {{ '/srv/4': source => '{url}/no?t=k' }}",
        code=1,
    )
    assert host.read("/srv/3") == "new"
    assert report.resources["File[/srv/4]"]["message"].endswith(f"at {web.url}/no")


def test_checksum_value_saves_the_download_and_refuses_other_content(run, host):
    web = host.lab.web_server()
    (web.folder / "file").write_text("good")
    checksum = hashlib.md5(b"good").hexdigest()
    manifest = f"""file {{ '/srv/file':
        source => '{web.url}/file', checksum => md5, checksum_value => '{checksum}' }}"""
    run(manifest)
    web.requests.clear()
    assert run(manifest).having("changed") == web.requests == []

    host.write("/srv/file", "old")
    (web.folder / "file").write_text("evil")
    assert "checksum_value" in run(manifest, code=1).resources["File[/srv/file]"]["message"]
    assert host.read("/srv/file") == "old"


def test_a_download_that_is_cut_short_changes_nothing(run, host):
    class HangsUp(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\npart")

    host.write("/srv/file", "old")
    address = host.lab.new_address()
    with socketserver.TCPServer((address, 0), HangsUp) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://{address}:{server.server_address[1]}/"
        report = run(f"file {{ '/srv/file': source => '{url}' }}", code=1)
        server.shutdown()
    assert "cut short" in report.resources["File[/srv/file]"]["message"]
    assert host.read("/srv/file") == "old"


def test_large_files_stream(orch, run, host):
    content = bytes(range(256)) * (1 << 18)
    web = host.lab.web_server()
    (web.folder / "big").symlink_to(orch.write("modules/m/files/big", content))
    run(
        f"""
        file {{ '/srv/1': source => 'puppet:///modules/m/big' }}
        file {{ '/srv/2': source => '{web.url}/big' }}
        file {{ '/srv/3': source => '/srv/1' }}
        file {{ '/srv/4': content => '',
          validate_cmd => 'grep VmHWM /proc/$PPID/status >/srv/peak' }}
        """,
        "--diff",
    )
    assert all(host.path(f"/srv/{name}").read_bytes() == content for name in "123")
    assert int(host.read("/srv/peak").split()[1]) * 1024 < len(content)


def test_https_is_verified_and_never_redirected_to_http(run, host):
    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            moved = {"/moved": "/file", "/plain": f"http://{address}:{host.port}/"}.get(self.path)
            self.send_response(302 if moved else 200)
            self.send_header("Location", moved or "")
            self.end_headers()
            self.wfile.write(b"content")

    address = host.lab.new_address()
    host.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab "
        f"-addext subjectAltName=IP:{address} -keyout /srv/key -out /srv/cert"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(host.path("/srv/cert"), host.path("/srv/key"))
    with socketserver.TCPServer((address, 0), Site) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"https://{address}:{server.server_address[1]}"
        manifest = f"""
            file {{ '/srv/moved': source => '{url}/moved' }}
            file {{ '/srv/plain': source => '{url}/plain' }}
        """
        untrusted = run(manifest, code=1)
        host.run("cat /srv/cert >>/etc/ssl/certs/ca-certificates.crt")
        trusted = run(manifest, code=1)
        server.shutdown()
    assert "certificate verify failed" in untrusted.resources["File[/srv/moved]"]["message"]
    assert "refusing a redirect" in trusted.resources["File[/srv/plain]"]["message"]
    assert host.read("/srv/moved") == "content"


def test_on_the_oldest_python(orch, lab):
    host, web = lab.host(), lab.web_server()
    host.install_python("3.6")
    (web.folder / "file").write_text("web")
    orch.write("modules/m/files/tree/é", "module")
    host.write("/srv/tree/stale", "")
    Runs(orch, host).converge(
        f"""
        file {{ '/srv/tree': source => 'puppet:///modules/m/tree', recurse => true, purge => true }}
        file {{ '/srv/web': source => '{web.url}/file', mode => 'go=', owner => daemon }}
        file {{ '/srv/link': target => $facts['networking']['interfaces']['lo']['ip'] }}
        """,
        STATE,
    )
    assert host.output("cd /srv; ls tree; readlink link; cat web") == "é\n127.0.0.1\nweb"
