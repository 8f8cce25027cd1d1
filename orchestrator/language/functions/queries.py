"""Asking about other hosts, as code asks PuppetDB."""

import json
from typing import Any, NoReturn

from orchestrator.errors import OrchError
from orchestrator.language.diagnostics import Code, GapError
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.queries import Question, Unresolved
from orchestrator.language.functions.registry import function
from orchestrator.language.host.missing_facts import is_gathered
from orchestrator.language.ruby_facts import is_among
from orchestrator.language.values import ObjectValue, PuppetError
from orchestrator.language.values.watched import TravellingWatcher, WatchedHash
from orchestrator.secrecy import REDACTED

_MOST_NAMED = 5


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
        _doubt(site, answer.may_be_partial, cause, way_forward)
    if not answer.is_from_store:
        return answer.rows
    rows = [_guarded(row, "") for row in answer.rows]
    for row in rows if answer.unresolved else ():
        facts = row.get("facts")
        if isinstance(facts, dict) and (lacking := answer.unresolved.get(facts["clientcert"])):
            row["facts"] = WatchedHash(facts, _Watcher(site, answer.may_be_partial, lacking))
    return rows


def _doubt(site: CallSite | None, may_be_partial: bool, cause: str, way_forward: str) -> None:
    problem = f"The query's answer may be wrong: {cause}"
    if not may_be_partial:
        if site is None:
            raise GapError(problem, hint=way_forward)
        site.evaluator.report(Code.MISSING_ANSWER, problem, site.token, way_forward)
    elif site:
        site.log("warning", f"The query's answer is partial: {cause}")


class _Watcher(TravellingWatcher):
    """Code must not take a Ruby fact that no run has resolved for one that a host lacks."""

    def __init__(self, site: CallSite | None, may_be_partial: bool, lacking: Unresolved) -> None:
        self._site = site
        self._may_be_partial = may_be_partial
        self._lacking = lacking
        self._warned: set[str | None] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Watcher, (None, self._may_be_partial, self._lacking)

    def __call__(self, name: str | None) -> None:
        target, names, absent = self._lacking
        if name in self._warned or name in absent:
            return
        if name is None:
            listed = ", ".join(sorted(names)[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
            cause = f"the code uses all facts of {target}, and no run has resolved {listed}"
        elif not is_gathered(name) and is_among(name, names, even_by_any_name=False):
            cause = f"no run has resolved the fact '{name}' on {target}"
        else:
            return
        way_forward = f"Run 'orch facts {name or '--ruby'} -t {target}'."
        _doubt(self._site, self._may_be_partial, cause, way_forward)
        if self._may_be_partial:
            self._warned.add(name)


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
