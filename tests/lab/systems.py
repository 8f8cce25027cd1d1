"""The release files of the systems that a host can pose as."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class System:
    id: str
    name: str
    version: str
    like: str = ""
    codename: str = ""
    files: dict = field(default_factory=dict)

    @property
    def major(self):
        return self.version.partition(".")[0]

    @property
    def os_release(self):
        fields = {
            "NAME": self.name,
            "ID": self.id,
            "ID_LIKE": self.like,
            "VERSION_ID": self.version,
            "VERSION_CODENAME": self.codename,
            "PRETTY_NAME": f"{self.name} {self.version}",
        }
        return "".join(f'{key}="{value}"\n' for key, value in fields.items() if value)


def _red_hat(id, name, version, release, own_file):
    line = f"{name} release {release}\n"
    files = dict.fromkeys(["/etc/redhat-release", "/etc/system-release", own_file], line)
    like = {"fedora": "", "rhel": "fedora", "centos": "rhel fedora"}.get(id, "rhel centos fedora")
    return System(id, name, version, like, files=files)


SYSTEMS = {
    "rocky8": _red_hat(
        "rocky", "Rocky Linux", "8.10", "8.10 (Green Obsidian)", "/etc/rocky-release"
    ),
    "rocky9": _red_hat("rocky", "Rocky Linux", "9.4", "9.4 (Blue Onyx)", "/etc/rocky-release"),
    "alma9": _red_hat(
        "almalinux", "AlmaLinux", "9.4", "9.4 (Seafoam Ocelot)", "/etc/almalinux-release"
    ),
    "rhel9": _red_hat(
        "rhel", "Red Hat Enterprise Linux", "9.4", "9.4 (Plow)", "/etc/redhat-release"
    ),
    "centos7": _red_hat("centos", "CentOS Linux", "7", "7.9.2009 (Core)", "/etc/centos-release"),
    "fedora40": _red_hat("fedora", "Fedora Linux", "40", "40 (Forty)", "/etc/fedora-release"),
    "sles15": System("sles", "SLES", "15.5", "suse"),
    "debian12": System(
        "debian", "Debian GNU/Linux", "12", "", "bookworm", {"/etc/debian_version": "12.5\n"}
    ),
    "ubuntu2204": System(
        "ubuntu", "Ubuntu", "22.04", "debian", "jammy", {"/etc/debian_version": "bookworm/sid\n"}
    ),
}

RELEASE_FILES = {"/etc/lsb-release", *(path for one in SYSTEMS.values() for path in one.files)}
