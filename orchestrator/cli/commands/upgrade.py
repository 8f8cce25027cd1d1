"""`orch upgrade-agent`."""

import functools
from typing import Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options

_linux = functools.partial(typer.Option, rich_help_panel="Linux", show_default=False)
_windows = functools.partial(typer.Option, rich_help_panel="Windows", show_default=False)
_waiting = functools.partial(typer.Option, rich_help_panel="Waiting", metavar="SECONDS")


@with_options
def upgrade_agent(
    options: FleetOptions,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help="puppet (the default), openvox, gitlab-runner or a profile."
        ),
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="V", help="8.10.0, 8.10, 8 or latest (the default).")
    ] = None,
    noop: Annotated[
        bool, typer.Option("--noop", help="Show versions and plans, and change nothing.")
    ] = False,
    allow_downgrade: Annotated[
        bool, typer.Option("--allow-downgrade", help="Accept an older version.")
    ] = False,
    no_gpg_check: Annotated[
        bool, typer.Option("--no-gpg-check", help="Do not check signatures.")
    ] = False,
    verify_run: Annotated[
        bool,
        typer.Option("--verify-run", help="Then run Puppet once; the version must stay."),
    ] = False,
    repo_url: Annotated[
        str | None, _linux(metavar="URL", help="A mirror, in place of the vendor's repository.")
    ] = None,
    repo_suite: Annotated[
        str | None, _linux(metavar="NAME", help="The apt suite; ./ for a flat repository.")
    ] = None,
    repo_component: Annotated[str | None, _linux(metavar="NAME", help="The apt component.")] = None,
    gpg_key: Annotated[
        list[str] | None, _linux(metavar="URL|FILE", help="The repository's key. Repeatable.")
    ] = None,
    override_holds: Annotated[
        bool, _linux("--override-holds", help="Lift a hold, lock or exclude for this upgrade.")
    ] = False,
    allow_remove: Annotated[
        list[str] | None, _linux(metavar="PACKAGE", help="It may be removed. Repeatable.")
    ] = None,
    allow_server: Annotated[
        bool, _linux("--allow-server", help="Accept hosts with Puppet's server or database.")
    ] = False,
    msi: Annotated[
        str | None, _windows(metavar="FILE|URL", help="The MSI, or the agent's executable.")
    ] = None,
    sha256: Annotated[str | None, _windows(metavar="HASH", help="Its SHA-256.")] = None,
    signer: Annotated[
        str | None, _windows(metavar="NAME", help="Who must have signed it, if no hash is given.")
    ] = None,
    fallback_msi: Annotated[
        str | None, _windows(metavar="FILE|URL", help="Installed if a failure leaves no agent.")
    ] = None,
    fallback_sha256: Annotated[str | None, _windows(metavar="HASH", help="Its SHA-256.")] = None,
    install_option: Annotated[
        list[str] | None,
        _windows(
            "--install-option",
            "--install-options",
            metavar="NAME=VALUE",
            help="An MSI property. Repeatable.",
        ),
    ] = None,
    lock_timeout: Annotated[
        float | None, _waiting(help="For another package manager or installer; 300 by default.")
    ] = None,
    run_timeout: Annotated[
        float | None, _waiting(help="For an agent's run or job to end; 600 by default.")
    ] = None,
    install_timeout: Annotated[
        float | None, _waiting(help="For the install's result; 1800 by default.")
    ] = None,
) -> int:
    """Upgrade Puppet, OpenVox, gitlab-runner or another agent on targets.

    For example: orch upgrade-agent -t all --agent openvox --version 8.23.1 --noop

    Credentials come from ORCH_REPO_USERNAME, ORCH_REPO_PASSWORD and ORCH_ACCOUNT_PASSWORD.
    A target's upgrade_* variables in the inventory, such as upgrade_repo_url, win over flags.
    """
    from orchestrator.cli.output.upgrade_report import describe, table
    from orchestrator.cli.running import open_session, show_results
    from orchestrator.session.flags import UpgradeFlags

    flags: UpgradeFlags = {
        "noop": noop,
        "install_options": install_option,
        "agent": agent,
        "version": version,
        "allow_downgrade": allow_downgrade or None,
        "gpg_check": False if no_gpg_check else None,
        "verify_run": verify_run or None,
        "repo_url": repo_url,
        "repo_suite": repo_suite,
        "repo_component": repo_component,
        "gpg_key": gpg_key,
        "override_holds": override_holds or None,
        "allow_remove": allow_remove,
        "allow_server": allow_server or None,
        "msi": msi,
        "sha256": sha256,
        "signer": signer,
        "fallback_msi": fallback_msi,
        "fallback_sha256": fallback_sha256,
        "lock_timeout": lock_timeout,
        "run_timeout": run_timeout,
        "install_timeout": install_timeout,
    }
    console = open_session(options)
    flags["targets"] = console.select()
    overview = functools.partial(table, noop=noop, fold=console.screen.out.is_terminal)
    return show_results(
        console, lambda: console.session.upgrade_agent(**flags), describe, overview=overview
    )
