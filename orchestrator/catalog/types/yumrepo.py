import posixpath
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType

_SCHEME = r"(?i:file|https?|ftp|s3):"


def _words(check: checks.Check, joiner: str) -> checks.Check:
    """A string, which may have several lines, or an array of strings."""

    def normalise(value: Any) -> str | None:
        items = checks.list_of(checks.text).normalise(value)
        if items is None:
            return None
        lines = [line.strip() for line in joiner.join(items).splitlines() if line.strip()]
        result: str | None = check.normalise("\n".join(lines))
        return result

    return checks.Check(check.accepts, normalise)


_BOOLEAN = checks.matching(
    "`true`, `false`, `1`, `0`, `yes` or `no`", r"(?i:true|false|[01]|yes|no)"
)
_NUMBER = checks.matching("a whole number", r"[0-9]+")
_URL = checks.matching("a URL", rf"{_SCHEME}\S+")
_URLS = _words(checks.matching("one or more URLs", rf"({_SCHEME}\S+(\s+{_SCHEME}\S+)*)?"), "\n")
_PACKAGES = _words(checks.matching("package names or patterns", r"[^\0]*"), " ")
_DURATION = checks.matching("a time such as `90`, `6h` or `never`", r"[0-9]+[dhms]?|never|-1")
_RATE = checks.matching("a rate such as `500k`", r"[0-9]+(\.[0-9]+)?[kMG%]?")
_PROXY = checks.matching("a URL, `_none_` or empty", r"(\w+://\S+|_none_)?")

_SETTINGS = {
    "descr": ("A description: the file's `name` setting.", checks.line),
    "baseurl": ("Where the repository is.", _URLS),
    "mirrorlist": ("A list of mirrors.", _URL),
    "metalink": ("A metalink that names mirrors.", _URL),
    "enabled": ("Whether it is used.", _BOOLEAN),
    "gpgcheck": ("Whether packages' signatures are checked.", _BOOLEAN),
    "repo_gpgcheck": ("Whether the metadata's signature is checked.", _BOOLEAN),
    "payload_gpgcheck": ("Whether the signature of packages' payload is checked.", _BOOLEAN),
    "gpgkey": ("The keys that sign it.", _URLS),
    "gpgcakey": ("The key that signs those keys.", _URL),
    "exclude": ("Packages to hide.", _PACKAGES),
    "includepkgs": ("The only packages to offer.", _PACKAGES),
    "include": ("A file of further settings.", _URL),
    "priority": ("Lower numbers win.", checks.matching("an integer", r"-?[0-9]+")),
    "cost": ("Among equal packages, the cheapest repository is used.", _NUMBER),
    "protect": ("Whether the protectbase plugin guards its packages.", _BOOLEAN),
    "module_hotfixes": ("Whether its packages escape module filtering.", _BOOLEAN),
    "enablegroups": ("Whether its package groups are used.", _BOOLEAN),
    "assumeyes": ("Whether questions are answered with yes.", _BOOLEAN),
    "skip_if_unavailable": ("Whether to go on without it when it is down.", _BOOLEAN),
    "metadata_expire": ("How long metadata is cached.", _DURATION),
    "mirrorlist_expire": ("How long the list of mirrors is cached.", _DURATION),
    "http_caching": ("What proxies may cache.", checks.one_of("packages", "all", "none")),
    "failovermethod": ("How a mirror is chosen.", checks.one_of("roundrobin", "priority")),
    "keepalive": ("Whether connections are kept open.", _BOOLEAN),
    "retries": ("How often a download is tried.", _NUMBER),
    "timeout": ("Seconds to wait for a connection.", _NUMBER),
    "minrate": ("The slowest acceptable download.", _RATE),
    "throttle": ("The fastest download, or a share of `bandwidth`.", _RATE),
    "bandwidth": ("The bandwidth that is available.", _RATE),
    "deltarpm_percentage": ("The largest delta to use, against its package.", _NUMBER),
    "deltarpm_metadata_percentage": ("The largest delta metadata to fetch.", _NUMBER),
    "proxy": ("The proxy to use.", _PROXY),
    "proxy_username": ("The user at the proxy.", checks.line),
    "proxy_password": ("The password at the proxy. It is never shown.", checks.line),
    "username": ("The user at the repository.", checks.line),
    "password": ("The password at the repository. It is never shown.", checks.line),
    "s3_enabled": ("Whether it is reached through S3.", _BOOLEAN),
    "sslverify": ("Whether the server's certificate is checked.", _BOOLEAN),
    "sslcacert": ("The certificate authorities to trust.", checks.line),
    "sslclientcert": ("The certificate to present.", checks.line),
    "sslclientkey": ("That certificate's key.", checks.line),
}
_MAIN_FILES = ("/etc/yum.conf", "/etc/dnf/dnf.conf")
_ABSENT = checks.one_of("absent")


class Yumrepo(ResourceType):
    """A repository of yum or dnf.

    Its section is edited in whichever file holds it; comments, other sections and settings that
    are not named stay. The value `absent` removes a setting.

    With dnf 5, a setting in `/etc/dnf/repos.override.d` wins over the repository's own, so one that
    disagrees is removed. If it is for a pattern of repositories, or is the vendor's, the resource
    fails and names the file.

    ```puppet
    yumrepo { 'internal':
      descr    => 'Internal packages',
      baseurl  => 'https://packages.example.com/el/$releasever/$basearch',
      gpgcheck => true,
      exclude  => absent,
    }
    ```
    """

    name = "yumrepo"
    attributes = {
        "name": Attribute(
            "The repository's id.",
            checks.matching("a repository id other than `main`", r"(?!main$)[\w:$+@][\w.:$+@-]*"),
        ),
        "ensure": Attribute(
            "`present` if any setting is given. A file that `absent` leaves empty is removed.",
            checks.one_of("present", "absent"),
        ),
        "target": Attribute(
            "The file that holds it, to which it is moved from any other. `.repo` is added if it "
            "is missing, and a file outside yum's `reposdir` means its name in that folder. By "
            "default a new repository gets `NAME.repo`.",
            checks.either(_ABSENT, checks.matching("a file's name or path", r"[^\n\0]*[^/\n\0]")),
        ),
        "provider": Attribute("There is only one.", checks.one_of("inifile")),
        **{
            name: Attribute(doc, checks.either(_ABSENT, check))
            for name, (doc, check) in _SETTINGS.items()
        },
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if params.keys() & _SETTINGS.keys():
            params.setdefault("ensure", "present")
        if params.get("target") == "absent":
            del params["target"]
        if "target" in params and not params["target"].endswith((".repo", *_MAIN_FILES)):
            params["target"] += ".repo"
        passwords = {params.get("password"), params.get("proxy_password")}
        resource.secrets.update(str(word) for word in passwords - {None, "", "absent"})

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params = resource.params
        given = {name: check for name, (_, check) in _SETTINGS.items() if name in params}
        return {
            **{name: value for name, value in params.items() if name not in given},
            "settings": {
                "name" if name == "descr" else name: _written(params[name], check)
                for name, check in given.items()
            },
            "booleans": [name for name, check in given.items() if check is _BOOLEAN],
            "lists": [name for name, check in given.items() if check in (_URLS, _PACKAGES)],
        }

    def claimed_paths(self, resource: CheckedResource) -> list[str]:
        name = posixpath.basename(resource.params.get("target", f"{resource.params['name']}.repo"))
        return [*super().claimed_paths(resource), f"/etc/yum.repos.d/{name}"]


def _written(value: str, check: checks.Check) -> str | None:
    if value == "absent":
        return None
    return value.capitalize() if check is _BOOLEAN else value.strip()


TYPES = [Yumrepo()]
