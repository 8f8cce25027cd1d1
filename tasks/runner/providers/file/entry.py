"""Bringing one path to its state: its kind, its content or target, and its permissions."""

import contextlib
import hashlib
import os
import re
from typing import Callable, Generator, Iterator, List, Optional

from ...errors import Failure
from ...files import diffs, staging
from ...files.paths import Place, locate
from ...host import Host
from ...provider import Change, Outcome, Resource
from .found import Found, digest, kind_of
from .permissions import Permissions
from .removal import Remover
from .sources import FileSource


def _short(sha256: str) -> str:
    return "{sha256}" + sha256[:12]


class Entries:
    """Compares paths with one resource: its own path, and those below it if it recurses."""

    def __init__(self, resource: Resource, host: Host) -> None:
        self._resource = resource
        self._host = host
        self._secret = bool(resource.sensitive) or resource.get("show_diff") is False
        self.remover = Remover(resource, host)

    def outcome(self, found: Found, ensure: Optional[str]) -> str:
        """The kind of thing that will be at the path."""
        if found.status is None:
            return "file" if ensure == "present" else ensure or "absent"
        if ensure is None or ensure == "present" or not self._resource.get("replace", True):
            return found.kind
        return ensure

    def changes(
        self, found: Found, ensure: Optional[str], source: Optional[FileSource]
    ) -> List[Change]:
        kind = self.outcome(found, ensure)
        if kind != found.kind and not self._may_remove(found, kind):
            return []
        if kind == "absent":
            return [self.removal(found)] if found.status else []
        if source is not None and source.kind != kind:
            if ensure == "present":
                self._resource.log(
                    f"{found.path} is a {kind}, so its content is not managed", "warning"
                )
            source = None
        permissions = Permissions(self._resource, self._host, found, kind, source)
        if kind != found.kind:
            return [self._creation(found, kind, source or FileSource(), permissions)]
        changes = []
        if source is not None and self._resource.get("replace", True):
            if kind == "file" and not self._has_content(found, source):
                changes.append(self._new_content(found, source, permissions))
            elif kind == "link" and found.target() != source.target:
                relink = self._maker(found, kind, source, permissions)
                change = Change("target", relink, found.target(), source.target, path=found.path)
                change.outcomes = [permissions.outcome(source)]
                changes.append(change)
        return changes + permissions.changes()

    def removal(self, found: Found) -> Change:
        def apply() -> None:
            with found.place() as place:
                self._check_unchanged(place, found)
                self.remover.remove(place)

        gone = Outcome(found.path, "absent")
        return Change("ensure", apply, found.kind, "absent", path=found.path, outcomes=[gone])

    def _may_remove(self, found: Found, kind: str) -> bool:
        if found.kind == "device":
            raise Failure(f"refusing to remove {found.path}: it is a device")
        if found.kind != "directory":
            return True
        if self._resource.get("force"):
            self.remover.check_mounts(found.path)
            return True
        message = f"{found.path} is a directory, and only `force => true` removes one"
        if kind != "absent":
            raise Failure(message)
        self._resource.log(message, "warning")
        return False

    def _check_unchanged(self, place: Place, found: Found) -> None:
        if kind_of(place.status()) not in (found.kind, "absent"):
            raise Failure(f"{found.path} was replaced during the run")

    def _has_content(self, found: Found, source: FileSource) -> bool:
        # A file that had the `checksum_value` would not have been given a source.
        return "checksum_value" not in self._resource.params and source.matches(found)

    def _creation(
        self, found: Found, kind: str, source: FileSource, permissions: Permissions
    ) -> Change:
        after = f"link to {source.target}" if kind == "link" else kind
        diff = self._differ(found, source) if kind == "file" else None
        apply = self._maker(found, kind, source, permissions)
        change = Change("ensure", apply, found.kind, after, diff=diff, path=found.path)
        change.outcomes = [permissions.outcome(source)]
        return change

    def _new_content(self, found: Found, source: FileSource, permissions: Permissions) -> Change:
        apply = self._maker(found, "file", source, permissions)
        change = Change("content", apply, diff=self._differ(found, source), path=found.path)
        change.outcomes = [permissions.outcome(source)]
        # The hash of a short secret gives it away.
        after = None if self._secret else source.sha256()
        if after is None:
            change.note = "replaced"
        else:
            change.before, change.after = _short(digest(found.chunks())), _short(after)
        return change

    def _differ(self, found: Found, source: FileSource) -> Callable[[], str]:
        def diff() -> str:
            is_file = found.kind == "file"
            if max(found.size if is_file else 0, source.size or 0) > diffs.LARGEST_DIFFED:
                return diffs.TOO_LARGE
            new = bytearray()
            for chunk in source.chunks():
                new += chunk
                if len(new) > diffs.LARGEST_DIFFED:
                    return diffs.TOO_LARGE
            return diffs.unified(
                found.path, b"".join(found.chunks()) if is_file else None, bytes(new)
            )

        return diff

    def _maker(
        self, found: Found, kind: str, source: FileSource, permissions: Permissions
    ) -> Callable[[], None]:
        validator = re.match(r"\s*(/[\w./+-]+)\s", self._resource.get("validate_cmd", ""))
        if kind == "file" and validator and not self._resource.noop:
            self._host.commands.require(validator.group(1))

        def apply() -> None:
            with found.place() as place:
                self._check_unchanged(place, found)
                if kind == "file":
                    self._write(place, source, permissions)
                elif kind == "link":
                    self._link(place, source.target, permissions)
                else:
                    self._directory(place, permissions)

        return apply

    def _make_way(self, place: Place) -> None:
        """Once the new thing is ready. A rename replaces anything but a directory."""
        if kind_of(place.status()) == "directory":
            self.remover.remove(place)
        else:
            self.remover.back_up(place)

    def _directory(self, place: Place, permissions: Permissions) -> None:
        def make(new: Place) -> None:
            os.mkdir(new.name, 0o777 if permissions.mode is None else 0o700, dir_fd=new.folder)
            permissions.give(new)

        self.remover.remove(place)
        # A rerun would not give these to a directory that it finds. Others are not staged, as
        # some file systems, cgroup's among them, cannot rename one.
        is_symbolic = not self._resource.get("mode", "0").isdigit()
        if is_symbolic or self._resource.get("source_permissions") == "use_when_creating":
            self._stage(place, make)
        else:
            make(place)

    def _link(self, place: Place, target: str, permissions: Permissions) -> None:
        def make(new: Place) -> None:
            os.symlink(target, new.name, dir_fd=new.folder)
            permissions.give(new)

        self._stage(place, make)

    def _stage(self, place: Place, make: Callable[[Place], None]) -> None:
        staging.discard_staged(place)
        try:
            with staging.staged_place(place) as staged:
                make(staged)
            self._make_way(place)
            staging.rename_staged(place)
        finally:
            staging.discard_staged(place)

    def _write(self, place: Place, source: FileSource, permissions: Permissions) -> None:
        validates = "validate_cmd" in self._resource.params
        folder = self._resource.get("staging_location") if validates else None

        def approve(staged: Place) -> None:
            permissions.give(staged)
            if validates and not folder:
                self._validate(staged.path)
            self._make_way(place)

        chunks = self._verified(source)
        self._host.files.write(
            place,
            self._validated_in(folder, chunks, permissions) if folder else chunks,
            uid=permissions.uid,
            gid=permissions.gid,
            mode=permissions.mode,
            validate=approve,
            backup=False,
        )

    def _validated_in(
        self, folder: str, chunks: Generator[bytes, None, None], permissions: Permissions
    ) -> Iterator[bytes]:
        """The content is copied from there, so the folder may be on another file system."""
        # The folder may be shared, and a staged file takes after what has its name.
        path = os.path.join(folder, os.urandom(8).hex())
        given = permissions.uid, permissions.gid, permissions.mode or 0o600
        with contextlib.ExitStack() as stack:
            stack.callback(chunks.close)
            stage = stack.enter_context(locate(path))
            content = stack.enter_context(staging.staged(stage, chunks, *given))
            self._validate(stack.enter_context(staging.staged_place(stage)).path)
            yield from staging.read_chunks(content)

    def _verified(self, source: FileSource) -> Generator[bytes, None, None]:
        wanted = self._resource.get("checksum_value")
        if wanted is None:
            yield from source.chunks()
            return
        running = hashlib.new(self._resource["checksum"])
        for chunk in source.chunks():
            running.update(chunk)
            yield chunk
        if running.hexdigest() != wanted:
            actual = "" if self._secret else f": its {running.name} is {running.hexdigest()}"
            raise Failure("the new content does not have the `checksum_value`" + actual)

    def _validate(self, path: str) -> None:
        import shlex

        token = re.escape(self._resource.get("validate_replacement", "%"))
        quoted = shlex.quote(path)
        # Quotes that the manifest put around the token would undo those around the path.
        pattern = token if quoted == path else f"\"{token}\"|'{token}'|{token}"
        command = re.sub(pattern, lambda _: quoted, self._resource["validate_cmd"])
        done = self._host.commands.run(
            ["/bin/sh", "-c", command], check=False, merge_stderr=True, timeout=300
        )
        if done.code:
            # A validator quotes the lines that it dislikes.
            said = "[output redacted]" if self._secret else done.stdout.strip()[-4000:]
            raise Failure(
                f"validate_cmd refused the new content (exit {done.code})" + (said and f": {said}")
            )
