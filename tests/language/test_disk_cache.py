"""What is kept of modules between runs must never change a result, whatever befalls it."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.errors import InputError
from orchestrator.language import disk_cache
from orchestrator.language.disk_cache import Entry
from orchestrator.language.syntax import kept_trees, lexer, nodes
from orchestrator.language.syntax.kept_trees import parsed
from orchestrator.language.syntax.parser import parse_manifest, parse_template
from orchestrator.language.syntax.source import Token
from tests.compiling import Site
from tests.lab import require

CLASS = "class m { notice('%s') }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_PARSE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/parsed-1"


@pytest.fixture
def lexed(monkeypatch):
    """The names of the files that have been parsed."""
    names, start = [], lexer.Lexer.__init__
    monkeypatch.setattr(
        lexer.Lexer, "__init__", lambda *given: names.append(given[1].name) or start(*given)
    )
    return names


@pytest.fixture
def manifest(tmp_path):
    (path := tmp_path / "modules/m/manifests/init.pp").parent.mkdir(parents=True)
    path.write_text(CLASS % "password-1")
    return path


def run(manifest):
    return Site(code="include m", modulepath=[manifest.parents[2]]).result()


def notice(manifest):
    return run(manifest).messages[0].text


def spelled_out(value):
    if isinstance(value, Token):
        parts = value.kind, value.value, value.syntax, value.position
        return [*map(spelled_out, parts), len(value.source.text)]
    if isinstance(value, nodes.Node):
        return [type(value), *(spelled_out(getattr(value, it)) for it in value.__struct_fields__)]
    return [*map(spelled_out, value)] if type(value) in (list, tuple) else repr(value)


def test_a_second_run_parses_no_module(manifest, lexed, folder):
    first = run(manifest).messages
    assert str(manifest) in lexed
    lexed.clear()

    assert run(manifest).messages == first
    assert lexed == ["<code>"]
    [entry] = folder.iterdir()
    assert b"password" not in entry.read_bytes()
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)


@pytest.mark.parametrize(
    "glob", ["apache/**/*pp", pytest.param("*/**/*pp", marks=pytest.mark.slow)]
)
def test_a_kept_tree_equals_the_parsed_one(puppet_modules, lexed, glob):
    paths = [path for path in puppet_modules.glob(glob) if path.suffix in (".pp", ".epp")]
    assert len(paths) > 50
    for path in paths:
        parse, text = parse_manifest if path.suffix == ".pp" else parse_template, path.read_text()
        try:
            parsed(parse, text, "another name")
        except InputError:
            continue
        kept = parsed(parse, text, "kept")
        assert "kept" not in lexed
        assert spelled_out(kept) == spelled_out(parse(text, "kept")), path
        lexed.clear()


def test_an_edit_of_the_same_size_and_time_is_seen(manifest):
    notice(manifest)
    before = manifest.stat()
    manifest.write_text(CLASS % "password-2")
    os.utime(manifest, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert notice(manifest) == "password-2"


def test_another_orch_parses_for_itself(manifest, lexed, monkeypatch):
    notice(manifest)
    monkeypatch.setattr(kept_trees, "code_version", lambda *_: b"another")
    notice(manifest)

    assert lexed.count(str(manifest)) == 2


def test_an_orch_that_is_upgraded_while_it_runs_keeps_nothing(monkeypatch):
    assert disk_cache.code_version.__wrapped__("syntax/*.py")
    monkeypatch.setattr(disk_cache, "LOADED_AT", 0)

    assert disk_cache.code_version.__wrapped__("syntax/*.py") is None


def test_a_user_without_a_home_keeps_nothing(manifest, monkeypatch, tmp_path):
    for name in ("ORCH_PARSE_CACHE", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)

    assert notice(manifest) == "password-1"
    assert os.listdir(tmp_path) == ["modules"]


def test_a_template_and_a_manifest_of_one_text_are_apart():
    assert type(parsed(parse_manifest, "$a", "a")) is nodes.Program
    assert type(parsed(parse_template, "$a", "a")) is nodes.Template


def test_an_error_in_kept_code_names_its_place(manifest):
    manifest.write_text("class m {\n  fail('no')\n}")
    said = []
    for _ in "12":
        with pytest.raises(InputError) as caught:
            run(manifest)
        said.append(str(caught.value))

    assert said[0] == said[1]
    assert f"{manifest}:2:3" in said[1]


def test_a_tree_too_deep_to_keep_is_still_given(folder):
    assert parsed(parse_manifest, "$a = 1" + " + 1" * 5000, "a").body.statements


@pytest.mark.parametrize("damage", [lambda _: b"", lambda it: it[:-9], lambda it: bytes(len(it))])
def test_a_damaged_entry_is_replaced(manifest, folder, lexed, damage):
    notice(manifest)
    [entry] = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))

    assert notice(manifest) == notice(manifest) == "password-1"
    assert lexed.count(str(manifest)) == 2


@pytest.mark.parametrize("fault", ["group", "others", "owner", "link", "file"])
def test_a_folder_that_is_not_ours_alone_is_not_used(manifest, folder, lexed, fault):
    if fault == "owner" and os.geteuid():
        pytest.skip("needs root")
    notice(manifest)
    if fault in ("link", "file"):
        moved = folder.rename(folder.with_name("moved"))
        folder.symlink_to(moved) if fault == "link" else folder.write_text("")
    elif fault == "owner":
        os.chown(folder, 12345, -1)
    else:
        folder.chmod(0o770 if fault == "group" else 0o707)

    assert notice(manifest) == "password-1"
    assert lexed.count(str(manifest)) == 2


def test_a_folder_that_cannot_be_written_is_still_read(manifest, lexed, monkeypatch):
    notice(manifest)

    def opened(path, flags, *rest, real=os.open, **more):
        if flags & os.O_CREAT:
            raise OSError(30, "Read-only file system")
        return real(path, flags, *rest, **more)

    monkeypatch.setattr(os, "open", opened)
    assert notice(manifest) == "password-1"
    assert lexed.count(str(manifest)) == 1
    manifest.write_text(CLASS % "new")
    assert notice(manifest) == "new"


def test_root_makes_nothing_in_a_users_home(manifest, folder):
    if os.geteuid():
        pytest.skip("needs root")
    folder.parent.mkdir()
    os.chown(folder.parent, 12345, -1)

    assert notice(manifest) == "password-1"
    assert not folder.exists()


def test_writers_at_once_leave_a_whole_entry(folder):
    entry, data = Entry(b"1", "kind", "text"), os.urandom(200_000)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda _: entry.write(data) or entry.read(), range(40)))

    assert found == [data] * 40
    assert len(os.listdir(folder)) == 1


def test_what_is_old_or_too_much_is_pruned(folder, monkeypatch):
    entries = [Entry(b"1", "kind", str(age)) for age in range(4)]
    for entry, days in zip(entries, [2, 3, 4, 40], strict=True):
        known = set(folder.glob("*"))
        entry.write(bytes(10_000))
        [path] = set(folder.glob("*")) - known
        os.utime(path, (time.time() - days * 86_400,) * 2)
    (folder / "foreign").write_text("")
    os.utime(folder / "foreign", (0, 0))
    entries[2].read()

    def left_after_a_run():
        disk_cache._prune.cache_clear()
        Entry(b"1", "kind", "new").write(b"")
        copies = {path: path.stat() for path in folder.iterdir()}
        left = [entry.read() is not None for entry in entries]
        for path, status in copies.items():
            os.utime(path, (status.st_atime, status.st_mtime))
        return left

    assert left_after_a_run() == [True, True, True, False]
    monkeypatch.setattr(disk_cache, "_MOST_BYTES", 35_000)
    assert left_after_a_run() == [True, False, True, False]
    assert (folder / "foreign").exists()


@pytest.mark.parametrize(("code", "is_shared"), [("1", True), ("rand", False)])
def test_a_templates_verdict_follows_its_text(manifest, code, is_shared):
    require("ruby")
    manifest.write_text("class m { notice(template('m/t.erb')) }")
    (template := manifest.parents[1] / "templates/t.erb").parent.mkdir()
    template.write_text("<%= rand %>" if is_shared else "<%= 1 %>")
    run(manifest)
    template.write_text(f"<%= {code} %>")

    assert [run(manifest).reads is not None for _ in "12"] == [is_shared] * 2
