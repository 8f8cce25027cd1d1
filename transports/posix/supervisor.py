"""The few lines of `sh` that stand between a login shell and a script.

The login shell, which may be csh or fish, only ever sees `exec sh -c LOADER`. The loader reads
the supervisor from stdin, and the supervisor starts a second shell that reads the script and its
environment the same way. `read` never takes more than its line, so the rest is the script's.

Without a terminal, sshd tells a command nothing when its client goes away. Watching stdin for
its end will not do: stdin is the script's, and may end early on purpose. Nor will a `kill` from
outside: it needs a live controller, and root. So a watchdog inside the process group, running
as the script's user, writes a heartbeat to stdout each second, and ends the group when that
write fails.
"""

import re
from collections.abc import Mapping

from transports.errors import TransportError
from transports.posix.escalation import Escalation
from transports.posix.markers import Mark, printf_format

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_WORD = re.compile(r"[A-Za-z0-9_/.,:-]+")

# The script runs in the foreground, since a background job would ignore INT and QUIT for good.
# The supervisor's own stderr is discarded, or it would add "Killed" to the script's.
# A newline, which one line cannot spell, is the third character of a fresh shell's IFS.
# ksh passes on descriptor 3 only if the command names it.
# The watchdog is dismissed only if the script ended by itself and its end could be reported.
# A script of orch's own that was killed has left orphans, where a user's may have meant to.
_SUPERVISOR = """
exec 3>&2 2>/dev/null;
orch_stopped=;
(
  trap 'orch_stopped=1' TERM; trap '' PIPE HUP;
  while :; do
    sleep 1 >/dev/null || [ $? -gt 128 ] || exit;
    [ -z "$orch_stopped" ] && kill -0 $$ && printf '{beat}' || break;
  done;
  exec >/dev/null; trap '' TERM;
  [ -n "$orch_stopped" ] || kill -s TERM 0;
  kill -s CONT 0; sleep 2; kill -s KILL 0
) </dev/null 3>&- &
trap 'orch_stopped=1' TERM HUP;
{change_directory}
{choose_shell}
"$@" -c 'IFS= read -r orch_line && eval "${{orch_line#* }}"' "${{1##*/}}" "${{IFS#??}}" 3>&3;
orch_code=$?;
{note_kill}
printf '{exited}' $orch_code && printf '{drained}' >&3 && [ -z "$orch_stopped" ] && kill -s KILL $!;
exit $orch_code
"""

# sudo replaces $SHELL, often with nologin, so the login's own arrives as $1.
# The login has read the start-up files already. A second time, their noise would be output.
_CHOOSE_USERS_SHELL = """
set -- "${1:-$SHELL}";
[ -x "$1" ] || set -- sh;
case ${1##*/} in
  bash) set -- "$1" --norc;;
  zsh) set -- "$1" -f;;
  ksh|ksh93|mksh|oksh|pdksh|ash|dash|yash) ;;
  *) set -- sh;;
esac;
"""


def command_line(token: str, escalation: Escalation | None) -> str:
    """What the login shell is given. It holds nothing of the script."""
    ready = printf_format(token, Mark.READY)
    # Other lines are skipped, so a password that sudo did not take goes no further.
    loader = (
        f'printf "{ready}" >&2; printf "{ready}"; while IFS= read -r orch_line; do '
        f'case $orch_line in "#{token} "*) eval "${{orch_line#* }}";; esac; done'
    )
    words = ["sh", "-c", loader]
    if escalation:
        if escalation.is_custom:
            words[-1] = _without_dollars(loader)
        rest = ' sh "$SHELL"'
        if escalation.takes_one_line:
            words, rest = ["exec " + " ".join(map(quote_for_any_shell, words))], ""
        announce = f'printf "{printf_format(token, Mark.ESCALATING)}" >&2; exec "$@"{rest}'
        words = ["sh", "-c", announce, "sh", *escalation.argv, *words]
    return "exec " + " ".join(map(quote_for_any_shell, words))


def _without_dollars(code: str) -> str:
    """The same code. `sudo -i` and `-s` pass it through a shell with all but `$` escaped."""
    spelled = re.sub(r'[$"\\]', lambda found: f"\\{ord(found[0]):03o}", code)
    return f"eval \"`printf '{spelled}'`\""


def program(
    token: str, script: str, env: Mapping[str, str], *, go_home: bool, users_shell: bool
) -> bytes:
    """The two lines for stdin. They look like comments, in case a profile swallows them."""
    supervisor = _SUPERVISOR.format(
        beat=printf_format(token, Mark.BEAT),
        exited=printf_format(token, Mark.EXITED, "%03d"),
        drained=printf_format(token, Mark.DRAINED),
        change_directory="cd;" if go_home else "",
        note_kill="" if users_shell else "[ $orch_code != 137 ] || orch_stopped=1;",
        choose_shell=_CHOOSE_USERS_SHELL if users_shell else "set -- sh;",
    )
    if "\0" in script:
        raise TransportError("A shell script cannot hold a NUL character")
    exports = "".join(_export(name, value) for name, value in env.items())
    body = f"unset orch_line; exec 2>&3 3>&-; {exports}eval {_one_line('set --; ' + script)}"
    lines = f"#{token} {' '.join(supervisor.split())}\n#{token} {body}\n"
    return lines.encode(errors="surrogateescape")


def quote_for_any_shell(word: str) -> str:
    """Quote for sh, csh and fish at once: each gives `\\` or `!` a meaning inside quotes."""
    if "\n" in word or "\0" in word:
        raise TransportError(f"{word!r} cannot be passed through a login shell")
    if _PLAIN_WORD.fullmatch(word):
        return word
    return "'" + re.sub(r"['\\!]", lambda found: f"'\\{found[0]}'", word) + "'"


def _export(name: str, value: str) -> str:
    if not _NAME.fullmatch(name):
        raise TransportError(f"{name!r} is not a valid name for an environment variable")
    if "\0" in value:
        raise TransportError(f"The environment variable {name} cannot hold a NUL character")
    return f"export {name}={_one_line(value)}; "


def _one_line(text: str) -> str:
    """One word on one line, for a shell whose $1 is a newline."""
    return "'" + text.replace("'", "'\\''").replace("\n", "'\"$1\"'") + "'"
