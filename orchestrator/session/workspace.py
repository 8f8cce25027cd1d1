"""The part of a session that contacts no host: its project, its targets and what it can list."""

import dataclasses
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from orchestrator.errors import InputError, Position
from orchestrator.fleet.result import Result
from orchestrator.inventory.given_text import given_text
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.loading import load_inventory
from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.inventory.shard import Shard
from orchestrator.inventory.target import Target
from orchestrator.inventory.tree import Member
from orchestrator.project.fleet_key import inventory_name
from orchestrator.project.settings import Project, find_project
from orchestrator.session.arguments import with_checked_arguments
from orchestrator.session.environments import ProjectView, warn_of_absent_modules
from orchestrator.session.events import Ask, Message, OnEvent
from orchestrator.session.flags import (
    SELECTING,
    Flags,
    PathLike,
    absolute_path,
    checked_flags,
    connection_overrides,
    selects_targets,
)
from orchestrator.session.plugins import LocalController
from orchestrator.session.rerun import rerun_selector

if TYPE_CHECKING:
    from orchestrator.session.queries import Queries, Servers

_CODE_FLAGS = ("environment", "puppet_version", "enc")


@with_checked_arguments
class Workspace:
    def __init__(
        self,
        project: PathLike | None = None,
        *,
        inventory: PathLike | None = None,
        modulepath: PathLike | Sequence[PathLike] | None = None,
        hiera_config: PathLike | None = None,
        on_event: OnEvent | None = None,
        ask: Ask | None = None,
        **defaults: Unpack[Flags],
    ) -> None:
        """`defaults` hold for every call that does not give that flag itself."""
        self._on_event = on_event or (lambda _: None)
        self._ask = ask or (lambda _: None)
        self._can_ask = ask is not None
        self._defaults = checked_flags(defaults)
        self._inventory_file = None if inventory is None else Path(inventory)
        found = find_project(None if project is None else Path(project))
        given = self._inventory_text = given_text(self._inventory_file)
        name = (
            given.fleet_name() if given else inventory_name(found.directory, self._inventory_file)
        )
        self._own_project = dataclasses.replace(
            _with_paths(found, modulepath, hiera_config), inventory_name=name
        )
        # Plugins may prompt, so each set of connection flags loads the inventory only once.
        self._inventories: dict[tuple[tuple[str, Any], ...], Inventory] = {}
        # A result names its ad-hoc target without the password that its URI had.
        self._ad_hoc: dict[str, Member] = {}
        self._servers: Servers | None = None
        self._selecting = threading.RLock()
        for warning in self._own_project.warnings:
            self.warn(warning)
        self.project = self.view({}).in_environment(loads_code=False)

    def view(self, flags: Flags) -> ProjectView:
        return ProjectView(self._own_project, self._with_defaults(flags), self.warn, self._ask)

    def project_for(self, flags: Flags) -> Project:
        """For a call that takes all its code from one environment."""
        is_alike = all(flags.get(name) == self._defaults.get(name) for name in _CODE_FLAGS)
        if is_alike:
            return warn_of_absent_modules(self.project, self.warn)
        return self.view(flags).in_environment()

    def warn(self, text: str) -> None:
        self._on_event(Message("warn", text))

    def select(self, **flags: Unpack[Flags]) -> list[Target]:
        """The targets that `targets`, `query` or `rerun` names, less those outside `shard`."""
        return self.select_from_words((), self._with_defaults(flags))

    def select_from_words(
        self, stray_arguments: Sequence[str], flags: Flags, *, for_plan: bool = False
    ) -> list[Target]:
        """`stray_arguments` are words that a shell may have made of an unquoted selector."""
        flags = self._with_defaults(flags)
        if not selects_targets(flags):
            hint = "Name some with --targets, as in -t 'web*'."
            raise InputError("no targets were given", hint=hint)
        shard = _shard(flags)
        with self._selecting:
            inventory = self.open_inventory(flags)
            try:
                members = inventory.narrow(self._members(inventory, flags, stray_arguments), shard)
                return [inventory.target(member, needs_host=not for_plan) for member in members]
            finally:
                # Also after an error: an ignored key is often why nothing matches.
                for warning in inventory.take_warnings():
                    self.warn(warning)

    def open_inventory(self, flags: Flags, *, to_change: bool = False) -> Inventory:
        """A plan adds targets and moves them, so the inventory that it gets is not used again."""
        flags = self._with_defaults(flags)
        overrides = connection_overrides(flags)
        of_queries = {name: flags.get(name) for name in ("puppetdb", "partial_answers")}
        key = tuple(sorted((overrides | of_queries).items()))
        with self._selecting:
            if key not in self._inventories:
                controller = LocalController(
                    self.project, self._ask, self.warn, partial(self._queries, flags)
                )
                self._inventories[key] = load_inventory(
                    self.project,
                    self._inventory_file,
                    overrides,
                    controller,
                    controller.take_listed,
                    self._inventory_text,
                )
            return self._inventories.pop(key) if to_change else self._inventories[key]

    def query(self, pql: str | list[Any], *, puppetdb: str | None = None) -> list[dict[str, Any]]:
        """What `orch query --format json` prints. `pql` may be in the AST form. It blocks."""
        from orchestrator.language.evaluation.queries import Question

        flags = self._with_defaults({"puppetdb": puppetdb, "partial_answers": True})
        return self.open_queries(flags).to_show(Question(pql))

    def open_queries(self, flags: Flags) -> "Queries":
        return self._queries(flags, partial(self.open_inventory, flags))

    def _queries(self, flags: Flags, inventory: Callable[[], Inventory | None]) -> "Queries":
        from orchestrator.session.queries import Queries, Servers

        if self._servers is None:
            plugins = Resolver(self.project, LocalController(self.project, self._ask))
            self._servers = Servers(self.project, plugins, self.warn)
        return Queries(self.project, flags, inventory, self._servers, self.warn)

    def inventory(self, *, detail: bool = False, **flags: Unpack[Flags]) -> dict[str, Any]:
        """What `orch inventory show --format json` prints. By default it has all targets."""
        return self.describe_inventory((), flags, detail=detail)

    def describe_inventory(
        self, stray_arguments: Sequence[str], flags: Flags, *, detail: bool
    ) -> dict[str, Any]:
        from orchestrator.inventory.listing import describe_targets

        flags = self._with_defaults(flags)
        shard, inventory = _shard(flags), self.open_inventory(flags)
        members = list(inventory.tree.members.values())
        if stray_arguments or selects_targets(flags):
            members = self._members(inventory, flags, stray_arguments)
        members = inventory.narrow(members, shard)
        described, problems = describe_targets(inventory, members, detail=detail)
        for warning in (*inventory.take_warnings(), *problems):
            self.warn(warning)
        pairs = list(zip(members, described, strict=True))
        known = [item for member, item in pairs if not member.ad_hoc]
        ad_hoc = [item for member, item in pairs if member.ad_hoc]
        return {
            "adhoc": {"count": len(ad_hoc), "targets": ad_hoc},
            "inventory": {"count": len(known), "targets": known, "file": inventory.source},
            "targets": described,
            "count": len(described),
        }

    def groups(self) -> dict[str, Any]:
        """What `orch group show --format json` prints."""
        inventory = self.open_inventory({})
        for warning in inventory.take_warnings():
            self.warn(warning)
        return {"count": len(inventory.tree.groups), "groups": sorted(inventory.tree.groups)}

    def tasks(self, name: str | None = None, *, filter: str = "") -> dict[str, Any]:
        """What `orch task show --format json` prints."""
        from orchestrator.session import tasks

        if name is None:
            warn_of_absent_modules(self.project, self.warn)
            return tasks.list_tasks(self.project, filter, self.warn)
        return tasks.describe_task(tasks.find(self.project, name, self.warn))

    def plans(self, name: str | None = None, *, filter: str = "") -> dict[str, Any]:
        """What `orch plan show --format json` prints."""
        from orchestrator.session import plan_listing

        if name is None:
            warn_of_absent_modules(self.project, self.warn)
            return plan_listing.list_plans(self.project, filter, self.warn)
        return plan_listing.describe_plan(self.project, name, self.warn)[0]

    def history(
        self, run: int | str | None = None, *, limit: int = 20, all_projects: bool = False
    ) -> dict[str, Any]:
        """What `orch history --format json` prints, or with a number or "last", `history show`."""
        from orchestrator.session.history import read_history

        return read_history(None if all_projects else self.project.directory, run, limit)

    def history_forget(self, *names: str) -> dict[str, Any]:
        """Drop these hosts' facts, catalogs, reports and exports from the store."""
        from orchestrator.session.history import forget_hosts

        return forget_hosts(self.project.fleet, names)

    def report(
        self, html: PathLike, *, stale_after: float = 48, **flags: Unpack[Flags]
    ) -> dict[str, Any]:
        """Write the page about all targets, or those selected, and give their names by status."""
        from orchestrator.session.reporting import write_report

        names = self.describe_inventory((), flags, detail=False)["targets"]
        inventory = self.open_inventory(flags)
        return write_report(self.project.fleet, inventory, names, Path(html), stale_after)

    def module_install(self, *, force: bool = False) -> dict[str, Any]:
        """What `orch module install --format json` prints. It blocks."""
        from orchestrator.session import modules

        return modules.install(self.project, force, self._on_event, self._ask)

    def module_show(self) -> dict[str, Any]:
        """What `orch module show --format json` prints."""
        from orchestrator.session import modules

        return modules.show(self.project, self._on_event)

    def runtime_build(
        self, *, source: PathLike | Sequence[PathLike] = (), platform: str | Sequence[str] = ()
    ) -> dict[str, Any]:
        """What `orch runtime build --format json` prints. `source` is `--from`. It blocks."""
        from orchestrator.session import runtimes

        return runtimes.build(source, platform, self._on_event)

    def runtime_show(self) -> dict[str, Any]:
        """What `orch runtime show --format json` prints."""
        from orchestrator.session import runtimes

        return runtimes.show()

    def runtime_clean_controller(self) -> dict[str, Any]:
        """`orch runtime clean` without targets."""
        from orchestrator.session import runtimes

        return runtimes.clean()

    def secret_createkeys(self, *, force: bool = False, plugin: str = "pkcs7") -> Any:
        """`orch secret createkeys`. pkcs7 gives the paths of the public and the private key."""
        from orchestrator.session import secret_values

        return secret_values.create_keys(self.project, self._ask, plugin, force)

    def secret_encrypt(self, plaintext: str, *, plugin: str = "pkcs7") -> str:
        """`orch secret encrypt`."""
        from orchestrator.session import secret_values

        return secret_values.encrypt(self.project, self._ask, plugin, plaintext)

    def secret_decrypt(self, ciphertext: str, *, plugin: str = "pkcs7") -> str:
        """`orch secret decrypt`."""
        from orchestrator.session import secret_values

        return secret_values.decrypt(self.project, self._ask, plugin, ciphertext)

    def _with_defaults(self, flags: Flags) -> Flags:
        own = checked_flags(flags)
        is_selecting = selects_targets(own)
        replaced = (*SELECTING, "from_run") if is_selecting else ()
        defaults = {name: item for name, item in self._defaults.items() if name not in replaced}
        merged = cast(Flags, defaults | own)
        if len(ways := [name for name in SELECTING if name in merged]) > 1:
            raise InputError(f"give either --{ways[0]} or --{ways[1]}, not both")
        if "from_run" in merged and "rerun" not in merged:
            raise InputError("--from-run goes with --rerun", hint="Add --rerun failure, or all.")
        return merged

    def _members(
        self, inventory: Inventory, flags: Flags, stray_arguments: Sequence[str]
    ) -> list[Member]:
        given = flags.get("targets", ())
        if isinstance(given, str | Target | Result):
            given = [given]
        if not isinstance(given, Iterable):
            raise InputError(f"targets must be a selector or a list, not {type(given).__name__}")
        items = [each.target if isinstance(each, Result) else each for each in given]
        selectors = [each for each in items if isinstance(each, str)]
        members = [self._member(inventory, each) for each in items if not isinstance(each, str)]
        if wanted := flags.get("rerun"):
            fleet, number = self.project.fleet, flags.get("from_run")
            selectors.append(rerun_selector(fleet, inventory, wanted, number, self.warn))
        if query := flags.get("query"):
            from orchestrator.session.query_targets import queried_members

            members += queried_members(self._queries(flags, lambda: inventory), query, inventory)
        if members and any(each.lstrip().startswith(("!", "&")) for each in selectors):
            raise InputError("'!' and '&' narrow only selectors, and not targets or results")
        if selectors or stray_arguments:
            members += inventory.members(selectors, stray_arguments)
        self._ad_hoc |= {member.name: member for member in members if member.ad_hoc}
        return list({member.name: member for member in members}.values())

    def _member(self, inventory: Inventory, target: object) -> Member:
        if not isinstance(target, Target):
            raise InputError(f"a target cannot be {type(target).__name__}")
        known = inventory.tree.members.get(target.name) or self._ad_hoc.get(target.name)
        if known is None:
            raise InputError(f"'{target.name}' is no target of this session's inventory")
        return known


def _shard(flags: Flags) -> Shard | None:
    text = flags.get("shard")
    return None if text is None else Shard.parse(text)


def _with_paths(
    project: Project,
    modulepath: PathLike | Sequence[PathLike] | None,
    hiera_config: PathLike | None,
) -> Project:
    if modulepath is not None:
        if isinstance(modulepath, str | os.PathLike):
            modulepath = os.fspath(modulepath).split(os.pathsep)
        folders = (
            *(absolute_path(part) for part in modulepath if part),
            project.directory / ".modules",
        )
        project = dataclasses.replace(project, modulepath=folders, fixed_modulepath=True)
    if hiera_config is not None:
        if not absolute_path(hiera_config).is_file():
            raise InputError("--hiera-config names no file", Position(os.fspath(hiera_config)))
        project = dataclasses.replace(
            project, hiera_config=absolute_path(hiera_config), fixed_hiera_config=True
        )
    return project
