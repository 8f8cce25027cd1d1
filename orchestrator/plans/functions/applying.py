"""`apply` blocks and `apply_prep`."""

import re
from dataclasses import replace
from typing import Any

from orchestrator import relocation
from orchestrator.actions.apply import defaults
from orchestrator.actions.apply.action import Apply, ApplySettings
from orchestrator.actions.classification import Classified, Classifier
from orchestrator.actions.facts import GatherFacts
from orchestrator.actions.project_code import code_paths, evaluation_settings, ruby_facts
from orchestrator.compile.request import ApplyBlock, Recipe
from orchestrator.facts.external import read_module_facts
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block, Function, FunctionTable
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.modules import Modules
from orchestrator.language.ruby_facts import is_among
from orchestrator.language.syntax import nodes
from orchestrator.language.values import PuppetError
from orchestrator.mappings import deep_merge
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.steps import PlanStep
from orchestrator.plans.functions.table import (
    FUNCTIONS,
    ProjectDialect,
    plan_function,
    visible_variables,
)
from orchestrator.plans.objects import (
    ApplyResultValue,
    ResultSetValue,
    ResultValue,
    find_type,
)
from orchestrator.secrecy import Secrets
from orchestrator.suspects import suspects_in

_ALSO_IN_BLOCKS = (
    "resource",
    "file::read",
    "file::exists",
    "file::readable",
    "file::join",
    "dir::children",
    "system::env",
)
# A worker would answer for itself.
_ONLY_ON_CONTROLLER = ("dir::children", "system::env")
_CHECKS = FunctionTable(find_type)


@plan_function("apply_prep", "TargetSpec, Hash[String[1], Any]?", context=True)
def apply_prep(site: CallSite, targets: Any, given: dict[str, Any] | None = None) -> ResultSetValue:
    step = PlanStep(site, "apply_prep", targets, None, given)
    # A target gets only what its catalog uses, so there is nothing for this option to narrow.
    step.accept("_required_modules")
    modules = read_module_facts(
        step.runtime.modules.paths.values(), step.runtime.project.puppet_version
    )
    modules.slow = True
    # An apply block resolves what it reads by itself. These are for the plans' own code.
    ruby = ruby_facts(step.runtime.project)
    named = set(filter(ruby.defines, _quoted_words(site, step.runtime.modules)))
    action = GatherFacts(modules, ruby=ruby, ruby_names=named)
    action.is_preview = True  # Or a health check would fail the hosts that the plan is to mend.
    results = step.perform(action)
    for value, result in results:
        if result.ok:
            value.change(facts=deep_merge(value.target.facts, result.data)).added_facts = {}
    return step.conclude([ResultValue.of(*pair) for pair in results])


def _quoted_words(site: CallSite, modules: Modules) -> set[str]:
    """The names of Ruby facts that stand in quotes in the plans that have been loaded."""
    texts = {site.token.source.text} if site.token else set()
    texts |= {program.token.source.text for program in modules.programs_read()}
    words = {word for text in texts for word in re.findall(r"""['"](\w+)['".]""", text)}
    patterns = frozenset().union(*modules.ruby_facts.values())
    return {word for word in words if is_among(word, patterns, even_by_any_name=False)}


class _BlockDialect(ProjectDialect):
    def find_function(self, name: str) -> Function | None:
        if name in _ONLY_ON_CONTROLLER and relocation.is_copy():
            hint = "Call it before the block, and keep its value in a variable."
            raise PuppetError(f"With --cluster, '{name}' does not work in a block", hint=hint)
        if name in _ALSO_IN_BLOCKS:
            return _UncatchableFunction(name, FUNCTIONS[name].overloads)
        found = super().find_function(name)
        if found is None and name in FUNCTIONS:
            hint = "Call it before the block, and keep its value in a variable."
            raise PuppetError(f"The function '{name}' does not work in an apply() block", hint=hint)
        return found

    def apply_block(self, node: nodes.Apply, scope: Scope) -> Any:
        raise PuppetError("An apply() block cannot be inside another")


class _UncatchableFunction(Function):
    """In a block, what would be the plan's error is that of one host's compile."""

    def __call__(self, context: CallSite, arguments: list[Any], block: Block | None = None) -> Any:
        try:
            return super().__call__(context, arguments, block)
        except PlanError as error:
            raise PuppetError(error.message) from None


def apply_block(site: CallSite, node: nodes.Apply, arguments: list[Any]) -> ResultSetValue:
    step: PlanStep = _CHECKS["apply"](site, arguments)
    options = step.accept("_noop _description _required_modules")
    step.description = options.get("_description")
    runtime, project = step.runtime, step.runtime.project
    secrets = Secrets()
    secrets.update(runtime.secrets)  # A copy, since other blocks of the plan go on meanwhile.
    variables = visible_variables(site.scope)
    secrets.suspects |= suspects_in(variables)
    _warn_of_hidden_vars(step, variables)
    block = ApplyBlock(
        nodes.Program(node.token, node.body, list(node.node_definitions)),
        _BlockDialect(project.directory),
        variables,
        secrets,
    )
    recipe = Recipe(
        replace(code_paths(project), only_reads=runtime.preview is not None),
        settings=evaluation_settings(project, to_apply=True),
        block=block,
        cloud_facts=project.cloud_facts,
    )
    settings = ApplySettings(
        noop=runtime.preview is not None or options.get("_noop", False),
        diff=project.show_diff,
        lock_timeout=defaults.LOCK_TIMEOUT,
        backup_limit=defaults.BACKUP_MIB << 20,
        allow_lockout=runtime.allow_lockout,
        allow_reboot=runtime.allow_reboot,
        show_sensitive=runtime.show_sensitive,
        optional_facts=project.optional_facts,
        ruby_timeout=project.ruby_timeout,
        as_bolt=True,
    )
    added_facts = {str(each): each.added_facts for each in step.targets}
    exchange = runtime.executor.exchange(recipe, [each.target for each in step.targets])
    action = Apply(runtime.executor.compile_pool, recipe, settings, exchange, added_facts)
    action.name = "apply"
    classified = Classified(Classifier(project, with_enc=False), lambda _: action, [None])
    return step.conclude([ApplyResultValue.of(*pair) for pair in step.perform(classified)])


@_CHECKS.declare("apply", "TargetSpec, Hash[String[1], Any]?", context=True)
def _step(site: CallSite, targets: Any, given: dict[str, Any] | None = None) -> PlanStep:
    return PlanStep(site, "apply", targets, None, given)


def _warn_of_hidden_vars(step: PlanStep, variables: dict[str, Any]) -> None:
    for name, value in variables.items():
        if any(each.target.vars.get(name, value) != value for each in step.targets):
            step.runtime.warn_once(f"The plan's variable '{name}' hides a target's of that name")
