import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, Declared, Platform, ResourceType
from orchestrator.catalog.types import windows_installers

_DEBIAN = ("apt", "dpkg")
_PIP = ("pip", "pip2", "pip3")
PROVIDERS = ("dnf", "yum", "rpm", "zypper", *_DEBIAN, *_PIP)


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
_ONLY_FALSE = checks.one_of(false=False)
_STATE = checks.one_of(
    "present", "latest", "absent", "purged", installed="present", true="present", false="absent"
)
_VERSION = checks.matching(
    "a version",
    r"(?!held$|disabled$)[\w*][\w.:+~^*!-]*"
    r"|(([<>]=?|[!~=]?=) *\w[\w.:+~^*!-]*(, *| +)?)+",
)


class Package(ResourceType):
    """Installs, upgrades or removes a package.

    `latest` is decided at the resource's turn, from metadata refreshed in this run, and fails if
    an enabled repository cannot be reached. The result is read back from the package database.
    Another process's lock is waited for: 300 seconds, or `ORCH_PACKAGE_LOCK_TIMEOUT` in the
    target's environment.

    Repositories are refreshed before the first package that needs them, and again after anything
    may have changed them. A preview fetches metadata into a scratch folder, and defers a `latest`
    that depends on a previewed change. No package manager gets to ask a question.

    ```puppet
    package { 'nginx':
      ensure          => latest,
      install_options => [{ '--enablerepo' => 'epel' }],
    }

    package { 'requests':
      ensure   => '>=2.31, <3',
      provider => pip,
      command  => '/opt/app/venv/bin/pip',
    }
    ```

    On Windows the name is the one in Programs and Features, in any letter case, or an MSI's product
    code. An MSI runs silently; an exe needs its own options for that, or it waits for a click that
    never comes. Exit codes 3010 and 1641 are reported as a reboot needed, and orch starts none.
    Another installation in progress (1618) is waited for like a lock. `absent` removes every match.
    `Sensitive` options stay out of orch's output, but are on the installer's command line.

    ```puppet
    package { 'Example Agent':
      ensure          => '2.4.1',
      source          => 'puppet:///modules/example/agent-2.4.1.msi',
      install_options => [{ 'INSTALLDIR' => 'C:\\Program Files\\Example' }],
    }
    ```
    """

    name = "package"
    platforms = ("posix", "windows")
    namevars = ("name", "provider", "command")
    attributes = {
        "name": Attribute(
            "The package: `name`, or `name.arch` (RPM), `name:arch` (Debian), `name[extra]` (pip).",
            checks.matching("a package's name", r"[^-\s\0][^\n\r\0]*"),
        ),
        "ensure": Attribute(
            "A version may leave out its epoch and release, and may be a pattern (`1.2.*`) or "
            "bounds (`>=1.2 <2`); pip also takes `~=`, `!=` and commas. On RPM systems `absent` "
            "fails if other packages need this one, and `purged` removes them too. apt removes "
            "them in both cases, and `purged` also removes configuration files. apt's `latest` "
            "follows the host's pins.",
            checks.either(_STATE, _VERSION),
            default="present",
            on_windows=windows_installers.ENSURE,
        ),
        "provider": Attribute(
            "The package manager; by default the system's own. `yum` is dnf where dnf replaced it.",
            checks.one_of(*PROVIDERS),
            on_windows=checks.one_of("windows"),
        ),
        "source": Attribute(
            "A package file to install, in place of the repositories. apt and dpkg take only a "
            "path. pip also takes a URL such as `git+https://host/repo@tag`. Windows needs "
            "one to install, and fetches it only then.",
            checks.either(
                checks.absolute_path,
                checks.matching(
                    "an http, https, ftp or file URL",
                    r"(https?|ftp|file|(git|hg|svn|bzr)\+\w+)://\S+",
                ),
            ),
            on_windows=windows_installers.SOURCE,
        ),
        "install_options": Attribute(
            "More arguments for installing. A hash gives `key=value`. On Windows what has spaces "
            'is quoted, for an MSI as `KEY="a value"`.',
            _OPTIONS,
            on_windows=windows_installers.OPTIONS,
        ),
        "uninstall_options": Attribute(
            "More arguments for removing. Without any, an exe's quiet uninstall command is used if "
            "it has registered one.",
            _OPTIONS,
            on_windows=windows_installers.OPTIONS,
        ),
        "allow_virtual": Attribute(
            "Whether a package that provides the name counts as it, for removal too. By default "
            "it does on RPM systems; with apt it does only for `present` and `latest`, and only "
            "if no real package has the name.",
            checks.boolean,
            on_windows=_ONLY_FALSE,
        ),
        "install_only": Attribute(
            "Whether versions are installed side by side, as kernels are.",
            checks.boolean,
            default=False,
            on_windows=_ONLY_FALSE,
        ),
        "reinstall_on_refresh": Attribute(
            "Whether a refresh installs the installed version again.",
            checks.boolean,
            default=False,
            on_windows=_ONLY_FALSE,
        ),
        "command": Attribute(
            "The pip to use, such as a virtual environment's. It may arrive in the same run. By "
            "default it is the provider's name on the `PATH`; `pip` falls back to `pip3`.",
            checks.absolute_path,
            platforms=("posix",),
        ),
        "mark": Attribute(
            "Holds or releases a package, with apt and dpkg. A hold stops other upgrades, not "
            "this resource's `ensure`. Without `mark`, a hold stays as it is.",
            checks.one_of("hold", "none"),
            platforms=("posix",),
        ),
        "configfiles": Attribute(
            "Whether apt and dpkg `keep` edited configuration files, as they do by default, or "
            "`replace` them when a new version brings others.",
            checks.one_of("keep", "replace"),
            platforms=("posix",),
        ),
        "responsefile": Attribute(
            "A file of debconf answers on the target, loaded before apt or dpkg changes the "
            "package. A missing file gives a warning.",
            checks.absolute_path,
            platforms=("posix",),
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
                "enable_only",
                "flavor",
                "package_settings",
            ],
            "It belongs to a package manager that orch does not drive.",
        ),
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return name.lower() if platform == "windows" else name

    def validate(self, resource: Declared) -> None:
        if resource.platform == "windows":
            windows_installers.check_installer(resource)
            return
        params = resource.params
        if params.get("source", "").startswith("file://"):
            params["source"] = unquote(urlsplit(params["source"]).path)
        provider = params.get("provider")
        if params.get("mark") == "hold" and params["ensure"] in ("absent", "purged"):
            raise resource.error(f"a package that is {params['ensure']} cannot be held", "mark")
        for name, harmless in (("mark", "none"), ("configfiles", "keep"), ("responsefile", None)):
            if params.get(name, harmless) != harmless and provider not in (None, *_DEBIAN):
                raise resource.error(f"`{name}` is for apt and dpkg, not {provider}", name)
        if provider not in _PIP:
            for name, is_for_pip in (
                ("command", "command" in params),
                ("ensure", re.search(r"[!~=]=|,|^[<>=].*\*", params["ensure"])),
                ("source", re.match(r"\w+\+", params.get("source", ""))),
            ):
                if is_for_pip:
                    raise resource.error(f"this `{name}` needs `provider => pip`", name)

    def is_refreshable(self, resource: Declared) -> bool:
        wanted = resource.params["ensure"] not in ("absent", "purged")
        return wanted and bool(resource.params["reinstall_on_refresh"])

    def runs_after(self, resource: Declared, index: ResourceIndex) -> Iterable[Declared | None]:
        paths = (resource.params.get(name, "") for name in ("source", "responsefile", "command"))
        return [index.find("file", path) for path in paths if checks.absolute_path.normalise(path)]

    def to_step(self, resource: Declared, index: ResourceIndex, payload: Payload) -> dict[str, Any]:
        if resource.platform == "windows":
            return windows_installers.installer_step(resource, payload)
        return resource.params


TYPES = [Package()]
