from collections import defaultdict
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.windows_accounts import ACCOUNT


def _variable(resource: CheckedResource) -> tuple[str, str]:
    return resource.params["variable"].lower(), resource.params.get("user", "").lower()


def _by_variable(index: ResourceIndex) -> dict[tuple[str, str], list[CheckedResource]]:
    table = defaultdict(list)
    for resource in index.of_type("windows_env"):
        if isinstance(resource.type, WindowsEnv):
            table[_variable(resource)].append(resource)
    return table


class WindowsEnv(ResourceType):
    """An environment variable of the machine or of a user, or some entries of a list like `PATH`.

    The title may be `VARIABLE=value`. Entries are compared without regard to letter case, except
    with `clobber`. As under Puppet, programs that this run starts still get the old environment.

    ```puppet
    windows_env { 'PATH=C:\\tools\\bin': }

    windows_env { 'JAVA_HOME':
      value     => 'C:\\Program Files\\Java\\21',
      mergemode => clobber,
    }
    ```
    """

    name = "windows_env"
    platforms = ("windows",)
    namevars = ("variable", "value", "user")
    attributes = {
        "variable": Attribute("Its name.", checks.matching("a name without `=`", r"[^=\0]+")),
        "ensure": Attribute(
            "`absent` removes the entries, or with `clobber` the variable.",
            checks.one_of("present", "absent"),
            "present",
        ),
        "value": Attribute(
            "The value, or the entries.", checks.list_of(checks.matching("a string", r"[^\0]*"))
        ),
        "mergemode": Attribute(
            "`clobber` replaces the whole value. `prepend` and `append` keep the entries at the "
            "start or the end. `insert` appends them unless they are there, in this order.",
            checks.one_of("clobber", "insert", "append", "prepend"),
            "insert",
        ),
        "separator": Attribute(
            "What stands between entries.", checks.matching("a string", r"[^\0]+"), ";"
        ),
        "user": Attribute(
            "Whose variable it is, if not the machine's. It needs a profile.", ACCOUNT
        ),
        "type": Attribute(
            "With `REG_EXPAND_SZ`, `%NAME%` in it is expanded. By default a variable keeps its "
            "type, and a new or clobbered one is `REG_SZ`.",
            checks.one_of("REG_SZ", "REG_EXPAND_SZ"),
        ),
        "broadcast_timeout": Attribute(
            "How many milliseconds each window gets to hear of a change. Only the windows of "
            "orch's own session do, so users who are logged on must log on again.",
            checks.matching("a whole number above 0", r"[1-9][0-9]{0,8}"),
            "100",
        ),
        "provider": Attribute("The module's name for it.", checks.one_of("windows_env")),
    }

    def from_title(self, title: str) -> dict[str, Any]:
        variable, has_value, value = title.partition("=")
        return {"variable": variable, **({"value": value} if has_value else {})}

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        removes_it_whole = params["ensure"] == "absent" and params["mergemode"] == "clobber"
        if "value" not in params and not removes_it_whole:
            hint = "To remove a variable, use `ensure => absent, mergemode => clobber`."
            raise resource.error("'value' is required", hint=hint)

    def identity(self, resource: CheckedResource) -> tuple[Any, ...] | None:
        return *_variable(resource), *resource.params.get("value", ())

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params = resource.params
        for other in index.derived(_by_variable)[_variable(resource)]:
            if other is resource:
                continue
            if params["mergemode"] == "clobber":
                problem = f"it clobbers a variable that {other.source.ref} manages too"
                raise resource.error(problem, "mergemode")
            if "type" in params and other.params.get("type", params["type"]) != params["type"]:
                raise resource.error(f"{other.source.ref} gives the variable another type", "type")
        return params


TYPES = [WindowsEnv()]
