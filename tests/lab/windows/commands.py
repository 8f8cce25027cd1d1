"""A WinRM shell and the commands that run in it."""

import contextlib
import os
import queue
import select
import signal
import threading
import time
import uuid
from pathlib import Path

# Unread output beyond this makes the command wait, as a full pipe would.
BUFFERED = 1 << 20


def new_id():
    return str(uuid.uuid4()).upper()


class Command:
    """A process, its unread output and, once that has ended, its `exit_code`."""

    def __init__(self, machine, line, env, **options):
        self.id = new_id()
        self.exit_code = None
        self._machine = machine
        # Wine's processes leave their parent and group, but all descendants keep this variable.
        self._process = machine.launch(line, {**env, "LAB_COMMAND": self.id}, **options)
        self._unread = {"stdout": bytearray(), "stderr": bytearray()}
        self._changed = threading.Condition()
        self._killed = False
        self._input = queue.SimpleQueue()
        self._taken = None
        for work in (self._feed, self._collect):
            threading.Thread(target=work, daemon=True).start()

    @property
    def is_busy(self):
        """Whether the data of a Send that timed out is still waiting."""
        return self.exit_code is None and self._taken is not None and not self._taken.is_set()

    def send(self, data, end, seconds):
        """Whether the process took `data` in time. If not, it still gets it, as on Windows."""
        self._taken = taken = threading.Event()
        if self.exit_code is not None:
            return True
        self._input.put((data, end, taken))
        return taken.wait(seconds)

    def receive(self, limit, seconds):
        """Up to `limit` bytes by stream and the exit code after the last; None on a timeout."""
        with self._changed:
            if not self._changed.wait_for(self._has_news, seconds):
                return None
            output = {}
            for name, unread in self._unread.items():
                output[name] = bytes(unread[:limit])
                del unread[:limit]
                limit -= len(output[name])
            self._changed.notify_all()
            return output, None if any(self._unread.values()) else self.exit_code

    def kill(self):
        """End the process and all that it started."""
        with self._changed:
            self._killed = True
            self._changed.notify_all()
        while (pids := self._descendants()) or self._process.poll() is None:
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.005)

    def _descendants(self):
        """Without nsenter, which must live to reap its child or the machine could not end."""
        mark, pids = f"LAB_COMMAND={self.id}".encode(), []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if mark in Path("/proc", pid, "environ").read_bytes():
                    pids.append(int(pid))
        return [pid for pid in pids if pid != self._process.pid]

    def _has_news(self):
        return any(self._unread.values()) or self.exit_code is not None

    def _feed(self):
        stdin = self._process.stdin
        while item := self._input.get():
            data, end, taken = item
            with contextlib.suppress(BrokenPipeError):
                while data and not stdin.closed:
                    data = data[stdin.write(data) :]
            if end:
                stdin.close()
            taken.set()
        stdin.close()

    def _collect(self):
        process = self._process
        names = {process.stdout.fileno(): "stdout", process.stderr.fileno(): "stderr"}
        pipes = select.poll()
        for pipe in names:
            pipes.register(pipe, select.POLLIN)
        # Wine leaks stderr to every descendant, so only stdout can hold a command open.
        while names:
            over = "stdout" not in names.values() and process.poll() is not None
            ready = pipes.poll(None if "stdout" in names.values() else 0 if over else 10)
            if over and not ready:
                break
            for pipe, _ in ready:
                if data := os.read(pipe, 1 << 16):
                    self._keep(names[pipe], data)
                else:
                    pipes.unregister(pipe)
                    del names[pipe]
        process.stdout.close()
        process.stderr.close()
        code = self._machine.exit_code(process)
        with self._changed:
            self.exit_code = code
            self._changed.notify_all()
        self._input.put(None)

    def _keep(self, name, data):
        with self._changed:
            self._changed.wait_for(lambda: self._killed or len(self._unread[name]) < BUFFERED)
            self._unread[name] += data
            self._changed.notify_all()


class Shell:
    def __init__(self, machine, env, **options):
        self.id = new_id()
        self.commands = {}
        self._machine = machine
        self._env = env
        self._options = options

    def start(self, line):
        command = Command(self._machine, line, self._env, **self._options)
        self.commands[command.id] = command
        return command

    def close(self):
        for command in list(self.commands.values()):
            command.kill()
