"""A query as a tree, which can be printed and made smaller."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from operators import Aggregate

REGROUPING = "grouped subquery"


@dataclass(frozen=True)
class Expr:
    template: str
    type: str
    operands: tuple[Expr, ...] = ()
    kind: str = ""  # of its operator

    def kinds(self) -> set[str]:
        return {self.kind}.union(*(operand.kinds() for operand in self.operands))

    def __str__(self) -> str:
        return self.template.format(*self.operands) if self.operands else self.template

    def smaller(self) -> Iterator[Expr]:
        yield from (operand for operand in self.operands if operand.type == self.type)
        for i, operand in enumerate(self.operands):
            for other in operand.smaller():
                yield replace(self, operands=(*self.operands[:i], other, *self.operands[i + 1 :]))


@dataclass(frozen=True)
class Output:
    expr: Expr
    aggregate: Aggregate | None = None
    filter: Expr | None = None
    direction: str | None = None  # if it is a sort key
    kind: str = ""  # of its aggregate
    dependent: bool = False  # on a primary key among the keys, so GROUP BY leaves it out
    approximate: bool = False  # a float of modest inputs, whose last digits may differ

    @property
    def type(self) -> str:
        return self.aggregate.result if self.aggregate else self.expr.type

    @property
    def rounded(self) -> bool:
        return bool(self.aggregate and self.aggregate.rounded)

    def __str__(self) -> str:
        if not self.aggregate:
            return str(self.expr)
        call = f"{self.aggregate.function}({self.aggregate.argument.format(self.expr)})"
        condition = f" FILTER (WHERE {self.filter})" if self.filter else ""
        return self.aggregate.around.format(call + condition)

    def smaller(self) -> Iterator[Output]:
        if self.filter:
            yield replace(self, filter=None)
            yield from (replace(self, filter=other) for other in self.filter.smaller())
        if self.direction:
            yield replace(self, direction=None)
        yield from (replace(self, expr=other) for other in self.expr.smaller())


@dataclass(frozen=True)
class Risk:
    """Text in a query that fails on some rows, which one plan may meet and another not."""

    failing: str
    stand_ins: tuple[
        str, ...
    ]  # equal to it where it does not fail, and unlike each other elsewhere


@dataclass(frozen=True)
class Query:
    outputs: tuple[Output, ...]
    where: Expr | None = None
    grouped: bool = False  # by every output that is not an aggregate
    distinct: bool = False  # and that is written as SELECT DISTINCT
    having: str | None = None
    limit: int | None = None
    offset: int = 0
    source: str | Expr = "t"  # or a grouped subquery with the table's name and columns, or a join
    ctes: tuple[Expr, ...] = ()
    risk: Risk | None = None
    stand_in: str | None = None  # the one of the risk's that is printed

    def unlimited(self) -> Query:
        return replace(self, limit=None, offset=0)

    def kinds(self) -> set[str]:
        """Of the operators and aggregates that decide its rows, which no projection can do."""
        outputs = [output for output in self.outputs if self.grouped or output.direction]
        exprs = [self.where, *(e for o in outputs for e in (o.expr, o.filter))]
        kinds = {o.kind for o in outputs} | {REGROUPING if self.source != "t" else ""}
        return kinds.union(*(e.kinds() for e in exprs if e)) - {""}

    def __str__(self) -> str:
        outputs = list(enumerate(self.outputs, 1))
        keys = ", ".join(str(n) for n, o in outputs if not (o.aggregate or o.dependent))
        columns = ", ".join(f"{output} AS c{n}" for n, output in outputs)
        clauses = {
            "WITH": ", ".join(map(str, self.ctes)),
            "SELECT DISTINCT" if self.distinct else "SELECT": columns,
            "FROM": self.source,
            "WHERE": self.where,
            "GROUP BY": self.grouped and not self.distinct and keys,
            "HAVING": self.having,
            "ORDER BY": ", ".join(f"{n} {o.direction}" for n, o in outputs if o.direction),
            "LIMIT": self.limit,
            "OFFSET": self.offset,
        }
        sql = " ".join(f"{word} {clause}" for word, clause in clauses.items() if clause)
        return sql.replace(self.risk.failing, self.stand_in) if self.risk and self.stand_in else sql

    def smaller(self) -> Iterator[Query]:
        if self.where:
            yield replace(self, where=None)
            yield from (replace(self, where=other) for other in self.where.smaller())
        if isinstance(self.source, Expr):
            yield from (replace(self, source=other) for other in self.source.smaller())
        elif self.source != "t":
            yield replace(self, source="t")
        for i in range(len(self.ctes)):
            yield replace(self, ctes=self.ctes[:i] + self.ctes[i + 1 :])
        if self.having:
            yield replace(self, having=None)
        if self.limit or self.offset:
            yield self.unlimited()
        for i, output in enumerate(self.outputs):
            before, after = self.outputs[:i], self.outputs[i + 1 :]
            if before or after:
                yield replace(self, outputs=before + after)
            yield from (replace(self, outputs=(*before, o, *after)) for o in output.smaller())
