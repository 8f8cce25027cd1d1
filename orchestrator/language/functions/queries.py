"""Asking about other hosts, as code asks PuppetDB."""

import json
from typing import Any, NoReturn

from orchestrator.errors import OrchError
from orchestrator.language.diagnostics import Code
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.queries import Answer, Question
from orchestrator.language.functions.registry import function
from orchestrator.language.host.missing_facts import is_gathered
from orchestrator.language.ruby_facts import ANY_NAME, is_among
from orchestrator.language.values import ObjectValue, PuppetError
from orchestrator.language.values.watched import WatchedHash
from orchestrator.secrecy import REDACTED


class Withheld(ObjectValue):
    """A value that the store did not keep. Code may carry it along, and fails if it uses it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def refuse(self, *_: object) -> NoReturn:
        raise PuppetError(
            f"The code uses '{self._name}' from a query's answer, which the store withholds "
            "as a secret or a file's content",
            hint="Ask only for the fields that are needed, or export a resource instead.",
        )

    own_type = elements = __str__ = __eq__ = __hash__ = refuse


# Pure, since a run gives one answer to each question, however often it is asked.
@function("puppetdb_query", "Variant[String, Array], Optional[String]?", context=True, pure=True)
def puppetdb_query(site: CallSite, query: Any, instance: str | None = None) -> list[Any]:
    try:
        plain = json.loads(json.dumps(query))
    except (TypeError, ValueError):
        raise PuppetError("A query can hold only text, numbers, booleans and arrays") from None
    try:
        answer = site.evaluator.ask_query(Question(plain, instance))
    except OrchError as error:
        raise PuppetError(f"The query failed: {error}") from None
    for cause, way_forward in answer.doubts:
        _doubt(site, answer, cause, way_forward)
    if not answer.is_from_store:
        return answer.rows
    rows = [_guarded(row, "") for row in answer.rows]
    for row in rows if answer.resolved else ():
        if isinstance(row.get("facts"), dict):
            row["facts"] = _watched(site, answer, row["facts"])
    return rows


def _doubt(site: CallSite, answer: Answer, cause: str, way_forward: str) -> None:
    if answer.may_be_partial:
        site.log("warning", f"The query's answer is partial: {cause}")
    else:
        cause = f"The query's answer may be wrong: {cause}"
        site.evaluator.report(Code.MISSING_ANSWER, cause, site.token, way_forward)


def _watched(site: CallSite, answer: Answer, facts: dict[str, Any]) -> WatchedHash:
    """Code that asks these for a Ruby fact that no run has resolved must not take it for absent."""
    target, resolved = answer.resolved[facts["clientcert"]]

    def on_missing(name: str | None) -> None:
        if name is None or name in resolved or ANY_NAME in resolved:
            return
        defined = site.evaluator.loader.modules.ruby_facts.values()
        if not is_gathered(name) and any(
            is_among(name, it, even_by_any_name=False) for it in defined
        ):
            cause = f"no run has resolved the fact '{name}' on {target}"
            _doubt(site, answer, cause, f"Run 'orch facts {name} -t {target}'.")

    return WatchedHash(facts, on_missing)


@function("puppetdb_fact", "Array[String], Optional[String]?", context=True, pure=True)
def puppetdb_fact(site: CallSite, certnames: list[str], instance: str | None = None) -> Any:
    if not certnames:
        return {}
    named = ["in", "certname", ["array", certnames]]
    query = ["from", "inventory", ["extract", ["certname", "facts"], named]]
    return {row["certname"]: row["facts"] for row in puppetdb_query(site, query, instance)}


def _guarded(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {key: _guarded(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_guarded(item, name) for item in value]
    return Withheld(name) if isinstance(value, str) and REDACTED in value else value
