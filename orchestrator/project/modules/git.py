"""Modules from Git, through the `git` program and a bare repository in the cache for each."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from orchestrator.project.modules.addresses import login_of, origin_of, shown, without_login
from orchestrator.project.modules.declarations import FromGit, ModuleError
from orchestrator.project.modules.locks import locked

COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")
_HEAD = "refs/orch/head"
_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# A Git hook that runs orch has these set for its own repository.
_OF_ONE_REPOSITORY = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
# Several fetches cannot share the terminal for a prompt, and a stalled one should end.
_DEFAULTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "120",
}
# Any user can read a command line, so a login reaches Git through its environment.
_HELPER = r"""!f() { printf 'username=%s\npassword=%s\n' "$ORCH_GIT_USER" "$ORCH_GIT_PASS"; }; f"""


class Revision(NamedTuple):
    commit: str
    ref: str
    is_fixed: bool
    """Whether the same declaration will always mean this commit."""


class Git:
    def __init__(self, directory: Path, cache: Path, proxy: str | None = None) -> None:
        """An address that is a relative path starts at `directory`."""
        self._directory = directory
        self._cache = cache / "git"
        inherited = {key: item for key, item in os.environ.items() if key not in _OF_ONE_REPOSITORY}
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), proxy) if proxy else {}
        self._environment = _DEFAULTS | inherited | proxies
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        for process in list(self._running):
            process.terminate()

    def current_branch(self) -> str | None:
        """Of the checkout that `directory` is in."""
        with contextlib.suppress(ModuleError):
            return self._run("symbolic-ref", "HEAD").strip().removeprefix("refs/heads/")
        return None

    def checked_out(self, folder: Path) -> str | None:
        """The commit in a clone that someone else made."""
        with contextlib.suppress(ModuleError):
            return self._run(f"--git-dir={folder / '.git'}", "rev-parse", "HEAD").strip()
        return None

    def resolve(self, source: FromGit) -> Revision:
        """The remote is asked, unless the cache has the tag or the commit."""
        first = source.ref or source.default_ref or "HEAD"
        repository = self._repository(source.url)
        repository.parent.mkdir(parents=True, exist_ok=True)
        with locked(repository.parent):
            if not repository.exists():
                self._clone(source.url, repository)
            elif (cached := self._find(repository, first, source)) and cached.is_fixed:
                return cached
            else:
                self._fetch(source.url, repository, *_BRANCHES_AND_TAGS)
            if "HEAD" in (first, source.default_ref):
                self._fetch(source.url, repository, f"+HEAD:{_HEAD}")
            found = self._find(repository, first, source)
            # A pull request's commits, say, are on no branch. Few need them, and they are many.
            is_other_ref = first.startswith(("refs/", "pull/", "merge-requests/"))
            if is_other_ref or (not found and COMMIT.fullmatch(first)):
                self._fetch(source.url, repository, "+refs/*:refs/*")
                found = self._find(repository, first, source)
            if not found and source.default_ref:
                found = self._find(repository, source.default_ref, source)
                found = found and found._replace(is_fixed=False)
        if not found:
            refs = "' or '".join(dict.fromkeys(filter(None, (first, source.default_ref))))
            raise ModuleError(f"{shown(source.url)} has no branch, tag or commit '{refs}'")
        return found

    def read(self, url: str, commit: str, file: str) -> str | None:
        with contextlib.suppress(ModuleError):
            repository = f"--git-dir={self._repository(url)}"
            return self._run(repository, "cat-file", "blob", f"{commit}:{file}")
        return None

    @contextlib.contextmanager
    def tar(self, url: str, commit: str) -> Iterator[IO[bytes]]:
        """The commit's files as an archive."""
        with tempfile.TemporaryFile(dir=self._cache) as file:
            repository = f"--git-dir={self._repository(url)}"
            self._run(repository, "archive", "--format=tar", commit, url=url, output=file)
            file.seek(0)
            yield file

    def _repository(self, url: str) -> Path:
        key = without_login(url) if ":" in url else os.path.join(self._directory, url)
        return self._cache / hashlib.sha256(os.fsencode(key)).hexdigest()[:32] / "repository"

    def _clone(self, url: str, repository: Path) -> None:
        partial = repository.with_name("partial")
        shutil.rmtree(partial, ignore_errors=True)
        options = ("--quiet", "--bare", "--template=")
        self._run("clone", *options, "--", without_login(url), str(partial), url=url)
        # An archive is to hold what a checkout would.
        (partial / "info").mkdir(exist_ok=True)
        (partial / "info/attributes").write_text("* -export-ignore -export-subst\n")
        partial.rename(repository)

    def _fetch(self, url: str, repository: Path, *refspecs: str) -> None:
        # While the cache is locked, a lock of Git's own can only be what a killed Git left.
        for stale in (*repository.glob("*.lock"), *repository.glob("refs/**/*.lock")):
            stale.unlink()
        settings = (f"--git-dir={repository}", "-c", "gc.autoDetach=false")
        self._run(*settings, "fetch", "-q", "--prune", "--", without_login(url), *refspecs, url=url)

    def _find(self, repository: Path, ref: str, source: FromGit) -> Revision | None:
        # Each spelling that the ref may have, and whether such a ref stays where it is.
        spellings = {f"refs/tags/{ref}": True, f"refs/heads/{ref}": False}
        if source.is_branch:
            spellings = dict(reversed(spellings.items()))
        spellings[_HEAD if ref == "HEAD" else ref] = bool(
            COMMIT.fullmatch(ref) or ref.startswith("refs/tags/")
        )
        asked = "".join(f"{spelling}^{{commit}}\n" for spelling in spellings)
        lines = self._run(
            f"--git-dir={repository}", "cat-file", "--batch-check=%(objectname)", input=asked
        )
        for line, is_fixed in zip(lines.splitlines(), spellings.values(), strict=False):
            if COMMIT.fullmatch(line):
                return Revision(line, ref, is_fixed)
        return None

    def _run(
        self, *arguments: str, url: str = "", input: str = "", output: IO[bytes] | None = None
    ) -> str:
        environment, settings = self._environment, []
        if login := login_of(url):
            environment = environment | {"ORCH_GIT_USER": login[0], "ORCH_GIT_PASS": login[1]}
            helper = f"credential.{origin_of(url)}.helper"
            settings = ["-c", f"{helper}=", "-c", f"{helper}={_HELPER}"]
        try:
            process = subprocess.Popen(
                ["git", *settings, *arguments],
                cwd=self._directory,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output or subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise ModuleError(f"cannot run the git program: {error.strerror}") from None
        self._running.add(process)
        if self._is_closed:
            process.terminate()
        printed, said = process.communicate(input.encode())
        self._running.discard(process)
        if process.returncode:
            reason = " ".join(said.decode(errors="replace").split())[:1000]
            subject = f"git failed for {url}" if url else "git failed"
            raise ModuleError(shown(f"{subject} ({reason or f'status {process.returncode}'})"))
        return (printed or b"").decode(errors="replace")
