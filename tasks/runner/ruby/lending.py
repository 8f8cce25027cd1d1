"""The `lend_ruby` request: a runtime for a task, which the controller starts beside the runner."""

import os

from ..channel import Channel
from .cache import Archive, Cache
from .runtime import find_runtime


class Loan:
    """Until `close`, no other run removes the runtime."""

    def __init__(self, channel: Channel, keep: bool) -> None:
        self._channel = channel
        self._cache = Cache(channel, keep)

    def offer(self, helper: Archive) -> None:
        runtime = find_runtime(self._channel, self._cache, ())
        prelude = os.path.join(self._cache.folders([helper])[0], "task.rb")
        env = {**runtime.env, "ORCH_TASK_SCRATCH": self._cache.scratch()}
        if not runtime.is_installed:
            env["ORCH_TASK_PORTABLE"] = ":".join(runtime.module_folders)
        variables = [f"{name}={value}" for name, value in env.items()]
        argv = ["env", *variables, *runtime.argv, "-r", prelude]
        self._channel.send({"event": "ruby_lent", "argv": argv})

    def close(self) -> None:
        self._cache.close()
