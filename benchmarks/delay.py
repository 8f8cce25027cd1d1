"""A relay on loopback that makes hosts seem far away."""

import asyncio
import contextlib
import multiprocessing
import socket
from collections.abc import Iterator, Sequence


@contextlib.contextmanager
def delayed(addresses: Sequence[str], port: int, round_trip: float) -> Iterator[int]:
    """Yields another port of the same addresses, which reaches `port` after a delay."""
    listeners = [socket.create_server((addresses[0], 0))]
    slow_port = listeners[0].getsockname()[1]
    listeners += [socket.create_server((address, slow_port)) for address in addresses[1:]]
    relay = multiprocessing.get_context("fork").Process(
        target=lambda: asyncio.run(_serve(listeners, port, round_trip / 2)), daemon=True
    )
    relay.start()
    try:
        yield slow_port
    finally:
        relay.kill()
        relay.join()
        for listener in listeners:
            listener.close()


async def _serve(listeners: list[socket.socket], port: int, delay: float) -> None:
    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = writer.get_extra_info("sockname")[0]
        far_reader, far_writer = await asyncio.open_connection(address, port)
        for end in (writer, far_writer):
            end.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.gather(_carry(reader, far_writer, delay), _carry(far_reader, writer, delay))

    servers = [await asyncio.start_server(relay, sock=listener) for listener in listeners]
    await asyncio.gather(*(server.serve_forever() for server in servers))


async def _carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    loop = asyncio.get_running_loop()

    def deliver(data: bytes) -> None:
        if not writer.is_closing():
            writer.write(data)

    with contextlib.suppress(OSError):
        while data := await reader.read(1 << 16):
            loop.call_later(delay, deliver, data)
    loop.call_later(delay, writer.close)
