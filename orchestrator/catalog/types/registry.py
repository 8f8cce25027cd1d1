"""Keys and values of the Windows registry, named as puppetlabs-registry names them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.platforms import Platform

_HIVES = {"hkey_local_machine": "HKLM", "hkey_classes_root": "HKCR", "hkey_users": "HKU"}
_KEY = re.compile(
    rf"(32:)?({'|'.join([*_HIVES, *_HIVES.values()])}):?((?:\\[^\\\0]{{1,255}})*)\\*", re.IGNORECASE
)
_ROOTS = "under `HKLM`, `HKCR` or `HKU`"
_BITS = {"dword": 32, "qword": 64}
_ENSURE = checks.one_of("present", "absent")


class _Key(NamedTuple):
    view: str  # "32:" or nothing
    hive: str
    names: tuple[str, ...]

    def __str__(self) -> str:
        return self.view + "\\".join([self.hive, *self.names])

    def upwards(self) -> Iterator["_Key"]:
        """This key, then each one above it."""
        return (self._replace(names=self.names[:end]) for end in range(len(self.names), -1, -1))

    def for_step(self) -> dict[str, Any]:
        return {"hive": self.hive, "key": "\\".join(self.names), "view32": bool(self.view)}


def _key(path: str) -> _Key:
    match = _KEY.fullmatch(path)
    if match is None:
        raise ValueError(path)
    hive = _HIVES.get(match[2].lower(), match[2].upper())
    return _Key(match[1] or "", hive, tuple(match[3].split("\\")[1:]))


def _value(path: str) -> tuple[_Key, str]:
    key, _, name = path.partition("\\\\") if "\\\\" in path else path.rpartition("\\")
    return _key(key), name


def _key_path(value: Any) -> str | None:
    return str(_key(value)) if isinstance(value, str) and _KEY.fullmatch(value) else None


def _value_path(value: Any) -> str | None:
    if not isinstance(value, str) or "\0" in value:
        return None
    try:
        key, name = _value(value)
    except ValueError:
        return None
    return f"{key}\\\\{name}"


def _declared_keys(key: _Key, index: ResourceIndex) -> list[CheckedResource]:
    """The resources for a key and for those above it, the nearest first."""
    found = (index.find("registry_key", str(above)) for above in key.upwards())
    return [resource for resource in found if resource is not None]


def _names_by_key(index: ResourceIndex) -> dict[str, list[str]]:
    names = defaultdict(list)
    for resource in index.of_type("registry_value"):
        key, name = _value(resource.params["path"])
        names[str(key).lower()].append(name)
    return names


class _Entry(ResourceType):
    namevars = ("path",)
    platforms = ("windows",)

    def keys_above(self, resource: CheckedResource, index: ResourceIndex) -> list[CheckedResource]:
        raise NotImplementedError

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        above = self.keys_above(resource, index)
        removed = [key for key in above if key.params.get("ensure") == "absent"]
        if removed and resource.params.get("ensure") == "present":
            raise resource.error(
                f"it cannot be present in {removed[0].source.ref}, which is absent"
            )
        return [key for key in above if key not in removed][:1]

    def runs_before(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        above = self.keys_above(resource, index)
        return [key for key in above if key.params.get("ensure") == "absent"][:1]

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        return ()


class RegistryKey(_Entry):
    r"""Makes or removes a registry key. Letter case does not matter in its path.

    It comes after the nearest managed key above it, or before that key if both are `absent`.

    ```puppet
    registry_key { 'HKLM\Software\Example':
      ensure       => present,
      purge_values => true,
    }
    ```
    """

    name = "registry_key"
    attributes = {
        "path": Attribute(
            "The long names, such as `HKEY_LOCAL_MACHINE`, and PowerShell's `HKLM:` work too. With "
            "`32:` in front it is the key that 32-bit programs see.",
            checks.Check(f"a key {_ROOTS}", _key_path),
        ),
        "ensure": Attribute(
            "`present` also makes the keys above it. `absent` removes it with its values, and "
            "fails if it has subkeys that are not `absent` too. If it is not set, a missing "
            "key is not made.",
            _ENSURE,
        ),
        "purge_values": Attribute(
            "Whether to remove the values that no `registry_value` names, the default value "
            "included. Subkeys stay.",
            checks.boolean,
            default=False,
        ),
        "provider": Attribute("There is only one.", checks.one_of("registry")),
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return (_key_path(name) or name).lower()

    def validate(self, resource: CheckedResource) -> None:
        if resource.params.get("ensure") == "absent" and not _key(resource.params["path"]).names:
            raise resource.error("a root key cannot be removed", "ensure")

    def keys_above(self, resource: CheckedResource, index: ResourceIndex) -> list[CheckedResource]:
        keys = _declared_keys(_key(resource.params["path"]), index)
        return [key for key in keys if key is not resource]

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params = resource.params
        step = params | _key(params["path"]).for_step()
        if params["purge_values"]:
            step["kept"] = index.derived(_names_by_key).get(params["path"].lower(), [])
        return step


class RegistryValue(_Entry):
    r"""Sets or removes a registry value. Letter case matters in its data, and not in its path.

    It comes after the nearest managed key above it. A missing key is made.

    ```puppet
    registry_value { 'HKLM\Software\Example\Port':
      type => dword,
      data => 8080,
    }

    registry_value { '32:HKLM\Software\Example\\\C:\Tools\app.exe':
      type => array,
      data => ['first', 'second'],
    }
    ```
    """

    name = "registry_value"
    attributes = {
        "path": Attribute(
            "The key, a backslash and the value's name; two backslashes if the name has one of "
            "its own. With no name after the backslash it is the key's default value.",
            checks.Check(f"a value of a key {_ROOTS}", _value_path),
        ),
        "ensure": Attribute("Whether it exists.", _ENSURE, default="present"),
        "type": Attribute(
            "`REG_SZ`, `REG_EXPAND_SZ`, `REG_MULTI_SZ`, `REG_DWORD`, `REG_QWORD` or `REG_BINARY`.",
            checks.one_of("string", "expand", "array", "dword", "qword", "binary"),
            default="string",
        ),
        "data": Attribute(
            "A string; strings for `array`; an integer such as `255` or `'0xff'` for `dword` and "
            "`qword`, which require it; hexadecimal bytes such as `'ca fe'` for `binary`. Empty "
            "by default.",
            checks.anything,
        ),
        "provider": Attribute("There is only one.", checks.one_of("registry")),
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return (_value_path(name) or name).lower()

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if params["ensure"] == "absent":
            params.pop("data", None)
            return
        check = _DATA[params["type"]]
        data = check.normalise(checks.flatten(params.get("data")))
        if data is None:
            raise resource.error(f"{params['type']} 'data' must be {check.accepts}", "data")
        params["data"] = data

    def keys_above(self, resource: CheckedResource, index: ResourceIndex) -> list[CheckedResource]:
        return _declared_keys(_value(resource.params["path"])[0], index)

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        key, name = _value(resource.params["path"])
        return resource.params | key.for_step() | {"name": name}


def _string(items: list[Any]) -> str | None:
    text = checks.text.normalise(items[0]) if items else ""
    return None if len(items) > 1 or text is None or "\0" in text else text


def _strings(items: list[Any]) -> Any:
    # An empty string is what ends the list in the registry.
    return checks.list_of(checks.matching("", r"[^\0]+")).normalise(items)


def _integer(items: list[Any]) -> int | None:
    """As Ruby's `Integer` reads it: a leading 0 means octal, and a fraction is dropped."""
    if len(items) == 1 and isinstance(items[0], float):
        return int(items[0]) if math.isfinite(items[0]) else None
    written = (_string(items) or "").strip().lower()
    try:
        if decimal := re.fullmatch(r"([-+]?)0d([0-9][0-9_]*)", written):
            return int(decimal[1] + decimal[2])
        return int(re.sub(r"^([-+]?)0(?=[0-9_])", r"\g<1>0o", written), 0)
    except ValueError:
        return None


def _number(bits: int) -> checks.Check:
    def normalise(items: list[Any]) -> str | None:
        number = _integer(items)
        # As text, since not every JSON reader keeps 64 bits.
        return None if number is None or abs(number) >> bits else str(number % 2**bits)

    return checks.Check(f"an integer of {bits} bits", normalise)


def _bytes(items: list[Any]) -> str | None:
    if len(items) == 1 and isinstance(items[0], bytes):
        return items[0].hex(" ")
    written = _string(items)
    if written is None:
        return None
    digits = "".join(written.split())
    try:
        return bytes.fromhex(digits and digits.zfill(2)).hex(" ")
    except ValueError:
        return None


_DATA = {
    **dict.fromkeys(["string", "expand"], checks.Check("one string, without NUL", _string)),
    **{kind: _number(bits) for kind, bits in _BITS.items()},
    "array": checks.Check("strings that are not empty, without NUL", _strings),
    "binary": checks.Check("pairs of hexadecimal digits, such as 'ca fe'", _bytes),
}

TYPES = [RegistryKey(), RegistryValue()]
