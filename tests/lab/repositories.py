"""Real RPM and apt repositories on loopback."""

from urllib.parse import quote

from tests.lab.packages import Package
from tests.lab.parts import call
from tests.lab.web import WebServer


class Repository(WebServer):
    """A repository at `url`, which ends in `path`. A signed one has its public key at `key_url`."""

    def __init__(self, lab, name, *, path="", signed=False, auth=None):
        super().__init__(lab, auth)
        self.name = name
        self.key = lab.signing_key if signed else None
        self.server_url = self.url
        self.key_url = f"{self.url}/key.asc"
        if self.key:
            (self.folder / "key.asc").write_text(self.key.public)
        self.url = f"{self.url}/{path}".rstrip("/")
        self.root = self.folder / path
        self.root.mkdir(parents=True, exist_ok=True)
        self.publish()

    def add(self, name, *versions, **description):
        """Publish versions of a package (see `Package`) and return the last one's file."""
        built = [self._build(Package(name, one, **description)) for one in versions or ["1.0"]]
        self.publish()
        return built[-1]


class RpmRepository(Repository):
    def publish(self):
        """Index the packages that are in `root` now."""
        call("createrepo_c", "--no-database", "--workers=1", self.root)
        if self.key:
            index = self.root / "repodata/repomd.xml"
            self.key.sign_detached(index, f"{index}.asc")
            (self.root / "repodata/repomd.xml.key").write_text(self.key.public)

    def enable(self, host, manager="dnf"):
        """Configure the repository on a host, for "dnf" or "zypper"."""
        settings = {"name": self.name, "baseurl": self.url, "enabled": 1, "gpgcheck": 0}
        if self.key:
            settings |= {"gpgcheck": 1, "gpgkey": self.key_url}
            host.write("/etc/pki/rpm-gpg/lab", self.key.public)
            host.run("rpm --import /etc/pki/rpm-gpg/lab")
        if self.auth:
            login = ":".join(quote(part, safe="") for part in self.auth)
            settings["baseurl"] = self.url.replace("//", f"//{login}@", 1)
        folder = {"dnf": "/etc/yum.repos.d", "zypper": "/etc/zypp/repos.d"}[manager]
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        host.write(f"{folder}/{self.name}.repo", f"[{self.name}]\n{lines}")

    def _build(self, package):
        built = package.build_rpm(self.root)
        if self.key:
            self.key.sign_rpm(built)
        return built


class AptRepository(Repository):
    def __init__(self, lab, name, *, suite="stable", component="main", **options):
        self.suite = suite
        self.component = component
        super().__init__(lab, name, **options)

    def publish(self):
        """Index the packages that are in `root`/pool now."""
        arch = call("dpkg", "--print-architecture").strip()
        suite = self.root / "dists" / self.suite
        index = suite / self.component / f"binary-{arch}/Packages"
        index.parent.mkdir(parents=True, exist_ok=True)
        (self.root / "pool").mkdir(exist_ok=True)
        index.write_text(call("apt-ftparchive", "packages", "pool", cwd=self.root))
        fields = {
            "Origin": self.name,
            "Suite": self.suite,
            "Codename": self.suite,
            "Components": self.component,
            "Architectures": arch,
        }
        options = [f"-oAPT::FTPArchive::Release::{key}={value}" for key, value in fields.items()]
        release = suite / "Release"
        release.unlink(missing_ok=True)
        release.write_text(call("apt-ftparchive", *options, "release", suite))
        if self.key:
            self.key.sign_inline(release, suite / "InRelease")

    def enable(self, host):
        """Configure the repository on a host, without `apt-get update`."""
        trust = "trusted=yes"
        if self.key:
            host.write(f"/etc/apt/keyrings/{self.name}.asc", self.key.public)
            trust = f"signed-by=/etc/apt/keyrings/{self.name}.asc"
        if self.auth:
            login = "machine {} login {} password {}\n".format(self.server_url, *self.auth)
            host.write(f"/etc/apt/auth.conf.d/{self.name}.conf", login, 0o600)
        source = f"deb [{trust}] {self.url} {self.suite} {self.component}\n"
        host.write(f"/etc/apt/sources.list.d/{self.name}.list", source)

    def _build(self, package):
        return package.build_deb(self.root / "pool")
