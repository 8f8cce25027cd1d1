import posixpath
import re
from collections.abc import Iterator
from typing import Any, ClassVar
from urllib.parse import unquote

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType

_LOGIN = re.compile(r"(https?://)([^/]*)@([^/@]+)(.*)", re.IGNORECASE)
_REMOTE = checks.matching("a name of letters, digits, `_`, `.` and `-`", r"\w[\w.-]*")
_REF = checks.matching("a branch, tag or commit", r"[^\s:*?\[\\\0]+")
_PROXY = checks.matching("an http(s) URL", r"(?i)https?://\S+")
_PROXIES = checks.Check(
    "a hash of remotes' names and these",
    lambda value: (
        value if isinstance(value, dict) and all(map(_PROXY.normalise, value.values())) else None
    ),
)
_NOT_GIT = ("fstype", "compression", "module", "configuration", "cvs_rsh", "p4config", "conflict")


class Vcsrepo(ResourceType):
    """A git repository. On a host without git it waits until the run has brought it.

    A preview may ask the source for its refs, but never fetches. A login in an http(s) `source` is
    given to git through its environment, and is not stored in the repository.

    Local work is never lost without a word. Edits and untracked files that a checkout overwrites go
    to the backups, and local commits that it would drop go to a branch under `orch-saved/`. Before
    a repository is removed or replaced, its local files and a bundle of its local commits go to
    the backups. Nothing is removed while a file system is mounted below it.

    A new repository appears only once it is complete, and the next run finishes a checkout that
    was cut short. A changed `source` is followed if it shares history with the repository.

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
            "`latest` follows the source; `present` stays once it is on `revision`, even if that "
            "tag moves, and leaves a bare repository as it is.",
            checks.one_of("present", "latest", "bare", "mirror", "absent"),
            "present",
        ),
        "provider": Attribute("Only git is supported.", checks.one_of("git")),
        "source": Attribute(
            "A URL, or a hash of all remotes' names and URLs. Without it, a new one is empty.",
            checks.Check("a URL, or a hash of URLs", checks.anything.normalise),
        ),
        "remote": Attribute("The remote that is cloned and followed.", _REMOTE, "origin"),
        "revision": Attribute("The branch, tag or commit to check out.", _REF),
        "branch": Attribute("The branch to clone.", _REF),
        "depth": Attribute("Fetch only this many commits.", checks.whole_number),
        "submodules": Attribute("Check out submodules too.", checks.boolean, True),
        "force": Attribute(
            "Replace or remove whatever else is at `path`, a clone of another source included.",
            checks.boolean,
            False,
        ),
        "keep_local_changes": Attribute(
            "Merge edits into a new revision, and stay on local commits that are ahead of it. "
            "If either conflicts, the resource fails and no file is changed.",
            checks.boolean,
            False,
        ),
        "excludes": Attribute(
            "The lines of `info/exclude`. A path that one names keeps its owner and group.",
            checks.list_of(checks.text),
        ),
        "includes": Attribute(
            "Check out only these paths.",
            checks.list_of(checks.matching("a relative path", r"[^/\n\r\0][^\n\r\0]*")),
        ),
        "skip_hooks": Attribute("Whether the repository is set to run no hooks.", checks.boolean),
        "safe_directory": Attribute(
            "Whether the system's git settings list it as safe for every user.", checks.boolean
        ),
        "user": Attribute("Run git as this user.", checks.line),
        "owner": Attribute("Who owns the files.", checks.line),
        "group": Attribute("The files' group.", checks.line),
        "umask": Attribute(
            "Git's umask.", checks.matching("up to four octal digits", r"0?[0-7]{1,4}")
        ),
        "identity": Attribute("A private SSH key on the target.", checks.absolute_path),
        "trust_server_cert": Attribute("Accept any TLS certificate.", checks.boolean, False),
        "http_proxy": Attribute(
            "The proxy for http(s) sources.", checks.either(checks.line, _PROXIES)
        ),
        "basic_auth_username": Attribute("The login for an http(s) source.", checks.line),
        "basic_auth_password": Attribute("Its password.", checks.line),
        **dict.fromkeys(
            (*_NOT_GIT, "tmpdir"), Attribute("Accepted, and of no effect on git.", checks.anything)
        ),
    }
    unsupported: ClassVar = {"mode": "Set 'umask', or manage the directory with a file resource."}

    def canonical_name(self, name: str, platform: str) -> str:
        return posixpath.normpath(re.sub("^/+", "/", name))

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        params["path"] = self.canonical_name(params["path"], resource.platform)
        if params["path"] == "/":
            raise resource.error("'path' must not be the root directory", "path")
        if params["ensure"] in ("bare", "mirror") and "revision" in params:
            raise resource.error("a bare repository cannot have a 'revision'", "revision")
        if params["ensure"] == "mirror" and "source" not in params:
            raise resource.error("a mirror needs a 'source'", "ensure")
        if params["ensure"] in ("bare", "mirror") and "includes" in params:
            raise resource.error("a bare repository cannot have 'includes'", "includes")
        if "excludes" in params:
            params["excludes"] = [line for text in params["excludes"] for line in text.splitlines()]
        proxies = params.get("http_proxy", "")
        for proxy in proxies.values() if isinstance(proxies, dict) else [proxies]:
            if login := _LOGIN.fullmatch(proxy):
                resource.secrets.add(login[2])
        source = params.get("source", {})
        remotes = source if isinstance(source, dict) else {params["remote"]: source}
        if "source" in params and params["remote"] not in remotes:
            raise resource.error(f"'source' has no URL for '{params['remote']}'", "source")
        params["only_these_remotes"] = "source" in params and isinstance(source, dict)
        params["source"], params["logins"] = {}, []
        for name, url in remotes.items():
            if not (
                _REMOTE.normalise(name) and isinstance(url, str) and checks.line.normalise(url)
            ):
                raise resource.error("'source' must be a URL, or a hash of URLs", "source")
            params["source"][name] = self._without_login(resource, url)
        user, password = (params.get(f"basic_auth_{part}", "") for part in ("username", "password"))
        if password:
            resource.secrets.add(password)
        server = re.match(r"(?i)https?://[^/]+", params["source"].get(params["remote"], ""))
        if user and server and not params["logins"]:
            params["logins"].append([server[0], user, password])

    def _without_login(self, resource: CheckedResource, url: str) -> str:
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

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        params = resource.params
        if params["ensure"] == "absent":
            return
        yield from (index.find("package", name) for name in ("git", "git-core"))
        yield index.nearest_file(posixpath.dirname(params["path"]))
        yield index.find("file", params.get("identity"))
        yield from (index.find("user", params.get(name)) for name in ("user", "owner"))
        yield index.find("group", params.get("group"))


TYPES = [Vcsrepo()]
