"""Where one login gets its password and codes: from the target's options, or from a person."""

from collections.abc import Awaitable, Callable, Sequence

from transports.ssh.person import asks_for_code
from transports.ssh.route import Route

_MOST_ROUNDS = 3


class Answers:
    def __init__(
        self, route: Route, ask: Callable[[str], Awaitable[str | None]], *, has_person: bool
    ) -> None:
        self._ask = ask
        self._may_ask = route.credentials.may_ask
        self._is_shared = route.is_jump and has_person
        self._password = route.options.password
        self._asked_for_password = False
        self._rounds = 0
        self._is_stuck = False
        self.first_methods: Sequence[str] | None = None
        """What the host offered before anything was tried."""
        self.codes_sent = 0
        self.password_was_sent = False

    @property
    def has_password(self) -> bool:
        return self._password is not None

    async def password(self, method: str = "password", prompt: str = "Password: ") -> str | None:
        # Once only, by either method: each wrong try counts toward locking the account.
        password, self._password = self._password, None
        is_first_time = not (self._asked_for_password or self.password_was_sent)
        if password is None and is_first_time and self._wants_a_person(method):
            self._asked_for_password = True
            password = await self._ask(prompt)
        self.password_was_sent |= password is not None
        return password

    def begin_round(self) -> bool:
        """Whether to let the host ask its questions."""
        # Only a mistyped code earns another round: each may send a push to someone's phone.
        if self._rounds > min(self.codes_sent, _MOST_ROUNDS - 1) or self._is_stuck:
            return False
        if not self.has_password and not self._wants_a_person("keyboard-interactive"):
            return False
        self._rounds += 1
        return True

    async def to(self, question: str, instructions: str, *, echoed: bool) -> str | None:
        text = f"{instructions}\n{question}".lstrip()
        is_code = echoed or asks_for_code(question)
        is_for_a_person = is_code or ("password" not in question.lower() and not self.has_password)
        answer = await self._ask(text) if is_for_a_person and self._may_ask else None
        if answer is not None:
            self.codes_sent += 1
        elif not echoed and (self.has_password or not is_for_a_person):
            answer = await self.password("keyboard-interactive", text)
        self._is_stuck = answer is None
        return answer

    def _wants_a_person(self, method: str) -> bool:
        """For a jump host or a second factor. A fleet's password is not asked host by host."""
        is_second_factor = method not in (self.first_methods or ())
        return self._may_ask and (self._is_shared or is_second_factor)
