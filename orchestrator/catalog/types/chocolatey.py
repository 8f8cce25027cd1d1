"""`package` with the provider that the module puppetlabs-chocolatey adds."""

from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.language.compiled import Resource
from orchestrator.platforms import Platform

_VERSION = r"[0-9]+(\.[0-9]+)*(-[\w.-]+)?"
_BOUND = rf"([<>]=?|=) *{_VERSION}"
_ENSURE = checks.either(
    checks.one_of(
        "present", "latest", "absent", installed="present", true="present", false="absent"
    ),
    checks.matching(
        "a version, or bounds such as `>=1.2 <2`", rf"{_VERSION}|{_BOUND}( +{_BOUND})?"
    ),
)
_SETTINGS = checks.Check("a hash", lambda value: value if isinstance(value, dict) else None)
_IGNORED = Attribute("Ignored, as the module does.", checks.anything)


class ChocolateyPackage(ResourceType):
    """A `package` with `provider => chocolatey`. It waits for `choco.exe` if the run installs that.

    The result is read back from Chocolatey's list, and an installer's 3010 or 1641 is reported as a
    reboot needed. `Sensitive` values stay out of orch's output, but are on choco's command line.

    ```puppet
    package { 'git':
      ensure          => '>=2.45 <3',
      provider        => chocolatey,
      install_options => ['--params', '/NoShellIntegration'],
    }
    ```
    """

    name = "package"
    heading = "package with Chocolatey"
    platforms = ("windows",)
    namevars = ("name", "provider")

    def __init__(self, options: checks.Check, without_effect: tuple[str, ...]) -> None:
        ignored = ("allow_virtual", "install_only", "reinstall_on_refresh", "configfiles")
        self.attributes = {
            "name": Attribute(
                "The package's id, in any letter case. Only the first word counts.",
                checks.matching("a package's id", r"\w[\w.+-]*( [^\n\r\0]*)?"),
            ),
            "ensure": Attribute(
                "Going back to an older version needs `--allow-downgrade` in `install_options`.",
                _ENSURE,
                "present",
            ),
            "provider": Attribute("Chocolatey 0.10.4 or later.", checks.one_of("chocolatey")),
            "source": Attribute(
                "A feed's URL or name, or a folder, in place of the configured sources.",
                checks.matching("a string of one line", r"[^-\n\r\0][^\n\r\0]*"),
            ),
            "install_options": Attribute(
                "More arguments for installing and upgrading. As in Puppet, one with a space is "
                "quoted, and any other is passed as it is, with its own quotes.",
                options,
            ),
            "uninstall_options": Attribute("More arguments for removing.", options),
            "mark": Attribute(
                "Pins or unpins it. A pin stops other upgrades, not this resource's `ensure`. "
                "Without `mark`, a pin stays as it is.",
                checks.one_of("hold", "none"),
            ),
            "package_settings": Attribute(
                "`log_output` and `verbose` put choco's output and its arguments in the report.",
                _SETTINGS,
            ),
            **{
                name: _IGNORED for name in (*ignored, *without_effect) if name != "package_settings"
            },
        }

    def serves(self, resource: Resource, platform: Platform) -> bool:
        return platform == "windows" and resource.parameters.get("provider") == "chocolatey"

    def canonical_name(self, name: str, platform: Platform) -> str:
        return name.lower()

    def validate(self, resource: CheckedResource) -> None:
        params: dict[str, Any] = resource.params
        for name, attribute in self.attributes.items():
            if attribute is _IGNORED:
                params.pop(name, None)
        if params.get("mark") == "hold" and params["ensure"] == "absent":
            raise resource.error("a package that is absent cannot be held", "mark")

    def provider(self, resource: CheckedResource) -> str:
        return "chocolatey"
