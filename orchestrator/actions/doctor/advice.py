"""What to change, for each way in which a check is known to fail."""

import re

from orchestrator.fleet.result import Failure
from orchestrator.inventory.target import Target

# The first row that fits wins. A pattern is searched in "CHECK TRANSPORT ISSUE_CODE: MESSAGE".
_ADVICE = (
    ("QUOTA_EXCEEDED", "Raise that quota with 'winrm set', or end the user's other shells."),
    ("CONNECTION_LOST", "Check the network, and whether the host or its service has restarted."),
    ("^login winrm HOST_KEY", "Name the issuer, or the host's own certificate, in 'cacert'."),
    (
        "^login .* HOST_KEY",
        "Compare the key with the host's own. Record a new host with --accept-new-host-keys, "
        "and remove an outdated key with 'ssh-keygen -R'.",
    ),
    (
        "^login winrm AUTH_ERROR",
        "Check 'user' and 'password'. The account must be an administrator, and a local one needs "
        "the registry value LocalAccountTokenFilterPolicy to be 1.",
    ),
    (
        "^login .* AUTH_ERROR",
        "Check 'user', and 'private-key' or 'password'. Compare with 'ssh -v'.",
    ),
    (
        "^login winrm",
        "Check the name, the firewall, and 'winrm enumerate winrm/config/listener' on the host. "
        "Enable-PSRemoting listens on HTTP only, which needs 'ssl: false'.",
    ),
    ("^login", "Check the name, the port and the firewall, and that sshd runs."),
    (
        "(?i)language mode|ConstrainedLanguage",
        "Exempt this account from the AppLocker or WDAC policy that restricts PowerShell.",
    ),
    ("(?i)antivirus|malicious", "Have the virus scanner allow orch's PowerShell."),
    ("^shell ssh.*'?exec'?.* is not recognized", "This is Windows: set 'login-shell: powershell'."),
    (
        "^shell ssh.*powershell.exe:.* not found",
        "This is not Windows: remove 'login-shell: powershell'.",
    ),
    ("^shell .*powershell.exe", "Check that Windows PowerShell 5.1 is on the system's PATH."),
    (
        "(?i)^shell .*password.*(expired|change)",
        "Change the account's password, which has expired.",
    ),
    (
        "^shell",
        "The account needs a login shell that runs commands: no nologin, no ForceCommand, "
        "and no profile that reads stdin or starts another program.",
    ),
    ("only certain commands", "Add that rule to sudoers."),
    ("NO_PASSWORD", "Set 'sudo-password', or give the rule in sudoers NOPASSWD."),
    ("BAD_PASSWORD", "Correct 'sudo-password', which is 'password' unless it is set."),
    ("tty: true", "Set 'tty: true', or remove requiretty from sudoers."),
    ("^run-as .*not found", "Install that program, or name another in 'run-as-command'."),
    ("SYSTEM_DENIED", "Log in as an administrator who may create scheduled tasks."),
    ("^run-as", "Check 'run-as', and that sudoers lets the login run sh as that user."),
    (
        "^(stdin|unicode|exit-codes)",
        "Something alters the session's streams. Look for a ForceCommand, a session recorder, "
        "or a filter in the shell's profile or in 'run-as-command'.",
    ),
    ("^state-folder", "Repair it or make room, or set ORCH_STATE_DIR on the target."),
    ("^tmpdir", "Set 'tmpdir' to a folder that exists, and in which this user can write."),
    ("^upload", "Check that the temporary folder has room, or set 'tmpdir' to another."),
    ("^script", "Check 'tmpdir' and 'interpreters', and any policy against unsigned scripts."),
    ("^interpreter .*PowerShell", "Install Windows Management Framework 5.1."),
    ("^interpreter", "Install Python 3.6 or newer, or name it under '.py' in 'interpreters'."),
    ("^runner .*optional-facts", "Repair that external fact."),
    ("^ruby", "Only modules' Ruby types and facts need this. Install Puppet or OpenVox there."),
    ("^cleanup", "Remove that folder from the temporary folder by hand."),
)
_UNKNOWN = "Report this, with the output of 'orch doctor --format json'."


def advice_on(check: str, failure: Failure, target: Target) -> str:
    subject = f"{check} {target.transport} {failure.issue_code}: {failure.message}"
    return next((text for sign, text in _ADVICE if re.search(sign, subject, re.DOTALL)), _UNKNOWN)
