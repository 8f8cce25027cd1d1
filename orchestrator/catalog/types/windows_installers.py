"""What a `package` takes on Windows, where it is an installer and not a name in a repository."""

import re
from typing import Any
from urllib.parse import unquote

from orchestrator.catalog import checks
from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import CheckedResource

_URL = re.compile(r"https?://[^/\s][^\n\r\0]*", re.IGNORECASE)
_INSTALLER = re.compile(r'(puppet://|[a-z]:[/\\]|[/\\]{2})[^"\n\r\0]*\.(msi|exe)', re.IGNORECASE)
_REBOOTS = re.compile(r'[/-](force|prompt)restart|REBOOT="?F\w*"?', re.IGNORECASE)


def _source(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    source = value.strip('"')
    if match := re.fullmatch(r"(?i)file:(?://(?:localhost)?)?/([a-z]:.*)|file:(//.*)", source):
        source = unquote(match[1] or match[2])
    return source if _URL.fullmatch(source) or _INSTALLER.fullmatch(source) else None


def _options(value: Any) -> list[dict[str, str]] | None:
    """A hash's keys stay apart from its values, since only the value may be quoted."""
    options: list[dict[str, Any]] = []
    for item in checks.flatten(value):
        if isinstance(item, dict):
            options += [
                {"name": _NAME.normalise(name), "value": checks.line.normalise(setting)}
                for name, setting in item.items()
            ]
        else:
            options.append({"value": checks.line.normalise(item)})
    return None if any(None in option.values() for option in options) else options


_NAME = checks.matching("an option's name", r'[^\s"\0]+')
OPTIONS = checks.Check("an array of strings and hashes", _options)
SOURCE = checks.Check(
    "an http or https URL, or an `.msi` or `.exe` at an absolute path, UNC path or `puppet:` URL",
    _source,
)
ENSURE = checks.either(
    checks.one_of("present", "absent", installed="present", true="present", false="absent"),
    checks.matching("an exact version", r"(?!(latest|purged|held|disabled)$)\w[^*<>\n\r\0]*"),
)


def check_installer(resource: CheckedResource) -> None:
    for name in ("install_options", "uninstall_options"):
        for option in resource.params.get(name, ()):
            if _REBOOTS.fullmatch("=".join(option.values())):
                raise resource.error(
                    f"'{name}' asks for a reboot, which only a `reboot` resource may start", name
                )
        if name in resource.sensitive:
            # An installer's log shows the value of Sensitive('KEY=value') without its key.
            words = (option["value"] for option in resource.params[name] if "name" not in option)
            secret = [word for word in words if word in resource.secrets]
            resource.secrets.update(word.partition("=")[2].strip('"') for word in secret)


def installer_step(resource: CheckedResource, payload: Payload) -> dict[str, Any]:
    step = dict(resource.params)
    source = step.pop("source", None)
    if source is None or step["ensure"] == "absent":
        return step
    if _URL.fullmatch(source):
        return step | {"source": {"url": source}}
    if not source.lower().startswith("puppet:"):
        return step | {"source": {"path": source.replace("/", "\\")}}
    try:
        path = payload.module_file(source)
        if path is None:
            raise resource.error(
                "its source was not found" + ("" if resource.sensitive else f" at {source}"),
                "source",
                hint="puppet:///modules/NAME/PATH is NAME/files/PATH on the module path.",
            )
        return step | {"source": {"content": payload.add(path), "name": path.name}}
    except BadValueError as error:
        raise resource.error(f"source {error}", "source") from None
    except OSError as error:
        problem = f"cannot read the source {error.filename}: {error.strerror}"
        raise resource.error(problem, "source") from None
