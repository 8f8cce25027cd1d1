"""The `ini_subsetting` type. Its step has the attributes under their own names."""

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource
from orchestrator.catalog.types.ini_setting import SHARED_ATTRIBUTES, IniSetting

_NOT_EMPTY = checks.matching("a string of one line", r"[^\n\r\0]+")


class IniSubsetting(IniSetting):
    """One item of an INI setting whose value is a list. It is ordered like `ini_setting`.

    ```puppet
    ini_subsetting { 'heap':
      path              => '/etc/default/app',
      setting           => 'JAVA_ARGS',
      key_val_separator => '=',
      quote_char        => '"',
      subsetting        => '-Xmx',
      value             => '512m',
    }
    ```
    """

    name = "ini_subsetting"
    attributes = {
        **SHARED_ATTRIBUTES,
        "setting": Attribute("The setting that holds the list.", checks.line, required=True),
        "subsetting": Attribute("How the item begins.", _NOT_EMPTY, required=True),
        "value": Attribute("The rest of the item. If it is not set, any will do.", checks.line),
        "subsetting_separator": Attribute(
            "What is written between items. Each of its characters ends an item.", _NOT_EMPTY, " "
        ),
        "subsetting_key_val_separator": Attribute(
            "What stands between `subsetting` and `value`.", checks.line, ""
        ),
        "quote_char": Attribute(
            "The quote around the whole list, unless it has one already.",
            checks.matching("a single quote, a double quote or empty", "['\"]?"),
            "",
        ),
        "use_exact_match": Attribute(
            "The item is `subsetting` and nothing more.", checks.boolean, False
        ),
        "insert_type": Attribute(
            "Where a new item goes.",
            checks.one_of("start", "end", "before", "after", "index"),
            "end",
        ),
        "insert_value": Attribute(
            "The item for `before` and `after`, or the position from 0 for `index`.", checks.line
        ),
        "delete_if_empty": Attribute(
            "Removes the setting with its last item.", checks.boolean, False
        ),
    }

    def validate(self, resource: CheckedResource) -> None:
        super().validate(resource)
        params = resource.params
        if params["ensure"] == "absent":
            return
        if params["use_exact_match"] and params.get("value"):
            raise resource.error("with use_exact_match, put the whole item in subsetting", "value")
        for name in ("subsetting", "subsetting_key_val_separator", "value"):
            if set(params.get(name, "")) & set(params["subsetting_separator"]):
                raise resource.error(f"{name} cannot hold the subsetting_separator", name)
        if params["insert_type"] == "index":
            params["insert_value"] = checks.integer.normalise(params.get("insert_value", 0))
            if params["insert_value"] is None:
                raise resource.error("insert_value must be an integer for index", "insert_value")
        elif params["insert_type"] in ("before", "after") and "insert_value" not in params:
            raise resource.error("this insert_type needs an insert_value", "insert_type")


TYPES = [IniSubsetting()]
