"""Copying files to and from targets."""

import posixpath
import shutil
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

from orchestrator.actions.transfer.download import Download
from orchestrator.actions.transfer.upload import Upload
from orchestrator.language.values import Sensitive
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.controller import FILE_ERROR, file_errors, require_source
from orchestrator.plans.functions.steps import PlanStep, catchable, step_function
from orchestrator.plans.objects import ResultSetValue
from orchestrator.plans.preview import Unprepared


@step_function("upload_file", "String[1]", "String[1]")
def upload_file(step: PlanStep, source: str, destination: str) -> ResultSetValue:
    step.accept()
    step.foreseen = lambda _: {"path": destination}
    if step.runtime.preview and step.runtime.preview.text_of(source) is not None:
        return step.run(Unprepared(Upload.name, source), source)
    with catchable():
        path = require_source(step.site, source)
        contents_only = source.endswith("/.")
        action = Upload(path, destination, contents_only=contents_only, into_any_folder=True)
    return step.run(action, source)


@step_function("write_file", "Variant[String, Sensitive[String]]", "String[1]")
def write_file(step: PlanStep, content: Any, destination: str) -> ResultSetValue:
    step.accept()
    step.foreseen = lambda _: {"path": destination}
    text = content.value if isinstance(content, Sensitive) else content
    with tempfile.NamedTemporaryFile(prefix="orch-") as file:
        with file_errors("write", file.name), catchable():
            file.write(text.encode())
            file.flush()
            action = Upload(
                Path(file.name), destination, keep_modes=not isinstance(content, Sensitive)
            )
        action.object = destination
        return step.run(action, destination)


@step_function("download_file", "String[1]", "String[1]")
def download_file(step: PlanStep, source: str, destination: str) -> ResultSetValue:
    step.accept()
    downloads = (step.runtime.project.directory / "downloads").resolve()
    folder = downloads / destination
    # It is about to be emptied, so neither its name nor a link may lead elsewhere.
    with file_errors("empty", folder):
        odd = destination.startswith("/") or {".", ".."} & set(destination.split("/"))
        if odd or folder.resolve() != folder:
            raise PlanError(
                f"The destination '{destination}' must be a folder within {downloads}, "
                "given as a relative path without '.', '..' or links",
                FILE_ERROR,
            )
        with catchable():
            action = Download(source, folder)
        if step.runtime.preview:
            step.runtime.preview.downloads.append(folder)
            name = posixpath.basename(source.replace("\\", "/").rstrip("/"))
            step.foreseen = lambda it: {"path": str(folder / quote(it.name, safe="") / name)}
        elif step.targets and folder.exists():
            shutil.rmtree(folder)
    return step.run(action, source)
