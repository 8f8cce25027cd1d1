"""The `ini_setting` type. Its step has the attributes under their own names.

For an array, `repeated` is true and `value` has a line for each of its values.
"""

import posixpath
from collections.abc import Iterable

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.edited_files import settle_path

_VALUE = checks.matching("a string of one line", r"\s*[^\n\r\0]*\s*")

SHARED_ATTRIBUTES = {
    "name": Attribute("Any name.", checks.text),
    "ensure": Attribute("Whether it is there.", checks.one_of("present", "absent"), "present"),
    "path": Attribute("The file. It is created if need be.", checks.absolute_path, required=True),
    "section": Attribute("The section. The empty one is above the first header.", checks.line, ""),
    "key_val_separator": Attribute(
        "What stands between a setting and its value. Spaces around it matter only in new lines.",
        checks.matching("a string of one line", r"[^\n\r\0]+"),
        " = ",
    ),
    "show_diff": Attribute(
        "If false, no output shows the value; with `md5`, only its hash.",
        checks.either(checks.boolean, checks.one_of("md5")),
        True,
    ),
    "provider": Attribute("Has no effect: there is only one.", checks.one_of("ruby")),
}


class IniSetting(ResourceType):
    """One setting in an INI file that is otherwise left as it is.

    A new setting goes below its commented-out example, or else at the end of its section. A
    section stays when its last setting goes. The resource runs after the `file` at its path and
    that of its directory, and waits for a directory that the run has yet to make.

    With inifile on the module path, a removal or an array does [what that release does](ports.md).

    ```puppet
    ini_setting { 'port':
      path    => '/etc/app.ini',
      section => 'server',
      setting => 'port',
      value   => 8080,
    }
    ```
    """

    name = "ini_setting"
    platforms = ("posix", "windows")
    attributes = {
        **SHARED_ATTRIBUTES,
        "setting": Attribute("The setting's name. Without it, the section is made.", checks.line),
        "value": Attribute(
            "The value, without the space around it. If it is not set, any will do. An array "
            "repeats the setting, with these values and no others.",
            checks.Check(
                checks.list_of(_VALUE).accepts,
                checks.either(_VALUE, checks.list_of(_VALUE)).normalise,
            ),
        ),
        "force_new_section_creation": Attribute(
            "If false, nothing is done where the section is missing.", checks.boolean, True
        ),
        "section_prefix": Attribute("What begins a section's header.", checks.line, "["),
        "section_suffix": Attribute("What ends a section's header.", checks.line, "]"),
        "indent_char": Attribute("What a new setting is indented with.", checks.line, " "),
        "indent_width": Attribute(
            "How many `indent_char` a new setting gets. By default, as its section has.",
            checks.whole_number,
        ),
        "refreshonly": Attribute("Acts only when it is refreshed.", checks.boolean, False),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        settle_path(resource)
        for name in params.keys() & {"section", "setting"}:
            params[name] = params[name].strip()
        if "value" in params:
            values = [value.strip() for value in checks.flatten(params["value"])]
            if "value" in resource.sensitive:
                resource.secrets.update(filter(None, values))
            if isinstance(params["value"], list):
                params["repeated"] = True
            if not values:
                params["ensure"] = "absent"
            params["value"] = "\n".join(values)
        if "setting" not in params:
            if "value" in params or params["ensure"] == "absent":
                raise resource.error("'setting' is required, except to make an empty section")
            return
        separator = params["key_val_separator"].strip() or " "
        if params["setting"][:1] in ("", "#", ";") or separator in params["setting"]:
            raise resource.error(
                "setting cannot be empty, begin a comment or hold the key_val_separator", "setting"
            )

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return bool(resource.params.get("refreshonly"))

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        path = resource.params["path"]
        return [index.find("file", path), index.find("file", posixpath.dirname(path))]


TYPES = [IniSetting()]
