"""The `tidy` type.

In its step `age` is in seconds, `size` in bytes, `recurse` a depth or true, and `matches` a regular
expression that Python and .NET read alike. `spared` is as for `file`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.edited_files import settle_path
from orchestrator.catalog.types.file import all_claimed_paths
from orchestrator.catalog.types.file_attributes import ATTRIBUTES as FILE_ATTRIBUTES

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {unit: 1024**power for power, unit in enumerate("bkmgt")}
_GLOB_PIECE = re.compile(r"\[([!^]?+)((?:\\.|[^\]\\])*)\]|\\?(.)", re.DOTALL)
_SET_MEMBER = re.compile(r"\\?(.)(?:-\\?(.))?", re.DOTALL)


def _amount(units: Mapping[str, int], default: str) -> checks.Check:
    def normalise(value: Any) -> int | None:
        found = re.fullmatch(
            r"([0-9]+)(?:([a-z])\w*)?", (checks.text.normalise(value) or "").lower()
        )
        unit = units.get(found[2] or default) if found else None
        return int(found[1]) * unit if found and unit else None

    return checks.Check(
        f"a number with {', '.join(f'`{unit}`' for unit in units)} or no unit", normalise
    )


def _as_pattern(glob: str) -> str:
    """As Ruby's `File.fnmatch` reads it, with wildcards that match a leading dot too."""
    return _GLOB_PIECE.sub(_piece_as_pattern, glob)


def _piece_as_pattern(piece: re.Match[str]) -> str:
    if piece[3] is not None:
        # A set that is never closed matches nothing.
        return {"*": ".*", "?": ".", "[": "(?!)"}.get(piece[0]) or _literal(piece[3])
    members = "".join(
        _literal(low) + ("-" if low < high else "") + _literal(high)
        for low, high in _SET_MEMBER.findall(piece[2])
    )
    if not members:
        return "." if piece[1] else "(?!)"
    return f"[{'^' if piece[1] else ''}{members}]"


def _literal(text: str) -> str:
    return "".join(c if c.isalnum() or not c.isascii() else f"\\x{ord(c):02x}" for c in text)


class Tidy(ResourceType):
    """Removes files by name, age or size. With neither `age` nor `size`, all that match go.

    It spares what other resources manage or edit, orch's state folder, and mounts below its path.
    It follows no symlink. Files are found at the resource's turn, so those that the run has just
    made count too. One removal that fails does not stop the others.

    ```puppet
    tidy { '/var/log/app':
      recurse => 1,
      matches => ['*.log.gz'],
      age     => '4w',
      type    => mtime,
      backup  => false,
    }
    ```
    """

    name = "tidy"
    platforms = ("posix", "windows")
    namevars = ("path",)
    unique_names = False
    attributes = {
        "path": Attribute("The file or directory.", checks.absolute_path),
        "recurse": Attribute(
            "Whether to look inside a directory, or how many levels deep.",
            checks.either(checks.whole_number, checks.boolean, checks.one_of(inf=True)),
            False,
        ),
        "matches": Attribute(
            "With `recurse`, only names that match one of these go.",
            checks.list_of(checks.Check("a glob pattern", checks.text.normalise)),
        ),
        "age": Attribute(
            "What is this old goes: seconds, minutes, hours, days (the default) or weeks.",
            _amount(_SECONDS, "d"),
        ),
        "type": Attribute(
            "The time that gives the age. On Windows `ctime` is that of creation.",
            checks.one_of("atime", "mtime", "ctime"),
            "atime",
        ),
        "size": Attribute(
            "What is this large goes, whatever its age. The default unit is 1024 bytes.",
            _amount(_BYTES, "k"),
        ),
        "rmdirs": Attribute(
            "Whether directories go too, the path itself included. One stays if something that "
            "was looked at stays in it. One that `recurse` does not enter goes with all it holds.",
            checks.boolean,
            False,
        ),
        "max_files": Attribute(
            "Fails, changing nothing, if `recurse` meets more entries. 0 sets no limit.",
            checks.whole_number,
            0,
        ),
        "backup": Attribute(
            "Removed files go to the target's backup store, unless this is `false`.",
            FILE_ATTRIBUTES["backup"].check,
        ),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        settle_path(resource)
        if "matches" in params and not params["recurse"]:
            raise resource.error("'matches' needs 'recurse'", "matches")
        if params.get("backup") is not False:
            params.pop("backup", None)

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        return ()

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        step = resource.params | {"spared": index.derived(all_claimed_paths)}
        if "matches" in step:
            patterns = "|".join(["(?!)", *map(_as_pattern, step["matches"])])
            step["matches"] = rf"(?s)\A(?:{patterns})(?!.)"
        return step


TYPES = [Tidy()]
