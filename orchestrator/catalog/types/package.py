import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import windows_installers
from orchestrator.catalog.types.chocolatey import ChocolateyPackage
from orchestrator.platforms import Platform

_PIP = ("pip", "pip2", "pip3")
_GEM = ("gem", "puppet_gem")
PROVIDERS = ("dnf", "dnfmodule", "yum", "rpm", "zypper", "apt", "dpkg", *_PIP, *_GEM)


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
    *("present", "latest", "absent", "purged", "disabled"),
    installed="present",
    true="present",
    false="absent",
)
_VERSION = checks.matching(
    "a version",
    r"(?!held$)[\w*][\w.:+~^*!-]*"
    r"|(([<>]=?|[!~=]?=|~>) *\w[\w.:+~^*!-]*(, *| +)?)+",
)


def _choices(value: Any) -> Any:
    """Several versions, or one value of any kind in an array."""
    items = checks.flatten(value) if isinstance(value, list) else []
    if len(items) == 1:
        return checks.either(_STATE, _VERSION).normalise(items[0])
    is_versions = items and not any(map(_STATE.normalise, items))
    return checks.list_of(_VERSION).normalise(items) if is_versions else None


_WITHOUT_EFFECT = (
    *("adminfile", "allowcdrom", "package_settings"),
    *("category", "description", "instance", "platform", "root", "status", "vendor"),
)


class Package(ResourceType):
    """Installs, upgrades or removes a package.

    `latest` is decided at the resource's turn, from metadata refreshed in this run. A repository
    that cannot be reached fails it if that one had the package when it last answered, or if no
    other has it; otherwise it is passed over with a warning. The result is read back from the
    package database. Another process's lock is waited for: 300 seconds, or
    `ORCH_PACKAGE_LOCK_TIMEOUT` in the target's environment.

    Each change is rehearsed first. The packages that it removes besides its own are reported as
    `other_packages`, in a preview too. Removing the SSH server, sudo or a shell that orch's login
    needs is refused without `--allow-lockout`.

    A transaction that has begun finishes without the connection, and the next run waits for it as
    for a lock. One that was killed on the host is completed at its resource's next turn; an
    interrupted dpkg also before any other package is changed.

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
    An installer that failed or was cut short runs again, even if it had registered its program.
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
    variants = (ChocolateyPackage(_OPTIONS, _WITHOUT_EFFECT),)
    auditable = ("ensure",)
    platforms = ("posix", "windows")
    namevars = ("name", "provider", "command")
    attributes = {
        "name": Attribute(
            "The package: `name`, or `name.arch` (RPM), `name:arch` (Debian), `name[extra]` (pip).",
            checks.matching("a package's name", r"[^-\s\0][^\n\r\0]*"),
        ),
        "ensure": Attribute(
            "A version may leave out its epoch and release, and may be a pattern (`1.2.*`) or "
            "bounds (`>=1.2 <2`); pip also takes `~=`, `!=` and commas, and gem `~>`. Of several "
            "versions only the first counts, as in Puppet. With dnf and yum `absent` fails if "
            "other packages need this one, and `purged` removes them too. apt and zypper remove "
            "them in both cases, and apt's `purged` also removes configuration files. apt's "
            "`latest` follows the host's pins. With `dnfmodule` it is a stream, or `disabled`.",
            checks.either(_STATE, _VERSION, checks.Check("an array of versions", _choices)),
            default="present",
            on_windows=windows_installers.ENSURE,
        ),
        "provider": Attribute(
            "The package manager; by default the system's own. `yum` is dnf where dnf replaced it. "
            "On Windows there is also [`chocolatey`](#package-with-chocolatey).",
            checks.one_of(*PROVIDERS),
            on_windows=checks.one_of("windows"),
        ),
        "source": Attribute(
            "A package file to install, in place of the repositories. apt and dpkg take only a "
            "path. pip also takes a URL such as `git+https://host/repo@tag`, and gem that "
            "of a server. Windows needs one to install, and fetches it only then.",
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
            "The pip or gem to use, such as a virtual environment's. It may arrive in the same "
            "run. By default it is the provider's name on the `PATH`; `pip` falls back to `pip3`, "
            "and `puppet_gem` is the agent's.",
            checks.absolute_path,
            platforms=("posix",),
        ),
        "mark": Attribute(
            "Holds or releases a package, with apt and dpkg. A hold stops other upgrades, not "
            "this resource's `ensure`. Without `mark`, a hold stays as it is. Other package "
            "managers hold nothing, and warn.",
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
        "enable_only": Attribute(
            "Whether `dnfmodule` only enables the stream, and installs no profile.",
            checks.boolean,
        ),
        "flavor": Attribute(
            "The profile that `dnfmodule` installs.",
            checks.matching("a profile's name", r"\w[\w.+-]*"),
        ),
        **{
            name: Attribute("Accepted, and without effect.", checks.anything)
            for name in _WITHOUT_EFFECT
        },
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return name.lower() if platform == "windows" else name

    def validate(self, resource: CheckedResource) -> None:
        for name in _WITHOUT_EFFECT:
            resource.params.pop(name, None)
        if resource.platform == "windows":
            windows_installers.check_installer(resource)
            return
        params = resource.params
        if params.get("source", "").startswith("file://"):
            params["source"] = unquote(urlsplit(params["source"]).path)
        provider = params.get("provider")
        if isinstance(params["ensure"], list):
            # Puppet's providers give their verdict at the first version.
            params["ensure"] = params["ensure"][0]
        if params.get("mark") == "hold" and params["ensure"] in ("absent", "purged"):
            raise resource.error(f"a package that is {params['ensure']} cannot be held", "mark")
        if params["ensure"] == "disabled" and provider != "dnfmodule":
            raise resource.error("`disabled` needs `provider => dnfmodule`", "ensure")
        if params.get("flavor") and (params.get("enable_only") or params["ensure"] == "disabled"):
            raise resource.error(
                "`flavor` goes with neither `enable_only` nor `disabled`", "flavor"
            )
        for name, form, takers in (
            ("ensure", r"~>", _GEM),
            ("ensure", r"[~=]=|^[<>=].*\*", _PIP),
            ("ensure", r"!=|,", _PIP + _GEM),
            ("source", r"^\w+\+", _PIP),
        ):
            if provider not in takers and re.search(form, params.get(name, "")):
                raise resource.error(f"this `{name}` needs `provider => {takers[0]}`", name)

    def is_refreshable(self, resource: CheckedResource) -> bool:
        wanted = resource.params["ensure"] not in ("absent", "purged")
        is_module = resource.params.get("provider") == "dnfmodule"
        return wanted and not is_module and bool(resource.params["reinstall_on_refresh"])

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        paths = (resource.params.get(name, "") for name in ("source", "responsefile", "command"))
        return [index.find("file", path) for path in paths if checks.absolute_path.normalise(path)]

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        if resource.platform == "windows":
            return windows_installers.installer_step(resource, payload)
        return resource.params


TYPES = [Package()]
