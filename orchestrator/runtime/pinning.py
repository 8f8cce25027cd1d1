"""`make runtime-pins`: write pins.toml anew, with a hash for all that the network can supply."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from orchestrator.runtime import conda, gems, pins
from orchestrator.runtime.basics import NoRuntimeError
from orchestrator.runtime.own_ruby import find_ruby


def _lines(work: Path) -> Iterator[str]:
    old = pins.pins()
    yield pins.FILE.read_text().partition("\n[conda.files")[0]
    for platform in pins.PLATFORMS.values():
        try:
            files = conda.resolve(platform, work)
        except Exception as error:  # py-rattler's errors have no common class.
            sys.stderr.write(f"{platform} stays as it is: {error}\n")
            files = old.conda.files.get(platform, {})
        if files:
            yield f"[conda.files.{platform}]"
            for name, file in sorted(files.items()):
                yield f'"{name}" = {{ size = {file.size}, sha256 = "{file.sha256}" }}'
            yield ""
    try:
        hashes = gems.fetch_gems([find_ruby()], work, lambda *_: None)
    except NoRuntimeError as error:
        sys.stderr.write(f"The gems stay as they are. {error}\n")
        hashes = {name: gem.sha256 for name, gem in old.gems.items() if gem.sha256}
    yield "# OpenVox's gems, for a controller that has no Puppet, OpenVox or Bolt.\n[gems]"
    for name, gem in old.gems.items():
        pinned = f', sha256 = "{hashes[name]}"' if name in hashes else ""
        yield f'{name} = {{ version = "{gem.version}"{pinned} }}'


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pins.FILE.write_text("".join(f"{line}\n" for line in _lines(Path(folder))))
