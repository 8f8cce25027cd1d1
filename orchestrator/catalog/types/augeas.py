"""The `augeas` type.

Its step has the attributes, with `changes` and `onlyif` as augeas_commands.py gives them. `lenses`
refers to a content: a JSON object with the text of the modules' lenses, by file name.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records
from orchestrator.catalog.types.augeas_commands import parse_change, parse_condition

_TEXT = checks.matching("a string", r"[^\0]*")


def _lines(value: Any) -> list[str] | None:
    lines = checks.list_of(_TEXT).normalise(value.split("\n") if isinstance(value, str) else value)
    return None if lines is None else [line for line in lines if line.strip()]


_LINES = checks.Check("a string of one or more lines, or an array of these", _lines)


class Augeas(ResourceType):
    """Edits configuration files through the host's [Augeas](https://augeas.net) library.

    The resource waits for the library, which is in the package `libaugeas0` or `augeas-libs`, and
    in Puppet's own agent. It needs no Ruby. Lenses in the `lib/augeas/lenses` of any module are
    sent along. orch writes the files itself, so they get diffs and backups, and a preview writes
    nothing beside them. A command that cannot be parsed is refused before any change.

    ```puppet
    augeas { 'name of the loopback address':
      incl    => '/etc/hosts',
      lens    => 'Hosts.lns',
      changes => ["set *[ipaddr = '127.0.0.1'][1]/alias[last() + 1] loopback"],
      onlyif  => "values */alias not_include loopback",
    }
    ```
    """

    name = "augeas"
    attributes = {
        "name": Attribute("Only tells it from others.", checks.text),
        "changes": Attribute(
            "Commands: `set`, `setm`, `rm`, `clear`, `clearm`, `touch`, `ins`, `mv`, `rename`, "
            "`defvar` and `defnode`, or `remove`, `insert` and `move`.",
            _LINES,
            required=True,
        ),
        "onlyif": Attribute(
            "A condition: `get PATH COMPARATOR TEXT`, `match PATH size COMPARATOR NUMBER`, or "
            "`match` or `values` with a path and `include TEXT`, `not_include TEXT`, `== ARRAY` "
            "or `!= ARRAY`.",
            _LINES,
        ),
        "context": Attribute(
            "What relative paths begin with; by default `incl`'s node. Only files whose lens "
            "covers it are read.",
            _TEXT,
        ),
        "incl": Attribute("The one file to read. It needs `lens`.", records.POSIX_PATH),
        "lens": Attribute("The lens for `incl`, such as `Hosts.lns`.", checks.line),
        "load_path": Attribute(
            "Further directories of lenses on the target, joined by colons.", checks.list_of(_TEXT)
        ),
        "root": Attribute("The directory that stands for `/`.", records.POSIX_PATH, "/"),
        "force": Attribute(
            "Counts as a change even if no file differs. `onlyif` still holds.",
            checks.boolean,
            False,
        ),
        "type_check": Attribute("Checks the lenses' types, which is slow.", checks.boolean, False),
        "show_diff": Attribute("If false, no diff is shown.", checks.boolean, True),
        "returns": Attribute("Without effect.", checks.list_of(checks.one_of("0"))),
        "provider": records.only_provider("augeas"),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if ("lens" in params) != ("incl" in params):
            raise resource.error("give both 'lens' and 'incl', or neither")
        if not params.get("context"):
            params["context"] = f"/files{params['incl']}" if "incl" in params else ""
        params["changes"] = _parsed(resource, "changes", parse_change)
        # As in Puppet, only the first condition counts.
        params["onlyif"] = next(iter(_parsed(resource, "onlyif", parse_condition)), None)
        params["load_path"] = [part for part in params.get("load_path", ()) if part]

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        params = resource.params
        named = params.get("incl")
        if named is None and resource.sensitive:
            # It is most often the file's own node, and other resources must not show that file.
            named = params["context"].removeprefix("/files")
        if not named or not re.fullmatch(r"/[^*?\[]+", named):
            return []
        return [posixpath.normpath(params["root"].rstrip("/") + named)]

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        files = payload.in_every_module("lib/augeas/lenses", "*.aug")
        # Of two lenses with one name, the earlier module's counts.
        lenses = {path.name: path.read_text("latin-1") for path in reversed(files)}
        if not lenses:
            return resource.params
        return resource.params | {"lenses": payload.add(json.dumps(lenses).encode())}


def _parsed(
    resource: CheckedResource, attribute: str, parse: Callable[[str, str], Any]
) -> list[Any]:
    parsed = []
    for number, line in enumerate(resource.params.get(attribute, ()), 1):
        try:
            parsed.append(parse(line, resource.params["context"]))
        except BadValueError as bad:
            shown = "" if attribute in resource.sensitive else f": {line.strip()}"
            raise resource.error(
                f"line {number} of '{attribute}' {bad}{shown}", attribute
            ) from None
    return parsed


TYPES = [Augeas()]
