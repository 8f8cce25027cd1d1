"""The runner's end of the protocol: JSON lines, marked so that a login's noise cannot pass."""

import json
import os
import select
from typing import Any, Dict, Iterator, List

from .errors import Stopped

PROTOCOL_VERSION = 1
MARKER = b"@orch@"


class Channel:
    def __init__(self) -> None:
        # Whatever else prints, or reads stdin, must not reach the controller's streams.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._waiting: List[bytes] = [b"\n"]

    def send(self, message: Dict[str, Any], urgent: bool = True) -> None:
        """Send a message. One that is not urgent travels with the next that is."""
        line = json.dumps(message, separators=(",", ":"), default=str).encode("ascii")
        self._waiting.append(MARKER + line + b"\n")
        if urgent:
            self.flush()

    def flush(self) -> None:
        data = memoryview(b"".join(self._waiting))
        self._waiting = []
        try:
            while data:
                data = data[os.write(self._output, data) :]
        except OSError:
            raise Stopped from None

    def receive(self) -> Dict[str, Any]:
        line = self._input.readline()
        if not line.endswith(b"\n"):
            raise Stopped
        message: Dict[str, Any] = json.loads(line.decode("utf-8"))
        return message

    def receive_chunks(self) -> Iterator[bytes]:
        """The pieces of one content. It ends early if the controller could not read it."""
        while True:
            size = self.receive()["size"]
            if not size:
                return
            data = self._input.read(size)
            if len(data) < size:
                raise Stopped
            yield data

    def check_connected(self) -> None:
        """The controller sends nothing unasked during a run, so input now is its end."""
        if select.select([self._input], [], [], 0)[0]:
            raise Stopped
