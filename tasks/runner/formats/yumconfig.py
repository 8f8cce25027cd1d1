"""Where yum and dnf keep the definitions of their repositories."""

import glob
import os
from typing import List, Optional

from ..files.store import FileStore
from ..files.textfile import decoded
from .ini import IniFile

MAIN_FILES = ("/etc/dnf/dnf.conf", "/etc/yum.conf")
DEFAULT_FOLDERS = ("/etc/yum.repos.d", "/etc/yum/repos.d", "/etc/distro.repos.d")


def parse(data: Optional[bytes]) -> IniFile:
    return IniFile(decoded(data), multiline=True)


def repository_folders(files: FileStore) -> List[str]:
    for path in MAIN_FILES:
        chosen = files.parsed(path, parse).get("main", "reposdir")
        if chosen:
            return [os.path.join("/", name) for name in chosen.replace(",", " ").split()]
    return list(DEFAULT_FOLDERS)


def repository_files(files: FileStore) -> List[str]:
    """Every file that can define a repository, once each however it is linked."""
    paths = list(MAIN_FILES)
    for folder in repository_folders(files):
        paths += sorted(glob.glob(os.path.join(glob.escape(folder), "*.repo")))
    return list({os.path.realpath(path): path for path in paths if os.path.isfile(path)}.values())
