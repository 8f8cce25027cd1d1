"""The one Ruby process, and the lines of JSON that pass to and from it."""

import atexit
import contextlib
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from orchestrator.language.memo import Memo
from orchestrator.language.values import PuppetError

_MAIN = Path(__file__).parent / "ruby/main.rb"
_LAST_WORDS = 500
_SECONDS_TO_ANSWER = 120


class RubyUnavailable(PuppetError):
    """Ruby is not installed, or has ended."""


class RubyProcess:
    def __init__(self, ruby: str, puppet_release: str, only_reads: bool = False) -> None:
        self.owner = os.getpid()
        # The templates that it has been sent, by path and text: a number, and whether they repeat.
        self.templates: dict[tuple[str | None, str], tuple[int, bool]] = {}
        # What it said of each function file that it has loaded.
        self.functions: dict[Path, Any] = {}
        # See outcomes.py. Cleared whenever code is loaded that may redefine Ruby's methods.
        self.outcomes: Memo[Any] = Memo()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        # Bundler's settings would load gems, Puppet perhaps, before any code of ours runs.
        environment = {name: value for name, value in os.environ.items() if name != "RUBYOPT"}
        arguments = [puppet_release]
        # The one folder in which a Ruby that only reads may write.
        self._scratch = tempfile.mkdtemp(prefix="orch-preview-") if only_reads else None
        if self._scratch:
            environment["TMPDIR"] = self._scratch
            arguments.append("--only-read")
        try:
            self._process = subprocess.Popen(
                [ruby, "-W0", "-EUTF-8", "--disable=error_highlight", _MAIN, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=environment,
            )
        except OSError as error:
            self._stderr.close()
            self._remove_scratch()
            raise RubyUnavailable(f"needs Ruby, but {ruby} does not start: {error}") from None
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        atexit.register(self.close)

    @property
    def usable(self) -> bool:
        """False once it has ended, and in a fork of the process that started it."""
        return self.owner == os.getpid() and self._process.poll() is None

    def exchange(self, message: list[Any]) -> list[Any]:
        line = json.dumps(message, separators=(",", ":")).encode() + b"\n"
        if self._requests.closed:
            raise RubyUnavailable("did not finish, because Ruby ended")
        try:
            self._requests.write(line)
            self._requests.flush()
            self._await_reply()
            reply: list[Any] = json.loads(self._replies.readline())
        except (OSError, ValueError):
            size = self._stderr.seek(0, os.SEEK_END)
            self._stderr.seek(max(0, size - _LAST_WORDS))
            said = self._stderr.read().decode(errors="replace").strip()
            self.close()
            raise RubyUnavailable(f"did not finish, because Ruby ended. {said}".strip()) from None
        except BaseException:
            self.close()  # An answer is still to come, and would be taken for the next one.
            raise
        return reply

    def _await_reply(self) -> None:
        waiting = select.poll()
        waiting.register(self._replies, select.POLLIN)
        if not waiting.poll(_SECONDS_TO_ANSWER * 1000):
            raise RubyUnavailable(f"did not finish within {_SECONDS_TO_ANSWER} seconds")

    def close(self) -> None:
        atexit.unregister(self.close)
        if self.owner == os.getpid():
            self._process.kill()
            self._process.wait()
            for stream in (self._requests, self._replies, self._stderr):
                with contextlib.suppress(OSError):
                    stream.close()
            self._remove_scratch()

    def _remove_scratch(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
