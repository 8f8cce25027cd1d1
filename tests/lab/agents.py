"""Stand-ins for the vendors' agent packages, in signed rpm and apt repositories.

    agents = Agents(shared_lab)
    old = agents.repository("dnf", puppet_agent("7.34.0"), name="puppet7")
    new = agents.repository("dnf", openvox_agent("8.19.0"), name="openvox8")
    install_agent(host, "dnf", old, "puppet-agent")

Services run under systemd where it has booted, and from /etc/init.d elsewhere.
"""

import shutil
from dataclasses import replace

from tests.lab.packages import Package

PUPPET = "/opt/puppetlabs/bin/puppet"
VERSION_FILE = "/opt/puppetlabs/puppet/VERSION"
PUPPET_CONF = "/etc/puppetlabs/puppet/puppet.conf"
SSL = "/etc/puppetlabs/puppet/ssl"
STATE = "/opt/puppetlabs/puppet/cache/state"
DISABLED_LOCK = f"{STATE}/agent_disabled.lock"
RUN_LOCK = f"{STATE}/agent_catalog_run.lock"
RUNNER_CONF = "/etc/gitlab-runner/config.toml"
# One line for each thing that a scriptlet, a hook or the agent did.
JOURNAL = "/var/log/lab-agent.log"
# A test can put shell code here; each package runs it before it is unpacked, or afterwards.
BEFORE_UNPACKING = "/etc/lab-agent-pre"
AFTER_UNPACKING = "/etc/lab-agent-post"

_PUPPET_PROGRAM = f"""#!/bin/sh
setting() {{
    case $1 in
    config) value={PUPPET_CONF} ;;
    confdir) value=/etc/puppetlabs/puppet ;;
    ssldir) value={SSL} ;;
    certname) value=web1 ;;
    hostcert) value=$(setting ssldir)/certs/$(setting certname).pem ;;
    statedir) value={STATE} ;;
    agent_disabled_lockfile) value=$(setting statedir)/agent_disabled.lock ;;
    agent_catalog_run_lockfile) value=$(setting statedir)/agent_catalog_run.lock ;;
    environment) value=production ;;
    server) value=puppet ;;
    *) value= ;;
    esac
    own=$(sed -n "s/^ *$1 *= *//p" {PUPPET_CONF} 2>/dev/null | tail -n 1)
    case $own in '$statedir'*) own=$(setting statedir)${{own#?statedir}} ;; esac
    echo "${{own:-$value}}"
}}
disabled=$(setting agent_disabled_lockfile)
case "$1 $2" in
'--version '*) cat {VERSION_FILE} ;;
'agent --disable')
    mkdir -p "${{disabled%/*}}"
    [ -e "$disabled" ] || printf '{{"disabled_message":"%s"}}' "$3" >"$disabled" ;;
'agent --enable') rm -f "$disabled" ;;
'agent '*)
    [ ! -e "$disabled" ] || {{ echo 'Notice: administratively disabled'; exit 1; }}
    running=$(setting agent_catalog_run_lockfile)
    mkdir -p "${{running%/*}}"
    printf %s $$ >"$running"
    echo "run $(cat {VERSION_FILE})" >>{JOURNAL}
    sleep "${{RUN_SECONDS:-0}}"
    rm -f "$running" ;;
'config print')
    shift 2
    set -- $(echo "$*" | sed 's/--[a-z]*[ =][^ ]*//g')
    for name; do echo "${{2:+$name = }}$(setting "$name")"; done ;;
*) echo "Error: Unknown Puppet subcommand '$1'" >&2; exit 1 ;;
esac
"""

_UNIT = """[Service]
ExecStart=/bin/sleep infinity
KillMode=process

[Install]
WantedBy=multi-user.target
"""

_INIT_SCRIPT = """#!/bin/sh
### BEGIN INIT INFO
# Provides: NAME
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
file=/run/NAME.pid
alive() { [ -e $file ] && kill -0 "$(cat $file)" 2>/dev/null; }
case $1 in
start) alive || { setsid sleep infinity </dev/null >/dev/null 2>&1 & echo $! >$file; } ;;
stop) ! alive || kill "$(cat $file)"; rm -f $file ;;
restart) "$0" stop && "$0" start ;;
status) alive || exit 3 ;;
esac
"""

_CONTROL = """control() {
    if [ -d /run/systemd/system ]; then
        [ "$1" = stop ] || systemctl daemon-reload
        systemctl -q "$1" NAME
    elif [ "$1" = enable ]; then
        ln -sf ../init.d/NAME /etc/rc2.d/S01NAME
    elif [ "$1" = disable ]; then
        rm -f /etc/rc2.d/S01NAME
    else
        /etc/init.d/NAME "$1"
    fi
}
"""


def _service_files(name):
    return {
        f"/usr/lib/systemd/system/{name}.service": _UNIT,
        f"/etc/init.d/{name}": _INIT_SCRIPT.replace("NAME", name),
    }


def _scripts(kind, package, version, service, installed):
    control = f"PATH=$PATH:/usr/sbin:/sbin\n{_CONTROL.replace('NAME', service)}"
    before = f"[ ! -e {BEFORE_UNPACKING} ] || . {BEFORE_UNPACKING}"
    after = (
        f"{control}echo 'installed {package} {version}' >>{JOURNAL}\n{installed}\n"
        f"[ ! -e {AFTER_UNPACKING} ] || . {AFTER_UNPACKING}"
    )
    leaving = f'{control}case "$1" in 0 | remove) control stop; control disable ;; esac; true'
    names = ("preinst", "postinst", "prerm") if kind == "deb" else ("pre", "post", "preun")
    return dict(zip(names, (before, after, leaving), strict=True))


def _puppet(kind, name, version, release):
    # As the vendors' do, a deb enables the service whatever it was, and an rpm stops it.
    installed = "control enable" if kind == "deb" else "control stop"
    return Package(
        name,
        version,
        release,
        files={PUPPET: _PUPPET_PROGRAM, VERSION_FILE: f"{version}\n", **_service_files("puppet")},
        config={PUPPET_CONF: f"# The stock settings of {name} {version}\n"},
        scripts=_scripts(kind, name, version, "puppet", installed),
    )


def puppet_agent(version, **changes):
    """Like the others here, a recipe for `Agents.repository`. `changes` are fields of Package."""

    def describe(kind):
        release = "1bookworm" if kind == "deb" else "1.el9"
        return [replace(_puppet(kind, "puppet-agent", version, release), **changes)]

    return describe


def distributions_agent(version, name="puppet-agent"):
    """Puppet in the places where Debian has it."""
    places = {
        PUPPET: "/usr/bin/puppet",
        VERSION_FILE: "/usr/share/puppet/VERSION",
        SSL: "/var/lib/puppet/ssl",
        STATE: "/var/cache/puppet/state",
        "/etc/puppetlabs/puppet": "/etc/puppet",
    }

    def moved(text):
        for vendors, own in places.items():
            text = text.replace(vendors, own)
        return text

    def describe(kind):
        package = _puppet(kind, name, version, "1")
        files = {moved(path): moved(text) for path, text in package.files.items()}
        return [replace(package, files=files, config={moved(PUPPET_CONF): "# Stock\n"})]

    return describe


def openvox_agent(version, **changes):
    def describe(kind):
        limit = int(version.partition(".")[0]) + 1
        deb = kind == "deb"
        relations = {
            "obsoletes": [f"puppet-agent (<< {limit})" if deb else f"puppet-agent < {limit}"],
            "provides": [f"puppet-agent (= {version})" if deb else f"puppet-agent = {version}"],
            "conflicts": ["puppet-agent"],
        }
        package = _puppet(kind, "openvox-agent", version, "1+debian12" if deb else "1.el9")
        return [replace(package, **{**relations, **changes})]

    return describe


def gitlab_runner(version):
    """From 17.7.1 on, the recipe includes the helper images of the same version."""

    def describe(kind):
        hook = "/usr/share/gitlab-runner/post-install"
        control = _CONTROL.replace("NAME", "gitlab-runner")
        note = f'echo "post-install NO_DOCKER_PRUNE=$NO_DOCKER_PRUNE" >>{JOURNAL}'
        runner = Package(
            "gitlab-runner",
            version,
            files={
                "/usr/bin/gitlab-runner": f"#!/bin/sh\necho 'Version:      {version}'\n",
                hook: f"#!/bin/sh\n{control}{note}\ncontrol stop; control enable; control start\n",
                **_service_files("gitlab-runner"),
            },
            scripts=_scripts(kind, "gitlab-runner", version, "gitlab-runner", hook),
        )
        if [int(part) for part in version.split(".")] < [17, 7, 1]:
            return [runner]
        name = "gitlab-runner-helper-images"
        images = Package(name, version, files={"/usr/lib/gitlab-runner/images": version})
        exact = f"{name} (= {version}-1)" if kind == "deb" else f"{name} = {version}-1"
        return [replace(runner, requires=[exact]), images]

    return describe


def plain_package(name, version="1.0", **fields):
    return lambda _kind: [Package(name, version, **fields)]


class Agents:
    """Makes signed repositories in a lab, and builds each package only once."""

    def __init__(self, lab):
        self.lab = lab
        self._built = {}

    def repository(self, manager, *recipes, name="lab", **options):
        """For "dnf", "zypper" or "apt". Options are those of `Lab.rpm_repo` and `Lab.apt_repo`."""
        serve = self.lab.apt_repo if manager == "apt" else self.lab.rpm_repo
        repository = serve(name, signed=True, **options)
        self.publish(manager, repository, *recipes)
        return repository

    def publish(self, manager, repository, *recipes):
        kind = "deb" if manager == "apt" else "rpm"
        folder = repository.root / "pool" if kind == "deb" else repository.root
        for recipe in recipes:
            for package in recipe(kind):
                shutil.copy(self._build(kind, package), folder)
        repository.publish()

    def _build(self, kind, package):
        key = (kind, repr(package))
        if key not in self._built:
            folder = self.lab.folder / f"agent{len(self._built)}"
            folder.mkdir()
            built = package.build_deb(folder) if kind == "deb" else package.build_rpm(folder)
            if kind == "rpm":
                self.lab.signing_key.sign_rpm(built)
            self._built[key] = built
        return self._built[key]


def install_agent(host, manager, repository, *packages):
    """Configure a repository on a host and install from it, which leaves its metadata cached."""
    names = " ".join(packages)
    if manager == "apt":
        _forget_debians_puppet(host)
        repository.enable(host)
        host.run(f"apt-get update --error-on=any && apt-get -y install {names}")
    else:
        repository.enable(host, manager)
        host.run(f"{'dnf -y' if manager == 'dnf' else 'zypper -n'} install {names}")


def _forget_debians_puppet(host):
    """A plain host has this machine's dpkg database, where Debian's Puppet has the same name."""
    if host.exists("/usr/share/doc/puppet-agent") or host.exists("/etc/puppet"):
        host.write("/var/lib/dpkg/status", "")
        host.run("rm -rf /etc/puppet /var/lib/dpkg/info/puppet* /etc/rc?.d/*puppet")
        host.run("rm -f /etc/init.d/puppet /usr/lib/systemd/system/puppet.service")
