"""Small real RPM and Debian packages, built from one description."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.lab import cache
from tests.lab.parts import call


@dataclass
class Package:
    """`files` and `config` map paths to content; what starts with `#!` is executable.

    Relations are written as the format writes them ("a >= 1" or "a (>= 1)"). `scripts` takes the
    format's own names: pre, post, preun, postun, posttrans; preinst, postinst, prerm, postrm.
    """

    name: str
    version: str = "1.0"
    release: str = "1"
    epoch: int | None = None
    arch: str | None = None
    files: dict = field(default_factory=dict)
    config: dict = field(default_factory=dict)
    scripts: dict = field(default_factory=dict)
    requires: list = field(default_factory=list)
    provides: list = field(default_factory=list)
    conflicts: list = field(default_factory=list)
    obsoletes: list = field(default_factory=list)

    def build_rpm(self, folder):
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch)
            self._lay_out(top / "payload")
            (top / "package.spec").write_text(self._spec(top / "payload"))
            macros = {
                "_topdir": top,
                "_tmppath": top,
                "_dbpath": top / "db",
                "__os_install_post": "%{nil}",
                "_build_id_links": "none",
            }
            defines = [f"--define={name} {value}" for name, value in macros.items()]
            target = f"--target={self.arch or 'noarch'}"
            call("rpmbuild", "-bb", "--nodeps", target, *defines, top / "package.spec")
            (built,) = top.glob("RPMS/*/*.rpm")
            return Path(shutil.move(built, folder / built.name))

    def build_deb(self, folder):
        version = f"{self.version}-{self.release}" if self.release else self.version
        fields = {
            "Package": self.name,
            "Version": f"{self.epoch}:{version}" if self.epoch else version,
            "Architecture": self.arch or "all",
            "Maintainer": "orch lab <lab@example.invalid>",
            "Depends": ", ".join(self.requires),
            "Provides": ", ".join(self.provides),
            "Conflicts": ", ".join([*self.conflicts, *self.obsoletes]),
            "Replaces": ", ".join(self.obsoletes),
            "Description": "A lab package",
        }
        control = {
            "control": "".join(f"{key}: {value}\n" for key, value in fields.items() if value),
            "conffiles": "".join(f"{path}\n" for path in self.config),
            **{name: f"#!/bin/sh\n{body}\n" for name, body in self.scripts.items()},
        }
        built = folder / f"{self.name}_{version}_{fields['Architecture']}.deb"
        with tempfile.TemporaryDirectory() as scratch:
            tree = Path(scratch, "tree")
            self._lay_out(tree)
            _write_tree(tree / "DEBIAN", control)
            call("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", tree, built)
        return built

    def _lay_out(self, root):
        _write_tree(root, {**self.files, **self.config})

    def _spec(self, payload):
        lines = [
            f"Name: {self.name}",
            f"Version: {self.version}",
            f"Release: {self.release}",
            *([f"Epoch: {self.epoch}"] if self.epoch else []),
            "Summary: A lab package",
            "License: MIT",
            "AutoReqProv: no",
            *(f"Requires: {other}" for other in self.requires),
            *(f"Provides: {other}" for other in self.provides),
            *(f"Conflicts: {other}" for other in self.conflicts),
            *(f"Obsoletes: {other}" for other in self.obsoletes),
            "%description\nA lab package",
            f"%install\nmkdir -p %{{buildroot}}\ncp -a {payload}/. %{{buildroot}}",
            *(f"%{name}\n{body.replace('%', '%%')}" for name, body in self.scripts.items()),
            "%files",
            *(f'"{path}"' for path in self.files),
            *(f'%config(noreplace) "{path}"' for path in self.config),
        ]
        return "\n".join(lines) + "\n"


def _write_tree(root, files):
    root.mkdir()
    for path, content in files.items():
        data = content.encode() if isinstance(content, str) else content
        file = root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o755 if data.startswith(b"#!") else 0o644)


def base_rpm_database():
    """A database with one package, `lab-base`, for the shell that every scriptlet requires."""
    base = Package("lab-base", provides=["/bin/sh", "/bin/bash", "/usr/bin/sh", "/usr/bin/bash"])

    def build(folder):
        folder.mkdir()
        call("rpm", "--dbpath", folder, "--install", "--justdb", base.build_rpm(folder))

    return cache.cached(cache.CACHE / "rpmdb", base, build) / "rpmdb.sqlite"
