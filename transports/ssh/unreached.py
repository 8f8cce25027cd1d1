"""Why asyncssh got no further than the handshake, in words."""

import os
import re
import socket

import asyncssh

from transports.errors import TransportError
from transports.ssh.errors import NoConnectionError, TurnedAwayError
from transports.ssh.route import Route


def explain_unreached(error: Exception, route: Route) -> TransportError:
    dropped = isinstance(error, asyncssh.ConnectionLost | ConnectionResetError | BrokenPipeError)
    if isinstance(error, TimeoutError):
        cause = f"no answer within {route.connect_timeout:g} s"
    elif isinstance(error, socket.gaierror | UnicodeError):
        cause = f"the name could not be resolved ({getattr(error, 'strerror', error)})"
    elif dropped:
        cause = "it closed the connection before the SSH handshake was done"
    elif isinstance(error, asyncssh.KeyExchangeFailed):
        return TransportError(f"Could not agree on encryption with {route.address}: {error}")
    elif (
        isinstance(error, asyncssh.ChannelOpenError)
        and error.code == asyncssh.OPEN_ADMINISTRATIVELY_PROHIBITED
    ):
        cause = "the jump host does not allow forwarding to it"
    elif isinstance(error, OSError):
        # asyncio rewords the system's message, and joins those of several addresses.
        numbers = [error.errno] if error.errno else re.findall(r"Errno (\d+)", str(error))
        cause = "; ".join({os.strerror(int(n)): None for n in numbers}) or str(error)
    else:
        cause = str(error)
    via = f" through {route.jump.address}" if route.jump else ""
    kind = TurnedAwayError if dropped else NoConnectionError
    return kind(f"Could not connect to {route.address}{via}: {cause}")
