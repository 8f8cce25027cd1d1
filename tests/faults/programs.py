"""Runs whose work is done by a real program of many steps, in the midst of which faults strike."""

from tests.faults.operations import Operation

FILES = 200


class ProgramRun(Operation):
    """Applies `resource`, which owes a refresh. `query` prints the state that it manages."""

    resource = query = wanted = ""

    def __init__(self, lab):
        self.goal = {"state": self.wanted, "refreshed": True}

    def prepare(self, host, orch):
        refresh = "exec { '/bin/touch /srv/refreshed': refreshonly => true }"
        orch.write("site.pp", f"{self.resource} ~> {refresh}")
        return ["run", "site.pp"]

    def state(self, host):
        found = " ".join(host.output(f"exec 2>&1; {self.query}", check=False).split())
        return {"state": found, "refreshed": host.exists("/srv/refreshed")}


class PackageUpgrade(ProgramRun):
    """An upgrade that brings a new dependency. Each script leaves a mark as its last act."""

    resource = "package { 'lab-app': ensure => '2.0' }"
    wanted = f"lab-app 2.0-1 lab-lib 1.0-1 {FILES} 2.0 app-2.0 lib"
    files = "; cat /opt/app/* | uniq -c; ls /opt/marks"

    def publish(self, repo, script):
        def marking(name):
            return {script: f"sleep 0.3; mkdir -p /opt/marks; touch /opt/marks/{name}"}

        def payload(version):
            return {f"/opt/app/{number}": f"{version}\n" for number in range(FILES)}

        repo.add("lab-lib", scripts=marking("lib"))
        repo.add("lab-app", "1.0", files=payload("1.0"))
        newer = {"files": payload("2.0"), "scripts": marking("app-2.0"), "requires": ["lab-lib"]}
        repo.add("lab-app", "2.0", **newer)
        self._repo = repo

    def prepare(self, host, orch):
        self._repo.enable(host)
        host.run(self.install_old)
        return super().prepare(host, orch)


class Apt(PackageUpgrade):
    program = r"\S*apt-get (?!.*--simulate).* install "
    install_old = "apt-get update && apt-get -y install lab-app=1.0-1"
    query = "dpkg --audit; dpkg-query -W 'lab-*'" + PackageUpgrade.files

    def __init__(self, lab):
        super().__init__(lab)
        self.publish(lab.apt_repo(), "postinst")


class Dnf(PackageUpgrade):
    os = "rocky9"
    program = r"\S*python3 \S*dnf (?!.*--assumeno).* install "
    install_old = "dnf -y install lab-app-1.0"
    query = "rpm -q --qf '%{NAME} %{VERSION}-%{RELEASE} ' lab-app lab-lib" + PackageUpgrade.files

    def __init__(self, lab):
        super().__init__(lab)
        self.publish(lab.rpm_repo(), "post")


class Git(ProgramRun):
    program = r"\S*git .*\b(clone|checkout) "
    resource = """vcsrepo { '/opt/site/clone':
        ensure => present, provider => git, source => 'file:///opt/origin',
    }"""
    query = "ls -A /opt/site; cd /opt/site/clone && ls | wc -l && git status --short | wc -l"
    wanted = "clone 5000 0"

    def prepare(self, host, orch):
        host.run(
            "mkdir /opt/site; git init -q /opt/origin; cd /opt/origin; "
            "seq 5000 | split -l 1 -a 4; git add .; "
            "git -c user.name=lab -c user.email=lab@example.invalid commit -qm all"
        )
        return super().prepare(host, orch)


class Usermod(ProgramRun):
    program = r"\S*usermod "
    resource = "user { 'app': uid => 4002 }"
    query = "id -u app; find /home/app -printf '%U\\n' | uniq -c"
    wanted = "4002 50001 4002"

    def prepare(self, host, orch):
        host.run("useradd -u 4001 -m -k /dev/null app")
        host.run("cd /home/app && seq 50000 | xargs touch", user="app")
        return super().prepare(host, orch)


PROGRAMS = {"apt": Apt, "dnf": Dnf, "git": Git, "usermod": Usermod}
