"""`%{...}` in data and in hiera.yaml."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.language import limits
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.hiera.keys import Segments, dig, split_key
from orchestrator.language.secret_flow import followed_text
from orchestrator.language.values import PuppetError, hash_key, ruby
from orchestrator.language.values.marks import is_marked, marked, unmarked
from orchestrator.secrecy import concatenated

TOKEN = re.compile(r"%\{([^}]*)\}")
_CALL = re.compile(r"""(\w+)\((?:"([^"]+)"|'([^']+)')\)""")
_EMPTY = {"", "::", '""', "''", '"::"', "'::'"}


@dataclass(frozen=True)
class Interpolator:
    """What is put in is not expanded again, or a target could read any key through a fact."""

    # Gives a whole variable, of which only what the segments lead to is used.
    variable: Callable[[str, Segments], Any]
    warn: Callable[[str], None]
    # None in hiera.yaml, where functions are not allowed.
    lookup: Callable[[str], Any] | None = None

    def value(self, value: Any, prepare: Callable[[str], str] = str) -> Any:
        """A copy of `value`, with every string prepared and then expanded."""
        if isinstance(value, str):
            value = prepare(value)
            if "%{" not in value:
                return value
            if is_marked(value):
                return self._secret(unmarked(value))
            if self.lookup and (whole := TOKEN.fullmatch(value)):
                function, argument = _parse(whole[1])
                if function == "alias":
                    return self.lookup(argument)
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item, prepare) for item in value]
        if isinstance(value, dict):
            return {
                hash_key(self.value(key)): self.value(item, prepare) for key, item in value.items()
            }
        return value

    def _secret(self, text: str) -> Any:
        """A complaint about a part of a decrypted value would give that part away."""
        try:
            return marked(replace(self, warn=lambda _: None).value(text))
        except PuppetError:
            raise PuppetError("The decrypted value holds a faulty %{...}") from None

    def text(self, text: str, escape: Callable[[str], str] = lambda text: text) -> str:
        pieces = TOKEN.split(text)
        pieces[1::2] = [escape(self._expand(expression)) for expression in pieces[1::2]]
        limits.check_length(sum(map(len, pieces)))
        return concatenated(pieces)

    def dotted_variable(self, key: str) -> Any:
        name, segments = split_key(key)
        value = dig(self.variable(name, segments), segments, key)
        return None if value is UNSET else value

    def _expand(self, expression: str) -> str:
        if expression.strip() in _EMPTY:
            return ""
        function, argument = _parse(expression)
        if function is None:
            value = self.dotted_variable(argument)
        elif self.lookup is None:
            raise PuppetError("hiera.yaml can interpolate variables, but not functions")
        elif function == "literal":
            return argument
        elif function == "scope":
            value = self.dotted_variable(argument)
        elif function in ("lookup", "hiera"):
            value = self.lookup(argument)
        elif function == "alias":
            raise PuppetError("An 'alias' interpolation must be the entire string")
        else:
            raise PuppetError(f"Unknown interpolation function '{function}'")
        text = value if isinstance(value, str) else followed_text(value, ruby.to_s)
        if TOKEN.search(text):
            self.warn(f"The value of '{argument}' holds %{{...}}, which is not expanded again")
        return text


def _parse(expression: str) -> tuple[str | None, str]:
    call = _CALL.fullmatch(expression.strip())
    return (call[1], call[2] or call[3]) if call else (None, expression.strip())
