"""`orch report`, without a browser."""

import html
import os
import re
import stat
import subprocess
import sys

import pytest

from orchestrator import InputError
from orchestrator.store.host_writer import KEPT_REPORTS
from tests.docs.pages import blocks
from tests.report.stores import HOSTILE, filling, preview

DOWN = {"name": "down", "uri": "ssh://127.0.0.1:1", "config": {"transport": "ssh"}}


@pytest.fixture
def page(tmp_path):
    return tmp_path / "fleet.html"


def statuses(session, page, **flags):
    found = session.report(page, **flags)["statuses"]
    return {name: status for status, names in found.items() for name in names}


def section(page, name):
    """Its rows, as text."""
    found = re.search(rf'<section id="{name}">(.*?)</section>', page.read_text(), re.DOTALL)
    rows = re.findall(r"<li>(.*?)</li>", found[1] if found else "", re.DOTALL)
    return [" ".join(html.unescape(re.sub("<.*?>", " ", row)).split()) for row in rows]


def test_a_hand_edit_stands_out_even_where_all_hosts_have_a_change(site, orch, page, tmp_path):
    names = ["a", "b", "c", "d"]
    for name in names:
        (tmp_path / name).mkdir()
    # One title for all, although local hosts need a file each.
    code = f"file {{ conf: path => \"{tmp_path}/${{clientcert}}/conf\", content => '%s' }}"
    orch.write("site.pp", code % "one")
    with site(*names, "gone", "pinged", "new", DOWN) as session:
        session.run(targets=[*names, "down"])
        session.command("true", targets="pinged,gone")
    (tmp_path / "c/conf").write_text("by hand")
    orch.write("site.pp", code % "two")
    with site(*names, "pinged", "new", DOWN) as session:
        session.run(targets=names, noop=True)
        others = {"down": "unreachable", "pinged": "no-report", "new": "never-seen"}
        assert statuses(session, page) == dict.fromkeys(names, "drifted") | others
    assert section(page, "rare") == [
        "drifted File[conf] content, unlike on the other hosts c 1 of 7"
    ]
    assert section(page, "common") == ["drifted File[conf] content 3 hosts a, b, d"]
    runs = re.findall(r'aria-label="Run \d+, [^"]*: (.*?)"', page.read_text())
    assert runs == ["1 unreachable, 4 changed", "4 drifted"]
    assert "by hand" not in page.read_text()


def test_only_a_run_that_mends_or_checks_a_resource_clears_it(site, orch, page, tmp_path):
    file = f"file {{ '{tmp_path}/x': content => 'x' }}"
    orch.write("site.pp", file)
    with site("a") as session:

        def after(**flags):
            session.run(targets="a", **flags)
            return statuses(session, page)["a"]

        assert after(noop=True) == "drifted"
        assert after(code="notify { hello: }") == "drifted"
        assert after(skip_tags="file") == "drifted"
        assert after(code=file) == "changed"
        orch.write("site.pp", "fail('no')")
        assert after() == "failed"
        assert after(code="") == "failed"
        orch.write("site.pp", file)
        assert after(noop=True) == "unchanged"


def test_snippets_neither_push_out_nor_freshen_the_manifests_report(site, orch, page):
    with filling(orch.project) as write:
        write("a", preview("File[/x]"))
        write("old", preview(age=50 * 3600))
        for run in range(2, KEPT_REPORTS + 5):
            write("a", preview(run=run, source="snippet:1"))
            write("old", preview(run=run, source="snippet:1"))
    with site("a", "old") as session:
        assert statuses(session, page) == {"a": "drifted", "old": "stale"}
        assert statuses(session, page, stale_after=51, targets="old") == {"old": "unchanged"}


def test_a_title_that_each_host_has_its_own_of_is_no_exception(site, orch, page):
    with filling(orch.project) as write:
        for name in "abcd":
            report = preview(f"File[/etc/{name}]", *["File[/edited]"] * (name == "c"))
            report.resources[0]["line"] = 2
            write(name, report)
    with site(*"abcd") as session:
        session.report(page)
    assert section(page, "rare") == ["drifted File[/edited] content c 1 of 4"]


def test_agents_are_those_installed(site, orch, page):
    posed = {"puppetversion": "8.10.0", "os": {"name": "Rocky", "release": {"major": "9"}}}
    old, new = (posed | {"aio_agent_version": each} for each in ("7.34.0", "8.19.0"))
    upgrade = {"puppet-agent": None, "openvox-agent": "8.19.0"}
    with filling(orch.project) as write:
        write("bare", facts=posed)
        for name in ("upgraded", "confirmed", "by-hand", "removed"):
            write(name, facts=old, agents={"puppet-agent": "7.34.0"})
            write(name, agents=upgrade)
        write("confirmed", facts=new, agents={"gitlab-runner": "17.0.0"})
        write("by-hand", facts=old)
        write("removed", facts=posed)
    with site("bare", "upgraded", "confirmed", "by-hand", "removed", "new") as session:
        session.report(page)
    assert section(page, "systems") == ["Rocky 9 5", "not known 1"]
    assert sorted(section(page, "agents")) == [
        *("Puppet or OpenVox 7.34.0 1", "gitlab-runner 17.0.0 1", "none found 2"),
        *("not known 1", "openvox-agent 8.19.0 2"),
    ]


def test_hosts_text_adds_no_markup(site, orch, page):
    with filling(orch.project) as write:
        write("a", preview(HOSTILE), {"os": {"name": HOSTILE}, "networking": [1]})
        write("b", facts={"os": 7})
    with site("a", "b") as session:
        session.report(page)
    text = page.read_text()
    assert (text.count("</script>"), "<img" in text, "\u202e" in text) == (2, False, False)
    assert HOSTILE[:-1] + "\\u202e 1" in section(page, "systems")
    assert "default-src 'none'" in text


def test_the_file_is_private_and_replaced_whole(site, orch, page, tmp_path):
    page.write_text("old")
    page.chmod(0o644)
    with site("a", "b") as session, page.open() as reader:
        said = orch("report", "--html", page, "-t", "a", code=0).stdout
        assert said == f"Wrote {page}: 1 host, 1 never seen\n"
        assert (reader.read(), stat.S_IMODE(page.stat().st_mode)) == ("old", 0o600)
        with pytest.raises(InputError, match="plain file"):
            session.report(tmp_path)
        with pytest.raises(InputError, match="No such file"):
            session.report(tmp_path / "absent/page.html")
        with pytest.raises(InputError, match="above 0"):
            session.report(page, stale_after=0)


def test_the_nightly_check_of_the_docs_writes_the_page_and_tells_of_drift(site, orch, tmp_path):
    (script,) = (it.text for it in blocks("sh", ["docs/drift.md"]) if it.text.startswith("#!"))
    orch.write("drift-check", script).chmod(0o755)
    orch.write("site.pp", f"file {{ '{tmp_path}/x': ensure => file }}")
    site("a").close()
    env = orch.env | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    done = subprocess.run("./drift-check", cwd=orch.project, env=env, capture_output=True)
    assert done.returncode == 2
    assert section(orch.project / "fleet.html", "common") == [
        f"drifted File[{tmp_path}/x] ensure 1 host a"
    ]
