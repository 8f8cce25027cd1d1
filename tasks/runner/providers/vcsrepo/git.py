"""Running git in one repository, as the right user and with logins off the command line."""

import copy
import os
import re
import shlex
from typing import Dict, Iterator, List, Mapping, Optional, Tuple

from ... import accounts
from ...commands import Completed
from ...errors import Failure
from ...formats.urls import without_logins
from ...host import Host
from ...provider import Resource
from . import git_folders

_HELPER = (
    '!f() {{ test "$1" != get || '
    'printf "username=%s\\npassword=%s\\n" "$ORCH_GIT_USER_{0}" "$ORCH_GIT_PASSWORD_{0}"; }}; f'
)
# Settings that name a program for git to run, or lead to more settings or other files.
_STEERING = re.compile(
    r"(filter|include|includeif|credential|protocol|url)\..*|merge\..*\.driver"
    r"|core\.(sshcommand|gitproxy|askpass|worktree|alternaterefscommand)"
    r"|remote\..*\.(uploadpack|vcs)|http\.(.*\.)?cookiefile|fetch\.bundleuri"
)


class Git:
    def __init__(self, resource: Resource, host: Host, path: str) -> None:
        self.path = self._top = path
        self.resource = resource
        self.host = host
        # Whether a signal has ended a command, which may then have left locks.
        self.was_killed = False
        self.url: Optional[str] = resource["source"].get(resource["remote"])
        self.is_bare = resource["ensure"] in ("bare", "mirror")
        self.depth = [f"--depth={resource['depth']}"] if resource.get("depth") else []
        self.umask = int(resource["umask"], 8) if resource.get("umask") else None

    def at(self, name: str) -> "Git":
        """For a repository inside this one, which is trusted no more than this one."""
        inner = copy.copy(self)
        inner.path = os.path.join(self.path, name)
        return inner

    @property
    def is_submodule(self) -> bool:
        return self.path != self._top

    def inner(self, name: str) -> bool:
        """Whether a name in the working copy is the folder of another repository."""
        path = os.path.join(self.path, name)
        return os.path.realpath(path) == path and os.path.exists(path + "/.git")

    def data_folder(self) -> str:
        return git_folders.data_folder(self.path)

    def run(
        self,
        *arguments: str,
        check: bool = True,
        env: Optional[Mapping[str, str]] = None,
        cwd: Optional[str] = None,
        stdin: bytes = b"",
    ) -> Completed:
        settings, variables = self._setup()
        done = self.host.commands.run(
            ["git", *(word for setting in settings for word in ("-c", setting)), *arguments],
            check=False,
            stdin=stdin,
            env={**variables, **(env or {})},
            cwd=cwd or self.path,
            user=self.resource.get("user"),
            umask=self.umask,
        )
        # Git's own exit codes end at 129.
        self.was_killed |= done.code > 129
        if done.code > 129 or (check and done.code):
            raise Failure(without_logins(str(done.failure())))
        return done

    def names(
        self, *arguments: str, env: Optional[Mapping[str, str]] = None, cwd: Optional[str] = None
    ) -> Iterator[str]:
        """The entries that a command with `-z` prints."""
        return iter(self.run(*arguments, env=env, cwd=cwd).stdout.split("\0")[:-1])

    def fetch(self, *arguments: str, check: bool = True, remote: Optional[str] = None) -> None:
        env = self._proxy(remote) if remote else None
        self.run("fetch", "-q", "--no-recurse-submodules", *arguments, check=check, env=env)

    def gitlinks(self) -> Dict[str, str]:
        """The commit that each submodule should be on, by its path."""
        entries = (entry.split("\t", 1) for entry in self.names("ls-files", "-sz"))
        return {name: about.split()[1] for about, name in entries if about.startswith("160000")}

    def commit(self, name: str) -> Optional[str]:
        """The commit that a name stands for here, if any."""
        if name.startswith("-"):
            return None
        found = self.run("rev-parse", "-q", "--verify", name + "^{commit}", check=False)
        return None if found.code else found.stdout.strip()

    def branch(self) -> Optional[str]:
        ref = self.run("symbolic-ref", "-q", "HEAD", check=False).stdout.strip()
        return ref[len("refs/heads/") :] or None

    def config(self) -> Dict[str, str]:
        """Call it first: it refuses a repository that would turn root's git against the host."""
        if self._is_root_in_anothers() and not self.is_submodule:
            danger = next(self._dangers(), None)
            if danger:
                raise Failure(
                    f"refusing to run git as root: the repository is another user's and {danger}. "
                    "Set 'user', or remove that"
                )
        return self._settings("--local")

    def _settings(self, where: str) -> Dict[str, str]:
        entries = self.run("config", where, "--list", "-z").stdout.split("\0")
        return dict(entry.partition("\n")[::2] for entry in entries)

    def _dangers(self) -> Iterator[str]:
        top = os.path.realpath(self.path)
        yield from git_folders.ways_out(top)
        for folder in git_folders.git_folders(top):
            files = filter(os.path.exists, (f"{folder}/config", f"{folder}/config.worktree"))
            found = [entry for file in files for entry in self._settings("--file=" + file).items()]
            for name, value in found:
                # Every submodule has one.
                if name == "core.worktree" and git_folders.stays_inside(top, folder, value):
                    continue
                if _STEERING.fullmatch(name):
                    yield f"sets {without_logins(name)}"

    def configure(self, name: str, value: str) -> None:
        self.run("config", "--replace-all", "--", name, value)

    def _is_root_in_anothers(self) -> bool:
        user = self.resource.get("user")
        runs_as = os.geteuid() if user is None else accounts.uid_of(user)
        return runs_as == 0 and os.stat(self._top).st_uid != 0

    def _proxy(self, remote: str) -> Dict[str, str]:
        proxies = self.resource.get("http_proxy") or {}
        url = proxies.get(remote, "") if isinstance(proxies, dict) else proxies
        return {"http_proxy": url, "https_proxy": url} if proxies else {}

    def _setup(self) -> Tuple[List[str], Dict[str, Optional[str]]]:
        resource = self.resource
        env: Dict[str, Optional[str]] = dict.fromkeys(
            ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        )
        # Looking must not write.
        env.update(GIT_OPTIONAL_LOCKS="0")
        # A damaged repository must not be taken for the one around it.
        env.update(GIT_TERMINAL_PROMPT="0", GIT_CEILING_DIRECTORIES=os.path.dirname(self.path))
        # A transfer that stalls for five minutes is given up.
        settings = ["http.lowSpeedLimit=1", "http.lowSpeedTime=300"]
        # Each submodule is moved by itself, once its local work is safe.
        settings.append("submodule.recurse=false")
        if resource.get("user") is not None:
            account = accounts.user(resource["user"])
            env.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
            env.update(XDG_CONFIG_HOME=None)
        if self._is_root_in_anothers():
            # Every git that checks ownership accepts this; only newer ones `-c safe.directory`.
            env["SUDO_UID"] = str(os.stat(self._top).st_uid)
            settings += ["core.hooksPath=/dev/null", "core.fsmonitor="]
        if resource.get("identity"):
            key = shlex.quote(resource["identity"])
            env["GIT_SSH_COMMAND"] = (
                f"ssh -i {key} -o IdentitiesOnly=yes -o BatchMode=yes -o ConnectTimeout=120"
            )
        if resource["trust_server_cert"]:
            settings.append("http.sslVerify=false")
        env.update(self._proxy(resource["remote"]))
        for number, (server, user, password) in enumerate(resource["logins"]):
            helper = f"credential.{server}.helper="
            settings += [helper, helper + _HELPER.format(number)]
            env.update({f"ORCH_GIT_USER_{number}": user, f"ORCH_GIT_PASSWORD_{number}": password})
        return settings, env
