from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType

_REASONS = checks.list_of(
    checks.one_of(
        *("reboot_required", "component_based_servicing", "windows_auto_update"),
        *("pending_file_rename_operations", "package_installer", "pending_computer_rename"),
        *("pending_dsc_reboot", "pending_ccm_reboot", "pending_domain_join"),
    )
)


class Reboot(ResourceType):
    """Reports that a reboot is needed. It reboots the host only under `--allow-reboot`.

    [Reboots](windows.md#reboots) says what becomes of the rest of the run. On Linux the module's
    own Ruby runs, and it too reboots only under that flag.

    ```puppet
    exec { 'rename':
      command  => 'Rename-Computer -NewName web1',
      unless   => 'if ($env:COMPUTERNAME -ne "web1") { exit 1 }',
      provider => powershell,
    }
    ~> reboot { 'after renaming': apply => finished }
    ```
    """

    name = "reboot"
    platforms = ("windows",)
    is_ruby_elsewhere = True
    attributes = {
        "name": Attribute("Any name.", checks.text),
        "when": Attribute(
            "Whether a refresh calls for the reboot, or Windows' own signs that one is pending.",
            checks.one_of("refreshed", "pending"),
            "refreshed",
        ),
        "apply": Attribute(
            "Whether the run stops here, or goes on to its end first.",
            checks.one_of("immediately", "finished"),
            "immediately",
        ),
        "onlyif": Attribute("With `pending`, the only signs that count.", _REASONS),
        "unless": Attribute(
            "With `pending`, signs that do not count.",
            checks.Check("as for `onlyif`", _REASONS.normalise),
        ),
        "message": Attribute(
            "What users and the event log are told, up to the 512 characters that Windows takes.",
            checks.matching("a string of 1 to 8000 characters", r"[^\0]{1,8000}"),
            "Rebooting to finish a change",
        ),
        "timeout": Attribute(
            "Seconds from the end of the run to the reboot. orch takes at least 5, to report.",
            checks.matching("a whole number", r"[0-9]{1,8}"),
            "60",
        ),
        "provider": Attribute("The module's name for it.", checks.one_of("windows")),
    }

    def validate(self, resource: CheckedResource) -> None:
        for name in ("onlyif", "unless"):
            if resource.params.get(name) == []:
                raise resource.error(f"'{name}' must name at least one sign", name)
        if {"onlyif", "unless"} <= resource.params.keys():
            raise resource.error("it cannot have both 'onlyif' and 'unless'", "unless")

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return True


TYPES = [Reboot()]
