"""`orch runtime`, and the build that a run makes on first need."""

import gzip
import hashlib
import io
import json
import tarfile

import pytest

from orchestrator.runtime import conda
from orchestrator.runtime.archive import pack, read_tar
from orchestrator.runtime.basics import NoRuntimeError
from orchestrator.runtime.gems import fetch_gems
from orchestrator.runtime.pins import pins, platform_for
from tests.lab import require
from tests.ruby_probe import Probe

VENDOR = "lib/ruby/vendor_ruby/"
GEMS = {
    "concurrent-ruby": ("concurrent",),
    "deep_merge": ("deep_merge",),
    "hocon": ("hocon",),
    "openfact": ("facter",),
    "puppet-resource_api": ("puppet/resource_api",),
    "semantic_puppet": ("semantic_puppet",),
    "scanf": (),
    "openvox": ("",),
}


def runtimes(orch):
    return orch("runtime", "show", "--format", "json", code=0).json["runtimes"]


def publish_gems(folder, files):
    """Lay out a gem server with these libraries under the pinned gems' names."""
    left = {name.removeprefix(VENDOR): data for name, data in files.items() if VENDOR in name}
    for name, starts in GEMS.items():
        own = {f"lib/{path}": left.pop(path) for path in list(left) if path.startswith(starts)}
        gem = gzip.decompress(pack({"data.tar.gz": pack(own)}))
        version = pins().gems[name].version
        for path, data in [
            (f"gems/{name}-{version}.gem", gem),
            (f"info/{name}", f"---\n{version} |checksum:{hashlib.sha256(gem).hexdigest()}\n"),
        ]:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


@pytest.mark.slow
def test_many_hosts_and_processes_share_one_build_that_is_reproducible(
    fresh_orch, hosts, channel, serve, portable_runtime
):
    orch, mirror, fleet = fresh_orch, serve(channel), hosts(3)
    orch.env["ORCH_CONDA_CHANNEL"] = mirror.url
    orch.write("site.pp", Probe(orch, fleet[0]).manifest())
    orch.use(*fleet)

    processes = [orch.start("run", "-t", names) for names in ("web1,web2", "web3")]
    outcomes = [orch.finish(process, code=0) for process in processes]

    assert len(mirror.asked) == len(set(mirror.asked)) == len(pins().conda.files["linux-64"])
    assert outcomes[0].stdout.count("building the portable Ruby") <= 1
    assert any("building the portable Ruby" in outcome.stdout for outcome in outcomes)
    (built,) = runtimes(orch)
    assert built["sha256"] == portable_runtime.record.sha256
    assert built["file"].startswith(str(orch.home))


def test_a_carried_runtime_serves_a_controller_without_network_or_ruby(
    fresh_orch, portable_runtime, tmp_path
):
    orch = fresh_orch
    orch.env["PATH"] = str(tmp_path / "no-programs")
    orch.write("facts.json", "{}")
    code = "notify { inline_template('<%= require %q(yaml); YAML.load(%q([6, 7])).sum %>'): }"
    compile_it = ("compile", "-e", code, "--facts", "facts.json")
    refused = orch(*compile_it, code=2).stderr
    assert "no 'ruby' on the controller's PATH" in refused
    assert "ORCH_CONDA_CHANNEL" in refused

    taken = orch("runtime", "build", "--from", portable_runtime.path, code=0)

    assert portable_runtime.record.sha256 in taken.stdout
    assert orch(*compile_it, code=0).json["resources"][-1]["title"] == "13"
    cleaned = orch("runtime", "clean", "--format", "json", code=0).json
    assert cleaned["removed_bytes"] > portable_runtime.record.size
    assert runtimes(orch) == []


@pytest.mark.slow
def test_a_controller_with_nothing_builds_from_openvoxs_gems(
    fresh_orch, channel, serve, portable_runtime, tmp_path
):
    orch = fresh_orch
    server = serve(publish_gems(tmp_path / "server", read_tar(portable_runtime.data)))
    orch.env |= {"PATH": str(tmp_path / "no-programs"), "ORCH_CONDA_CHANNEL": str(channel)}
    del orch.env["ORCH_GEM_SOURCE"]
    (orch.home / ".gemrc").write_text(f":sources:\n- {server.url}/\n")

    built = orch("runtime", "build", "--format", "json", code=0)

    (runtime,) = built.json["runtimes"]
    assert runtime["source"] == "OpenVox's gems"
    assert runtime["libraries"] == portable_runtime.record.contents.libraries
    assert "Downloading Ruby for linux-64\n" in built.stderr
    assert f"/gems/openvox-{pins().gems['openvox'].version}.gem" in server.asked


@pytest.mark.parametrize("fault", ["altered", "unlisted", "pinned"])
def test_a_gem_that_fails_its_hash_is_refused(tmp_path, serve, monkeypatch, fault):
    require("ruby")
    folder = publish_gems(tmp_path / "server", {})
    monkeypatch.setenv("ORCH_GEM_SOURCE", serve(folder).url.replace("//", "//me:hunter2@"))
    if fault == "altered":
        next(folder.glob("gems/hocon-*")).write_bytes(b"other")
    elif fault == "unlisted":
        (folder / "info/hocon").write_text("---\n")
    else:
        monkeypatch.setattr(pins().gems["hocon"], "sha256", "0" * 64)

    with pytest.raises(NoRuntimeError, match=r"hocon-.*gem does not have|no hash for hocon") as bad:
        fetch_gems(["ruby"], tmp_path, lambda *_: None)

    assert "hunter2" not in bad.value.message


@pytest.mark.parametrize(
    ("fault", "cause"), [("altered", "does not have the SHA-256"), ("missing", "cannot be fetched")]
)
def test_a_bad_mirror_is_named_without_its_password(fresh_orch, channel, serve, fault, cause):
    package = next(channel.glob("*/gmp-*"))
    package.write_bytes(b"other") if fault == "altered" else package.unlink()
    fresh_orch.env["ORCH_CONDA_CHANNEL"] = serve(channel).url.replace("//", "//me:hunter2@")

    said = fresh_orch("runtime", "build", code=1).stderr

    assert cause in said
    assert package.name in said
    assert "hunter2" not in said
    assert runtimes(fresh_orch) == []


def test_a_platform_without_pins_is_held_to_the_channels_index(
    channel, serve, tmp_path, monkeypatch
):
    (channel / "linux-64").rename(channel / "linux-ppc64le")
    records = {}
    for file, pin in pins().conda.files["linux-64"].items():
        name, version, build = file.removesuffix(".conda").rsplit("-", 2)
        records[file] = {"name": name, "version": version, "build": build, "build_number": 0}
        records[file] |= {"size": pin.size, "sha256": pin.sha256, "subdir": "linux-ppc64le"}
        records[file]["depends"] = ["gmp", "__glibc >=2.17"] if name == "ruby" else []
    (channel / "noarch").mkdir()
    for subdir, listed in ("linux-ppc64le", records), ("noarch", {}):
        (channel / subdir / "repodata.json").write_text(json.dumps({"packages.conda": listed}))
    monkeypatch.setenv("ORCH_CONDA_CHANNEL", serve(channel).url)
    monkeypatch.delitem(pins().conda.files, "linux-ppc64le", raising=False)

    def unpack(name):
        return conda.unpack_packages("linux-ppc64le", tmp_path / name, tmp_path, lambda *_: None)

    assert [folder.name.split("-")[0] for folder in unpack("first")] == ["gmp", "ruby"]
    next(channel.glob("*/gmp-*")).write_bytes(b"other")
    with pytest.raises(NoRuntimeError, match="does not have the SHA-256"):
        unpack("second")


@pytest.mark.slow
def test_libraries_that_do_not_load_are_refused_at_the_build(fresh_orch, channel, portable_runtime):
    with tarfile.open(fileobj=io.BytesIO(portable_runtime.data)) as archive:
        for member in archive:
            if member.name.startswith(VENDOR):
                fresh_orch.write(member.name, archive.extractfile(member).read())
    fresh_orch.write(f"{VENDOR}facter.rb", "require 'nowhere'")
    fresh_orch.env["ORCH_CONDA_CHANNEL"] = str(channel)

    said = fresh_orch("runtime", "build", "--from", "lib", code=1).stderr

    assert "does not load" in said
    assert "cannot load such file -- nowhere" in said


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("none", None, "there is no such file or folder"),
        ("notes.txt", b"", "this is no folder, .deb"),
        ("cut.deb", b"!<arch>\n", "not a whole .deb"),
        ("cut.rpm", b"\xed\xab", "not a whole .rpm"),
        ("cut.gem", b"x", "not a whole .gem"),
        ("other.tar.gz", pack({"a": b""}), "not a whole runtime"),
        ("cut.tar.gz", pack({"runtime.json": b"{}"})[:-5], "not a whole runtime"),
        ("new.tar.gz", pack({"runtime.json": b'{"format": 2}'}), "another release of orch"),
        ("empty/file", b"", "Libraries are missing from"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_sources_are_named(fresh_orch, name, content, cause):
    if content is not None:
        fresh_orch.write(name, content)

    said = fresh_orch("runtime", "build", "--from", name.split("/")[0], code=2).stderr

    assert cause in said
    assert name.split("/")[0] in said


@pytest.mark.parametrize(
    ("machine", "glibc", "cause"),
    [
        ("x86_64", None, "musl"),
        ("x86_64", "2.12", "glibc 2.12, which is older"),
        ("s390x", "2.34", "s390x processors"),
        ("../\x1b[2J", "2.34", "this kind of processors"),
    ],
)
def test_what_a_target_says_only_picks_a_known_platform(machine, glibc, cause):
    with pytest.raises(NoRuntimeError, match=cause):
        platform_for(machine, glibc)
