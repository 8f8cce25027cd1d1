"""The grammar of expressions: operators, literals, calls and conditionals."""

import math
import re
from abc import ABC, abstractmethod

from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes, validation
from orchestrator.language.syntax.cursor import Cursor
from orchestrator.language.syntax.embedded import check_syntax
from orchestrator.language.syntax.nodes import Node
from orchestrator.language.syntax.source import MAX_NESTING, Token

_LEVELS = ["or", "and", "?", "< <= > >=", "== !=", "<< >>", "+ -", "* / %", "=~ !~", "in"]
_PRECEDENCE = {mark: level for level, marks in enumerate(_LEVELS, 1) for mark in marks.split()}
_UNARY_PRECEDENCE = len(_LEVELS) + 1
_CONSTANTS = {"true": True, "false": False, "undef": None}
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+)|(0[0-7]*)|[1-9]\d{0,30}")
_FLOAT = re.compile(r"(?:0|[1-9]\d*)(?:\.\d+(?:[eE]-?\d+)?|[eE]-?\d+)")


class ExpressionParser(Cursor, ABC):
    depth = 0

    @abstractmethod
    def assignment(self) -> Node:
        """The loosest kind of expression, which takes in resources and arrows."""

    @abstractmethod
    def block(self) -> nodes.Block: ...

    @abstractmethod
    def apply_block(self, token: Token, arguments: list[Node]) -> nodes.Apply: ...

    @abstractmethod
    def collector(self, target: Node) -> Node: ...

    @abstractmethod
    def definition(self) -> Node | None:
        """The definition that starts here, if one does."""

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.current.error(
                "the code is nested too deeply", "Move parts of it into variables or classes."
            )

    def expression(self, lowest: int = 1) -> Node:
        self.descend()
        return with_room(self._expression, lowest) if self.depth > 8 else self._expression(lowest)

    def _expression(self, lowest: int) -> Node:
        token = self.current
        if token.kind in ("!", "-", "*"):
            left = self._prefixed(self.advance())
        else:
            left = self._postfixed(self._primary())
        while (level := _PRECEDENCE.get(self.current.kind, 0)) >= lowest:
            operator = self.advance()
            if operator.kind == "?":
                left = self._postfixed(self._selector(left))
            else:
                left = nodes.Binary(operator, operator.kind, left, self.expression(level + 1))
        self.depth -= 1
        return left

    def _prefixed(self, operator: Token) -> Node:
        operand = self.expression(_UNARY_PRECEDENCE)
        if operator.kind == "*":
            return nodes.Splat(operator, operand)
        return nodes.Unary(operator, operator.kind, operand)

    def _postfixed(self, node: Node) -> Node:
        while True:
            kind = self.current.kind
            if kind == "[":
                node = self._access(node)
            elif kind == ".":
                self.advance()
                name = self.accept("type") or self.expect("NAME", "a function's name")
                arguments = self._entries(")") if self.accept("(") else []
                node = nodes.Call(name, name.value, [node, *arguments], self._lambda())
            elif kind == "(":
                node = self._call(node)
            elif kind in ("<|", "<<|"):
                node = self.collector(node)
            else:
                return node

    def _access(self, target: Node) -> Node:
        self.advance()
        if self.current.kind == "]":
            raise self.unexpected("an index or a key")
        return nodes.Access(target.token, target, self._entries("]"))

    def _call(self, callee: Node) -> Node:
        if not isinstance(callee, nodes.Word | nodes.TypeName | nodes.Access):
            raise self.current.error(
                "only a function or a type can be called", "Is a comma or an operator missing?"
            )
        self.advance()
        arguments = self._entries(")")
        if not isinstance(callee, nodes.Word):
            return nodes.Call(callee.token, "new", [callee, *arguments], self._lambda())
        if callee.name == "apply" and self.current.kind == "{":
            return self.apply_block(callee.token, arguments)
        return nodes.Call(callee.token, callee.name.removeprefix("::"), arguments, self._lambda())

    def _entries(self, closer: str) -> list[Node]:
        """Arguments or array items, where a run of `key => value` makes one hash."""
        entries: list[Node] = []
        run: nodes.Hash | None = None
        for key, value in self.separated(self._entry, closer):
            if value is None:
                entries.append(key)
                run = None
            elif run is None:
                run = nodes.Hash(key.token, [(key, value)])
                entries.append(run)
            else:
                run.pairs.append((key, value))
        return entries

    def _entry(self) -> tuple[Node, Node | None]:
        key = self._item()
        return key, self._item() if self.accept("=>") else None

    def _pair(self) -> tuple[Node, Node]:
        key = self._item()
        self.expect("=>", hint="A hash is written { key => value }.")
        return key, self._item()

    def _item(self) -> Node:
        token = self.current
        if token.kind in ("type", "function") and self.peek().kind in ("=>", ",", "]", "}"):
            return nodes.Literal(self.advance(), token.value)
        return self.assignment()

    def _lambda(self) -> nodes.Lambda | None:
        token = self.accept("|")
        if token is None:
            return None
        parameters = self.parameters("|", "lambda")
        return nodes.Lambda(token, parameters, self.return_type(), self.block())

    def parameters(self, closer: str, owner: str) -> list[nodes.Parameter]:
        parameters = self.separated(self._parameter, closer)
        validation.check_parameters(parameters, owner)
        return parameters

    def _parameter(self) -> nodes.Parameter:
        declared = self.type_expression() if self.current.kind == "TYPE" else None
        captures_rest = self.accept("*") is not None
        name = self.expect("VARIABLE", "a parameter such as $name")
        default = self.expression() if self.accept("=") else None
        return nodes.Parameter(name, name.value, declared, default, captures_rest)

    def return_type(self) -> Node | None:
        return self.type_expression() if self.accept(">>") else None

    def type_expression(self) -> Node:
        token = self.expect("TYPE", "a type")
        name = nodes.TypeName(token, token.value.removeprefix("::"))
        return self._access(name) if self.current.kind == "[" else name

    def _primary(self) -> Node:
        token = self.current
        kind = token.kind
        if kind == "VARIABLE":
            validation.check_variable(token)
            return nodes.Variable(self.advance(), token.value)
        if kind in ("STRING", "WORD"):
            if token.syntax:
                check_syntax(token.value, token.syntax, token)
            return nodes.Literal(self.advance(), token.value)
        if kind == "NAME":
            return self.definition() or nodes.Word(self.advance(), token.value)
        if kind == "TYPE":
            return nodes.TypeName(self.advance(), token.value.removeprefix("::"))
        if kind in _CONSTANTS:
            return nodes.Literal(self.advance(), _CONSTANTS[kind])
        if kind == "TEMPLATE":
            parts = [p if isinstance(p, str) else self._embedded(p) for p in token.value]
            return nodes.Interpolation(self.advance(), parts)
        if kind == "NUMBER":
            return nodes.Literal(self.advance(), _number(token))
        if kind in ("[", "LIST"):
            return nodes.Array(self.advance(), self._entries("]"))
        if kind == "{":
            return nodes.Hash(self.advance(), self.separated(self._pair, "}"))
        if kind in ("(", "GROUP"):
            self.advance()
            inner = self.assignment()
            self.expect(")")
            return inner
        if kind in ("if", "unless"):
            return self._conditional()
        if kind == "case":
            return self._case()
        if kind == "REGEX":
            validation.check_regex(token)
            return nodes.Regex(self.advance(), token.value)
        if kind == "default":
            return nodes.Default(self.advance())
        if kind == "type" and self.peek().kind == "(":
            return nodes.Word(self.advance(), "type")
        if definition := self.definition():
            return definition
        reserved = kind.isalpha() and kind.islower()
        hint = f"'{kind}' is a reserved word: quote it to use it as text." if reserved else None
        raise self.unexpected("a value", hint)

    def _embedded(self, tokens: list[Token]) -> Node:
        outer = self.tokens, self.index, self.current
        self.tokens, self.index, self.current = tokens, 0, tokens[0]
        node = self.assignment()
        self.expect("END", "'}'")
        self.tokens, self.index, self.current = outer
        return node

    def _conditional(self) -> Node:
        token = self.advance()
        test = self.expression()
        if token.kind == "unless":
            test = nodes.Unary(token, "!", test)
        if self.current.kind == "=":
            raise self.unexpected("'{'", "Write '==' to compare.")
        branches = [(test, self.block())]
        while token.kind == "if" and self.accept("elsif"):
            branches.append((self.expression(), self.block()))
        if not self.accept("else"):
            return nodes.If(token, branches, None)
        if self.current.kind == "if":
            raise self.unexpected("'{'", "Write 'elsif' instead of 'else if'.")
        return nodes.If(token, branches, self.block())

    def _case(self) -> Node:
        token = self.advance()
        subject = self.expression()
        self.expect("{")
        options: list[tuple[list[Node], Node]] = []
        while not options or not self.accept("}"):
            values = [self.expression()]
            while self.accept(","):
                values.append(self.expression())
            self.expect(":")
            options.append((values, self.block()))
        validation.check_options(options)
        return nodes.Case(token, subject, options)

    def _selector(self, subject: Node) -> Node:
        if not self.accept("{"):
            return nodes.Selector(subject.token, subject, [self._selector_option()])
        if self.current.kind == "}":
            raise self.unexpected("an option")
        options = self.separated(self._selector_option, "}")
        validation.check_options(options)
        return nodes.Selector(subject.token, subject, options)

    def _selector_option(self) -> tuple[list[Node], Node]:
        value = self.expression()
        self.expect("=>", hint="A selector is written $x ? { value => result }.")
        return [value], self.expression()


def _number(token: Token) -> int | float:
    text: str = token.value
    if match := _INTEGER.fullmatch(text):
        number = int(text, 16 if match[1] else 8 if match[2] else 10)
        if number < 2**63:
            return number
        raise token.error(f"{text} does not fit in a 64-bit integer")
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    raise token.error(f"'{text}' is not a valid number", "Quote it to use it as text.")
