"""What a provider is: it reads, compares and names changes. The engine decides if they are made."""

from typing import TYPE_CHECKING, Any, Callable, Dict, Generator, Iterable, List, Optional, Sequence

if TYPE_CHECKING:
    from .host import Host


class Outcome:
    """What a change leaves at a real path, so that orch can see whether it could still log in.

    `kind` is `absent`, `file`, `directory` or `link`. What is None stays as it is. `content` gives
    the new bytes from the old, and is called only for the few files that a login depends on.
    """

    def __init__(
        self,
        path: str,
        kind: Optional[str] = None,
        content: Optional[Callable[[Optional[bytes]], Optional[bytes]]] = None,
        target: Optional[str] = None,
        uid: Optional[int] = None,
        gid: Optional[int] = None,
        mode: Optional[int] = None,
    ) -> None:
        self.path = path
        self.kind = kind
        self.content = content
        self.target = target
        self.uid = uid
        self.gid = gid
        self.mode = mode


class Change:
    """One difference between the host and a resource, and the call that removes it.

    It reads as `attribute: before -> after`, or as `attribute: note`. `diff` is called only when
    a diff is wanted and may be shown. `path` is the file that the change touches, if any.
    """

    def __init__(
        self,
        attribute: str,
        apply: Callable[[], object],
        before: Any = None,
        after: Any = None,
        note: Optional[str] = None,
        diff: Optional[Callable[[], str]] = None,
        path: Optional[str] = None,
        outcomes: Sequence[Outcome] = (),
        resource: Optional[str] = None,
    ) -> None:
        self.attribute = attribute
        self.apply = apply
        self.before = before
        self.after = after
        self.note = note
        self.diff = diff
        self.path = path
        self.outcomes = outcomes
        self.resource = resource  # one that was generated, if the change is not the step's own
        self.found: Dict[str, Any] = {}  # more for its report, which `apply` may add to


class Resource:
    """A resource as the controller has checked and normalised it, with defaults filled in."""

    def __init__(self, step: Dict[str, Any]) -> None:
        self.type: str = step["type"]
        self.title: str = step["title"]
        self.params: Dict[str, Any] = step["params"]
        self.sensitive: List[str] = step.get("sensitive", [])
        # True under --noop and for a resource with `noop => true`.
        self.noop: bool = step.get("noop", False)
        self.logs: List[Dict[str, str]] = []
        self.reboot: Dict[str, bool] = {}  # what its report says of a reboot

    def __getitem__(self, attribute: str) -> Any:
        return self.params[attribute]

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.params.get(attribute, default)

    def log(self, message: str, level: str = "notice") -> None:
        self.logs.append({"level": level, "message": message})


class Provider:
    """Made afresh when its resource's turn comes, and again if it was put aside."""

    # Programs that must be there before any state is read: names on the PATH, or absolute paths.
    commands: Sequence[str] = ()
    # Whether the other changes are still made after one has failed, as a purge's are.
    changes_are_independent = False

    def __init__(self, resource: Resource, host: "Host") -> None:
        self.resource = resource
        self.host = host

    def changes(self) -> Iterable[Change]:
        """Read the host and name what differs, changing nothing.

        All changes are collected first and then made in order, until one fails.
        """
        return ()

    def rounds(self) -> Generator[List[Change], None, None]:
        """For a provider that learns of further changes only as it makes the first ones."""
        yield list(self.changes())

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        """For `audit`: these attributes' values on the host. What is left out is `absent`."""
        raise NotImplementedError

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        """Name what a refresh does now, if anything. `made` is what `changes` gave."""
        return None
