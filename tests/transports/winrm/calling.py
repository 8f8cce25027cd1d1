"""Reaching a test server."""

import trio

from tests.lab.windows.server import DOMAIN, PASSWORD, USER
from transports.parsing import parse_options
from transports.winrm.connection import open_winrm


def connect(server, **overrides):
    settings = {
        "host": server.address,
        "port": server.port,
        "user": f"{DOMAIN}\\{USER}",
        "password": PASSWORD,
        "ssl": bool(server.tls),
        **overrides,
    }
    named = {key.replace("_", "-"): value for key, value in settings.items()}
    return open_winrm(parse_options("winrm", named))


async def echo(server, data=b"hello", **overrides):
    async with connect(server, **overrides) as connection, connection.start("cat") as process:
        await process.send(data)
        await process.close_stdin()
        output = b""
        while piece := await process.receive():
            output += piece.data
        return output


async def until(condition):
    with trio.fail_after(20):
        while not condition():
            await trio.sleep(0.01)
