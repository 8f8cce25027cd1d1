"""The reboots that the reboot module has asked for, noted in /run, which a boot empties."""

import contextlib
import hashlib
import os

from ..provider import Resource


def _note(resource: Resource) -> str:
    digest = hashlib.sha256(resource.title.encode("utf-8", "surrogatepass")).hexdigest()
    return f"/run/orch-reboot-needed.{digest[:16]}"


def is_needed(resource: Resource) -> bool:
    return resource.type == "reboot" and os.path.exists(_note(resource))


def note_needed(resource: Resource) -> None:
    # A user who cannot write there cannot reboot the host either.
    with contextlib.suppress(OSError):
        os.close(os.open(_note(resource), os.O_CREAT | os.O_WRONLY, 0o644))


def report(resource: Resource, is_rebooting: bool) -> None:
    if not (is_rebooting or resource.reboot):
        advice = "the host needs a reboot: reboot it, or run again with --allow-reboot"
        resource.log(advice, "warning")
    resource.reboot = {"reboot_required": True, "rebooting": is_rebooting}
