"""The refreshes that this host is owed, kept on disk so that no failure or crash loses one.

Format 1: `owed.json` is `{"version": 1, "owed": {RECEIVER: CAUSE}}`, both resource references.

Rewriting it for each debt would be quadratic, and settling late would repeat commands after a
crash. So an entry is written over spare blanks, and blanked when it is settled. No such entry
crosses a sector, which a disk writes whole, so the file is valid JSON at every moment.
"""

import contextlib
import json
import os
from typing import Callable, Dict, Iterable, Iterator, List, Tuple

from .errors import Failure, describe
from .files import staging
from .files.paths import locate

FORMAT_VERSION = 1
_SECTOR = 512

Places = Dict[str, Tuple[int, int]]  # each receiver's offset and size


class OwedRefreshes:
    def __init__(
        self, state_folder: str, tell: Callable[[Dict[str, str], List[str]], None]
    ) -> None:
        """`tell` hears of debts that are new and of those that are settled."""
        self._tell = tell
        self._path = os.path.join(state_folder, "owed.json")
        self.causes: Dict[str, str] = self._load()
        # Known only of a file that this run has written.
        self._places: Places = {}
        self._free_from = self._free_to = 0
        tell(dict(self.causes), [])

    def _load(self) -> Dict[str, str]:
        try:
            with open(self._path, encoding="utf-8") as file:
                record = json.load(file)
            if record["version"] != FORMAT_VERSION:
                raise Failure(f"{self._path} was written by a newer orch: upgrade this one")
            return dict(record["owed"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise Failure(
                f"{self._path} is damaged. It lists refreshes that are still owed: "
                "make them by hand, then remove it."
            ) from None

    def record(self, receivers: List[str], cause: str) -> None:
        added = {ref: cause for ref in receivers if ref not in self.causes}
        if not added:
            return
        with _explained():
            text, places = _lay_out(added, self._free_from)
            if self._free_from + len(text) <= self._free_to and len(places) == len(added):
                self._patch([(self._free_from, text)])
                self._places.update(places)
                self._free_from += len(text)
            else:
                self._rewrite({**self.causes, **added})
        self.causes.update(added)
        self._tell(added, [])

    def settle(self, receivers: Iterable[str]) -> None:
        settled = dict.fromkeys(ref for ref in receivers if ref in self.causes)
        if not settled:
            return
        with _explained():
            if all(ref in self._places for ref in settled):
                self._patch([(at, b" " * size) for at, size in map(self._places.pop, settled)])
            else:
                self._rewrite({ref: why for ref, why in self.causes.items() if ref not in settled})
        for ref in settled:
            del self.causes[ref]
        self._tell({}, list(settled))

    def _patch(self, pieces: List[Tuple[int, bytes]]) -> None:
        descriptor = os.open(self._path, os.O_WRONLY | os.O_NOFOLLOW)
        try:
            for offset, data in pieces:
                os.lseek(descriptor, offset, os.SEEK_SET)
                staging.write_all(descriptor, data)
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def _rewrite(self, causes: Dict[str, str]) -> None:
        """`causes` is used up."""
        self._places, self._free_from, self._free_to = {}, 0, 0
        with locate(self._path) as place:
            if not causes:
                staging.discard_staged(place)
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(self._path)
                return
            # The first entry has no comma, so only a rewrite removes it. In the usual orders,
            # the middle one is settled when half the others are.
            first = list(causes)[len(causes) // 2]
            opening = {"version": FORMAT_VERSION, "owed": {first: causes.pop(first)}}
            head = json.dumps(opening).encode("ascii")[:-2]
            text, places = _lay_out(causes, len(head))
            used = len(head) + len(text)
            staging.replace(place, [head, text, b" " * used, b"}}\n"], mode=0o600)
        self._places, self._free_from, self._free_to = places, used, 2 * used


def _lay_out(causes: Dict[str, str], offset: int) -> Tuple[bytes, Places]:
    """Entries to be written at `offset`, and the places of those that fit in a sector."""
    text = bytearray()
    places = {}
    for ref, cause in causes.items():
        entry = f",\n{json.dumps(ref)}: {json.dumps(cause)}".encode("ascii")
        if len(entry) <= _SECTOR:
            room = _SECTOR - (offset + len(text)) % _SECTOR
            if len(entry) > room:
                text += b" " * room
            places[ref] = (offset + len(text), len(entry))
        text += entry
    return bytes(text), places


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(f"cannot record which refreshes are owed: {describe(error)}") from None
