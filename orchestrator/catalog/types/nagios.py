"""All the nagios_* types: they differ only in their directives."""

from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records

_UNNAMED = "_naginator_name"
_NOTES = "notes notes_url action_url"
_ICONS = "icon_image icon_image_alt"
_RETAINED = "retain_status_information retain_nonstatus_information"
_CHECKED = f"""display_name check_command initial_state max_check_attempts check_interval
    retry_interval active_checks_enabled passive_checks_enabled check_period check_freshness
    freshness_threshold event_handler event_handler_enabled low_flap_threshold high_flap_threshold
    flap_detection_enabled flap_detection_options failure_prediction_enabled process_perf_data
    contacts contact_groups notification_interval first_notification_delay notification_period
    notification_options notifications_enabled stalking_options poller_tag business_impact
    {_RETAINED} {_NOTES} {_ICONS}"""
_DEPENDENCY = """host_name hostgroup_name dependent_host_name dependent_hostgroup_name
    inherits_parent execution_failure_criteria notification_failure_criteria dependency_period"""
_ESCALATION = """host_name hostgroup_name contacts contact_groups first_notification
    last_notification notification_interval escalation_period escalation_options"""
# For each kind of object: the directive that names it, then the others.
_DIRECTIVES = {
    "command": "command_name command_line poller_tag",
    "contact": f"""contact_name alias contactgroups email pager can_submit_commands {_RETAINED}
        host_notifications_enabled host_notification_period host_notification_options
        host_notification_commands service_notifications_enabled service_notification_period
        service_notification_options service_notification_commands
        address1 address2 address3 address4 address5 address6""",
    "contactgroup": "contactgroup_name alias members contactgroup_members",
    "host": f"""host_name alias address parents hostgroups obsess_over_host vrml_image
        statusmap_image realm {_CHECKED}""",
    "hostdependency": f"{_UNNAMED} {_DEPENDENCY}",
    "hostescalation": f"{_UNNAMED} {_ESCALATION}",
    "hostextinfo": f"host_name vrml_image statusmap_image {_NOTES} {_ICONS}",
    "hostgroup": f"hostgroup_name alias members hostgroup_members realm {_NOTES}",
    "service": f"""{_UNNAMED} host_name hostgroup_name service_description servicegroups
        is_volatile normal_check_interval retry_check_interval parallelize_check
        obsess_over_service {_CHECKED}""",
    "servicedependency": f"""{_UNNAMED} service_description dependent_service_description
        {_DEPENDENCY}""",
    "serviceescalation": f"{_UNNAMED} service_description servicegroup_name {_ESCALATION}",
    "serviceextinfo": f"{_UNNAMED} host_name service_description {_NOTES} {_ICONS}",
    "servicegroup": f"servicegroup_name alias members servicegroup_members {_NOTES}",
    "timeperiod": """timeperiod_name alias exclude
        sunday monday tuesday wednesday thursday friday saturday""",
}
# A backslash at the end would join the next line to this one.
_LINE = checks.matching("one line that does not end in a backslash", r"(?!.*\\\s*\Z)[^\n\r\0]*")
_METADATA = ("owner", "group", "mode")


def _value(value: Any) -> str | None:
    items = checks.list_of(_LINE).normalise(value)
    return None if items is None else ",".join(items).strip().replace("\\;", ";")


_VALUE = checks.Check(checks.list_of(_LINE).accepts, _value)
_NAME = checks.Check(_LINE.accepts, lambda value: _value(value) or None)


class NagiosObject(ResourceType):
    """A `define` block in a Nagios object file. Its attributes are Nagios's directives.

    Any types may share a file; comments, other objects and directives that are not named stay. The
    value `absent` removes a directive, an array is joined with commas, and `;` is escaped. `owner`,
    `group` and `mode` yield to a `file` resource for the target.

    ```puppet
    nagios_host { 'web1':
      address => '192.0.2.10',
      target  => '/etc/nagios_objects.cfg',
    }
    ```
    """

    def __init__(self, kind: str) -> None:
        key, *directives = _DIRECTIVES[kind].split()
        self.name = f"nagios_{kind}"
        self.namevars = (key,)
        self._directives = sorted([*directives, "use", "register"])
        self.attributes = {
            key: Attribute("The name by which it is found.", _NAME),
            "ensure": records.ENSURE,
            "target": Attribute(
                "The file, named after the type by default.",
                records.POSIX_PATH,
                default=f"/etc/nagios/{self.name}.cfg",
            ),
            "owner": Attribute("The file's owner.", records.TRIMMED_LINE),
            "group": Attribute("The file's group.", records.TRIMMED_LINE),
            "mode": Attribute("The file's mode.", checks.Check("an octal string", _mode)),
            "provider": records.only_provider("naginator"),
            **{name: Attribute(f"Nagios's `{name}`.", _VALUE) for name in self._directives},
        }

    def validate(self, resource: CheckedResource) -> None:
        records.settle_ensure(resource, self._directives)

    def provider(self, resource: CheckedResource) -> str:
        return "nagios"

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params = resource.params
        kept = ("ensure", "target", *(() if index.find("file", params["target"]) else _METADATA))
        return {
            **{name: params[name] for name in kept if name in params},
            "key": self.namevars[0],
            "name": params[self.namevars[0]],
            "directives": {
                name: None if params[name] in ("absent", "") else params[name]
                for name in self._directives
                if name in params
            },
        }


def _mode(value: Any) -> str | None:
    # A number has lost its base: 644 and 0644 cannot be told from 01204 and 420.
    octal = isinstance(value, str) and len(value) in (3, 4) and not value.strip("01234567")
    return value.zfill(4) if octal else None


TYPES = [NagiosObject(kind) for kind in _DIRECTIVES]
