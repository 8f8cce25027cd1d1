"""Finding a Puppet or OpenVox on this host, by its files alone: starting Ruby to ask is slow."""

import os
import re
from typing import Iterator, List, Optional

_ALL_IN_ONE = "/opt/puppetlabs/puppet"
_PREFIXES = (_ALL_IN_ONE, "/usr", "/usr/local")
# Under a prefix: the vendors' packages, Debian's, Fedora's, SUSE's and Arch's.
_LIBRARIES = (
    "lib*/ruby/vendor_ruby",
    "share/ruby/vendor_ruby",
    "lib*/ruby/vendor_ruby/[0-9]*",
    "lib*/ruby/site_ruby/[0-9]*",
)
_GEMS = (
    "lib*/ruby/vendor_gems/gems",
    "lib*/ruby/gems/*/gems",
    "share/rubygems-integration/*/gems",
    "share/gems/gems",
)
# Where `gem install` puts them for the system's Ruby.
_SYSTEM_GEMS = ("/var/lib/gems/*/gems", "/usr/local/share/gems/gems")
_VERSION = re.compile(r"""^\s*PUPPETVERSION\s*=\s*['"](\d+(?:\.\d+)+)""", re.MULTILINE)
_FOR_OTHER_RUBIES = ("GEM_HOME", "GEM_PATH", "RUBYLIB", "LD_LIBRARY_PATH")
OLDEST = 7


class Installed:
    def __init__(self, ruby: str, library: str, product: str, version: str) -> None:
        self.ruby = ruby
        self.library = library  # the folder of puppet.rb
        self.product = product
        self.version = version
        self._prefix = _prefix_of(ruby)

    @property
    def is_too_old(self) -> bool:
        return int(self.version.split(".")[0]) < OLDEST

    @property
    def argv(self) -> List[str]:
        """The vendors' Ruby must not get what a login has set up for another, as with rvm."""
        is_own = self._prefix == os.path.realpath(_ALL_IN_ONE)
        unset = [f"-u{name}" for name in _FOR_OTHER_RUBIES if is_own and name in os.environ]
        return [*(["/usr/bin/env", *unset] if unset else []), self.ruby, "--disable=rubyopt"]

    @property
    def module_folders(self) -> List[str]:
        places = (f"{self._prefix}/vendor_modules", f"{self._prefix}/share/puppet/vendor_modules")
        return [place for place in places if os.path.isdir(place)]

    def has(self, feature: str) -> bool:
        """Whether `require` would find it."""
        return any(_libraries_with(self._prefix, f"{feature}.rb"))


def find_installed() -> Optional[Installed]:
    """The first that is new enough, or else one that is too old."""
    found = None
    for prefix in _PREFIXES:
        ruby = _ruby_of(prefix)
        if ruby is None:
            continue
        for library in _libraries_with(_prefix_of(ruby), "puppet/version.rb"):
            text = text_of(f"{library}/puppet/version.rb")
            version = _VERSION.search(text)
            if version:
                product = "OpenVox" if "openvox" in text.lower() else "Puppet"
                found = Installed(ruby, library, product, version.group(1))
                if not found.is_too_old:
                    return found
    return found


def _ruby_of(prefix: str) -> Optional[str]:
    """The Ruby that runs the `puppet` command there."""
    command = os.path.join(prefix, "bin/puppet")
    if not os.path.isfile(command):
        return None
    named = re.match(r"#!\s*(/\S*/ruby[^\s/]*)", text_of(command))
    candidates = [named.group(1)] if named else [f"{prefix}/bin/ruby", "/usr/bin/ruby"]
    return next((path for path in candidates if os.access(path, os.X_OK)), None)


def _prefix_of(ruby: str) -> str:
    return os.path.dirname(os.path.dirname(os.path.realpath(ruby)))


def _libraries_with(prefix: str, file: str) -> Iterator[str]:
    """In the order in which Ruby looks: its own folders, then the newest gem."""
    import glob

    prefix = glob.escape(prefix)
    gem_folders = [f"{prefix}/{pattern}" for pattern in _GEMS]
    gem_folders += _SYSTEM_GEMS if prefix == "/usr" else ()
    own = [f"{prefix}/{pattern}" for pattern in _LIBRARIES]
    for patterns in own, [f"{folder}/*/lib" for folder in gem_folders]:
        paths = [path for pattern in patterns for path in glob.glob(f"{pattern}/{file}")]
        libraries = [path[: -len(file) - 1] for path in paths]
        yield from sorted(libraries, key=_gem_version, reverse=True)


def _gem_version(library: str) -> List[int]:
    return [int(part) for part in re.findall(r"\d+", library.split("/")[-2])]


def text_of(path: str) -> str:
    """The start of a file, or nothing if it cannot be read."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(1 << 16)
    except OSError:
        return ""
