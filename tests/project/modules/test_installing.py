import base64
import hashlib
import json
import os
import shutil
import signal
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest

from tests.lab import require
from tests.lab.module_server import ModuleServer, git, metadata, tarball

ONE, TWO = "mod 'lab/ntp', '1.0.0'\n", "mod 'lab/ntp', '2.0.0'\n"


@pytest.fixture(autouse=True)
def ntp(server):
    server.release("lab-ntp", "1.0.0", files={"old.txt": "old", "spec/a.rb": ""})
    return server.release("lab-ntp", "2.0.0")


def tree(folder):
    """What a run can see."""
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file())
        and not {".git", ".orch-module.json"} & {*path.parts}
    }


def link(target):
    return {"type": tarfile.SYMTYPE, "linkname": target}


def test_from_a_missing_class_to_a_catalog(project, orch, server):
    project.write("Puppetfile", ONE)
    project.write("facts.json", "{}")
    compile_it = ("compile", "-e", "include ntp", "--facts", "facts.json")
    said = orch(*compile_it, code=2).stderr
    assert "Warning: Not installed: ntp." in said
    assert "class 'ntp'" in said and "not installed. Run 'orch module install'." in said
    outcome = orch("module", "install", code=0)
    assert outcome.stdout == "installed  ntp 1.0.0\n1 module: 1 installed\n"
    assert outcome.stderr == "Fetching modules\n"
    assert "lab-ntp-1.0.0" in orch(*compile_it, code=0).stdout
    project.write("Puppetfile", ONE + "mod 'lab/gone', '1.0.0'")
    document = orch("module", "install", "--format", "json", code=1).json
    assert [it["status"] for it in document["modules"]] == ["unchanged", "failed"]
    shown = orch("module", "show", code=0).stdout
    assert shown == "ntp  1.0.0  lab-ntp\nNot installed: gone. Run 'orch module install'.\n"


def test_r10k_installs_the_same_files_and_orch_accepts_them(project, orch, server, tmp_path):
    require("r10k")
    server.release("lab-apt", "3.0.0", files={"tasks/run.sh": {"mode": 0o755}})
    repo = server.repository("app")
    (repo.folder / "link").symlink_to("../elsewhere")
    attributes = "kept export-ignore\nsubst export-subst\ncrlf eol=crlf\n"
    files = {".gitattributes": attributes, "kept": "1", "subst": "$Format:%H$", "crlf": "a\n"}
    first = repo.commit(files | {"spec/a.rb": ""}, "v1")
    (repo.folder / "kept").chmod(0o755)
    repo.commit({"kept": "2"})
    puppetfile = f"""moduledir 'vendor'
        mod 'lab/ntp', type: 'forge', version: '1.0.0', exclude_spec: true
        mod 'lab-apt', :latest
        mod 'tag', :git => '{repo.url}', :tag => 'v1', :exclude_spec => false
        mod 'commit', git: '{repo.url}', commit: '{first[:9]}', exclude_spec: true
        mod 'lab/data', git: '{repo.url}', branch: :control_branch, default_branch: 'main',
          install_path: 'hiera'
        mod 'own', local: true
    """
    project.write("vendor/own/x", "")
    project.write("Puppetfile", puppetfile)
    theirs = shutil.copytree(project.folder, tmp_path / "theirs")
    config = tmp_path / "r10k.yaml"
    config.write_text(json.dumps({"forge": {"baseurl": server.url}}))
    command = ["r10k", "puppetfile", "install", "--config", config]
    subprocess.run(command, cwd=theirs, env=orch.env, check=True)
    assert set(project.install().values()) == {"installed", "local"}
    assert tree(project.folder) == tree(theirs)
    project.folder = theirs
    assert set(project.install().values()) == {"unchanged", "local"}


def test_nothing_is_asked_or_written_when_all_is_in_place(project, orch, server):
    server.release("lab-apt", "1.0.0")
    repo = server.repository("app")
    commit = repo.commit({"a": "1"}, "v1")
    server.files["/t.tgz"] = tarball({"a": "1"})
    project.install(
        f"""{ONE}mod 'lab/apt'
        mod 'tag', git: '{repo.url}', ref: 'v1'
        mod 'commit', git: '{repo.url}', ref: '{commit}'
        mod 'tar', type: 'tarball', source: '{server.url}/t.tgz'"""
    )
    server.release("lab-apt", "2.0.0")
    server.requests.clear()
    shutil.rmtree(orch.home / ".cache")
    times = {path: path.stat().st_ctime_ns for path in project.folder.rglob("*")}
    assert list(project.install().values()) == ["unchanged"] * 5
    assert times == {path: path.stat().st_ctime_ns for path in project.folder.rglob("*")}
    assert (server.requests, (orch.home / ".cache").exists()) == ([], False)


def test_the_cache_serves_offline_and_is_checked(project, orch, server):
    repo = server.repository("app")
    repo.commit({"a": "1"}, "v1")
    project.install(f"{ONE}mod 'app', git: '{repo.url}', tag: 'v1'")
    before = tree(project.folder)
    for is_damaged in (False, True):
        if is_damaged:
            next(orch.home.rglob("*.archive")).write_bytes(tarball({"metadata.json": "{}"}))
        server.requests.clear()
        shutil.rmtree(project.folder / "modules")
        project.install()
        assert (tree(project.folder), bool(server.requests)) == (before, is_damaged)


def test_what_moves_is_followed(project, server):
    repo = server.repository("app")
    repo.commit({"a": "main"})
    git(project.folder, "init", "-q", "-b", "feature/x")
    project.install(
        f"""mod 'lab/ntp', :latest
        mod 'head', git: '{repo.url}'
        mod 'branch', git: '{repo.url}', ref: 'main'
        mod 'control', git: '{repo.url}', branch: :control_branch, default_branch: 'main'"""
    )
    assert set(project.install().values()) == {"unchanged"}
    server.release("lab-ntp", "3.0.0")
    git(repo.folder, "checkout", "-q", "-b", "feature/x")
    repo.commit({"a": "feature"})
    git(repo.folder, "checkout", "-q", "main")
    repo.commit({"a": "newer"})
    assert set(project.install().values()) == {"updated"}
    found = [project.read(f"modules/{name}/a") for name in ("head", "branch", "control")]
    assert (found, project.versions()["ntp"]) == (["newer", "newer", "feature"], "3.0.0")


def test_refs_that_are_ambiguous_hidden_or_unknown(project, server):
    repo = server.repository("app")
    repo.commit({"a": "tag"}, "x")
    repo.commit({"a": "branch"})
    git(repo.folder, "branch", "x")
    git(repo.folder, "checkout", "-q", "--detach")
    hidden = repo.commit({"a": "review"})
    git(repo.folder, "update-ref", "refs/pull/1/head", hidden)
    git(repo.folder, "checkout", "-q", "main")
    line = f"mod 'app', git: '{repo.url}', "
    for option, content in (("tag: 'x'", "tag"), ("branch: 'x'", "branch"), ("tag: 'x'", "tag")):
        project.install(line + option)
        assert project.read("modules/app/a") == content
    project.install(f"{line}commit: '{hidden}'")
    assert "has no branch, tag or commit '--help'" in project.install(line + "ref: '--help'")["app"]
    assert project.read("modules/app/a") == "review"


def test_updates_and_removals_leave_only_what_is_not_orchs(project):
    project.install(ONE)
    modules = project.folder / "modules"
    assert not (modules / "ntp/spec").exists()
    shutil.copytree(modules / "ntp", modules / "copy")
    project.write("modules/own/a", "")
    assert project.install(TWO) == {"ntp": "updated"}
    assert not (modules / "ntp/old.txt").exists()
    assert project.install("", force=True) == {"ntp": "removed"}
    assert sorted(os.listdir(modules)) == ["copy", "own"]


def test_another_projects_modules_in_a_shared_folder_stay(project):
    project.install(ONE)
    project.write("other/Puppetfile", "moduledir '../modules'")
    project.folder /= "other"
    assert project.install() == {}
    assert (project.folder / "../modules/ntp/old.txt").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda ntp: (ntp / "old.txt").write_text("new"),
        lambda ntp: (ntp / "old.txt").chmod(0o755),
        lambda ntp: (ntp / "old.txt").unlink(),
        lambda ntp: (ntp / os.fsdecode(b"manifests/\xff.pp")).touch(),
    ],
)
def test_local_changes_are_never_deleted(project, change):
    project.install(ONE)
    folder = project.folder / "modules/ntp"
    change(folder)
    edited = tree(folder)
    assert project.install() == {"ntp": "modified"}
    assert project.show()["modules"][0]["local_changes"]
    assert "has local changes" in project.install(TWO)["ntp"]
    assert project.install("") == {}
    assert tree(folder) == edited
    assert project.install(TWO, force=True) == {"ntp": "updated"}
    assert tree(Path(project.document["modules"][0]["moved_to"])) == edited


def test_an_edit_during_the_download_is_seen(project, server):
    project.install(ONE)
    server.before = lambda _: project.write("modules/ntp/mine", "")
    assert "has local changes (mine)" in project.install(TWO)["ntp"]


def test_a_folder_or_link_that_orch_did_not_make_is_never_deleted(project):
    project.write("work/metadata.json", json.dumps(metadata("lab/ntp", "1.0.0")))
    (project.folder / "modules").mkdir()
    (project.folder / "modules/ntp").symlink_to(project.folder / "work")
    assert project.install(ONE) == {"ntp": "unchanged"}
    assert "is not orch's" in project.install(TWO)["ntp"]
    assert project.install(force=True) == {"ntp": "updated"}
    assert os.listdir(project.folder / "work") == ["metadata.json"]
    assert Path(project.document["modules"][0]["moved_to"]).is_symlink()


def test_after_a_failure_nothing_is_replaced_or_removed(project, server):
    for name in ("old", "new"):
        server.release(f"lab-{name}", "1.0.0")
    project.install(ONE + "mod 'lab/old'")
    statuses = project.install(f"{TWO}mod 'lab/new'\nmod 'bad', git: '{server.url}/git/none'")
    assert "git failed for" in statuses.pop("bad")
    assert statuses == {"ntp": "held", "new": "installed"}
    assert project.versions() == dict.fromkeys(["new", "ntp", "old"], "1.0.0")
    assert sorted(os.listdir(project.folder / "modules")) == ["new", "ntp", "old"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_leaves_the_modules_whole(project, orch, server, number):
    project.install(ONE)
    before = tree(project.folder / "modules/ntp")
    server.release("lab-slow", "1.0.0")
    project.write("Puppetfile", TWO + "mod 'lab/slow', '1.0.0'")
    stalled, released = threading.Event(), threading.Event()
    server.before = lambda path: "files/lab-slow" in path and (stalled.set(), released.wait(60))
    process = orch.start("module", "install")
    assert stalled.wait(60)
    process.send_signal(number)
    orch.finish(process, code=130 if number == signal.SIGINT else -number, timeout=20)
    released.set()
    assert tree(project.folder / "modules/ntp") == before
    assert project.install() == {"ntp": "updated", "slow": "installed"}
    assert sorted(os.listdir(project.folder / "modules")) == ["ntp", "slow"]


def test_checksums(project, server, ntp):
    ntp["file_sha256"] = "0" * 64
    assert "should be 000" in project.install(TWO)["ntp"]
    ntp["file_sha256"], md5, ntp["file_md5"] = None, ntp["file_md5"], None
    assert "no checksum" in project.install()["ntp"]
    ntp["file_md5"] = md5
    assert project.install() == {"ntp": "installed"}
    sha256 = hashlib.sha256(project.write("t.tgz", tarball({"a": "1"})).read_bytes()).hexdigest()
    line = "mod 'tar', type: 'tarball', source: 't.tgz', version: '{}'"
    assert "should be 111" in project.install(line.format("1" * 64))["tar"]
    project.install(line.format(sha256))
    assert project.read("modules/tar/a") == "1"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../../../../../escaped": "x"}, "leads out of it"),
        ({"out": link("../../../.."), "out/escaped": "x"}, "behind its link"),
        ({"out": link("../../../.."), "out/escaped": link("x")}, "behind its link"),
        ({"escaped": {"type": tarfile.LNKTYPE, "linkname": "../Puppetfile"}}, "damaged"),
        ({"escaped": {"type": tarfile.FIFOTYPE}}, "special file"),
    ],
)
def test_an_archive_cannot_write_outside_its_module(project, server, tmp_path, files, message):
    server.release("lab-bad", "1.0.0", files=files)
    assert message in project.install("mod 'lab/bad'")["bad"]
    assert (os.listdir(project.folder / "modules"), [*tmp_path.rglob("escaped")]) == ([], [])


def test_outward_links_and_special_modes_are_left_behind(project, server):
    files = {"in": link("tool"), "here": link("."), "out": link("here/.."), ".git/config": ""}
    server.release("lab-odd", "1.0.0", files=files | {"tool": {"mode": 0o6777, "uid": 7}})
    project.install("mod 'lab/odd'")
    folder = project.folder / "modules/odd"
    assert set(tree(folder)) == {"in", "here", "tool", "metadata.json", "manifests/init.pp"}
    status = (folder / "in").stat()
    assert (status.st_mode & 0o7100, status.st_uid) == (0o100, os.getuid())
    assert "the link out leads out" in project.warnings[0] and not (folder / ".git").exists()


def test_a_server_that_is_no_forge(project, server, ntp):
    server.release("lab-cut", "1.0.0", archive=server.files[ntp["file_uri"]][:-60])
    server.files["/v3/modules/lab-page"] = b"<html>"
    ntp["file_uri"] = 5
    errors = project.install(TWO + "mod 'lab/cut'\nmod 'lab/page'\nmod 'lab/none'")
    expected = ("as a Forge does", "is damaged", "not answer in JSON", "has no module lab-none")
    assert all(part in error for part, error in zip(expected, errors.values(), strict=True))


def test_logins_are_used_and_kept_out_of_output_files_and_command_lines(project, orch, server):
    repo = server.repository("app")
    repo.commit({"a": "1"})
    server.login = "Basic " + base64.b64encode(b"me:s3cret'$x").decode()
    command_lines = []
    ps = ["ps", "-eww", "-o", "args"]
    server.before = lambda path: (
        "upload" in path and command_lines.append(subprocess.check_output(ps))
    )
    url = server.url.replace("//", "//me:s3cret%27$x@")
    statuses = project.install(
        f"""forge '{url}'
        {ONE}mod 'lab/none'
        mod 'app', git: '{url}/git/app'
        mod 'gone', git: '{url}/git/gone'
        mod 'tar', type: 'tarball', source: '{url}/none?key=s3cret'"""
    )
    assert [name for name in statuses if statuses[name] == "installed"] == ["ntp", "app"]
    files = [*orch.home.rglob("*"), *(project.folder / "modules").rglob("*")]
    written = [path.read_bytes() for path in files if path.is_file()]
    assert "s3cret" not in repr([project.document, project.warnings, project.show(), written])
    lines = [line for line in b"".join(command_lines).splitlines() if b"/git/app" in line]
    assert lines and not any(b"s3cret" in line for line in lines)


def test_the_token_comes_from_a_plugin_and_goes_only_to_its_forge(
    project, server, ntp, monkeypatch, tmp_path
):
    token = {"_plugin": "env_var", "var": "TOKEN"}
    forge = {"baseurl": server.url, "authorization_token": token}
    project.write("bolt-project.yaml", json.dumps({"module-install": {"forge": forge}}))
    monkeypatch.setenv("TOKEN", "abc")
    server.login = "Bearer abc"
    with ModuleServer(tmp_path) as store:
        store.files = server.files
        server.redirects[ntp["file_uri"]] = store.url + ntp["file_uri"]
        direct = server.release("lab-apt", "1.0.0")
        direct["file_uri"] = store.url + direct["file_uri"]
        assert set(project.install(TWO + "mod 'lab/apt'").values()) == {"installed"}
        assert [login for _, login in store.requests] == [None, None]
    monkeypatch.delenv("TOKEN")
    assert set(project.install().values()) == {"unchanged"}


def test_the_proxy_carries_the_forge_and_git(project, orch, server, tmp_path):
    server.repository("app").commit({"a": "1"})
    defaults = orch.home / ".puppetlabs/etc/bolt/bolt-defaults.yaml"
    defaults.parent.mkdir(parents=True)
    defaults.write_text(json.dumps({"module-install": {"proxy": server.url}}))
    with ModuleServer(tmp_path / "empty") as far:
        statuses = project.install(f"forge '{far.url}'\n{ONE}mod 'app', git: '{far.url}/git/app'")
        assert (set(statuses.values()), far.requests) == ({"installed"}, [])


def test_show_names_what_is_amiss(project, orch, server):
    server.release("lab-app", "1.0.0", {"lab/ntp": ">= 2.0.0", "lab/apt": "1.x"})
    project.install(ONE + "mod 'lab/app'")
    project.write("Puppetfile", TWO + "mod 'lab/app'")
    project.write(".modules/ntp/a", "")
    assert orch("module", "show", code=0).stdout.splitlines() == [
        "app  1.0.0  lab-app",
        "  needs lab-ntp >= 2.0.0, and finds 1.0.0",
        "  needs lab-apt 1.x, which is not installed",
        "ntp  1.0.0  lab-ntp",
        "  is not the version that the Puppetfile declares",
        f"ntp  -      {project.folder}/.modules/ntp",
        f"  the module path does not lead to {project.folder}/.modules/ntp",
    ]
