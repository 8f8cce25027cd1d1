"""A fragment's content travels with its file. All that is left is to say when it has none."""

from typing import Iterable

from ..provider import Change, Provider


class ConcatFragment(Provider):
    def changes(self) -> Iterable[Change]:
        if "warning" in self.resource.params:
            self.resource.log(self.resource["warning"], "warning")
        return ()


provider = ConcatFragment
