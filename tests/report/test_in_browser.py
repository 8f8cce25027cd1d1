"""The page in Chromium. With ORCH_TEST_PICTURES=FOLDER, screenshots are left there."""

import os
from pathlib import Path

import pytest

from tests.lab import require
from tests.report.browser import ENTER, ESCAPE, LEFT, TAB, chromium
from tests.report.stores import HOSTILE, filling, preview

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
SITE = """
file { '/srv/app': ensure => directory }
file { '/srv/app/app.conf': content => "workers = 4\\n" }
file { '/etc/motd': content => "Managed by orch\\n" }
if $trusted['certname'] =~ /^db/ { file { '/srv/app/backup.conf': content => "keep = %d\\n" } }
"""


@pytest.fixture(scope="module")
def shared_browser():
    require("chromium", "chromedriver")
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    yield shared_browser
    assert shared_browser.complaints() == []


def picture(browser, name):
    if folder := os.environ.get("ORCH_TEST_PICTURES"):
        Path(folder, f"{name}.png").write_bytes(browser.screenshot())


def test_a_hand_edit_on_one_host_of_30(lab, orch, browser):
    webs = [lab.host(f"web{number:02}") for number in range(1, 25)]
    databases = [lab.host(f"db{number}", os="rocky9") for number in range(1, 7)]
    for host in databases:
        host.write("/opt/puppetlabs/puppet/VERSION", "8.19.0\n")
    orch.use(*webs, *databases)
    orch.write("site.pp", SITE % 7)
    check = ("run", "-t", "all", "--noop", "--detailed-exitcodes")
    orch(*check, code=2, timeout=300)
    orch("run", "-t", "all", code=0, timeout=300)
    orch(*check, code=0, timeout=300)
    orch.write("site.pp", SITE % 14)
    orch(*check, code=2, timeout=300)
    webs[16].write("/srv/app/app.conf", "workers = 64\n")
    webs[3].stop_sshd()
    orch(*check, code=1, timeout=300)
    orch("report", "--html", "fleet.html", code=0)
    page = orch.project / "fleet.html"

    browser.open(page, height=760)
    picture(browser, "light")
    assert browser.texts("#rare code, #rare b") == ["File[/srv/app/app.conf]", "web17"]
    assert browser.texts("#rows a")[:3] == ["web04", "web17", "db1"]
    browser.click("#common a")
    assert browser.texts("#rows a") == [host.name for host in databases]
    browser.call("back")
    assert browser.texts("#shown") == ["30 of 30"]

    browser.open(page, scheme="dark")
    picture(browser, "dark")
    browser.press(TAB * 2 + ENTER)
    assert browser.texts("#rows a") == ["web04"]
    browser.press(ENTER + "APP.conf")
    assert browser.texts("#rows a") == ["web17"]
    browser.press(ENTER)
    assert browser.texts("dialog[open] code") == ["File[/srv/app/app.conf]"]
    picture(browser, "host")
    browser.press(ESCAPE)
    assert browser.value("[location.hash, document.activeElement.id]") == ["#q=APP.conf", "search"]

    browser.open(page, width=390)
    picture(browser, "phone")
    assert browser.value("document.documentElement.scrollWidth") <= 390
    browser.press(TAB * 11 + LEFT)
    assert browser.texts("#run")[0].endswith("preview: 6 drifted, 24 unchanged")


def test_hosts_text_stays_text(site, orch, browser, tmp_path):
    with filling(orch.project) as write:
        facts = {"os": {"name": HOSTILE}, "kernelrelease": HOSTILE}
        write("a", preview(HOSTILE)._replace(config_version=HOSTILE), facts, {HOSTILE: "1"})
    with site("a", "b") as session:
        session.report(tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    browser.click("#systems a")
    assert browser.texts("#rows a") == ["a"]
    browser.click("#rows a")
    assert browser.texts("dialog[open] code") == [HOSTILE[:-1] + "\\u202e"]
    assert browser.value("[document.images.length, document.title.includes('owned')]") == [0, False]
    assert browser.value("performance.getEntriesByType('resource').length") == 0


def test_of_10000_hosts_only_a_screenful_is_drawn(site, orch, browser, tmp_path):
    names = [f"web{number}" for number in range(10_000)]
    with filling(orch.project) as write:
        for name in names:
            facts = {"os": {"name": "Debian"}, "networking": {"fqdn": f"{name}.example.test"}}
            variant = "edited" if name == "web7777" else ""
            write(name, preview("File[/etc/motd]", variant=variant), facts)
    with site(*names) as session:
        session.report(tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert browser.texts("#rows a") == ["web7777", *names[:99]]
    assert browser.value("document.querySelectorAll('*').length") < 3000
    browser.click("#more")
    assert browser.value("document.activeElement.textContent") == "web99"
    browser.click("[data-key=name]")
    browser.click("[data-key=name]")
    browser.press("/web999")
    assert browser.texts("#rows a") == [*reversed(names[9990:]), "web999"]
