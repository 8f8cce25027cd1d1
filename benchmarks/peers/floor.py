"""The floor: `floor.py KEY PORT COMMAND [INPUT_FILE]` runs one command on every host."""

import asyncio
import sys
from pathlib import Path

import asyncssh


async def main(key_file: str, port: str, command: str, input_file: str = "") -> None:
    key = asyncssh.read_private_key(key_file)
    known_hosts = asyncssh.read_known_hosts(".ssh/known_hosts")
    text = Path(input_file).read_text() if input_file else None

    async def visit(address: str) -> None:
        async with asyncssh.connect(
            address, int(port), username="root", client_keys=[key], known_hosts=known_hosts
        ) as connection:
            print((await connection.run(command, input=text, check=True)).stdout)

    await asyncio.gather(*map(visit, Path("addresses").read_text().split()))


asyncio.run(main(*sys.argv[1:]))
