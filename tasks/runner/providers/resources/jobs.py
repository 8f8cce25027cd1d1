"""The jobs in every user's crontab, with or without a name."""

import os
from typing import Iterator, Optional, Set

from ... import accounts
from ...errors import Unusable
from ...formats.records import Fields
from ...provider import Change
from .. import cron
from . import Purge


class Jobs(Purge):
    def removals(self) -> Iterator[Optional[Change]]:
        for user in sorted(_owners()) if self.host.commands.find("crontab") else ():
            try:
                accounts.user(user)
            except Unusable:
                continue  # Cron does not run what a removed user has left.
            text = cron.read_crontab(self.host, user)
            for name in dict.fromkeys(cron.names_in(text)):
                if name not in self.managed:
                    yield self.removal(cron.provider, name, user=user)
            yield from self._unnamed(user, text)

    def _unnamed(self, user: str, text: str) -> Iterator[Optional[Change]]:
        taken = {
            job.span
            for params in self.resource["jobs"]
            if _is_for(params, user)
            for job in cron.editor_for(params).jobs(text)
        }
        jobs = cron.unnamed_jobs(text)
        # A removal takes all copies of a job, so a copy of one that is managed stays.
        seen = [job.fields for job in jobs if job.span in taken]
        for job in jobs:
            if job.fields not in seen:
                seen.append(job.fields)
                # Its command is not for the report, and no marker can hold the name.
                line = text.count("\n", 0, job.span[0]) + 1
                title = f"line {line} of {user}'s crontab"
                yield self.removal(cron.provider, title, name="\n", user=user, **job.fields)


def _owners() -> Set[str]:
    owners = {accounts.user_name(os.geteuid())}
    for spool in filter(os.path.isdir, cron.SPOOLS) if os.geteuid() == 0 else ():
        owners.update(each.name for each in os.scandir(spool) if each.is_file())
    return owners


def _is_for(params: Fields, user: str) -> bool:
    owner = str(params.get("user", os.geteuid()))
    return (accounts.user_name(int(owner)) if owner.isdigit() else owner) == user


provider = Jobs
