"""From conda-forge's packages to the files of a Ruby that runs from any folder."""

import json
import re
from pathlib import Path

from orchestrator.runtime.basics import Files
from orchestrator.shipped import TASKS

PROGRAM = "bin/ruby"
_OWN = (Path(__file__).with_name("boot.rb"), TASKS / "ruby/compiled.rb")
_STANDARD = re.compile(r"lib/ruby/[\d.]+/")
_TAKEN = re.compile(
    r"bin/ruby$|lib/ruby/([\d.]+/|gems/[\d.]+/specifications/default/(?!bundler|irb|rdoc))"
)
# Tools for people who write Ruby, and what only they use.
_LEFT_OUT = re.compile(
    r"lib/ruby/[\d.]+/([\w-]+-linux[\w-]*/readline\.so"
    r"|(bundler|irb|rdoc|ruby_vm|mkmf)(/.*|\.rb))"
)
# Gems that come with Ruby and that modules use. They join the standard library.
_BUNDLED = re.compile(r"lib/ruby/gems/[\d.]+/gems/(?:rexml|net-\w+|matrix|prime)-[\d.]+/lib/(.*)")
# The folder that a package was built in is compiled into it, where any user of that name on a
# target could supply OpenSSL's settings. Red Hat has the file below, and the others the folder.
_HOSTS_OWN = {
    b"/ssl/cert.pem": b"/etc/pki/tls/cert.pem",
    b"/ssl/certs": b"/etc/ssl/certs",
    b"/etc": b"/etc",
}
_NOWHERE = b"/dev/null"


def own_files() -> Files:
    return {path.name: path.read_bytes() for path in _OWN}


def ruby_files(packages: list[Path]) -> tuple[Files, str]:
    """The files, and Ruby's version."""
    files = own_files()
    shared: Files = {}
    version = ""
    for package in packages:
        index = json.loads((package / "info/index.json").read_bytes())
        listed = json.loads((package / "info/paths.json").read_bytes())["paths"]
        entries = {entry["_path"]: entry for entry in listed}
        for name in entries:
            if re.fullmatch(r"lib/lib[^/]+\.so\.[\d.]+", name) and (package / name).exists():
                shared[name] = _relocated(package, name, entries)
        if index["name"] == "ruby":
            version = index["version"]
            files |= _interpreter(package, entries)
        for licence in sorted((package / "info/licenses").glob("*")):
            if licence.is_file():
                files[f"licenses/{index['name']}/{licence.name}"] = licence.read_bytes()
    return files | _needed(shared, files), version


def _interpreter(package: Path, entries: dict[str, dict[str, str]]) -> Files:
    standard = next(match[0] for match in map(_STANDARD.match, entries) if match)
    files = {}
    for name in entries:
        if bundled := _BUNDLED.fullmatch(name):
            files[standard + bundled[1]] = (package / name).read_bytes()
        elif _TAKEN.match(name) and not _LEFT_OUT.fullmatch(name):
            files[name] = _relocated(package, name, entries)
    return files


def _relocated(package: Path, name: str, entries: dict[str, dict[str, str]]) -> bytes:
    path = (package / name).resolve()
    data, real = path.read_bytes(), path.relative_to(package.resolve()).as_posix()
    entry = entries.get(real, {})
    if "prefix_placeholder" not in entry:
        return data
    built_in = entry["prefix_placeholder"].encode()
    if entry.get("file_mode") != "binary":
        return data.replace(built_in, _NOWHERE)

    def replace(match: re.Match[bytes]) -> bytes:
        new = _HOSTS_OWN.get(match[1]) or match[0].replace(built_in, _NOWHERE)
        return new.ljust(len(match[0]), b"\0")

    return re.sub(re.escape(built_in) + rb"([^\0]*)", replace, data)


def _needed(shared: Files, files: Files) -> Files:
    """The shared libraries that a program names, under the names that it uses."""
    needed: Files = {}
    programs = [data for data in files.values() if data.startswith(b"\x7fELF")]
    while programs:
        program = programs.pop()
        for name, data in shared.items():
            if name not in needed and name.removeprefix("lib/").encode() + b"\0" in program:
                needed[name] = data
                programs.append(data)
    return needed
