"""Real pip, with wheels from the lab's web server."""

import zipfile

import pytest

STATE = "/usr/bin/python3 -B -m pip list --format=freeze | grep -i '^lab'"


def publish(server, name, *versions):
    folder = server.folder / name.replace("_", "-")
    folder.mkdir(exist_ok=True)
    for version in versions:
        info = f"{name}-{version}.dist-info"
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            wheel.writestr(f"{info}/METADATA", metadata)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n")
    links = (f'<a href="{file.name}">{file.name}</a>' for file in folder.glob("*.whl"))
    (folder / "index.html").write_text("".join(links))


@pytest.mark.slow
def test_a_pip_that_arrives_in_the_run_installs_moves_and_removes(runs, shared_lab):
    index = shared_lab.web_server()
    publish(index, "lab_tool", "1.9", "1.10", "2.0", "3.0rc1")

    def manifest(ensure, *more):
        return f"""
            package {{ 'Lab.Tool':
              ensure            => '{ensure}',
              provider          => pip3,
              command           => '/opt/pip',
              install_options   => ['--break-system-packages', {["-i", index.url, *more]}],
              uninstall_options => ['--break-system-packages'],
            }}
            exec {{ '/bin/ln -s /usr/bin/pip3 /opt/pip': creates => '/opt/pip' }}
        """

    assert runs(manifest("latest"), "--noop").having("deferred") == ["Package[Lab.Tool]"]
    runs(manifest("latest"))
    assert runs.host.output(STATE).endswith("==2.0")
    assert runs(manifest("latest")).having("changed") == []
    dead = runs(manifest("latest", "--extra-index-url", shared_lab.dead_url), code=1)
    assert "Could not fetch URL" in dead.resources["Package[Lab.Tool]"]["message"]
    runs(manifest(">=1.9, <2"))
    assert runs.host.output(STATE).endswith("==1.10")
    runs(manifest("absent"))
    assert not runs.host.succeeds(STATE)
