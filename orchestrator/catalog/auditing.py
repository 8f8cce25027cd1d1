"""The `audit` metaparameter, as a step carries it. tasks/runner/audits.py does the work."""

from typing import Any

from orchestrator.catalog.checks import flatten
from orchestrator.catalog.ruby_type import RubyType
from orchestrator.catalog.spec import CheckedResource


def audit_of(resource: CheckedResource) -> dict[str, Any] | None:
    names = flatten(resource.source.parameters.get("audit"))
    kind = resource.type
    if not names:
        return None
    if resource.platform == "windows":
        raise resource.error("orch does not support 'audit' on Windows targets", "audit")
    if isinstance(kind, RubyType):
        return {"attributes": names, "only_if_present": False}
    # A type without `ensure`, such as `exec`, has no state to read.
    if names == ["all"] and (kind.auditable or "ensure" not in kind.attributes):
        names = list(kind.auditable)
    for name in names:
        if name not in kind.auditable:
            hint = f"It can audit {', '.join(kind.auditable)}." if kind.auditable else None
            raise resource.error(f"orch cannot audit '{name}' of a {kind.name}", "audit", hint)
    # In Puppet an audited `ensure` gets no default, so that auditing a package does not install it.
    is_unmanaged = "ensure" in names and "ensure" not in resource.source.parameters
    only_if_present = is_unmanaged and kind.name not in ("file", "service")
    return {"attributes": names, "only_if_present": only_if_present} if names else None
