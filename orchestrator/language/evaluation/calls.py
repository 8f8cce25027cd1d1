"""Calls of built-in functions, of functions written in Puppet, and of lambdas."""

from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from orchestrator.errors import suggest
from orchestrator.language.evaluation.binding import bind_by_position, check_type
from orchestrator.language.evaluation.dispatch import (
    CompileError,
    Jump,
    Next,
    error_at,
    evaluate,
    evaluate_all,
    evaluates,
)
from orchestrator.language.evaluation.expressions import read_variable, written_string
from orchestrator.language.evaluation.function import Block, Function, Misfit, Unported
from orchestrator.language.evaluation.scope import UNSET, Scope
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.limits import sized
from orchestrator.language.ports import why_not_equal
from orchestrator.language.secret_flow import Derivation, leaves, remember
from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.values import ObjectValue, PuppetError, Sensitive, Type
from orchestrator.language.values.marks import is_marked
from orchestrator.language.values.watched import WatchedHash, note_listed, note_written
from orchestrator.secrecy import Secrets
from orchestrator.suspects import gives_secrets, suspects_in

if TYPE_CHECKING:
    from orchestrator.language.evaluation.evaluator import Evaluator

_UNSUPPORTED = {
    "generate": "orch runs no programs on the controller while it compiles.",
    "hocon_data": "Keep the data in YAML or JSON.",
    "annotate": "It needs Object types, which orch does not have.",
    "import": "Put the code in a module, or give orch a folder of manifests.",
}
# These take single keys of a hash, or pass it on whole. Any other function may list `$facts`.
_LIST_NO_HASH = {
    *("dig", "get", "dig44", "try_get_value", "has_key", "then", "lest", "with", "call", "return"),
    *("next", "pick", "pick_default", "assert_type", "is_a", "is_hash", "validate_hash", "empty"),
}
# These go through the hashes within their arguments too.
_WRITE_OUT = {
    *("to_json", "to_json_pretty", "to_yaml", "to_toml", "to_python", "to_ruby"),
    *("join", "join_keys_to_values", "sprintf", "deep_merge", "tree_each"),
}
# These only pass values on, or follow secrets themselves. Whatever any other function makes of
# a secret is taken for a secret too.
_COMPUTE_NO_TEXT = {
    *("dig", "get", "getvar", "getparam", "then", "lest", "with", "call", "return", "next"),
    *("unwrap", "assert_type", "pick", "merge", "deep_merge", "keys", "values", "flatten"),
    *("each", "map", "filter", "reduce", "any", "all", "group_by", "partition", "slice"),
    *("lookup", "hiera", "hiera_array", "hiera_hash", "eyaml_lookup_key", "empty"),
    *("epp", "deferrable_epp", "template", "inline_template"),
    *("create_resources", "ensure_resource", "ensure_resources", "ensure_packages"),
}
# Their first argument is a path on the controller, which is checked whoever implements them.
_READ_PATHS = {"glob", "loadjson", "loadyaml"}
_DIGGING = ("dig", "get")


class Closure(msgspec.Struct):
    node: nodes.Lambda
    scope: Scope

    @property
    def arity(self) -> int:
        return len(self.node.parameters)

    def accepts(self, count: int) -> bool:
        parameters = self.node.parameters
        if count > len(parameters):
            return bool(parameters) and parameters[-1].captures_rest
        return all(each.default or each.captures_rest for each in parameters[count:])

    def __call__(self, *arguments: Any) -> Any:
        self.scope.evaluator.count_call()
        scope = self.scope.local()
        bind_by_position("block", self.node.parameters, list(arguments), scope)
        try:
            value = with_room(evaluate, self.node.body, scope)
        except Next as jump:
            value = jump.value
        check_type("value returned from the block", self.node.return_type, value, scope)
        return value


class _FollowedBlock(msgspec.Struct):
    """A block whose arguments a function has made from a secret."""

    block: Block
    derivation: Derivation

    @property
    def arity(self) -> int:
        return self.block.arity

    def accepts(self, count: int) -> bool:
        return self.block.accepts(count)

    def __call__(self, *arguments: Any) -> Any:
        return self.block(*self.derivation.made(list(arguments)))


def _keeps_marks(name: str, arguments: list[Any]) -> bool:
    if name == "inline_epp":
        return not (arguments and is_marked(arguments[0]))
    return name.removeprefix("stdlib::") in _COMPUTE_NO_TEXT


class CallSite(msgspec.Struct):
    """The place of a call, through which a built-in function reaches the evaluation."""

    scope: Scope
    token: Token | None

    @property
    def evaluator(self) -> "Evaluator":
        return self.scope.evaluator

    def variable(self, name: str, *keys: Any) -> Any:
        """None, without a warning, if it is unset. `keys` are as for `Scope.lookup`."""
        self.evaluator.host.reader = self.token
        value = self.scope.lookup(name, keys)
        return None if value is UNSET else value

    def call(
        self, name: str, *arguments: Any, block: Block | None = None, legacy: bool = False
    ) -> Any:
        """`legacy` is for Ruby's `function_NAME`, which means the older of two definitions."""
        receiver = arguments[0] if arguments else None
        if isinstance(receiver, ObjectValue) and (method := receiver.method(name)):
            return method(self, list(arguments), block)
        evaluator = self.scope.evaluator
        if definition := evaluator.loader.function(name):
            if block is not None:
                raise PuppetError(f"'{name}' does not expect a block")
            return self._call_definition(definition, list(arguments))
        function = evaluator.dialect.find_function(name)
        if legacy and (path := self._legacy_namesake(function)):
            return self._call_ruby(name, path, list(arguments), block)
        if function and function.origin == "core":
            return self._call_built_in(function, list(arguments), block)
        return self.call_port_or_ruby(name, function, list(arguments), block, legacy=legacy)

    def needs_only_arguments(self, name: str, *, legacy: bool) -> bool:
        """Whether a call of this name reads nothing else, and changes nothing."""
        function = self.evaluator.dialect.find_function(name)
        if function is None or function.origin != "core" or self.evaluator.loader.function(name):
            return False
        return function.needs_only_arguments and not (legacy and self._legacy_namesake(function))

    def call_port_or_ruby(
        self,
        name: str,
        function: Function | None,
        arguments: list[Any],
        block: Block | None = None,
        *,
        legacy: bool = False,
    ) -> Any:
        """The port if it may stand in and can do this, or else the module's own function."""
        modules = self.evaluator.loader.modules
        caller = self.token.source.name if self.token else None
        path = modules.ruby_function(name, caller, legacy=legacy)
        if path is None:
            if function is None:
                raise self._unknown(name)
            return self._call_built_in(function, arguments, block)
        original = partial(self._call_ruby, name, path, arguments, block)
        if function is None or (
            function.origin == "port" and why_not_equal(modules, "function", name, path)
        ):
            return original()
        try:
            return self._call_built_in(function, arguments, block)
        except Misfit as misfit:
            if function.origin == "attribute":
                return original()
            try:
                return original()
            except PuppetError:
                raise misfit from None
        except Unported:
            return original()

    def log(self, level: str, text: str) -> None:
        self.evaluator.log(level, text, self.token)

    @property
    def secrets(self) -> Secrets:
        return self.evaluator.secrets

    @property
    def host(self) -> HostInputs:
        return self.evaluator.host

    def module_path(self, module: str) -> Path | None:
        return self.evaluator.loader.modules.paths.get(module)

    def find_file(self, folder: str, name: str) -> Path | None:
        self.refuse_climbing_fact(name)
        return self.evaluator.loader.modules.find_file(folder, name)

    def check_path(self, path: str) -> None:
        """Refuses a path on the controller whose `..` leads too far, or may be a target's."""
        self.refuse_climbing_fact(path)
        self.evaluator.loader.modules.refuse_leaving(path)

    def refuse_climbing_fact(self, path: str) -> None:
        """An author may write `..`. A target may not: the project holds other targets' secrets."""
        if ".." in path.split("/") and (fact := self.evaluator.host.climbing_fact()):
            raise PuppetError(
                f"'{path}' has '..' in it, which may come from the target's fact '{fact}'",
                hint="Write the path without '..'.",
            )

    def find_type(self, name: str) -> Type | None:
        return self.evaluator.find_type(name)

    def _call_built_in(self, function: Function, arguments: list[Any], block: Block | None) -> Any:
        kinds = set(map(type, arguments))
        if (name := function.name.removeprefix("stdlib::")) in _WRITE_OUT:
            note_written(arguments)
        elif WatchedHash in kinds and name not in _LIST_NO_HASH:
            note_listed(*arguments)
        secrets = self.scope.evaluator.secrets
        if not (Sensitive in kinds or secrets) or _keeps_marks(function.name, arguments):
            result = function(self, arguments, block)
        else:
            derivation = Derivation(secrets, *arguments)
            if block and derivation.has_secret:
                block = _FollowedBlock(block, derivation)
            result = derivation.made(function(self, arguments, block))
        if type(result) is Sensitive or function.name == "unwrap":
            remember([result, *arguments[:1]], secrets)
        return sized(result)

    def _legacy_namesake(self, function: Function | None) -> Path | None:
        """Older stdlib has a `dig` and others of its own, which only `function_NAME` reaches."""
        if function is None or function.origin != "core":
            return None
        modules = self.evaluator.loader.modules
        files = modules.library_files("puppet/parser/functions", f"{function.name}.rb")
        return files[0] if files else None

    def _call_ruby(self, name: str, path: Path, arguments: list[Any], block: Block | None) -> Any:
        reads_paths = name.removeprefix("stdlib::") in _READ_PATHS
        if reads_paths:
            self._check_paths(arguments[:1])
        result = self.evaluator.ruby.call(self, name, path, arguments, block)
        if gives_secrets(name):
            self.secrets.suspects |= suspects_in(result, is_secret=True)
        if reads_paths and name.endswith("glob"):
            self._check_paths(result)
        return sized(result)

    def _check_paths(self, value: Any) -> None:
        for path in leaves(value):
            if isinstance(path, str):
                self.check_path(path)

    def _call_definition(self, definition: nodes.Definition, arguments: list[Any]) -> Any:
        self.evaluator.count_call()
        scope = self.evaluator.top.local()
        scope.captures = None
        owner = f"'{definition.name}'"
        bind_by_position(owner, definition.parameters, arguments, scope)
        try:
            value = with_room(evaluate, definition.body, scope)
        except Jump as jump:
            value = jump.value
        check_type(f"value returned from {owner}", definition.return_type, value, scope)
        return value

    def _unknown(self, name: str) -> CompileError:
        if name in _UNSUPPORTED:
            message = f"The function '{name}' is not supported"
            return error_at(self.token, message, _UNSUPPORTED[name])
        own = self.evaluator.loader.function_names(name.partition("::")[0])
        hint = suggest(name, [*own, *self.evaluator.dialect.function_names()])
        # A likeness to one of orch's ports must not hide that the module itself is missing.
        advice = self.evaluator.loader.modules.advice_on("function", name)
        hint = "\n".join(filter(None, (hint, advice))) or None
        return error_at(self.token, f"Unknown function: '{name}'", hint)


def _keys_dug(node: nodes.Call, scope: Scope) -> tuple[str, ...]:
    """The keys that a call of `dig` or `get` is sure to take from its first argument."""
    if scope.evaluator.loader.function(node.name):
        return ()
    written = [written_string(each) or "" for each in node.arguments[1:]]
    if node.name == "get":
        return tuple(takewhile(str.isidentifier, written[0].split("."))) if written else ()
    return tuple(takewhile(bool, written))


@evaluates(nodes.Call)
def _call(node: nodes.Call, scope: Scope) -> Any:
    first = node.arguments[0] if node.arguments else None
    if node.name in _DIGGING and type(first) is nodes.Variable and (keys := _keys_dug(node, scope)):
        arguments = [read_variable(first, scope, keys), *evaluate_all(node.arguments[1:], scope)]
    elif type(first) is nodes.Call:
        arguments = with_room(evaluate_all, node.arguments, scope)
    else:
        arguments = evaluate_all(node.arguments, scope)
    block = Closure(node.block, scope) if node.block else None
    return CallSite(scope, node.token).call(node.name, *arguments, block=block)
