"""A change as the report gives it, without what must stay private."""

import contextlib
import os
from typing import Any, Dict, List, Optional, Set

from .errors import Failure
from .host import Host
from .privacy import SecretPlaces, is_closed_to_others
from .provider import Change, Resource

REDACTED = "[redacted]"
OLD_SIDE_HIDDEN = "(old content is hidden; --show-sensitive shows it)\n"
# These types' new lines come from the catalog. Any other may build them from the old ones.
_NEW_LINES_ARE_KNOWN = ("file", "concat_file", "file_line", "ini_setting")
_WHOLE_FILE_TYPES = ("file", "concat_file")
# What these were before says nothing of a file's content.
_NOT_CONTENT = {
    *("ensure", "mode", "owner", "group", "target", "type", "seluser", "selrole", "seltype"),
    *("selrange", "minute", "hour", "monthday", "month", "weekday", "special"),
}


class Describer:
    def __init__(self, host: Host, request: Dict[str, Any], places: SecretPlaces) -> None:
        self._host = host
        self._show_diff: bool = request["diff"]
        self._show_sensitive: bool = request["show_sensitive"]
        # The files that this catalog keeps a secret in.
        self._private_paths: List[str] = request["private_paths"]
        self.places = places
        self._secret_attributes = {
            _attribute_key(step, name)
            for step in request["steps"]
            if not (step.get("noop") or step.get("secret_title") or step.get("type") == "exec")
            for name in step.get("sensitive", ())
        }
        if not request["noop"]:
            # Also where Puppet or an earlier orch wrote the secret, so that nothing changes now.
            # If it cannot be stored, the first change that writes a secret fails.
            with contextlib.suppress(Failure):
                self._record_secret_places()

    def describe(self, resource: Resource, change: Change) -> Dict[str, Any]:
        """Call before any of the resource's changes is made, since one may open the file up."""
        is_secret = change.attribute in resource.sensitive and not self._show_sensitive
        description: Dict[str, Any] = {"attribute": change.attribute}
        for field in ("before", "after", "note"):
            value = getattr(change, field)
            if value is not None:
                description[field] = REDACTED if is_secret else value
        if "before" in description and self._hides_before(resource, change):
            description["before"] = REDACTED
        if change.resource is not None:
            description["resource"] = change.resource
        if change.path is not None:
            description["path"] = change.path
        if self._show_diff and change.diff is not None:
            if resource.get("show_diff") is False or self._holds_secret(resource, change.path):
                description["diff"] = "[diff redacted]\n"
            elif self._was_secret(change.path) or self._is_closed(resource, change):
                description["diff"] = _new_side(change.diff(), resource.type)
            else:
                description["diff"] = change.diff()
        return description

    def before_making(self, resource: Resource) -> None:
        if resource.sensitive:
            self._record_secret_places()

    def after_making(self, resource: Resource, change: Change) -> None:
        """A secret that has been replaced whole need not be hidden from now on."""
        key = _attribute_key(vars(resource), change.attribute)
        paths = []
        is_replaced = resource.type in _WHOLE_FILE_TYPES and change.attribute in (
            "content",
            "ensure",
        )
        if is_replaced and change.path and self.places.paths:
            paths = [
                path for path in [os.path.realpath(change.path)] if path not in self._private()
            ]
        self.places.forget(paths, [] if key in self._secret_attributes else [key])

    def _record_secret_places(self) -> None:
        self.places.add(self._private(), self._secret_attributes)

    def _private(self) -> Set[str]:
        paths = (os.path.expanduser(path) for path in self._private_paths)
        return self._host.cached("private paths", lambda: set(map(os.path.realpath, paths)))

    def _holds_secret(self, resource: Resource, path: Optional[str]) -> bool:
        if self._show_sensitive:
            return False
        return bool(resource.sensitive or (path and os.path.realpath(path) in self._private()))

    def _was_secret(self, path: Optional[str]) -> bool:
        if self._show_sensitive or not (path and self.places.paths):
            return False
        return os.path.realpath(path) in self.places.paths

    def _is_closed(self, resource: Resource, change: Change) -> bool:
        # A crontab is read through a program, and only its owner and root may do that.
        is_crontab = resource.type == "cron"
        return not self._show_sensitive and (is_crontab or is_closed_to_others(change.path))

    def _hides_before(self, resource: Resource, change: Change) -> bool:
        if self._show_sensitive:
            return False
        if _attribute_key(vars(resource), change.attribute) in self.places.attributes:
            return True
        if change.attribute in _NOT_CONTENT:
            return False
        # A whole file's `before` is a hash, which gives away only a secret that can be guessed.
        is_closed = resource.type not in _WHOLE_FILE_TYPES and self._is_closed(resource, change)
        return is_closed or self._was_secret(change.path)


def _attribute_key(resource: Dict[str, Any], attribute: str) -> str:
    return f"{resource['type'].capitalize()}[{resource['title']}].{attribute}"


def _new_side(diff: str, type_name: str) -> str:
    """A unified diff with only the lines that it adds."""
    if not diff.startswith("--- "):
        return diff if diff.startswith("(") else OLD_SIDE_HIDDEN
    lines = diff.split("\n")
    header, body = lines[:2], lines[2:]
    # A last line that only gains its line feed is removed and added again.
    removed = {line[1:].rstrip("\r") for line in body if line.startswith("-")}
    added = [
        line
        for line in body
        if line.startswith("@@") or (line.startswith("+") and line[1:].rstrip("\r") not in removed)
    ]
    shown = header + added if type_name in _NEW_LINES_ARE_KNOWN else []
    return "".join(line + "\n" for line in shown) + OLD_SIDE_HIDDEN
