"""What one target is asked to do: its profile, with the flags and its inventory laid over it."""

from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.actions.upgrade.profile import Profile, Repository, fill

LATEST = "latest"


@dataclass(frozen=True)
class Credentials:
    """HTTP basic authentication for the repository and the installer's URL."""

    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Installer:
    """An MSI or executable."""

    # A file on the controller, or a URL (a template) for the target to download.
    source: Path | str
    # Lower case. For a file it is always known: the user's, or else the file's own.
    sha256: str | None = None


@dataclass(frozen=True, kw_only=True)
class UpgradeRequest:
    profile: Profile
    # LATEST, or leading whole segments of a version: "8", "8.10", "8.10.0", "8.10.0-1.el9".
    version: str = LATEST
    noop: bool = False
    allow_downgrade: bool = False
    # Seconds: for another package manager or installer, a run or job, and the install itself.
    lock_timeout: float = 300
    run_timeout: float = 600
    install_timeout: float = 1800
    credentials: Credentials | None = None
    # Run once the upgrade is done; the version must still be the same afterwards.
    verify_run: bool = False

    # Linux. Use these and never the profile's: mirrors, keys and credentials are worked in.
    rpm: Repository | None = None
    apt: Repository | None = None
    # The URL is the user's and its layout was not given. So on apt the suite and component are
    # only a first guess: the mirror may as well use the codename, "main", or be flat.
    guess_layout: bool = False
    # The content of each Key.source that is a file on the controller.
    keys: dict[str, bytes] = field(default_factory=dict, repr=False)
    gpg_check: bool = True
    override_holds: bool = False
    # Packages that the transaction may remove, besides those that the profile replaces.
    allow_remove: tuple[str, ...] = ()
    allow_server: bool = False

    # Windows. Use these and never the profile's URLs and signer.
    installer: Installer | None = None
    # Installed if a failure leaves no agent.
    fallback: Installer | None = None
    signer: str | None = None
    # False (--no-gpg-check) lets a download pass that has neither hash nor signature.
    signature_check: bool = True
    # MSI properties, by upper-case name. Values hold no double quote around them.
    install_options: dict[str, str] = field(default_factory=dict, repr=False)
    account_password: str | None = field(default=None, repr=False)

    @property
    def major(self) -> str | None:
        if self.version == LATEST:
            return self.profile.major
        return self.version.rpartition(":")[2].partition(".")[0]

    @property
    def secrets(self) -> list[str]:
        known = [self.credentials.password if self.credentials else None, self.account_password]
        known += [value for name, value in self.install_options.items() if _is_secret(name)]
        return [secret for secret in known if secret]

    def fill(self, template: str, **host: str) -> str:
        """`host` has the other PLACEHOLDERS, as far as the target knows them."""
        version = None if self.version == LATEST else self.version
        return fill(template, {"version": version, "major": self.major} | host)


def _is_secret(property_name: str) -> bool:
    return any(word in property_name for word in ("PASS", "TOKEN", "SECRET", "KEY"))
