"""Running git in one repository, as the right user and with logins off the command line."""

import os
import re
import shlex
from typing import Dict, Iterator, List, Optional, Tuple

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
    r"(filter|include|includeif|credential|protocol|url)\..*|extensions\.worktreeconfig"
    r"|core\.(sshcommand|gitproxy|askpass|worktree|alternaterefscommand)"
    r"|remote\..*\.(uploadpack|vcs)|http\.(.*\.)?cookiefile|fetch\.bundleuri"
)


class Git:
    def __init__(self, resource: Resource, host: Host, path: str) -> None:
        self.path = path
        self._resource = resource
        self._host = host

    def run(self, *arguments: str, check: bool = True) -> Completed:
        settings, env = self._setup()
        umask = self._resource.get("umask")
        done = self._host.commands.run(
            ["git", *(word for setting in settings for word in ("-c", setting)), *arguments],
            check=False,
            env=env,
            cwd=self.path,
            user=self._resource.get("user"),
            umask=None if umask is None else int(umask, 8),
        )
        if check and done.code:
            raise Failure(without_logins(str(done.failure())))
        return done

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
        if self._is_root_in_anothers():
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
            for name, value in self._settings(f"--file={folder}/config").items():
                # Every submodule has one.
                if name == "core.worktree" and git_folders.stays_inside(top, folder, value):
                    continue
                if _STEERING.fullmatch(name):
                    yield f"sets {without_logins(name)}"

    def configure(self, name: str, value: str) -> None:
        self.run("config", "--replace-all", "--", name, value)

    def _is_root_in_anothers(self) -> bool:
        user = self._resource.get("user")
        runs_as = os.geteuid() if user is None else accounts.uid_of(user)
        return runs_as == 0 and os.stat(self.path).st_uid != 0

    def _setup(self) -> Tuple[List[str], Dict[str, Optional[str]]]:
        resource = self._resource
        env: Dict[str, Optional[str]] = dict.fromkeys(("GIT_DIR", "GIT_WORK_TREE"))
        # A damaged repository must not be taken for the one around it.
        env.update(GIT_TERMINAL_PROMPT="0", GIT_CEILING_DIRECTORIES=os.path.dirname(self.path))
        # A transfer that stalls for five minutes is given up.
        settings = ["http.lowSpeedLimit=1", "http.lowSpeedTime=300"]
        if resource.get("user") is not None:
            account = accounts.user(resource["user"])
            env.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
            env.update(XDG_CONFIG_HOME=None)
        if self._is_root_in_anothers():
            # Every git that checks ownership accepts this; only newer ones `-c safe.directory`.
            env["SUDO_UID"] = str(os.stat(self.path).st_uid)
            settings += ["core.hooksPath=/dev/null", "core.fsmonitor="]
        if resource.get("identity"):
            key = shlex.quote(resource["identity"])
            env["GIT_SSH_COMMAND"] = (
                f"ssh -i {key} -o IdentitiesOnly=yes -o BatchMode=yes -o ConnectTimeout=120"
            )
        if resource["trust_server_cert"]:
            settings.append("http.sslVerify=false")
        if resource.get("http_proxy"):
            env.update(http_proxy=resource["http_proxy"], https_proxy=resource["http_proxy"])
        for number, (server, user, password) in enumerate(resource["logins"]):
            helper = f"credential.{server}.helper="
            settings += [helper, helper + _HELPER.format(number)]
            env.update({f"ORCH_GIT_USER_{number}": user, f"ORCH_GIT_PASSWORD_{number}": password})
        return settings, env
