"""Questions to whoever sits at the controller, one at a time."""

import asyncio
import concurrent.futures
import re
import threading

from transports.base import AskSecret

_CODE = re.compile(r"code|token|otp|verif|yubikey|second factor")


class Person:
    def __init__(self, ask_secret: AskSecret | None) -> None:
        self._ask_secret = ask_secret
        self.may_be_there = ask_secret is not None
        self._turn = asyncio.Lock()

    async def ask(self, prompt: str) -> str | None:
        """None if nobody answers. Raises ValueError if the question could not be put."""
        if (ask_secret := self._ask_secret) is None:
            return None
        # A host may have written the prompt.
        shown = "".join(c if c.isprintable() or c == "\n" else " " for c in prompt[-2000:])
        answer: concurrent.futures.Future[str | None] = concurrent.futures.Future()
        answer.set_running_or_notify_cancel()

        def run() -> None:
            try:
                answer.set_result(ask_secret(shown))
            except Exception as error:
                answer.set_exception(ValueError(f"Could not ask {shown.strip()!r}: {error!r}"))

        async with self._turn:
            # On a daemon thread, so that an unanswered prompt cannot keep the process alive.
            threading.Thread(target=run, name="question", daemon=True).start()
            return await asyncio.wrap_future(answer)


def asks_for_code(prompt: str) -> bool:
    """Whether a host's prompt seems to want a one-time code, and not the password."""
    words = prompt.lower()
    return bool(re.search("one.time", words) or ("password" not in words and _CODE.search(words)))
