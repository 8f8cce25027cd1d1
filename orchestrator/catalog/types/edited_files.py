"""What the types that edit part of a file have in common."""

from orchestrator.catalog.spec import CheckedResource
from orchestrator.catalog.types import windows_files
from orchestrator.catalog.types.file import normal_path


def settle_path(resource: CheckedResource) -> None:
    """Normalise `path`, which must be absolute on the target's own system."""
    path = resource.params["path"]
    is_posix = path.startswith("/") and not (resource.platform == "windows" and path[1:2] == "/")
    if is_posix != (resource.platform == "posix"):
        raise resource.error("path must be an absolute path on this target's system", "path")
    resource.params["path"] = normal_path(path, resource.platform)
    if resource.platform == "windows":
        windows_files.check_path(resource)
