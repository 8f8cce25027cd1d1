"""The attributes of `file`. Types that write whole files can share them."""

from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import Check
from orchestrator.catalog.spec import Attribute

DIGESTS = ("sha256", "sha224", "sha384", "sha512", "sha1", "md5")

_CLAUSE = r"[ugoa]*([-+=][rwxXstugo]*)+"
_MODE = checks.matching("", rf"0?[0-7]{{1,4}}|{_CLAUSE}(,{_CLAUSE})*")
_NAME = checks.matching("a name or a number", r"[^\n\0]+")
_PATH = checks.matching("a path", r"[^\0]+")
_LABEL_PART = checks.matching("a name in the policy", r"[\w.-]+")


def _mode(value: Any) -> str | None:
    # A number is refused: whether 644 or 0644 was written can no longer be told.
    written: str | None = _MODE.normalise(value) if isinstance(value, str) else None
    return f"{int(written, 8):04o}" if written and written.isdigit() else written


def _backup(value: Any) -> bool | str | None:
    written = _PATH.normalise(next(iter(checks.flatten(value)), None))
    if written is None or "/" in written:
        return None
    if written.startswith("."):
        return str(written)
    meanings: dict[str, bool | str] = {"false": False, "true": ".puppet-bak"}
    return meanings.get(written, True)


def _patterns(value: Any) -> list[str] | None:
    patterns = [] if value is False else checks.list_of(checks.text).normalise(value)
    return None if patterns is None else [pattern.replace("[^", "[!") for pattern in patterns]


def _content(value: Any) -> str | bytes | None:
    return value if isinstance(value, str | bytes) else None


def _or_alone_in_array(check: Check) -> Check:
    """Puppet's properties take an array too. One that holds a single value means that value."""

    def normalise(value: Any) -> Any:
        return check.normalise(value[0] if isinstance(value, list) and len(value) == 1 else value)

    return Check(check.accepts, normalise)


ATTRIBUTES = {
    "path": Attribute("Where the file is.", checks.absolute_path),
    "ensure": Attribute(
        "What is at the path. `present` accepts anything that exists, and otherwise makes a file. "
        "A path makes a link to it. It follows from `content`, `source` or `target`; with none of "
        "these, only the permissions of what exists are managed.",
        _or_alone_in_array(
            Check("`file`, `present`, `directory`, `link`, `absent` or a path", _PATH.normalise)
        ),
    ),
    "content": Attribute(
        "The file's whole content.", _or_alone_in_array(Check("a string or a `Binary`", _content))
    ),
    "source": Attribute(
        "What to copy: `puppet:///modules/NAME/PATH`, a path or `file:` URL on the target, or an "
        "`http(s)` URL that the target fetches. Of several, the first that exists is used.",
        checks.list_of(Check("a URL or an absolute path", _PATH.normalise)),
    ),
    "target": Attribute("What a link points to.", _or_alone_in_array(_PATH)),
    "owner": Attribute("The owner. Of several, any will do.", checks.list_of(_NAME)),
    "group": Attribute("The group. Of several, any will do.", checks.list_of(_NAME)),
    "mode": Attribute(
        "The permissions. With a numeric mode, a directory is searchable wherever it is readable.",
        _or_alone_in_array(Check("a string such as `'0644'` or `'u=rw,go=r'`", _mode)),
    ),
    "replace": Attribute(
        "If false, what exists keeps its kind and content; only its permissions are managed.",
        checks.boolean,
        True,
    ),
    "force": Attribute(
        "Allows a directory to be removed, replaced or purged.", checks.boolean, False
    ),
    "links": Attribute(
        "Whether a symlink, at the path or in a source, stands for itself or for its target.",
        checks.one_of("manage", "follow"),
        "manage",
    ),
    "recurse": Attribute(
        "Manages what a directory holds, except what other `file` resources manage. `remote` "
        "looks only at what the source has.",
        checks.either(checks.boolean, checks.one_of("remote")),
        False,
    ),
    "recurselimit": Attribute("How many levels `recurse` descends.", checks.whole_number),
    "max_files": Attribute(
        "Fails, changing nothing, if `recurse` meets more entries. 0 and -1 set no limit.",
        checks.integer,
        0,
    ),
    "purge": Attribute(
        "With `recurse => true`, removes what is not in the source and no resource manages or "
        "edits. Directories stay unless `force` is set.",
        checks.boolean,
        False,
    ),
    "ignore": Attribute(
        "Names that `recurse` neither copies, changes nor purges.",
        Check("a glob pattern, or an array of these", _patterns),
    ),
    "sourceselect": Attribute(
        "`all` merges all source directories; the first that has a name wins.",
        checks.one_of("first", "all"),
        "first",
    ),
    "source_permissions": Attribute(
        "Whether the source's owner, group and mode serve where the resource sets none.",
        checks.one_of("ignore", "use", "use_when_creating"),
        "ignore",
        on_windows=checks.one_of("ignore"),
    ),
    "checksum": Attribute(
        "The algorithm of `checksum_value`. Content is otherwise compared by SHA-256, except that "
        "`mtime` and `ctime` trust a web server's `Last-Modified`.",
        checks.one_of(*DIGESTS, "sha256lite", "sha1lite", "md5lite", "mtime", "ctime", "none"),
        "sha256",
    ),
    "checksum_value": Attribute(
        "A file with this checksum is left alone, and new content without it is refused.",
        checks.matching("hexadecimal digits", r"[0-9a-fA-F]+"),
    ),
    "backup": Attribute(
        "Old content goes to the target's backup store, unless this is `false`. A suffix such as "
        "`.bak` (`true` means `.puppet-bak`) also keeps a copy beside the file or directory. The "
        "name of a filebucket means the store, even beyond `--backup-limit`.",
        Check("`true`, `false`, a suffix that begins with a dot, or a name", _backup),
    ),
    "validate_cmd": Attribute(
        "A shell command that must accept new content, with `%` for the staged file's path.",
        checks.matching("a command", r"\s*[^\s\0][^\0]*"),
    ),
    "staging_location": Attribute(
        "The directory in which `validate_cmd` finds new content. The file's own by default.",
        checks.absolute_path,
        platforms=("posix",),
    ),
    "validate_replacement": Attribute(
        "What stands for the path in `validate_cmd`.", checks.matching("a string", r".+"), "%"
    ),
    "show_diff": Attribute(
        "If false, no diff, hash or validator's output shows the content.", checks.boolean, True
    ),
    "seluser": Attribute(
        "The SELinux user, where SELinux is on.", _LABEL_PART, platforms=("posix",)
    ),
    "selrole": Attribute(
        "The SELinux role, where SELinux is on.", _LABEL_PART, platforms=("posix",)
    ),
    "seltype": Attribute(
        "The SELinux type, where SELinux is on.", _LABEL_PART, platforms=("posix",)
    ),
    "selrange": Attribute(
        "The SELinux range, where SELinux is on.",
        checks.matching("a range", r"[\w.,:-]+"),
        platforms=("posix",),
    ),
    "selinux_ignore_defaults": Attribute(
        "If true, the parts of the label that are not set are left alone rather than given the "
        "policy's default for the path.",
        checks.boolean,
        False,
        platforms=("posix",),
    ),
    "provider": Attribute("The target's system decides.", checks.one_of("posix", "windows")),
}
