"""The name by which upgrades know their secrets."""

from orchestrator.secrecy import Secrets as Redactor

__all__ = ["Redactor"]
