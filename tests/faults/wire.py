"""A stretch of network between orch and a host, which counts replies and can fail."""

import contextlib
import socket
import threading


class Wire:
    def __init__(self, host, address):
        self.address = address
        self.replies = 0
        self.on_reply = lambda number: None
        self._far = (host.address, host.port)
        self._sockets = []
        self._open = threading.Event()
        self._open.set()
        self._listener = socket.create_server((address, host.port))
        self._acceptor = _spawn(self._accept)

    def silence(self):
        """Nothing passes any more, and neither end is told."""
        self._open.clear()

    @contextlib.contextmanager
    def paused(self):
        """For a slow injector, which orch could otherwise outrun."""
        self.silence()
        try:
            yield
        finally:
            self._open.set()

    def cut(self):
        """End the open connections. New ones work."""
        for end in self._sockets[:]:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._open.set()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self.cut()
        for end in (self._listener, *self._sockets):
            end.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                self._sockets.append(near)
                far = socket.create_connection(self._far)
                self._sockets.append(far)
                _spawn(self._copy, near, far, False)
                _spawn(self._copy, far, near, True)

    def _copy(self, source, sink, is_reply):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 18):
                if is_reply:
                    self.replies += 1
                    self.on_reply(self.replies)
                self._open.wait()
                sink.sendall(data)
        self._open.wait()
        for end in (source, sink):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _spawn(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread
