import posixpath
import re
from collections.abc import Iterator
from typing import Any, ClassVar
from urllib.parse import unquote

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, Declared, ResourceType

_LOGIN = re.compile(r"(https?://)([^/]*)@([^/@]+)(.*)", re.IGNORECASE)
_REMOTE = checks.matching("a name of letters, digits, `_`, `.` and `-`", r"\w[\w.-]*")
_REF = checks.matching("a branch, tag or commit", r"[^\s:*?\[\\\0]+")
_NOT_GIT = ("fstype", "compression", "module", "configuration", "cvs_rsh", "p4config", "conflict")


class Vcsrepo(ResourceType):
    """A git repository. On a host without git it waits until the run has brought it.

    A preview may ask the source for its refs, but never fetches. A login in an http(s) `source` is
    given to git through its environment, and is not stored in the repository.

    Prefer `user` to `owner` for an account that you do not trust: with `owner` alone, git runs
    as root in a repository that the account can alter. It then runs no hooks, and refuses a
    repository whose settings or links lead elsewhere.

    ```puppet
    vcsrepo { '/srv/app':
      ensure   => latest,
      provider => git,
      source   => 'https://git.example.com/app.git',
      revision => 'main',
    }
    ```
    """

    name = "vcsrepo"
    namevars = ("path",)
    attributes = {
        "path": Attribute("Where the repository is.", checks.absolute_path),
        "ensure": Attribute(
            "`latest` follows the source; `present` stays once it is on `revision`.",
            checks.one_of("present", "latest", "bare", "mirror", "absent"),
            "present",
        ),
        "provider": Attribute("Only git is supported.", checks.one_of("git")),
        "source": Attribute(
            "A URL, or a hash of remotes' names and URLs. Without it, a new repository is empty.",
            checks.Check("a URL, or a hash of URLs", checks.anything.normalise),
        ),
        "remote": Attribute("The remote that is cloned and followed.", _REMOTE, "origin"),
        "revision": Attribute("The branch, tag or commit to check out.", _REF),
        "branch": Attribute("The branch to clone.", _REF),
        "depth": Attribute("Fetch only this many commits.", checks.whole_number),
        "submodules": Attribute("Check out submodules too.", checks.boolean, True),
        "force": Attribute(
            "Replace or remove whatever else is at `path`, another kind of repository included.",
            checks.boolean,
            False,
        ),
        "keep_local_changes": Attribute(
            "Keep edits when the revision changes, and fail if they conflict.",
            checks.boolean,
            False,
        ),
        "excludes": Attribute("The lines of `info/exclude`.", checks.list_of(checks.line)),
        "user": Attribute("Run git as this user.", checks.line),
        "owner": Attribute("Who owns the files.", checks.line),
        "group": Attribute("The files' group.", checks.line),
        "umask": Attribute(
            "Git's umask.", checks.matching("three or four octal digits", r"[0-7]{3,4}")
        ),
        "identity": Attribute("A private SSH key on the target.", checks.absolute_path),
        "trust_server_cert": Attribute("Accept any TLS certificate.", checks.boolean, False),
        "http_proxy": Attribute("The proxy for http(s) sources.", checks.line),
    }
    unsupported: ClassVar = {
        **dict.fromkeys(_NOT_GIT, "It is not for git. Use an exec for other systems."),
        **dict.fromkeys(
            ("basic_auth_username", "basic_auth_password"),
            "Write the login in 'source': https://USER:PASSWORD@HOST/PATH",
        ),
        "includes": "Run 'git sparse-checkout' in an exec.",
        "mode": "Set 'umask', or manage the directory with a file resource.",
        "safe_directory": "orch does not need it. For other users of git, manage /etc/gitconfig.",
        "skip_hooks": "Set core.hooksPath in the repository with an exec.",
        "tmpdir": "orch writes no temporary script. Remove it.",
    }

    def canonical_name(self, name: str, platform: str) -> str:
        return posixpath.normpath(re.sub("^/+", "/", name))

    def validate(self, resource: Declared) -> None:
        params = resource.params
        params["path"] = self.canonical_name(params["path"], resource.platform)
        if params["path"] == "/":
            raise resource.error("'path' must not be the root directory", "path")
        if params["ensure"] in ("bare", "mirror") and "revision" in params:
            raise resource.error("a bare repository cannot have a 'revision'", "revision")
        if params["ensure"] == "mirror" and "source" not in params:
            raise resource.error("a mirror needs a 'source'", "ensure")
        if proxy := _LOGIN.fullmatch(params.get("http_proxy", "")):
            resource.secrets.add(proxy[2])
        source = params.get("source", {})
        remotes = source if isinstance(source, dict) else {params["remote"]: source}
        if "source" in params and params["remote"] not in remotes:
            raise resource.error(f"'source' has no URL for '{params['remote']}'", "source")
        params["source"], params["logins"] = {}, []
        for name, url in remotes.items():
            if not (
                _REMOTE.normalise(name) and isinstance(url, str) and checks.line.normalise(url)
            ):
                raise resource.error("'source' must be a URL, or a hash of URLs", "source")
            params["source"][name] = self._without_login(resource, url)

    def _without_login(self, resource: Declared, url: str) -> str:
        match = _LOGIN.fullmatch(url)
        if match is None:
            return url
        scheme, login, server, rest = match.groups()
        user, _, password = login.partition(":")
        if checks.line.normalise(unquote(login)) is None:
            raise resource.error("the login in 'source' must be one line", "source")
        if password:
            resource.secrets.update((password, unquote(password)))
        entry: list[Any] = [scheme + server, unquote(user), unquote(password)]
        resource.params["logins"].append(entry)
        return scheme + server + rest

    def runs_after(self, resource: Declared, index: ResourceIndex) -> Iterator[Declared | None]:
        params = resource.params
        if params["ensure"] == "absent":
            return
        yield from (index.find("package", name) for name in ("git", "git-core"))
        yield index.nearest_file(posixpath.dirname(params["path"]))
        yield index.find("file", params.get("identity"))
        yield from (index.find("user", params.get(name)) for name in ("user", "owner"))
        yield index.find("group", params.get("group"))


TYPES = [Vcsrepo()]
