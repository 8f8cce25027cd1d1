"""The entities that the store answers for, their fields, and refusing all else."""

import enum

from orchestrator.errors import suggest
from orchestrator.store.pql.tree import Aggregate, Field, Membership, Query, tests_in


class Kind(enum.Enum):
    TEXT = "text"
    NUMBER = "a number"
    BOOLEAN = "true or false"
    TIME = "a time"
    LIST = "a list"
    # A fact's value, of any type.
    VALUE = "a value"
    # A map that dotted paths lead into.
    DOCUMENT = "a map"


def _fields(**names: str) -> dict[str, Kind]:
    return {name: Kind[kind.upper()] for kind, listed in names.items() for name in listed.split()}


ENTITIES = {
    "nodes": _fields(
        text="certname facts_environment catalog_environment report_environment"
        " latest_report_status latest_report_hash latest_report_job_id cached_catalog_status",
        time="facts_timestamp catalog_timestamp report_timestamp deactivated expired",
        boolean="latest_report_noop latest_report_noop_pending latest_report_corrective_change",
    ),
    "inventory": _fields(text="certname environment", time="timestamp", document="facts trusted"),
    "facts": _fields(text="certname environment name", value="value"),
    "fact_contents": _fields(text="certname environment name", list="path", value="value"),
    "resources": _fields(
        text="certname environment type title file resource",
        number="line",
        boolean="exported",
        list="tags",
        document="parameters",
    ),
}
_ONLY_IN_PUPPETDB = (
    "catalogs edges environments events fact_paths factsets package_inventory packages producers"
    " reports"
)
_AGGREGATES = ("count", "sum", "avg", "min", "max")
_WITH_PUPPETDB = "A real PuppetDB has it: set 'puppetdb' in bolt-project.yaml."


def kind_of(entity: str, field: Field) -> Kind:
    if field.name == "node_state":
        return Kind.TEXT
    if (entity, field.name) == ("resources", "tag"):
        return Kind.LIST
    fields = ENTITIES[entity]
    kind = fields.get(field.root)
    if kind is None or (field.path and kind is not Kind.DOCUMENT):
        hint = suggest(field.name, fields) or f"Its fields: {', '.join(sorted(fields))}."
        if field.root in ("facts", "trusted"):
            hint = f"Ask 'inventory', or put inventory {{ {field.name} ... }} in the condition."
        raise field.place.error(f"'{entity}' has no field '{field.name}'", hint)
    if ".match(" in field.name:
        raise field.place.error(
            "match() in a path is not supported by orch's store", _WITH_PUPPETDB
        )
    return kind


def check(query: Query) -> None:
    if query.entity in _ONLY_IN_PUPPETDB.split():
        problem = f"the entity '{query.entity}' is not supported by orch's store"
        raise query.place.error(problem, f"It has {', '.join(ENTITIES)}. {_WITH_PUPPETDB}")
    if query.entity not in ENTITIES:
        hint = suggest(query.entity, ENTITIES) or f"The store has {', '.join(ENTITIES)}."
        raise query.place.error(f"there is no entity '{query.entity}'", hint)
    for column in query.columns:
        if isinstance(column, Aggregate) and column.name not in _AGGREGATES:
            problem = f"the function '{column.name}' is not supported by orch's store"
            raise column.place.error(problem, f"It has {', '.join(_AGGREGATES)}.")
        if isinstance(column, Aggregate) and column.name != "count" and not column.argument:
            raise column.place.error(f"the function '{column.name}' needs a field")
    for field in query.fields():
        kind_of(query.entity, field)
    if query.is_grouped:
        _check_grouping(query)
    for test in tests_in(query.where):
        if isinstance(test, Membership) and len(test.query.columns) != len(test.fields):
            raise test.query.place.error(
                f"this subquery must list {len(test.fields)} of its fields",
                f"Write it as {test.query.entity}[certname] {{ ... }}.",
            )


def _check_grouping(query: Query) -> None:
    grouped = {field.name for field in query.group_by}
    if not query.columns:
        raise query.place.error("'group by' needs a list of fields, as in facts[name, count()]")
    for column in query.columns:
        if isinstance(column, Field) and column.name not in grouped:
            raise column.place.error(f"'{column.name}' must be in 'group by', or in a function")
    for field, _ in query.order_by:
        if field.name not in {column.name for column in query.columns}:
            raise field.place.error(f"to order groups by '{field.name}', list it among the fields")
