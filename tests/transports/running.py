"""Running scripts through a transport, for tests."""

from contextlib import asynccontextmanager
from typing import NamedTuple

import trio

from transports.base import Stream
from transports.connector import open_connector
from transports.parsing import parse_options


class Ran(NamedTuple):
    stdout: bytes
    stderr: bytes = b""
    code: int = 0


def ssh_options(host, /, **overrides):
    """Options that reach a lab host as root. Keywords use _ for -, and None drops a setting."""
    settings = {
        "host": host.address,
        "port": host.port,
        "user": "root",
        "private_key": str(host.lab.key),
        "host_key_check": False,
        **overrides,
    }
    return parse_options("ssh", {key.replace("_", "-"): value for key, value in settings.items()})


def windows_options(host, /, **overrides):
    """Options that reach a Windows lab host over its transport."""
    if host.transport == "ssh":
        return ssh_options(host, **host.options, **overrides)
    settings = {"host": host.address, "port": host.port, **host.options, **overrides}
    return parse_options("winrm", settings)


@asynccontextmanager
async def open_shell(options, **connector_options):
    async with (
        open_connector(**connector_options) as connector,
        connector.connect(options) as shell,
    ):
        yield shell


async def run(shell, script, stdin=b"", **start_options):
    output = {stream: bytearray() for stream in Stream}

    async def feed(process):
        await process.send(stdin)
        await process.close_stdin()

    async with shell.start(script, **start_options) as process:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(feed, process)
            while piece := await process.receive():
                output[piece.stream] += piece.data
        return Ran(*map(bytes, output.values()), await process.wait())


async def run_once(options, script="id -un", stdin=b"", **connector_options):
    async with open_shell(options, **connector_options) as shell:
        return await run(shell, script, stdin)


async def run_together(all_options, **connector_options):
    """Who each connection logged in as, all through one connector and at the same time."""
    users = []

    async def visit(connector, options):
        async with connector.connect(options) as shell:
            users.append((await run(shell, "id -un")).stdout.decode().strip())

    async with open_connector(**connector_options) as connector, trio.open_nursery() as nursery:
        for options in all_options:
            nursery.start_soon(visit, connector, options)
    return users


async def read_line(process):
    line = b""
    while not line.endswith(b"\n"):
        line += (await process.receive()).data
    return line.decode().strip()
