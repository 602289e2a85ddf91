"""A filter's expression as a tree. `filter_syntax.py` makes one from text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from app.domain.errors import InvalidInput

Literal = bool | float | str


class Operator(StrEnum):
    """`=` is IN with one value, and `!=` is NOT IN."""

    IN = "IN"
    NOT_IN = "NOT IN"
    EXISTS = "EXISTS"
    LESS = "<"
    AT_MOST = "<="
    MORE = ">"
    AT_LEAST = ">="


@dataclass(frozen=True, slots=True)
class Comparison:
    """`place` is where the name starts in the text, from 1. A date is in microseconds."""

    name: str
    operator: Operator
    values: tuple[Literal, ...] = ()
    place: int = 1


@dataclass(frozen=True, slots=True)
class Not:
    parts: tuple[Node]


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Node, ...]


Node = Comparison | Not | And | Or


@dataclass(frozen=True)
class Expression:
    """Known by its text."""

    text: str
    root: Node = field(compare=False)

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(_comparisons(self.root))


class BadFilter(InvalidInput):
    def __init__(self, place: int, message: str) -> None:
        super().__init__(f"at character {place}: {message}")


def _comparisons(node: Node) -> Iterator[Comparison]:
    if isinstance(node, Comparison):
        yield node
    else:
        for part in node.parts:
            yield from _comparisons(part)
