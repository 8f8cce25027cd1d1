"""The `file_line` type. Its step has the attributes, with `match` and `after` translated.

On Windows, `code_page` takes the place of `encoding`.
"""

import codecs
import re
from collections.abc import Iterable
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import BadValueError, Check
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.patterns.dotnet import for_dotnet
from orchestrator.catalog.patterns.python import for_target
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.edited_files import settle_path
from orchestrator.language.values import Regexp

_PATTERN = Check("a regular expression, or one as a string", checks.text.normalise)
_RUBY_ENCODINGS = {"binary": "utf-8", "ascii-8bit": "utf-8", "utf-16": "utf-16-le"}
_CODE_PAGES = {
    "utf-8": 65001,
    "utf-16-le": 1200,
    "utf-16-be": 1201,
    "ascii": 20127,
    "koi8-r": 20866,
    "shift_jis": 932,
    "gbk": 936,
    "gb2312": 936,
    "big5": 950,
    "euc_jp": 51932,
    "euc_kr": 51949,
    **{f"iso8859-{part}": 28590 + part for part in (*range(1, 10), 13, 15)},
    **{f"cp{page}": page for page in (437, 850, 852, 866, 874, 932, 949, 950, *range(1250, 1259))},
}


def _encoding(value: Any) -> str | None:
    name = str(value).lower().removeprefix("bom|")
    try:
        name = codecs.lookup(_RUBY_ENCODINGS.get(name, name)).name
        "\n".encode(name)
    except (LookupError, ValueError):
        return None
    return name


class FileLine(ResourceType):
    """One line in a file that is otherwise left as it is.

    The file is edited in place if it has hard links, is mounted anywhere, or is in a directory that
    the user cannot write; so too with every type that edits a part of a file.

    The file is never created: the resource runs after the `file` at its path, and waits if
    something else in the run has yet to bring it. Line endings, a byte order mark and bytes that
    are not valid in the encoding are kept. On Windows, a file that is not valid UTF-8 is edited in
    the system's ANSI code page, and one that has no line ending yet gets CRLF; so too with
    `ini_setting` and `host`.

    In `match` and `after`, atomic groups, possessive quantifiers, subexpression calls, `\\G`,
    `\\K`, `\\R`, `\\X` and a look-behind of varying length are refused.

    ```puppet
    file { '/etc/app.conf': ensure => file }
    file_line { 'port':
      path  => '/etc/app.conf',
      line  => 'Port 2222',
      match => '^#?Port\\s',
    }
    ```
    """

    name = "file_line"
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute("Any name.", checks.text),
        "ensure": Attribute(
            "Whether the line is there.", checks.one_of("present", "absent"), "present"
        ),
        "path": Attribute("The file.", checks.absolute_path, required=True),
        "line": Attribute(
            "The whole line. Several lines are kept together as a block.", checks.text
        ),
        "match": Attribute("If `line` is missing, it replaces the line that matches.", _PATTERN),
        "after": Attribute(
            "A new line goes below the line that matches, or else at the end.", _PATTERN
        ),
        "multiple": Attribute(
            "Lets `match` or `after` act on several lines. Otherwise that is a failure.",
            checks.boolean,
        ),
        "match_for_absence": Attribute(
            "With `ensure => absent`, removes what `match` matches rather than `line`.",
            checks.boolean,
            False,
        ),
        "replace": Attribute(
            "If false, nothing is done when `match` matches a line.", checks.boolean, True
        ),
        "replace_all_matches_not_matching_line": Attribute(
            "Replaces what `match` matches even if `line` is in the file already.",
            checks.boolean,
            False,
        ),
        "append_on_no_match": Attribute(
            "If false, nothing is done when `match` matches no line.", checks.boolean, True
        ),
        "encoding": Attribute(
            "The file's encoding, unless it has a byte order mark.",
            Check("the name of an encoding, such as `iso-8859-1`", _encoding),
            "utf-8",
        ),
        "provider": Attribute("Has no effect: there is only one.", checks.one_of("ruby")),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        settle_path(resource)
        by_match = (
            params["ensure"] == "absent" and params["match_for_absence"] and "match" in params
        )
        if "line" in params:
            params["line"] = re.sub(r"\r*(\n|\Z)", r"\1", params["line"]).removesuffix("\n")
        elif not by_match:
            raise resource.error("'line' is required")
        for name in ("multiple", "replace"):
            if params["replace_all_matches_not_matching_line"] and params.get(name) is False:
                raise resource.error(
                    f"replace_all_matches_not_matching_line needs {name} to be true", name
                )
        translate = for_target
        if resource.platform == "windows":
            translate, encoding = for_dotnet, params.pop("encoding")
            if encoding not in _CODE_PAGES:
                problem = f"orch does not support the encoding '{encoding}' on Windows targets"
                raise resource.error(problem, "encoding")
            params["code_page"] = _CODE_PAGES[encoding]
        for name in ("match", "after"):
            # Checking has turned a literal into its text, with the slashes around it.
            if isinstance(given := resource.source.parameters.get(name), Regexp):
                params[name] = given.source
            try:
                if name in params:
                    params[name] = translate(params[name])
            except BadValueError as bad:
                raise resource.error(f"'{name}' {bad}", name) from None

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        return [index.find("file", resource.params["path"])]


TYPES = [FileLine()]
