"""Which targets gave which answer."""

from orchestrator.language.formats.text import to_string
from orchestrator.plans.functions.table import plan_function
from orchestrator.plans.objects import ResultSetValue


@plan_function("aggregate::targets aggregate::nodes", "ResultSet")
def targets(results: ResultSetValue) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for result in results.results:
        for key, item in result.value.items():
            found.setdefault(key, {}).setdefault(to_string(item), []).append(str(result.target))
    return found


@plan_function("aggregate::count", "ResultSet")
def count(results: ResultSetValue) -> dict[str, dict[str, int]]:
    return {
        key: {answer: len(names) for answer, names in answers.items()}
        for key, answers in targets(results).items()
    }
