"""Keeping an installed Puppet agent and orch from changing a host at the same time.

An agent's lock is a file that holds a process id. Puppet takes it for stale, and removes it, unless
that process is alive and has a name like its own.
"""

import contextlib
import os
import re
import time
from typing import Any, Callable, Dict, Iterator, List, Optional

from ..state import QUIET_WAIT, Locked
from .agent_settings import lock_path
from .installed import find_installed, text_of

# It bears the name that Puppet looks for, and takes the lock away when the runner ends in any way.
_HOLDER = """
printf puppet-orch >/proc/self/comm && echo
read -r _
read -r pid <"$1"
[ "$pid" = $$ ] && rm -f "$1"
"""
_RUNS_THE_AGENT = re.compile(r"\bpuppet\W+agent\b")


def runs_the_agent(steps: List[Dict[str, Any]]) -> bool:
    """Such an `exec` would fail on a lock that its own run holds."""
    execs = [step for step in steps if step.get("type") == "exec"]
    return any(_RUNS_THE_AGENT.search(f"{each['title']} {each.get('params')}") for each in execs)


@contextlib.contextmanager
def agent_idle(deadline: float, keep_it_idle: bool, warn: Callable[[str], None]) -> Iterator[None]:
    """Wait for an agent's run to end, until a time on the monotonic clock."""
    installed = find_installed()
    path = installed and lock_path(installed)
    with contextlib.ExitStack() as stack:
        announce_at = time.monotonic() + QUIET_WAIT
        while path:
            pid = _holder_of(path)
            if pid is None and (not keep_it_idle or _take(path, stack, warn)):
                break
            # The agent has started this run itself, and is waiting for it.
            if pid and _is_ancestor(pid):
                break
            if time.monotonic() >= deadline:
                raise Locked(f"Puppet's agent was still at work after the lock timeout ({path})")
            if time.monotonic() >= announce_at:
                warn("waiting for Puppet's agent on this host to finish its run")
                announce_at = float("inf")
            time.sleep(0.05)
        yield


def _holder_of(path: str) -> Optional[int]:
    """None if the lock is free or stale, and 0 if an agent is just now writing its id."""
    text = text_of(path).strip()
    if not re.fullmatch(r"[0-9]{1,9}", text):
        with contextlib.suppress(OSError):
            status = os.stat(path)
            if not status.st_size and abs(time.time() - status.st_mtime) < 1:
                return 0
        return None
    name, arguments = (text_of(f"/proc/{text}/{part}") for part in ("comm", "cmdline"))
    # One that has ended and not been reaped has no arguments.
    is_puppet = arguments and ("puppet" in name or ("ruby" in name and "puppet" in arguments))
    return int(text) if is_puppet else None


def _is_ancestor(pid: int) -> bool:
    ancestor = os.getppid()
    while ancestor > 1 and ancestor != pid:
        parent = re.search(r"^PPid:\s*(\d+)", text_of(f"/proc/{ancestor}/status"), re.MULTILINE)
        ancestor = int(parent.group(1)) if parent else 0
    return ancestor == pid


def _take(path: str, stack: contextlib.ExitStack, warn: Callable[[str], None]) -> bool:
    """False if an agent was faster."""
    # An agent that has never run has no such folder, and another user's is not ours to lock.
    if not os.access(os.path.dirname(path), os.W_OK | os.X_OK):
        return True
    with contextlib.ExitStack() as attempt:
        pid = attempt.enter_context(_holder(path))
        draft = f"{path}.orch"
        try:
            # Whole or not at all: Puppet would remove a lock that is still empty.
            with open(draft, "w") as file:
                file.write(str(pid))
            if os.path.lexists(path) and _holder_of(path) is None:
                _remove(path)
            os.link(draft, path)
        except FileExistsError:
            return False
        except OSError as error:
            warn(f"Puppet's agent may start during this run: {path}: {error.strerror}")
        finally:
            _remove(draft)
        stack.push(attempt.pop_all())
    return True


@contextlib.contextmanager
def _holder(path: str) -> Iterator[int]:
    import subprocess

    with subprocess.Popen(
        ["/bin/sh", "-c", _HOLDER, "sh", path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={"PATH": "/usr/bin:/bin"},
        cwd="/",
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            process.stdout.readline()
            yield process.pid
        finally:
            if text_of(path) == str(process.pid):
                _remove(path)
            process.kill()


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)
