"""Users and groups by name or number. One that is missing may still be created in this run."""

import grp
import pwd
from typing import Union

from .errors import Unusable


def user(name: Union[str, int]) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(int(name)) if str(name).isdigit() else pwd.getpwnam(str(name))
    except KeyError:
        raise Unusable(f"the user '{name}' does not exist") from None


def uid_of(name: Union[str, int]) -> int:
    return int(name) if str(name).isdigit() else user(name).pw_uid


def gid_of(name: Union[str, int]) -> int:
    try:
        return int(name) if str(name).isdigit() else grp.getgrnam(str(name)).gr_gid
    except KeyError:
        raise Unusable(f"the group '{name}' does not exist") from None


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)
