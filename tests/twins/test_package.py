import pytest

STATE = "dpkg-query -Wf '${Package} ${Version} ${Status}\\n' 'tw-*' | grep -v not-installed; ls"
INSTALL = "apt-get -y install"


@pytest.fixture(scope="module", autouse=True)
def repo(shared_lab, twin_hosts):
    repo = shared_lab.apt_repo()
    for version in ("1.0", "2.0", "3.0"):
        repo.add("tw-tool", version, config={"/etc/tw-tool": f"{version}\n"})
    repo.add("tw-addon", requires=["tw-tool"])
    repo.add("tw-rival", conflicts=["tw-tool"])
    repo.add("tw-postman", provides=["tw-mailer"])
    repo.add("tw-faulty", scripts={"postinst": "test -e /srv/t/mended"})
    for host in twin_hosts:
        repo.enable(host)
        host.run("apt-get update")
    return repo


@pytest.fixture(autouse=True)
def _no_packages(twins):
    twins.run("dpkg-query -Wf '${Package}\\n' 'tw-*' | xargs -r dpkg --force-all --purge")


OLD = f"{INSTALL} tw-tool=1.0-1"
CASES = {
    "range": (OLD, "'tw-tool': ensure => '>1.0-1 <3'", 2),
    "several versions": (OLD, "'tw-tool': ensure => ['2.0-1', '1.0-1']", 2),
    "no such version": (OLD, "'tw-tool': ensure => '7'", 4),
    "edited settings": (f"{OLD}; echo mine >/etc/tw-tool", "'tw-tool': ensure => latest", 2),
    "replaced settings": (
        f"{OLD}; echo mine >/etc/tw-tool",
        "'tw-tool': ensure => latest, configfiles => replace",
        2,
    ),
    "held": (f"{OLD}; apt-mark hold tw-tool", "'tw-tool': ensure => '2.0-1', mark => hold", 2),
    "held and removed": (f"{OLD}; apt-mark hold tw-tool", "'tw-tool': ensure => absent", 2),
    "only settings left": (f"{OLD}; dpkg -r tw-tool", "'tw-tool': ensure => purged", 2),
    "dependents": (f"{INSTALL} tw-addon", "'tw-tool': ensure => purged", 2),
    "conflict": (f"{INSTALL} tw-addon", "'tw-rival':", 2),
    "virtual": (f"{INSTALL} tw-postman", "'tw-mailer': allow_virtual => true", 0),
    "script that fails": ("", "'tw-faulty':", 4),
    "half configured": (f"{INSTALL} tw-faulty || touch mended", "'tw-faulty':", 2),
    "attributes without effect": (
        "",
        "'tw-tool': vendor => 'x', adminfile => '/x', allowcdrom => true, flavor => 'x',"
        " command => '/bin/x', install_only => true, enable_only => false",
        2,
    ),
}


@pytest.mark.parametrize(("setup", "body", "code"), CASES.values(), ids=CASES)
def test_as_puppet(twins, setup, body, code):
    twins(f"package {{ {body} }}", setup=setup, state=f"{STATE}; cat /etc/tw-tool", code=code)


def test_what_is_only_unpacked_is_repaired(twins):
    both = twins(
        setup="apt-get download tw-addon; dpkg --unpack *.deb; rm *.deb",
        manifest="package { 'tw-addon': }",
        state=STATE,
        code=2,
        differs="orch fetches the dependency for whose lack Puppet fails",
    )
    assert both.puppet.code == 4
    assert both.orch.state.count("install ok installed") == 2


def test_latest_with_an_unrelated_dead_source(twins):
    source = "/etc/apt/sources.list.d/dead.list"
    twins(
        setup=f"{OLD}; echo 'deb file:/srv/t/gone stable main' >{source}",
        manifest="package { 'tw-tool': ensure => latest } -> file { '/srv/t/next': content => '' }",
        state=f"rm {source}; {STATE}",
        code=2,
    )
