import pytest

from tests.runs import Runs

FOLDER = "C:/ProgramData/PuppetLabs/facter/facts.d"
MANIFEST = """file { 'C:/role': content => "${facts['role']} ${facts['site']}" }"""


@pytest.mark.slow
def test_a_fact_that_fails_stops_the_host(orch, windows_host):
    host, run = windows_host, Runs(orch, windows_host)
    host.write(f"{FOLDER}/role.cmd", "@echo role=web\r\n@echo role=noise>&2\r\n")
    host.write(f"{FOLDER}/site.txt", "site=Tromsø".encode("utf-16"))
    broken = {
        "exits.cmd": (b"@echo no database>&2\r\n@exit 3\r\n", "it exited with 3: no database"),
        "errs.ps1": (b"Get-Role", "it reported an error"),
        "latin.txt": (b"site=Troms\xf8", "it is not UTF-8"),
    }
    for name, (content, _) in broken.items():
        host.write(f"{FOLDER}/{name}", content)
    module = orch.write("modules/m/facts.d/sent.cmd", "@exit 1\r\n")

    error = run(MANIFEST, code=1).error
    assert not host.exists("C:/role")
    for name, (_, cause) in broken.items():
        assert f"{name} failed: {cause}" in error
        host.remove(f"{FOLDER}/{name}")
    assert "sent.cmd failed: it exited with 1" in error

    module.unlink()
    run(MANIFEST)
    assert host.read("C:/role") == "web Tromsø"
