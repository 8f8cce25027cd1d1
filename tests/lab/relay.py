"""Carries TCP connections between this machine's loopback and a host's private one."""

import contextlib
import ctypes
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

CLONE_NEWNET = 0x40000000


def socket_inside(pid):
    """A TCP socket in the network namespace of a process."""

    def enter_and_open():
        with open(f"/proc/{pid}/ns/net") as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return socket.socket()

    # A namespace belongs to a thread, and a socket stays where it was made.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(enter_and_open).result()


class Relay:
    """Listens at `endpoint` on one side, and connects to the same endpoint on the other."""

    def __init__(self, endpoint, listener, open_far_socket):
        self._endpoint = endpoint
        self._listener = listener
        self._open_far_socket = open_far_socket
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(endpoint)
        listener.listen(1024)
        self._thread = _spawn(self._accept)

    def stop(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                _spawn(self._carry, self._listener.accept()[0])

    def _carry(self, near):
        with near, contextlib.suppress(OSError), self._open_far_socket() as far:
            far.connect(self._endpoint)
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = _spawn(_copy, far, near)
            _copy(near, far)
            back.join()


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _spawn(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread
