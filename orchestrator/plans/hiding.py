"""Keeping a plan's secrets out of what it shows. The plan's own code sees the real values."""

from dataclasses import replace
from typing import Any

from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.values.marks import is_marked
from orchestrator.plans.objects import ResourceValue, ResultSetValue, ResultValue
from orchestrator.secrecy import Secrets


def hidden_value(value: Any, secrets: Secrets) -> Any:
    def hide(value: Any, is_output: bool = False) -> Any:
        match value:
            case str():
                return secrets.text(value) if is_output else secrets.content(value)
            case list():
                return [hide(item, is_output) for item in value]
            case dict():
                keys = (key.shown if is_marked(key) else key for key in value)
                return dict(zip(keys, hide(list(value.values()), is_output), strict=True))
            case ResultSetValue():
                return ResultSetValue(hide(value.results))
            case ResultValue():
                subject = value.object and secrets.content(value.object)
                # The report of an apply block has been through its own catalog's secrets.
                output = value.value if value.action == "apply" else hide(value.value, True)
                return replace(value, object=subject, value=output)
            case ResourceValue():
                parts = {name: hide(item) for name, item in vars(value).items()}
                return ResourceValue(**parts)
            case ErrorValue():
                return replace(value, msg=secrets.text(value.msg), details=hide(value.details))
        return value.shown if is_marked(value) else value

    return hide(value)
