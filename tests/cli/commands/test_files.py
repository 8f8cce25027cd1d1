import hashlib
import os
import shutil

import pytest

from tests.cli.terminal import Terminal
from tests.lab.host import wait_until
from tests.orch import peak_megabytes

NAMES = ["-rf", "a b/it's $(x) `y`", "a b/new\nline", ".hidden/snø ☃", "back\\slash", "*"]


def contents(root):
    return {
        str(path.relative_to(root)): (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
        if not path.is_symlink()
    }


def copy(orch, *arguments, target="localhost", code=0, **options):
    done = orch("file", *arguments, "-t", target, "--format", "json", code=code, **options)
    return done.items[target]["value"]


def before_path(orch, tool, script):
    """An environment in which the local target has another `tool`, which can call $REAL."""
    orch.write(f"bin/{tool}", f"#!/bin/sh\nREAL={shutil.which(tool)}\n{script}\n").chmod(0o755)
    return {"PATH": f"{orch.project}/bin:{os.environ['PATH']}"}


@pytest.fixture
def tree(orch):
    for name in NAMES:
        orch.write(f"tree/{name}", name)
    orch.write("tree/empty", "").chmod(0o600)
    orch.write("tree/large", os.urandom(2_500_000)).chmod(0o750)
    (orch.project / "tree/hollow").mkdir(mode=0o710)
    return orch.project / "tree"


def test_a_tree_goes_there_and_back_and_only_changes_are_copied(orch, shared_host, tree):
    orch.use(shared_host)
    (tree / "link").symlink_to("/etc")
    upload = ("upload", "tree", "/srv/app")
    download = ("download", "/srv/app", "back")
    assert copy(orch, *upload, target="web1")["files_copied"] == 8
    assert shared_host.output("readlink /srv/app/link").strip() == "/etc"
    assert not copy(orch, *upload, target="web1")["changed"]
    assert copy(orch, *download, target="web1")["skipped"] == ["link"]

    shared_host.run("chown nobody /srv/app/-rf")
    upload = ("upload", "tree/.", "/srv/app")
    orch.write("tree/-rf", "new")
    assert copy(orch, *upload, "--tty", target="web1")["bytes_copied"] == 3
    assert shared_host.output("stat -c %U /srv/app/-rf").strip() == "nobody"
    again = copy(orch, *download, "--tty", target="web1")
    assert (again["bytes_copied"], again["path"]) == (3, f"{orch.project}/back/web1/app")
    assert contents(orch.project / "back/web1/app") == contents(tree)


@pytest.mark.slow
def test_a_download_does_not_fill_the_memory(orch, shared_host):
    orch.use(shared_host)
    shared_host.run("truncate -s 400M /srv/huge")
    process = orch.start("file", "download", "/srv/huge", "back", "-t", "web1")
    peak = peak_megabytes(process)
    orch.finish(process, code=0)
    (orch.project / "back/web1/huge").unlink()
    assert peak < 150


@pytest.mark.slow
def test_windows_there_and_back(orch, shared_windows_host):
    orch.use(shared_windows_host)
    orch.write("tree/a [b]/it\u2019s $x ☃", "snow")
    orch.write("tree/empty", "")
    orch.write("tree/binary", os.urandom(300_000))
    assert copy(orch, "upload", "tree", "C:\\app", target="win1")["files_copied"] == 3
    orch.write("tree/a [b]/it\u2019s $x ☃", "rain")
    refused = copy(orch, "upload", "tree", "C:\\app", target="win1", code=1)
    assert "upload tree 'C:\\app\\'" in refused["_error"]["msg"]
    left = f"C:/app/.orch-{hashlib.sha256(b'win1').hexdigest()[:8]}abcd-999996.tree"
    shared_windows_host.write(f"{left}/half", "")
    assert copy(orch, "upload", "tree/.", "C:\\app", target="win1")["files_copied"] == 1
    copy(orch, "download", "C:\\app", "back", target="win1")
    assert contents(orch.project / "back/win1/app") == contents(orch.project / "tree")


def test_an_existing_folder_receives_the_copy_under_its_own_name(orch, tree, tmp_path):
    orch.write("modules/app/files/app.conf", "x")
    (there := tmp_path / "there").mkdir()
    assert copy(orch, "upload", "app/app.conf", there)["path"] == f"{there}/app.conf"
    # Without GNU's dd, the content is spooled.
    env = before_path(orch, "dd", 'case $* in *iflag*) exit 1;; esac; exec $REAL "$@"')
    assert copy(orch, "upload", "tree", f"{there}/", env=env)["path"] == f"{there}/tree"
    assert contents(there / "tree") == contents(tree)
    assert copy(orch, "upload", "tree/.", there)["path"] == str(there)


def test_two_readings_stop_the_upload_and_both_spellings_work(orch):
    live = orch.write("www/index.html", "live")
    orch.write("blog/index.html", "blog")
    message = copy(orch, "upload", "blog", "www", code=1)["_error"]["msg"]
    assert os.listdir(live.parent) == ["index.html"]
    inside, straight = (line.partition("orch file ")[2].split() for line in message.split("\n")[1:])
    assert copy(orch, *inside)["path"] == "www/blog"
    assert live.read_text() == "live"
    assert copy(orch, *straight)["path"] == "www"
    assert live.read_text() == "blog"


def test_a_plan_puts_a_tree_inside_a_folder_as_bolt_does(orch):
    live = orch.write("www/index.html", "live")
    orch.write("modules/site/files/blog/index.html", "blog")
    steps = "upload_file('site/blog', 'www', localhost) write_file('x', 'www/motd', localhost)"
    motd = orch.write("www/motd", "old")
    orch.write("modules/site/plans/init.pp", f"plan site() {{ {steps} }}")
    orch("plan", "run", "site", code=0)
    assert (live.read_text(), (live.parent / "blog/index.html").read_text()) == ("live", "blog")
    assert (motd.read_text(), motd.stat().st_mode) == ("x", live.stat().st_mode)


@pytest.mark.parametrize("direction", ["upload", "download"])
def test_a_replaced_file_is_never_opened_to_more_users(orch, direction):
    # The old file's mode, the source's, and the copy's.
    cases = [(0o600, 0o644, 0o600), (0o755, 0o644, 0o755), (0o640, 0o600, 0o640)]
    cases += [(0o644, 0o600, 0o600), (0o640, 0o755, 0o750)]
    expected = {}
    for number, (old, source, result) in enumerate(cases):
        for content in ("old", "new"):
            orch.write(f"tree/{number}{content}", "new").chmod(source)
            replaced = orch.write(f"to/localhost/tree/{number}{content}", content)
            replaced.chmod(old)
            expected[replaced.name] = (0o100000 | result, b"new")
    copy(orch, direction, "tree", "to/localhost/" if direction == "upload" else "to")
    assert contents(orch.project / "to/localhost/tree") == expected


@pytest.mark.parametrize("destination", ["renamed", "tree"])
def test_the_same_command_finishes_an_upload_that_was_killed(orch, host, tree, destination):
    orch.use(host)
    orch.write("tree/fixed/file", "x").parent.chmod(0o555)
    host.write("/usr/local/bin/mv", "#!/bin/sh\nkill -9 $PPID\n", 0o755)
    host.write(
        "/usr/local/bin/rm", '#!/bin/sh\ncase $* in *.orch-*) exit 1;; esac; /bin/rm "$@"', 0o755
    )
    upload = ("upload", "tree", f"/srv/{destination}")
    copy(orch, *upload, target="web1", code=1)
    assert host.output("find /srv -name '.orch-*'")
    host.run("/bin/rm /usr/local/bin/mv /usr/local/bin/rm")
    copy(orch, *upload, target="web1")
    assert os.listdir(host.path("/srv")) == [destination]
    assert contents(host.path(f"/srv/{destination}")) == contents(tree)


def test_a_download_clears_what_a_killed_one_left(orch):
    gate, landing = orch.project / "gate", orch.project / "back/localhost"
    env = before_path(orch, "dd", f'until [ -e {gate} ]; do sleep 0.05; done; exec $REAL "$@"')
    download = ("download", orch.write("file", "x"), "back")
    process = orch.start("file", *download, "-t", "localhost", env=env)
    wait_until(lambda: list(landing.glob(".orch-*")), "the staged file")
    copy(orch, *download)
    assert len(os.listdir(landing)) == 2, "a download at work lost its file"
    process.kill()
    gate.touch()
    orch.finish(process)
    copy(orch, *download)
    assert os.listdir(landing) == ["file"]


def test_a_users_link_is_followed_where_only_root_could_have_put_it(orch, shared_host):
    orch.use(shared_host)
    shared_host.run("mkdir /srv/release; ln -s release /srv/current; chown -h daemon /srv/current")
    copy(orch, "upload", orch.write("page", "x"), "/srv/current/", target="web1")
    assert shared_host.read("/srv/release/page") == "x"


def test_run_as_owns_and_reads_what_the_login_user_cannot(orch, shared_host):
    shared_host.add_user("deploy", password="login-pw", sudo="password")
    shared_host.add_user("app")
    orch.use(shared_host, ssh={"user": "deploy", "password": "login-pw", "run-as": "app"})
    orch.write("tree/secret", secret := os.urandom(1_200_000)).chmod(0o600)
    copy(orch, "upload", "tree", "/home/app/tree", target="web1")
    assert shared_host.output("stat -c %U:%a /home/app/tree/secret").strip() == "app:600"
    copy(orch, "download", "/home/app/tree/secret", "back", target="web1")
    assert (orch.project / "back/web1/secret").read_bytes() == secret
    refused = copy(orch, "upload", "tree/secret", "/etc/secret", target="web1", code=1)
    assert "Permission denied" in refused["_error"]["msg"]


def test_damaged_content_never_replaces_a_file(orch):
    orch.write("new", "aaa")
    old = orch.write("there/file", "old")
    env = before_path(orch, "dd", '$REAL "$@" | tr a b')
    assert "differs" in copy(orch, "upload", "new", old, env=env, code=1)["_error"]["msg"]
    assert [file.read_text() for file in old.parent.iterdir()] == ["old"]

    kept = orch.write("back/localhost/new", "kept")
    env = before_path(orch, "dd", 'printf b; $REAL "$@"')
    failed = copy(orch, "download", orch.project / "new", "back", env=env, code=1)
    assert "changed while" in failed["_error"]["msg"]
    assert [file.read_text() for file in kept.parent.iterdir()] == ["kept"]


def test_small_files_that_travel_together_are_verified_too(orch, tree):
    env = before_path(orch, "dd", '$REAL "$@" | tr r b')
    assert "differs" in copy(orch, "upload", "tree", "copy", env=env, code=1)["_error"]["msg"]
    assert not list(orch.project.glob("copy/**/.orch-*"))
    assert not (orch.project / "copy/-rf").exists()

    (orch.project / "bin/dd").unlink()
    env = before_path(orch, "cat", 'case $1 in /*/tree/*) printf grown;; esac; exec $REAL "$@"')
    copy(orch, "download", tree, "back", env=env)
    assert contents(orch.project / "back/localhost/tree") == contents(tree)


def test_no_link_is_followed_on_either_side(orch, tree, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (landing := orch.project / "back/localhost/tree").mkdir(parents=True)
    (landing / "a b").symlink_to(outside)
    copy(orch, "download", tree, "back", code=1)
    assert "is a link" in copy(orch, "upload", "tree", landing, code=1)["_error"]["msg"]
    assert not list(outside.iterdir())


@pytest.mark.parametrize(
    ("tool", "script", "message"),
    [
        ("stat", "echo has 644 999999999999999999", "has room for"),
        ("stat", "echo has 644 -1", "makes no sense"),
    ],
)
def test_impossible_sizes_are_refused(orch, tool, script, message):
    env = before_path(orch, tool, script)
    failed = copy(orch, "download", orch.write("file", "x"), "back", env=env, code=1)
    assert message in failed["_error"]["msg"]


def test_names_that_lead_out_are_refused(orch, tree):
    # A shell whose listing starts with a name of its own.
    rewrite = "sed -u 's|orch_walk() {|& printf \"../../out\\\\\\\\0\";|'"
    env = before_path(
        orch, "sh", f'[ -n "$INNER" ] && exec $REAL "$@"; {rewrite} | INNER=1 $REAL "$@"'
    )
    assert "leads out" in copy(orch, "download", tree, "back", env=env, code=1)["_error"]["msg"]
    assert not (orch.project / "back").exists()


def test_each_target_has_its_own_folder(orch):
    names = "[{name: '..'}, {name: a/b}, {name: a%2Fb}]"
    orch.write("inventory.yaml", f"config: {{transport: local}}\ntargets: {names}")
    orch("file", "download", orch.write("file", "x"), "back", "-t", "all", code=0)
    assert sorted(os.listdir(orch.project / "back")) == ["%2E%2E", "a%252Fb", "a%2Fb"]


def test_what_is_missing_is_named(orch):
    assert (
        "gone: cannot upload"
        in orch("file", "upload", "gone", "x", "-t", "localhost", code=2).stderr
    )
    assert "not exist" in copy(orch, "download", "gone", "back", code=1)["_error"]["msg"]
    taken = orch.write("taken", "")
    assert "not a folder" in orch("file", "download", "x", taken, "-t", "localhost", code=2).stderr
    assert "no size" in copy(orch, "download", "/proc/version", "back", code=1)["_error"]["msg"]
    failed = copy(orch, "upload", orch.write("file", ""), orch.project / "no/such", code=1)
    assert "its folder does not exist" in failed["_error"]["msg"]


def test_a_terminal_shows_the_bytes_copied(orch):
    gate = orch.project / "gate"
    wait = f'case $* in *fsync*) until [ -e {gate} ]; do sleep 0.05; done;; esac; exec $REAL "$@"'
    arguments = ("upload", orch.write("large", bytes(1 << 20)), orch.project / "copy")
    terminal = Terminal(
        orch, "file", *arguments, "-t", "localhost", env=before_path(orch, "dd", wait)
    )
    terminal.expect("1.0 MB of 1.0 MB")
    gate.touch()
    terminal.finish(0)
