"""The one Ruby process of a run, which serves facts first and then resources.

After a crash it is started afresh, so that the crash costs only what was being asked.
"""

import contextlib
import os
from typing import Any, Dict, Optional

from .. import state
from ..channel import Channel
from ..errors import Failure
from .cache import Cache
from .process import HelperProcess
from .runtime import Runtime, compiled_code, find_runtime

Message = Dict[str, Any]


class Helper:
    def __init__(self, channel: Channel, settings: Message) -> None:
        self.settings = settings
        self._channel = channel
        self._cache = Cache(channel, settings["keep"])
        # What `puppet:///` URLs name may be a private key, so it does not outlast the run.
        self._for_this_run = Cache(channel, keep=False)
        self._process: Optional[HelperProcess] = None
        self._script = ""
        self._modules: Dict[str, str] = {}
        self._files: Optional[str] = None
        self._is_told = False
        self._was_needed = False
        self.runtime: Optional[Runtime] = None
        self.starts = 0

    def use(self, settings: Message) -> None:
        """Take on a request's facts and modules, beside the modules of earlier ones."""
        requires = sorted({*settings["requires"], *self.settings["requires"]})
        if self.runtime is None or requires != self.settings["requires"]:
            runtime = find_runtime(self._channel, self._cache, requires)
            if self.runtime is None or runtime.argv != self.runtime.argv:
                self._stop()
                self.runtime = runtime
        self.settings = {**settings, "requires": requires}
        own, *folders = self._cache.folders([settings["helper"], *settings["modules"]])
        self._script = os.path.join(own, "main.rb")
        self._modules.update(zip((each["name"] for each in settings["modules"]), folders))
        files = settings.get("files")
        self._files = self._for_this_run.folders([files])[0] if files else None
        self._is_told = False

    def launch(self) -> None:
        """Let Ruby load, without waiting for it."""
        assert self.runtime
        if self._process is None or not self._process.is_alive:
            argv = [*self.runtime.argv, "-W0", "-EUTF-8", self._script]
            env = self.runtime.env
            if self.runtime.is_installed:
                env = compiled_code(os.path.dirname(self._script), self._cache)
            self._process, self._is_told = HelperProcess(argv, env), False
            self.starts += 1

    def start(self) -> None:
        """Does nothing if it is running, and knows all that `use` has taken on."""
        assert self.runtime
        self.launch()
        self._was_needed = True
        if not self._is_told:
            self._is_told = True
            self.ask(self._configuration(self.runtime))

    def ask(self, request: Message, timeout: Optional[float] = None) -> Message:
        assert self._process
        reply = self._process.ask(request, timeout or self.settings["read_timeout"])
        if "fault" in reply:
            raise Failure(reply["fault"])
        return reply

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.is_alive

    def dismiss(self) -> None:
        """Ruby is slow to end, so it does that beside the rest of a run that no longer needs it."""
        if self._process:
            self._process.hang_up()

    def close(self) -> None:
        self._stop()
        if self.settings["keep"]:
            self._note_need()
        self._for_this_run.close()
        self._cache.close()

    def _note_need(self) -> None:
        with contextlib.suppress(OSError):
            if not self._was_needed:
                os.unlink(state.ruby_mark())
            elif state.is_private(state.state_folder()):
                os.close(os.open(state.ruby_mark(), os.O_CREAT | os.O_NOFOLLOW, 0o600))

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _configuration(self, runtime: Runtime) -> Message:
        # Some types keep records in Puppet's vardir from one run to the next.
        kept = os.path.join(state.state_folder(), "puppet")
        scratch = self._cache.scratch()
        may_keep = self.settings["keep"] and state.is_private(os.path.dirname(kept))
        return {
            "op": "configure",
            "scratch": scratch,
            "vardir": kept if may_keep else os.path.join(scratch, "var"),
            "kept_vardir": kept,
            "modules": self._modules,
            "files": self._files,
            "vendored": runtime.module_folders,
            "facts": self.settings["facts"],
            "cloud_facts": self.settings["cloud_facts"],
        }
