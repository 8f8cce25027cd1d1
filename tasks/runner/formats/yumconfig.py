"""Where yum and dnf keep the definitions of their repositories."""

import fnmatch
import glob
import os
import re
from typing import List, Optional, Tuple

from ..files.store import FileStore
from ..files.textfile import decoded
from .ini import IniFile

MAIN_FILES = ("/etc/dnf/dnf.conf", "/etc/yum.conf")
DEFAULT_FOLDERS = ("/etc/yum.repos.d", "/etc/yum/repos.d", "/etc/distro.repos.d")
# dnf 5 only. A file in the second hides the vendor's of the same name.
OVERRIDE_FOLDERS = ("/usr/share/dnf5/repos.override.d", "/etc/dnf/repos.override.d")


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


def folder_for_new_files(files: FileStore) -> str:
    folders = repository_folders(files)
    # Of those that `reposdir` names, Puppet takes the last.
    ranked = folders if folders == list(DEFAULT_FOLDERS) else folders[::-1]
    return next(filter(os.path.isdir, ranked), folders[0])


def overrides(files: FileStore, repository: str) -> List[Tuple[str, str]]:
    """The file and the section of each override that applies to it. Later ones win."""
    paths = (path for folder in OVERRIDE_FOLDERS for path in glob.glob(f"{folder}/*.repo"))
    return [
        (path, section)
        for _, path in sorted({os.path.basename(path): path for path in paths}.items())
        for section in re.findall(r"^\[(.+)\]", decoded(files.read(path)), re.MULTILINE)
        if fnmatch.fnmatchcase(repository, section)
    ]
