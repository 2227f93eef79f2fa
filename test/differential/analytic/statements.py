"""The statements that query.py cannot write. Their outputs keep their names when some are cut."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from query import Expr, Output, Query

MANY_OUTPUTS = 16  # more are cut down in runs


@dataclass(frozen=True)
class Named(Output):
    name: str = ""


@dataclass(frozen=True)
class Select(Query):
    head: str = ""  # DISTINCT or DISTINCT ON
    group_by: str = ""
    windows: str = ""
    order: str = ""  # a total order, written in place of the outputs' directions

    @property
    def named(self) -> list[Named]:
        return [output for output in self.outputs if isinstance(output, Named)]

    def body(self) -> dict[str, object]:
        return {
            f"SELECT {self.head}".strip(): ", ".join(f"{o} AS {o.name}" for o in self.named),
            "FROM": self.source,
            "WHERE": self.where,
            "GROUP BY": self.group_by,
            "HAVING": self.having,
            "WINDOW": self.windows,
        }

    def __str__(self) -> str:
        order = ", ".join(f"{o.name} {o.direction}" for o in self.named if o.direction)
        tail = {"ORDER BY": self.order or order, "LIMIT": self.limit, "OFFSET": self.offset}
        return " ".join(
            f"{word} {sql}" for word, sql in (self.body() | tail).items() if sql
        ).strip()

    def smaller(self) -> Iterator[Query]:
        outputs = self.outputs
        if len(outputs) <= MANY_OUTPUTS:
            yield from super().smaller()
            return
        for run in (len(outputs) // 2, len(outputs) // 8):
            for i in range(0, len(outputs), run):
                yield replace(self, outputs=outputs[:i] + outputs[i + run :])


@dataclass(frozen=True)
class SetOperation(Select):
    operator: str = ""
    branches: tuple[Query, ...] = ()

    def body(self) -> dict[str, object]:
        return {"": f" {self.operator} ".join(f"({branch})" for branch in self.branches)}

    def smaller(self) -> Iterator[Query]:
        yield from self.branches
        if self.limit or self.offset:
            yield self.unlimited()
        for i, branch in enumerate(self.branches):
            for other in branch.smaller():
                yield replace(self, branches=(*self.branches[:i], other, *self.branches[i + 1 :]))


@dataclass(frozen=True)
class Nested(Expr):
    """A subquery in FROM, whose template is its alias."""

    query: Query | None = None

    def __str__(self) -> str:
        return f"({self.query}) {self.template}"

    def smaller(self) -> Iterator[Expr]:
        assert self.query
        yield from (replace(self, query=other) for other in self.query.smaller())
