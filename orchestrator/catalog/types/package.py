from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, Declared, ResourceType

PROVIDERS = ("dnf", "yum", "rpm")


def _options(value: Any) -> list[str] | None:
    words: list[Any] = []
    for item in checks.flatten(value):
        if isinstance(item, dict):
            settings = {key: checks.line.normalise(setting) for key, setting in item.items()}
            words += [None if text is None else f"{key}={text}" for key, text in settings.items()]
        else:
            words.append(checks.line.normalise(item))
    return None if None in words else words


_OPTIONS = checks.Check("an array of strings and hashes", _options)
_STATE = checks.one_of(
    "present", "latest", "absent", "purged", installed="present", true="present", false="absent"
)
_VERSION = checks.matching(
    "a version", r"(?!held$|disabled$)[\w*][\w.:+~^*!-]*|(([<>]=?|=) *\w[\w.:+~^-]* *)+"
)


class Package(ResourceType):
    """Installs, upgrades or removes a package.

    `latest` is decided at the resource's turn, from metadata refreshed in this run, and fails if
    an enabled repository cannot be reached. The result is read back from the package database.
    Another process's lock is waited for: 300 seconds, or `ORCH_PACKAGE_LOCK_TIMEOUT` in the
    target's environment.

    ```puppet
    package { 'nginx':
      ensure          => latest,
      install_options => [{ '--enablerepo' => 'epel' }],
    }
    ```
    """

    name = "package"
    namevars = ("name", "provider")
    attributes = {
        "name": Attribute(
            "The package, as `name` or `name.arch`.",
            checks.matching("a package's name", r"[^-\s\0][^\n\r\0]*"),
        ),
        "ensure": Attribute(
            "A version may leave out its epoch and release, and may be a pattern (`1.2.*`) or "
            "bounds (`>=1.2 <2`). On RPM systems `absent` fails if other packages need this one, "
            "and `purged` removes them too.",
            checks.either(_STATE, _VERSION),
            default="present",
        ),
        "provider": Attribute(
            "The package manager; by default the system's own. `yum` is dnf where dnf replaced it.",
            checks.one_of(*PROVIDERS),
        ),
        "source": Attribute(
            "A package file to install, in place of the repositories.",
            checks.either(
                checks.absolute_path,
                checks.matching("an http, https, ftp or file URL", r"(https?|ftp|file)://\S+"),
            ),
        ),
        "install_options": Attribute(
            "More arguments for installing. A hash gives `key=value`.", _OPTIONS
        ),
        "uninstall_options": Attribute("More arguments for removing.", _OPTIONS),
        "allow_virtual": Attribute(
            "Whether a package that provides the name counts as it, for removal too.",
            checks.boolean,
            default=True,
        ),
        "install_only": Attribute(
            "Whether versions are installed side by side, as kernels are.",
            checks.boolean,
            default=False,
        ),
        "reinstall_on_refresh": Attribute(
            "A refresh never reinstalls a package.", checks.one_of("false")
        ),
    }
    unsupported = {
        **dict.fromkeys(
            ["category", "description", "instance", "platform", "root", "status", "vendor"],
            "It only describes a package; remove it.",
        ),
        **dict.fromkeys(
            [
                "adminfile",
                "allowcdrom",
                "command",
                "configfiles",
                "enable_only",
                "flavor",
                "mark",
                "package_settings",
                "responsefile",
            ],
            "It belongs to a package manager that orch does not drive.",
        ),
    }

    def validate(self, resource: Declared) -> None:
        params = resource.params
        if params.get("source", "").startswith("file://"):
            params["source"] = unquote(urlsplit(params["source"]).path)

    def runs_after(self, resource: Declared, index: ResourceIndex) -> Iterable[Declared | None]:
        source = resource.params.get("source", "")
        return [index.find("file", source)] if source.startswith("/") else []


TYPES = [Package()]
