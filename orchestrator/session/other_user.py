"""A step's `run_as`."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

import msgspec

from transports.base import Process, Shell


class OtherUser(Shell):
    """The same connection, with another user in place of the target's configured one."""

    def __init__(self, shell: Shell, user: str) -> None:
        self._shell = shell
        self._user = user
        self.dialect = shell.dialect
        self.admission = shell.admission
        self.options = msgspec.structs.replace(shell.options, run_as=user)

    def start(
        self,
        script: str,
        *,
        env: Mapping[str, str] | None = None,
        run_as: str | None = None,
        users_shell: bool = False,
    ) -> AbstractAsyncContextManager[Process]:
        user = run_as or self._user
        return self._shell.start(script, env=env, run_as=user, users_shell=users_shell)
