"""Putting a runtime together from Ruby and Puppet's libraries."""

import contextlib
import gzip
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from orchestrator.errors import InputError, Position
from orchestrator.runtime import archive, conda, gems, packages, pins, ruby, sources
from orchestrator.runtime.basics import Files, NoRuntimeError, Progress
from orchestrator.runtime.libraries import Libraries, has_puppet, is_library, pick_libraries
from orchestrator.runtime.store import FORMAT, Contents, Runtime, Store, recipe

_CONTENTS = "runtime.json"
_TRIAL = "require 'puppet'; require 'facter'; require 'puppet/resource_api'"


class Builder:
    """Each public method blocks, and holds the store's lock while it works."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._progress = progress

    def on_first_need(self, platform: str) -> Runtime:
        """It keeps to the libraries of the runtimes that are there already."""
        with self._locked():
            runtime = self._store.load_current(platform)
            if runtime:
                return runtime
            earlier = self._store.load(platform) or next(iter(self._store.all()), None)
            libraries = _libraries_of(earlier) if earlier else self._find_libraries()
            return self._build(platform, libraries)

    def build(self, paths: Sequence[Path], platforms: Sequence[str]) -> list[Runtime]:
        """Without `platforms`, those that are there already, or else the most likely one."""
        for path in paths:
            if not path.exists():
                raise InputError("there is no such file or folder", Position(str(path)))
        carried = [path for path in paths if path.name.endswith((".tar.gz", ".tgz"))]
        if carried and (platforms or len(carried) < len(paths)):
            raise InputError("a built runtime is taken as it is, with no --platform or other files")
        with self._locked():
            if carried:
                return [self._take(path) for path in carried]
            libraries = _libraries_in(paths) if paths else self._find_libraries()
            kept = sorted(each.record.contents.platform for each in self._store.all())
            wanted = platforms or kept or [_own_platform() or pins.PLATFORMS["x86_64"]]
            return [self._build(platform, libraries) for platform in dict.fromkeys(wanted)]

    def install_own_ruby(self) -> None:
        with self._locked():
            self._install_own_ruby()

    def _locked(self) -> contextlib.AbstractContextManager[None]:
        return self._store.locked(lambda: self._progress("Waiting for another orch's build", 0, 0))

    @contextlib.contextmanager
    def _work_folder(self) -> Iterator[Path]:
        # Here and not in /tmp, where programs may not be allowed to run.
        with tempfile.TemporaryDirectory(prefix="draft-", dir=self._store.folder) as folder:
            yield Path(folder)

    def _install_own_ruby(self) -> None:
        if self._store.has_own_ruby():
            return
        platform = pins.own_platform()
        runtime = self._store.load_current(platform)
        files = archive.read_tar(runtime.data) if runtime else self._ruby(platform)[0]
        with self._work_folder() as work:
            without_puppet = {name: data for name, data in files.items() if not is_library(name)}
            archive.write_out(without_puppet, work / "ruby")
            self._store.remove("ruby-*")
            (work / "ruby").rename(self._store.own_ruby)

    def _ruby(self, platform: str) -> tuple[Files, str]:
        with self._work_folder() as work:
            downloads = self._store.downloads
            return ruby.ruby_files(conda.unpack_packages(platform, downloads, work, self._progress))

    def _find_libraries(self) -> Libraries:
        self._progress("Looking for Puppet's libraries", 0, 0)
        causes = []
        for source, tree in sources.installations():
            if has_puppet(tree):
                try:
                    return pick_libraries(tree, source)
                except NoRuntimeError as error:
                    causes.append(error.message)
        try:
            return self._fetch_libraries()
        except NoRuntimeError as error:
            causes = causes or ["The controller has no Puppet, OpenVox or Bolt."]
            way_forward = (
                "Install one of Puppet, OpenVox and Bolt here with the Resource API, name a gem "
                "server in ORCH_GEM_SOURCE, or run 'orch runtime build --from PATH'."
            )
            raise NoRuntimeError(" ".join([*causes, error.message, way_forward])) from None

    def _fetch_libraries(self) -> Libraries:
        program = shutil.which("ruby")
        if program is None:
            self._install_own_ruby()
            program = str(self._store.own_ruby / ruby.PROGRAM)
        with self._work_folder() as work:
            gems.fetch_gems([program], work, self._progress)
            return pick_libraries(sources.given_tree([work]), "OpenVox's gems")

    def _build(self, platform: str, libraries: Libraries) -> Runtime:
        files, version = self._ruby(platform)
        self._progress(f"Packing Ruby {version} and {libraries.name} for {platform}", 0, 0)
        contents = Contents(FORMAT, platform, recipe(), version, libraries.name, libraries.modules)
        files |= libraries.files | {_CONTENTS: msgspec.json.encode(contents)}
        if platform == _own_platform():
            self._try_out(files, libraries)
        return self._store.save(contents, archive.pack(files), libraries.source, is_carried=False)

    def _try_out(self, files: Files, libraries: Libraries) -> None:
        """Better one error here than one from every target."""
        with self._work_folder() as work:
            archive.write_out(files, work)
            argv = [f"{work}/{ruby.PROGRAM}", "--disable=gems", f"-r{work}/boot.rb", "-e", _TRIAL]
            try:
                ended = subprocess.run(argv, env={"HOME": str(work)}, capture_output=True)
            except PermissionError:
                return  # Nothing may run from this folder, which says nothing about targets.
            if ended.returncode:
                said = ended.stderr.decode(errors="replace").replace(f"{work}/", "")
                cause = next((line for line in said.splitlines() if "warning:" not in line), "")
                raise NoRuntimeError(
                    f"{libraries.name} from {libraries.source} does not load: {cause}"
                )

    def _take(self, path: Path) -> Runtime:
        data = path.read_bytes()
        try:
            described = archive.read_tar(gzip.decompress(data))[_CONTENTS]
            if msgspec.json.decode(described)["format"] != FORMAT:
                message = "another release of orch built this runtime: build it with this one"
                raise InputError(message, Position(str(path)))
            contents = msgspec.json.decode(described, type=Contents)
            if contents.platform not in pins.PLATFORMS.values():
                raise ValueError
        except (*packages.DAMAGE, msgspec.DecodeError, TypeError):
            message = "this is not a whole runtime that orch has built"
            raise InputError(message, Position(str(path))) from None
        return self._store.save(contents, data, str(path.absolute()), is_carried=True)


def _libraries_in(paths: Sequence[Path]) -> Libraries:
    try:
        return pick_libraries(sources.given_tree(paths), ", ".join(map(str, paths)))
    except NoRuntimeError as error:
        raise InputError(error.message, hint="Give --from every package that it takes.") from None


def _libraries_of(runtime: Runtime) -> Libraries:
    files = {
        name: data for name, data in archive.read_tar(runtime.data).items() if is_library(name)
    }
    return Libraries(files, runtime.record.contents.libraries, runtime.record.source)


def _own_platform() -> str | None:
    try:
        return pins.own_platform()
    except NoRuntimeError:
        return None
