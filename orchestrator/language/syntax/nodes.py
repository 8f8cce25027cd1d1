"""The syntax tree. Nodes are shared by every compilation and never change after parsing."""

from dataclasses import dataclass

from orchestrator.language.syntax.source import Token


@dataclass(slots=True, eq=False)
class Node:
    token: Token


@dataclass(slots=True, eq=False)
class Literal(Node):
    value: str | int | float | bool | None


@dataclass(slots=True, eq=False)
class Default(Node):
    pass


@dataclass(slots=True, eq=False)
class Word(Node):
    """A bare word, which evaluates to a string."""

    name: str


@dataclass(slots=True, eq=False)
class TypeName(Node):
    name: str


@dataclass(slots=True, eq=False)
class Regex(Node):
    source: str


@dataclass(slots=True, eq=False)
class Interpolation(Node):
    parts: list[str | Node]


@dataclass(slots=True, eq=False)
class Variable(Node):
    name: str


@dataclass(slots=True, eq=False)
class Array(Node):
    items: list[Node]


@dataclass(slots=True, eq=False)
class Hash(Node):
    pairs: list[tuple[Node, Node]]


@dataclass(slots=True, eq=False)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(slots=True, eq=False)
class Splat(Node):
    operand: Node


@dataclass(slots=True, eq=False)
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass(slots=True, eq=False)
class Assignment(Node):
    target: Node
    value: Node


@dataclass(slots=True, eq=False)
class Relationship(Node):
    operator: str
    left: Node
    right: Node


@dataclass(slots=True, eq=False)
class Access(Node):
    target: Node
    keys: list[Node]


@dataclass(slots=True, eq=False)
class Block(Node):
    statements: list[Node]


@dataclass(slots=True, eq=False)
class Parameter(Node):
    name: str
    type: Node | None
    default: Node | None
    captures_rest: bool


@dataclass(slots=True, eq=False)
class Lambda(Node):
    parameters: list[Parameter]
    return_type: Node | None
    body: Block


@dataclass(slots=True, eq=False)
class Call(Node):
    """A call in any style. `$a.f(1)` is `f($a, 1)`, and `Integer('1')` is `new(Integer, '1')`."""

    name: str
    arguments: list[Node]
    block: Lambda | None


@dataclass(slots=True, eq=False)
class If(Node):
    branches: list[tuple[Node, Block]]
    otherwise: Block | None


@dataclass(slots=True, eq=False)
class Case(Node):
    subject: Node
    options: list[tuple[list[Node], Node]]


@dataclass(slots=True, eq=False)
class Selector(Node):
    subject: Node
    options: list[tuple[list[Node], Node]]


@dataclass(slots=True, eq=False)
class Attribute(Node):
    """`name => value` or `name +> value`; the name is `*` for a hash of attributes."""

    name: str
    value: Node
    appends: bool


@dataclass(slots=True, eq=False)
class ResourceBody(Node):
    title: Node
    attributes: list[Attribute]


@dataclass(slots=True, eq=False)
class Declaration(Node):
    type: Node
    bodies: list[ResourceBody]
    virtual: bool = False
    exported: bool = False


@dataclass(slots=True, eq=False)
class Defaults(Node):
    type: Node
    attributes: list[Attribute]


@dataclass(slots=True, eq=False)
class Override(Node):
    target: Node
    attributes: list[Attribute]


@dataclass(slots=True, eq=False)
class Collector(Node):
    type: str
    query: Node | None
    exported: bool
    attributes: list[Attribute]


@dataclass(slots=True, eq=False)
class Render(Node):
    value: Node


@dataclass(slots=True, eq=False)
class Definition(Node):
    """A `class`, `define`, `function` or `plan`, under its full name in lower case."""

    keyword: str
    name: str
    parameters: list[Parameter]
    body: Block
    parent: str | None = None
    return_type: Node | None = None


@dataclass(slots=True, eq=False)
class NodeDefinition(Node):
    names: list[str]
    patterns: list[Regex]
    body: Block


@dataclass(slots=True, eq=False)
class TypeAlias(Node):
    name: str
    type: Node


@dataclass(slots=True, eq=False)
class Apply(Node):
    arguments: list[Node]
    body: Block


@dataclass(slots=True, eq=False)
class Program(Node):
    body: Block
    definitions: list[Definition | NodeDefinition | TypeAlias]


@dataclass(slots=True, eq=False)
class Template(Node):
    """An EPP template. Its parameters are None if it declares none, not even `||`."""

    parameters: list[Parameter] | None
    body: Block
