"""The grammar of statements, resources and definitions, and the entry to parsing."""

from orchestrator.language.syntax import nodes, validation
from orchestrator.language.syntax.expressions import ExpressionParser
from orchestrator.language.syntax.lexer import KEYWORDS, Lexer
from orchestrator.language.syntax.nodes import Node
from orchestrator.language.syntax.source import SourceText, Token

# The functions that may be called without parentheses.
_STATEMENT_CALLS = frozenset({
    "break", "contain", "debug", "err", "fail", "import", "include", "info", "next", "notice",
    "realize", "require", "return", "tag", "warning",
})  # fmt: skip
_ATTRIBUTE_NAMES = (KEYWORDS - {"true", "false"}) | {"NAME", "*"}
_ARROWS = ("->", "~>", "<-", "<~")


def parse_manifest(text: str, name: str) -> nodes.Program:
    parser = _Parser(Lexer(SourceText(name, text)).manifest())
    body = parser.statements("END")
    validation.check_placement(body, parser.definitions)
    return nodes.Program(body.token, body, parser.definitions)


def parse_template(text: str, name: str) -> nodes.Template:
    parser = _Parser(Lexer(SourceText(name, text)).template())
    if parser.current.kind == "TEXT" and parser.peek().kind == "|":
        raise parser.peek().error(
            "a template's parameters must come before any text",
            "Open the tag with <%- and end comments above it with -%>.",
        )
    parameters = parser.parameters("|", "template") if parser.accept("|") else None
    body = parser.statements("END")
    if parser.definitions:
        raise parser.definitions[0].token.error("a template cannot hold definitions")
    return nodes.Template(body.token, parameters, body)


class _Parser(ExpressionParser):
    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens)
        self.definitions: list[nodes.Definition | nodes.NodeDefinition | nodes.TypeAlias] = []
        self._namespace = ""

    def block(self) -> nodes.Block:
        self.expect("{")
        return self.statements("}")

    def apply_block(self, token: Token, arguments: list[Node]) -> nodes.Apply:
        """The block is a manifest, so its node definitions are its own and not the file's."""
        body = self.block()
        own = tuple(each for each in body.statements if isinstance(each, nodes.NodeDefinition))
        self.definitions = [each for each in self.definitions if each not in own]
        return nodes.Apply(token, arguments, body, own)

    def statements(self, closer: str) -> nodes.Block:
        block = nodes.Block(self.current, [])
        while not self.accept(closer):
            block.statements.append(self._statement(closer))
            if self.current.kind == ",":
                validation.check_effects(block.statements[:-1], block.statements[1:])
                raise self.current.error("unexpected ',' after a statement", "Remove the comma.")
            self.accept(";")
        validation.check_effects(block.statements[:-1], block.statements[1:])
        return block

    def _statement(self, closer: str) -> Node:
        token = self.current
        if token.kind == "TEXT":
            return nodes.Render(self.advance(), nodes.Literal(token, token.value))
        if self.accept("<%="):
            value = self.block() if self._at_block() else self.expression()
            self.expect("%>")
            return nodes.Render(token, value)
        node = self.assignment()
        is_call = isinstance(node, nodes.Word) and node.name in _STATEMENT_CALLS
        if not is_call or self.current.kind in (closer, ";"):
            return node
        arguments = [self.assignment()]
        while self.accept(","):
            arguments.append(self.assignment())
        return nodes.Call(token, token.value, arguments, None)

    def _at_block(self) -> bool:
        """Whether a brace here opens statements, and not a hash."""
        if self.current.kind != "{" or self.peek().kind == "}":
            return False
        depth = 0
        for index in range(self.index, len(self.tokens)):
            kind = self.tokens[index].kind
            depth += (kind == "{") - (kind == "}")
            if depth == 0 or (depth == 1 and kind == "=>"):
                return depth == 0
        return True

    def assignment(self) -> Node:
        node = self._resource()
        while self.current.kind in _ARROWS:
            arrow = self.advance()
            node = nodes.Relationship(arrow, arrow.kind, node, self._resource())
        if self.current.kind in ("+=", "-="):
            raise self.current.error(
                f"the operator '{self.current.kind}' is no longer part of the language",
                "Assign the result to a new variable.",
            )
        if not self.accept("="):
            return node
        validation.check_assignment(node)
        self.descend()
        value = self.assignment()
        self.depth -= 1
        return nodes.Assignment(node.token, node, value)

    def _resource(self) -> Node:
        form = self.advance() if self.current.kind in ("@", "@@") else None
        token = self.current
        node: Node
        if token.kind == "class" and self.peek().kind == "{":
            if form:
                raise form.error("a class cannot be virtual or exported")
            node = nodes.Word(self.advance(), "class")
        else:
            node = self.expression()
        if self.accept("{"):
            self.descend()
            node = self._braced(node)
            self.depth -= 1
        if form:
            if not isinstance(node, nodes.Declaration):
                raise form.error(f"'{form.kind}' must be followed by a resource declaration")
            node.virtual, node.exported = True, form.kind == "@@"
        return node

    def _braced(self, head: Node) -> Node:
        if self.current.kind != "}" and self.peek().kind not in ("=>", "+>"):
            return self._declaration(head)
        token = head.token
        attributes = self._attributes()
        self._close_attributes()
        match head:
            case nodes.TypeName() | nodes.Access(target=nodes.TypeName(name="Resource"), keys=[_]):
                validation.check_attributes(attributes, may_append=False)
                return nodes.Defaults(token, head, attributes)
            case nodes.Access():
                validation.check_attributes(attributes, may_append=True)
                return nodes.Override(token, head, attributes)
            case nodes.Word(name=name) if name in _STATEMENT_CALLS:
                validation.check_attributes(attributes, may_append=False)
                pairs: list[tuple[Node, Node]] = [
                    (nodes.Literal(each.token, each.name), each.value) for each in attributes
                ]
                return nodes.Call(token, name, [nodes.Hash(token, pairs)], None)
            case nodes.Word(name=name):
                raise token.error(
                    "this resource has no title",
                    f"Write {name} {{ 'title': ... }}, or {name.title()} {{ ... }} for defaults.",
                )
        raise token.error("expected a resource type or reference before '{'")

    def _declaration(self, head: Node) -> Node:
        bodies = []
        while True:
            title = self.expression()
            self.expect(":", "':' after the resource's title")
            attributes = self._attributes()
            validation.check_attributes(attributes, may_append=False)
            bodies.append(nodes.ResourceBody(title.token, title, attributes))
            if not self.accept(";") or self.current.kind == "}":
                break
        self._close_attributes()
        return nodes.Declaration(head.token, head, bodies)

    def _attributes(self) -> list[nodes.Attribute]:
        attributes = []
        self.accept(",")
        while self.current.kind in _ATTRIBUTE_NAMES:
            name = self.advance()
            appends = name.kind != "*" and self.accept("+>") is not None
            if not appends:
                self.expect("=>", hint=f"An attribute is written {name.value} => value.")
            attributes.append(nodes.Attribute(name, name.value, self.expression(), appends))
            if not self.accept(","):
                break
        return attributes

    def _close_attributes(self) -> None:
        if self.tokens[self.index - 1].kind in (",", ":"):
            hint = "Put ';' between resources." if self.peek().kind == ":" else None
            self.expect("}", "an attribute's name or '}'", hint)
        else:
            self.expect("}", "',' or '}'", "Is a comma missing after the previous attribute?")

    def collector(self, target: Node) -> Node:
        opener = self.advance()
        if not isinstance(target, nodes.TypeName):
            raise target.token.error("a collector starts with a capitalised resource type")
        exported = opener.kind == "<<|"
        closer = "|>>" if exported else "|>"
        query = None if self.current.kind == closer else self.expression()
        self.expect(closer)
        if query is not None:
            validation.check_query(query)
        attributes = []
        if self.accept("{"):
            attributes = self._attributes()
            self._close_attributes()
            validation.check_attributes(attributes, may_append=True)
        return nodes.Collector(target.token, target.name, query, exported, attributes)

    def definition(self) -> Node | None:
        token = self.current
        found: nodes.Definition | nodes.NodeDefinition | nodes.TypeAlias
        place = len(self.definitions)
        if token.kind in ("class", "define", "function") or self._at_plan():
            found = self._named_definition()
        elif token.kind == "node":
            found = self._node()
        elif token.kind == "type" and self.peek().kind == "TYPE":
            found = self._type_alias()
        else:
            return None
        self.definitions.insert(place, found)
        return found

    def _at_plan(self) -> bool:
        # `plan` is an ordinary word everywhere else.
        return (
            self.current.value == "plan"
            and self.peek().kind == "NAME"
            and self.tokens[self.index + 2].kind in ("(", "GROUP", "{")
        )

    def _definition_name(self) -> Token:
        if self.current.kind not in ("NAME", "WORD", "TYPE"):
            raise self.unexpected("a name", "A name is written without quotes, as in web::site.")
        return self.advance()

    def _named_definition(self) -> nodes.Definition:
        token = self.advance()
        keyword: str = token.value
        name_token = self._definition_name()
        name = self._namespace + name_token.value.removeprefix("::")
        validation.check_definition_name(name_token, name, keyword)
        has_parameters = self.accept("(") or self.accept("GROUP")
        parameters = self.parameters(")", keyword) if has_parameters else []
        parent = None
        if keyword == "class" and self.accept("inherits"):
            parent = (self.accept("default") or self._definition_name()).value
            parent = parent.removeprefix("::").lower()
        return_type = self.return_type() if keyword == "function" else None
        outer, self._namespace = self._namespace, f"{name}::"
        body = self.block()
        self._namespace = outer
        if keyword in ("class", "define"):
            validation.check_effects(body.statements[-1:], [])
        return nodes.Definition(token, keyword, name.lower(), parameters, body, parent, return_type)

    def _node(self) -> nodes.NodeDefinition:
        token = self.advance()
        names, patterns = [], []
        while True:
            if regex := self.accept("REGEX"):
                validation.check_regex(regex)
                patterns.append(nodes.Regex(regex, regex.value))
            else:
                names.append(self._host_name())
            if not self.accept(",") or self.current.kind == "{":
                break
        if self.current.kind == "inherits":
            raise self.current.error(
                "node inheritance is no longer part of the language",
                "Move the shared code into a class and include it.",
            )
        body = self.block()
        validation.check_effects(body.statements[-1:], [])
        return nodes.NodeDefinition(token, names, patterns, body)

    def _host_name(self) -> str:
        start = self.current
        parts = []
        while True:
            if self.current.kind not in ("STRING", "WORD", "NAME", "NUMBER", "default"):
                raise self.unexpected("a host name without interpolation")
            parts.append(self.advance().value)
            if not self.accept("."):
                break
        name = ".".join(parts)
        validation.check_host_name(start, name)
        return name.lower()

    def _type_alias(self) -> nodes.TypeAlias:
        token = self.advance()
        name = self.advance()
        validation.check_definition_name(name, name.value.removeprefix("::"), "type")
        self.expect("=", hint="A type alias is written type Name = Type.")
        value = self.type_expression() if self.current.kind == "TYPE" else self.expression()
        if self.current.kind == "{":
            value = nodes.Access(value.token, value, [self.expression()])
        return nodes.TypeAlias(token, name.value.removeprefix("::"), value)
