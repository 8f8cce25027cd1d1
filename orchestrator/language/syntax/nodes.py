"""The syntax tree. Nodes are shared by every compilation and never change after parsing."""

import msgspec

from orchestrator.language.syntax.source import Token


# Forty dataclasses would take 20 ms to define, at every start.
class Node(msgspec.Struct, eq=False):
    token: Token


class Literal(Node):
    value: str | int | float | bool | None


class Default(Node):
    pass


class Word(Node):
    """A bare word, which evaluates to a string."""

    name: str


class TypeName(Node):
    name: str


class Regex(Node):
    source: str


class Interpolation(Node):
    parts: list[str | Node]


class Variable(Node):
    name: str


class Array(Node):
    items: list[Node]


class Hash(Node):
    pairs: list[tuple[Node, Node]]


class Unary(Node):
    operator: str
    operand: Node


class Splat(Node):
    operand: Node


class Binary(Node):
    operator: str
    left: Node
    right: Node


class Assignment(Node):
    target: Node
    value: Node


class Relationship(Node):
    operator: str
    left: Node
    right: Node


class Access(Node):
    target: Node
    keys: list[Node]


class Block(Node):
    statements: list[Node]


class Parameter(Node):
    name: str
    type: Node | None
    default: Node | None
    captures_rest: bool


class Lambda(Node):
    parameters: list[Parameter]
    return_type: Node | None
    body: Block


class Call(Node):
    """A call in any style. `$a.f(1)` is `f($a, 1)`, and `Integer('1')` is `new(Integer, '1')`."""

    name: str
    arguments: list[Node]
    block: Lambda | None


class If(Node):
    branches: list[tuple[Node, Block]]
    otherwise: Block | None


class Case(Node):
    subject: Node
    options: list[tuple[list[Node], Node]]


class Selector(Node):
    subject: Node
    options: list[tuple[list[Node], Node]]


class Attribute(Node):
    """`name => value` or `name +> value`; the name is `*` for a hash of attributes."""

    name: str
    value: Node
    appends: bool


class ResourceBody(Node):
    title: Node
    attributes: list[Attribute]


class Declaration(Node):
    type: Node
    bodies: list[ResourceBody]
    virtual: bool = False
    exported: bool = False


class Defaults(Node):
    type: Node
    attributes: list[Attribute]


class Override(Node):
    target: Node
    attributes: list[Attribute]


class Collector(Node):
    type: str
    query: Node | None
    exported: bool
    attributes: list[Attribute]


class Render(Node):
    value: Node


class Definition(Node):
    """A `class`, `define`, `function` or `plan`, under its full name in lower case."""

    keyword: str
    name: str
    parameters: list[Parameter]
    body: Block
    parent: str | None = None
    return_type: Node | None = None


class NodeDefinition(Node):
    names: list[str]
    patterns: list[Regex]
    body: Block


class TypeAlias(Node):
    name: str
    type: Node


class Apply(Node):
    arguments: list[Node]
    body: Block
    node_definitions: tuple[NodeDefinition, ...] = ()


class Program(Node):
    body: Block
    definitions: list[Definition | NodeDefinition | TypeAlias]


class Template(Node):
    """An EPP template. Its parameters are None if it declares none, not even `||`."""

    parameters: list[Parameter] | None
    body: Block
