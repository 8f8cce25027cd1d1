"""Upgrading an agent on Linux. The work is done by tasks/upgrade/*.sh; this reads their account."""

import re
from collections import defaultdict

import trio

from orchestrator.actions.upgrade.linux_host import examine
from orchestrator.actions.upgrade.linux_scripts import Messages, upgrade_script
from orchestrator.actions.upgrade.linux_settings import shell_settings
from orchestrator.actions.upgrade.profile import Linux
from orchestrator.actions.upgrade.record import Agent, Outcome, Record
from orchestrator.actions.upgrade.request import UpgradeRequest
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Visit
from orchestrator.secrecy import Secrets

_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")
_SOURCE_FILES = (".repo", ".list", ".sources")


async def upgrade(visit: Visit, request: UpgradeRequest, linux: Linux) -> None:
    host = await examine(visit.shell, request, linux)
    settings = shell_settings(request, linux, host)
    account = _Account(Record(visit), request, str(settings["repo_url"]))
    if not request.noop:
        visit.may_change()
    with trio.CancelScope() as installing:
        async with visit.shell.start(upgrade_script(host.manager, settings)) as process:
            messages = Messages(process)
            async for kind, text in messages:
                if kind == "installing" and not account.began_install:
                    installing.relative_deadline = request.install_timeout
                account.take(kind, text)
                if kind == "end":
                    await process.send(b"received\n")
            await process.wait()
    if installing.cancelled_caught:
        raise OrchError(
            f"The install is still going after {request.install_timeout:g} s. "
            "Run the same command again to pick up its result",
            kind="orch/upgrade-timeout",
        )
    if account.changed_nothing:
        visit.changed_nothing()
    account.close(messages.stderr)


class _Account:
    def __init__(self, record: Record, request: UpgradeRequest, url: str) -> None:
        self._record = record
        self._noop = request.noop
        self._secrets = Secrets(request.secrets)
        self._url = self._clean(url)
        self._said: defaultdict[str, list[str]] = defaultdict(list)
        self._seen: set[tuple[str, str]] = set()

    @property
    def began_install(self) -> bool:
        return "installing" in self._said

    @property
    def changed_nothing(self) -> bool:
        """Only an account that has come to its end can tell."""
        said = self._said
        refused_at_once = said["error"] and not said["before"]
        return bool(said["end"] or refused_at_once) and not (self.began_install or said["altered"])

    def take(self, kind: str, text: str) -> None:
        text = self._clean(text)
        is_new = (kind, text) not in self._seen
        self._seen.add((kind, text))
        self._said[kind].append(text)
        match kind:
            case "before":
                self._record.before(_agent(text))
                # Until here it was about what an earlier upgrade had left.
                self._said.pop("undone", None)
            case "after":
                self._record.after(_agent(text))
            case "target" if wanted := _agent(text):
                self._record.wanted(wanted)
            case "notice":
                self._record.progress(text)
            case "installing" if "resumed" not in self._said:
                self._record.progress(f"Installing {text}")
            case "warning" if is_new:
                self._record.warn(text)
            case "restored" if is_new:
                self._record.drift_undone(text)
            case "carried" if is_new:
                old, _, new = text.partition("\t")
                self._record.carried_over(old, new)
            case "resumed":
                self._record.resumed()

    def close(self, stderr: str) -> None:
        said = self._said
        changed = said["outcome"] == ["changed"]
        if "undone" not in said and (said["outcome"] or self.began_install):
            self._report_repositories()
        if said["error"]:
            kind = re.sub(r"[^a-z-]", "", said["error"][0]) or "failed"
            raise OrchError("\n".join(said["reason"]), kind=f"orch/upgrade-{kind}")
        if not (said["end"] and (changed or said["outcome"] == ["unchanged"])):
            raise OrchError(
                f"The upgrade ended without a result. {self._clean(stderr)}".strip(),
                kind="orch/upgrade-failed",
            )
        self._record.outcome(self._change() if changed else Outcome.UNCHANGED)

    def _change(self) -> Outcome:
        if not any(self._said["before"]):
            return Outcome.WOULD_INSTALL if self._noop else Outcome.INSTALLED
        if self._said["downgrade"]:
            return Outcome.WOULD_DOWNGRADE if self._noop else Outcome.DOWNGRADED
        return Outcome.WOULD_UPGRADE if self._noop else Outcome.UPGRADED

    def _report_repositories(self) -> None:
        old_urls = {
            file: url for url, _, file in (x.partition(" ") for x in self._said["retiring"])
        }
        seen = set()
        for line in self._said["repository"]:
            change, _, file = line.partition(" ")
            if file in seen:
                continue
            seen.add(file)
            if change == "retire":
                self._record.repository("retire", file, old_urls.get(file, ""))
            elif file.endswith(_SOURCE_FILES):
                self._record.repository("add" if change == "add" else "update", file, self._url)

    def _clean(self, text: str) -> str:
        return _LOGIN_IN_URL.sub("", self._secrets.text(text))


def _agent(text: str) -> Agent | None:
    name, _, build = text.partition(" ")
    if not build:
        return None
    return Agent(name, build.split(":", 1)[-1].rsplit("-", 1)[0], build)
