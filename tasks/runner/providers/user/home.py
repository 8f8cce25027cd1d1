"""A user's home: what its removal would reach, and finishing what the shadow tools began in it."""

import contextlib
import os
import pwd
import re
import stat
from typing import List, Optional

from ...errors import Failure
from ...files.mounts import refuse_mounts_in
from ...files.paths import Place, locate
from ...files.store import text_of
from ...formats.account_files import records
from ...host import Host


def default_path(host: Host, name: str) -> str:
    return os.path.join(_setting(host, "/etc/default/useradd", "HOME") or "/home", name)


def is_anothers(account: pwd.struct_passwd) -> bool:
    """As /usr/games is. The shadow tools leave such a home alone."""
    return os.path.exists(account.pw_dir) and os.stat(account.pw_dir).st_uid != account.pw_uid


def check_removal(host: Host, account: pwd.struct_passwd, also_leaving: List[str]) -> None:
    """userdel asks neither whether others live in a home, nor what is mounted there."""
    if not os.path.isdir(account.pw_dir):
        return
    home = os.path.realpath(account.pw_dir)
    refuse_mounts_in(home)
    for name, row in records(host, "passwd").items():
        stays = name != account.pw_name and name not in also_leaving and os.path.isdir(row[5])
        if (
            stays
            and os.path.commonpath([home, os.path.realpath(os.path.join("/", row[5]))]) == home
        ):
            raise Failure(
                f"refusing to remove {account.pw_dir}: the user '{name}' has its home in "
                f"{row[5]}. Set `managehome => false` to remove only the account."
            )


def hand_over(account: pwd.struct_passwd, attribute: str, old: int) -> None:
    """Give the account's `uid` or `gid` to what still has the old one, as usermod does."""
    is_uid = attribute == "uid"
    ids = (account.pw_uid, -1) if is_uid else (-1, account.pw_gid)

    def give(place: Place, descend: bool) -> None:
        status = place.status()
        if status and descend and stat.S_ISDIR(status.st_mode):
            for name in _names(place):
                with place.child(name) as child:
                    give(child, True)
        if status and (status.st_uid if is_uid else status.st_gid) == old:
            os.chown(place.name, *ids, dir_fd=place.folder, follow_symlinks=False)

    owners = (account.pw_uid, old) if is_uid else (account.pw_uid,)
    if os.path.isdir(account.pw_dir) and os.stat(account.pw_dir).st_uid in owners:
        with locate(account.pw_dir) as home:
            give(home, True)
    if is_uid:
        mailbox = f"/var/mail/{account.pw_name}"
        with contextlib.suppress(FileNotFoundError), locate(mailbox, follow=False) as place:
            give(place, False)


def furnish(host: Host, account: pwd.struct_passwd) -> None:
    """Finish a new home: make it, and copy what it lacks of the skeleton."""
    umask = int(_setting(host, "/etc/login.defs", "UMASK") or "022", 8)
    mode = int(_setting(host, "/etc/login.defs", "HOME_MODE") or "0", 8) or 0o777 & ~umask
    os.makedirs(os.path.dirname(os.path.normpath(account.pw_dir)), exist_ok=True)
    with locate(account.pw_dir) as home:
        skeleton = _setting(host, "/etc/default/useradd", "SKEL") or "/etc/skel"
        _copy_folder(host, skeleton, home, account, mode)


def _copy_folder(
    host: Host, source: str, place: Place, account: pwd.struct_passwd, mode: int
) -> None:
    owner = (account.pw_uid, account.pw_gid)
    if place.status() is None:
        os.mkdir(place.name, 0o700, dir_fd=place.folder)
    folder = place.open(os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fchown(folder, *owner)
        os.fchmod(folder, mode)
    finally:
        os.close(folder)
    for name in os.listdir(source) if os.path.isdir(source) else ():
        path = os.path.join(source, name)
        model = os.lstat(path)
        mode = stat.S_IMODE(model.st_mode)
        with place.child(name) as child:
            found = child.status()
            if stat.S_ISDIR(model.st_mode):
                _copy_folder(host, path, child, account, mode)
            elif stat.S_ISLNK(model.st_mode) and not found:
                os.symlink(os.readlink(path), name, dir_fd=child.folder)
                os.chown(name, *owner, dir_fd=child.folder, follow_symlinks=False)
            elif stat.S_ISREG(model.st_mode) and _is_cut_short(found, model):
                content = host.files.read(path) or b""
                host.files.write(child, [content], uid=owner[0], gid=owner[1], mode=mode)


def _is_cut_short(copy: Optional[os.stat_result], model: os.stat_result) -> bool:
    return copy is None or (stat.S_ISREG(copy.st_mode) and copy.st_size < model.st_size)


def _names(place: Place) -> List[str]:
    folder = place.open(os.O_RDONLY | os.O_DIRECTORY)
    try:
        return os.listdir(folder)
    finally:
        os.close(folder)


def _setting(host: Host, path: str, name: str) -> Optional[str]:
    match = re.search(rf"^{name}[ \t=]+(\S+)", text_of(host.files.read(path)), re.MULTILINE)
    return match.group(1) if match else None
