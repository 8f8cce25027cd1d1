"""What would stand in the way of orch's next login."""

import os
from typing import Any, Dict, Iterator, Optional, Set, Tuple

from .account import Account, Accounts, is_hash_of
from .keys import AcceptedKeys
from .session import LoginProcesses
from .sshd_config import Addresses, SshdConfig
from .sudoers import Sudoers
from .view import View

_NO_SHELLS = ("nologin", "false", "true", "sync", "git-shell", "rssh", "scponly")
_HOST_KEYS = " ".join(f"/etc/ssh/ssh_host_{kind}_key" for kind in ("rsa", "ecdsa", "ed25519"))
# What an obstacle is about, which stays the same from one view to the next, and its description.
Obstacle = Tuple[str, str]


class Login:
    """This is a model, and hosts have means that it does not know. So an obstacle counts only if
    a change brings it about: one that is there already has plainly not kept orch out.
    """

    def __init__(self, login: Dict[str, Any], now: View) -> None:
        self._login = login
        self._user: str = login["user"]
        self._accounts = Accounts(self._user, now)
        session = LoginProcesses(login)
        self._programs = session.programs()
        self._arguments = session.server_arguments() if session.is_openssh else None
        seen = session.addresses()
        self._addresses = Addresses(seen[0], seen[2], seen[3]) if seen else None
        self._harmless_commands: Set[Optional[str]] = {None}
        self._first_hash: Optional[str] = None
        # False if something else, such as an AuthorizedKeysCommand, let this login in.
        self._is_explained = False
        account = self._accounts.find(now)
        if account:
            self._explain(now, account)

    def _explain(self, now: View, account: Account) -> None:
        self._first_hash = account.hash
        config = SshdConfig(now, self._arguments, account, self._addresses)
        if self._login["key"]:
            options = AcceptedKeys(now, config, account).options_for(self._login["key"])
            self._is_explained = options is not None
            # A forced command that let this run start passes commands on.
            self._harmless_commands.add((options or {}).get("command"))
        else:
            # Through a master that the user opened, only the keys at hand are known.
            keys = AcceptedKeys(now, config, account)
            self._is_explained = self._login["by_password"] or any(
                keys.options_for(key) is not None for key in self._login["spare_keys"]
            )

    def obstacles(self, view: View) -> Dict[str, str]:
        account = self._accounts.find(view)
        if account is None:
            return {"account": f"the user '{self._user}' would be gone"}
        config = SshdConfig(view, self._arguments, account, self._addresses)
        return dict(
            (
                *self._of_account(view, account, config),
                *self._of_server(view, account, config),
                *self._of_credentials(view, account, config),
                *self._of_sudo(view, account),
            )
        )

    def _of_account(self, view: View, account: Account, config: SshdConfig) -> Iterator[Obstacle]:
        who, uses_pam = f"the user '{self._user}'", config.word("usepam", "no") == "yes"
        if os.path.basename(account.shell) in _NO_SHELLS or not _can_run(view, account.shell):
            yield "shell", f"the shell of {who}, {account.shell}, would run no commands"
        if account.has_expired:
            yield "expiry", f"{who} would have expired"
        if account.must_change_password and uses_pam:
            yield "age", f"the password of {who} would be too old, which stops a key too"
        if (account.hash or "").startswith("!") and self._arguments is not None and not uses_pam:
            yield "lock", f"{who} would be locked, which without UsePAM stops a key too"
        if account.uid and view.find("/etc/nologin"):
            yield "nologin", "/etc/nologin would let only root in"

    def _of_server(self, view: View, account: Account, config: SshdConfig) -> Iterator[Obstacle]:
        for program in self._programs:
            if not _can_run(view, program):
                yield program, f"{program} could not be run"
        if config.is_missing:
            yield "config", "sshd would have no configuration"
        if not any(map(view.find, config.words("hostkey", _HOST_KEYS))):
            yield "host key", "sshd would have no host key"
        if self._addresses and not config.listens():
            _, address, port = self._addresses
            yield "port", f"sshd would not listen on port {port} of {address}"
        rules = {config.rule_against()}
        if not account.uid and config.word("permitrootlogin", "yes") in (
            "no",
            "forced-commands-only",
        ):
            rules.add("PermitRootLogin")
        for name in ("ForceCommand", "ChrootDirectory"):
            if config.word(name.lower(), "none") != "none":
                rules.add(name)
        if self._login["tty"] and config.word("permittty", "yes") == "no":
            rules.add("PermitTTY")
        for rule in filter(None, rules):
            yield rule, f"sshd's {rule} would stop the user '{self._user}'"

    def _of_credentials(
        self, view: View, account: Account, config: SshdConfig
    ) -> Iterator[Obstacle]:
        if not self._is_explained:
            return
        login, keys = self._login, AcceptedKeys(view, config, account)
        held = filter(None, [login["key"], *login["spare_keys"]])
        takes_keys = config.word("pubkeyauthentication", "yes") == "yes"
        has_key = any(keys.works(key, self._harmless_commands, login["tty"]) for key in held)
        methods = {"publickey"} if takes_keys and has_key else set()
        knows_password = login["by_password"] and self._fits(account, login.get("password"))
        if knows_password and (account.uid or config.word("permitrootlogin", "no") == "yes"):
            if config.word("passwordauthentication", "yes") == "yes":
                methods.add("password")
            uses_pam = config.word("usepam", "no") == "yes"
            if uses_pam and config.word("kbdinteractiveauthentication", "yes") == "yes":
                methods.add("keyboard-interactive")
        for chain in config.words("authenticationmethods", "any"):
            needed = {method.partition(":")[0] for method in chain.split(",")}
            if methods and (chain == "any" or needed <= methods):
                return
        if methods or knows_password or (has_key and not takes_keys):
            reason = "sshd would not allow orch's way of logging in"
        elif login["by_password"]:
            reason = f"the password that orch has for '{self._user}' would no longer work"
        elif keys.ignored:
            reason = (
                f"sshd would ignore {keys.ignored[0]}, given its or its folders' owner and mode"
            )
        else:
            where = next(iter(keys.files), "sshd")
            reason = f"{where} would let no key that orch holds run commands as '{self._user}'"
        yield "credentials", reason

    def _of_sudo(self, view: View, account: Account) -> Iterator[Obstacle]:
        login = self._login
        if not os.path.basename(login["escalation"] or "").startswith("sudo"):
            return
        sudoers = Sudoers(view, account, login["run_as"])
        if not sudoers.allows:
            yield "sudo", f"sudo would not let '{self._user}' run commands as '{login['run_as']}'"
        elif sudoers.asks_password and account.uid:
            asks_another = sudoers.flags.get("targetpw") or sudoers.flags.get("rootpw")
            fits = asks_another or self._fits(account, login.get("sudo_password"))
            if not (login["has_sudo_password"] and fits):
                yield "sudo password", "sudo would ask for a password that orch does not have"
        if sudoers.flags.get("requiretty") and not login["tty"]:
            yield "requiretty", "sudo would require a terminal, and the target has no 'tty: true'"

    def _fits(self, account: Account, password: Optional[str]) -> bool:
        """The controller sends a password only with a catalog that sets this user's."""
        if account.hash is None:
            return True
        if account.hash[:1] in ("!", "*") or account.must_change_password:
            return False
        if account.hash == self._first_hash:
            return True
        return password is not None and is_hash_of(password, account.hash)


def _can_run(view: View, path: str) -> bool:
    entry = view.find(path)
    return bool(entry and entry.kind == "file" and entry.mode & 0o111)
