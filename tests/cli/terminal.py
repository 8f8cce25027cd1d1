"""Runs orch on a pseudo-terminal."""

import fcntl
import os
import pty
import re
import termios


class Terminal:
    def __init__(self, orch, *arguments, env=None, columns=80):
        self._orch = orch
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        self._process = orch.start(
            *arguments,
            env={"TERM": "xterm", **(env or {})},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(["stdin", "stdout", "stderr"], slave),
        )
        os.close(slave)
        self._received = b""
        self.echoes = True

    @property
    def raw(self):
        return self._received.decode(errors="replace")

    @property
    def screen(self):
        """What is left to see once the progress bar has been erased."""
        text = re.sub(r"\x1b\[[0-9;]*[mK]", "", self.raw)
        return "\n".join(line.rpartition("\r")[2] for line in text.split("\r\n"))

    def type(self, text):
        os.write(self._master, text.encode())

    def expect(self, text):
        while text not in self.raw:
            assert self._read(), f"{text!r} never came: {self.raw!r}"

    def finish(self, code):
        while self._read():
            pass
        self.echoes = bool(termios.tcgetattr(self._master)[3] & termios.ECHO)
        os.close(self._master)
        assert self._orch.finish(self._process).code == code, self.screen
        return self

    def _read(self):
        try:
            data = os.read(self._master, 65536)
        except OSError:  # Linux's way of saying that the other side has closed.
            return False
        self._received += data
        return bool(data)
