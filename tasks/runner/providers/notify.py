from typing import Iterable

from ..provider import Change, Provider


class Notify(Provider):
    def changes(self) -> Iterable[Change]:
        yield Change("message", lambda: None, note=self.resource["message"])


provider = Notify
