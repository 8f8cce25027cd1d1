"""A target's result, made fit for a bug report: whole even without a login, and with no secret."""

import platform
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from orchestrator.actions.doctor.advice import advice_on
from orchestrator.actions.doctor.examination import Finding
from orchestrator.fleet.result import Outcome, Result
from orchestrator.secrecy import Secrets
from transports.options import SECRET_KEYS, KeyData, Options

# Other texts, such as a command, may hold a secret. Of those it is only said that they are set.
_SHOWN_TEXTS = {"user", "run-as", "realm", "login-shell", "host-key-check", "tmpdir"}
_NEVER_TRIED = (Outcome.NOT_STARTED, Outcome.INTERRUPTED)


@dataclass(frozen=True)
class DoctorResult(Result):
    def __post_init__(self) -> None:
        options, error = self.target.options, self.error
        hide = _secrets(options).text
        checks = self.data.get("checks", [])
        if not checks and error and error.outcome not in _NEVER_TRIED:
            advice = advice_on("login", error, self.target)
            checks = [Finding("failed", error.message, advice).to_json("login")]
        data = {
            "controller": _controller(),
            "transport": self.target.transport,
            "options": _shown(options),
            "checks": [check | {"detail": hide(check["detail"])} for check in checks],
        }
        object.__setattr__(self, "data", data)
        object.__setattr__(self, "error", error and replace(error, message=hide(error.message)))


@cache
def _controller() -> dict[str, str]:
    return {
        "orch": version("orch-fleet"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
    }


def _settings(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults."""
    return {
        field.encode_name: value
        for field in msgspec.structs.fields(options)
        if (value := getattr(options, field.name)) not in (field.default, {})
    }


def _shown(options: Options) -> dict[str, Any]:
    def shown(key: str, value: Any) -> Any:
        if key in _SHOWN_TEXTS or isinstance(value, bool | int | float):
            return getattr(value, "shown", value)  # What a plugin has decrypted has this.
        return "set"

    return {key: shown(key, value) for key, value in _settings(options).items()}


def _secrets(options: Options) -> Secrets:
    return Secrets(
        value.key_data if isinstance(value, KeyData) else value
        for key, value in _settings(options).items()
        if key in SECRET_KEYS or isinstance(value, KeyData) or hasattr(value, "shown")
    )
