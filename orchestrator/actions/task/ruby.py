"""Running a Ruby task on a Unix host that lacks its Ruby, with the one that types get there.

The launcher looks for the task's own Ruby before it does anything else. Only if that is missing
does a runner start, which finds a runtime and holds it until the task has ended.
"""

import contextlib
import posixpath
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from orchestrator.actions.program import posix
from orchestrator.actions.program.launch import Ending, UnmetNeedError
from orchestrator.actions.program.program import Program
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Visit
from transports.errors import TransportError

_AGENTS_RUBY = "/opt/puppetlabs/puppet/bin/ruby"
_RUBY = re.compile(r"(\S*/)?ruby[\d.]*")
_LOADS_PUPPET = re.compile(rb"""(?m)^[^#\n]*\brequire[( ]\s*['"](puppet|facter)['"/]""")
_MOST_MESSAGES = 100


async def run_with_ruby(
    program: Program,
    visit: Visit,
    run: Callable[[Program], Awaitable[Ending]],
    *,
    wants_agent: bool,
    keep: bool,
) -> Ending:
    """`run` starts the program at most once. Unless told to `keep` it, no runtime stays behind."""
    shell = visit.shell
    if shell.dialect != "posix" or program.interpreter(shell):
        return await run(program)
    line = posix.first_line(await program.files[program.path].read(0, 256))
    ruby = _named_ruby(program, line)
    if ruby is None:
        return await run(program)
    # The controller's own Ruby has the user's gems, which an inventory plugin may need.
    has_own = bool(posix.controller_ruby(program, shell, line[0]))
    if has_own and not wants_agent and not await _loads_puppet(program):
        return await run(program)
    if ruby:
        with contextlib.suppress(UnmetNeedError):
            return await run(replace(program, needs=_needs(ruby, wants_agent)))
    ending = None
    try:
        async with contextlib.AsyncExitStack() as stack:
            try:
                program = replace(program, runs_with=await _borrow(visit, stack, keep))
            except OrchError as error:
                if not has_own:
                    raise _no_ruby(program, error) from None
            ending = await run(program)
    except (OrchError, TransportError):
        # The result stands even if the runner is then lost, as when the task has begun a reboot.
        if ending is None:
            raise
    return ending


def _named_ruby(program: Program, line: list[str]) -> str | None:
    """The Ruby on the first line, "" for a .rb file without such a line, or else None."""
    named, *words = " ".join(line).split() or [""]
    if posixpath.basename(named) == "env":
        named = next((word for word in words if word[0] != "-" and "=" not in word), named)
    if named == _AGENTS_RUBY:
        return named
    return named if program.extension == ".rb" and (not named or _RUBY.fullmatch(named)) else None


def _needs(ruby: str, wants_agent: bool) -> list[str]:
    """Any Ruby but the agent's own will do for an agent only with a Puppet beside it."""
    if wants_agent and ruby != _AGENTS_RUBY:
        return [ruby, posixpath.join(posixpath.dirname(ruby), "puppet")]
    return [ruby]


async def _loads_puppet(program: Program) -> bool:
    for name, content in program.files.items():
        if name.endswith(".rb") and _LOADS_PUPPET.search(await content.read(0, content.size)):
            return True
    return False


async def _borrow(visit: Visit, stack: contextlib.AsyncExitStack, keep: bool) -> list[str]:
    """The command that starts a Ruby with Puppet's libraries, for as long as `stack` is open."""
    from orchestrator.actions.runner.answers import receive_answer
    from orchestrator.actions.runner.protocol import ProtocolError, RubyLent
    from orchestrator.actions.runner.session import open_runner
    from orchestrator.catalog.libraries import helper_archive
    from orchestrator.catalog.payload import Payload

    async with contextlib.AsyncExitStack() as own:
        runner = await own.enter_async_context(open_runner(visit))
        await runner.greet()
        payload = Payload()
        request = {"op": "lend_ruby", "keep": keep, "helper": payload.add(helper_archive())}
        await runner.send_with_code(request, frozenset({"ruby.lending"}))
        answer = await receive_answer(runner, visit, payload, _MOST_MESSAGES)
        if isinstance(answer, RubyLent) and answer.argv:
            stack.push_async_exit(own.pop_all())
            return answer.argv
        raise ProtocolError("the target did not answer with a Ruby")


def _no_ruby(program: Program, error: OrchError) -> OrchError:
    cause = error.message
    if error.kind == "orch/no-python":
        cause = (
            "orch needs Python 3.6 or later there to find or bring one. Install the package "
            "python3, or an agent from Puppet's or OpenVox's own repository."
        )
    elif error.kind != "orch/runner-error":
        return error
    return OrchError(
        f"This host lacks the Ruby that {posixpath.basename(program.path)} needs. {cause} "
        "Or name a Ruby under '.rb' in 'interpreters'.",
        kind="orch/no-ruby",
    )
