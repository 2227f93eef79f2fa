"""The rows that a select list reads: those of a table, a join, a grouping or a subquery."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

from generate import DIRECTIONS, Generator
from join_tables import Table
from operators import FLOATS, INTEGERS
from query import Expr
from schema import COLUMNS, INEXACT, TYPES
from scope import Scope, Source, both
from sources import CANONICAL, TILE_ROWS, bound, relation, type_of

from analytic.statements import Named, Nested, Select

# Kinds of values. A loose one may print differently from its equals. A modest one is a float that
# can be summed exactly in any order. An approximate one may differ in its last digits.
LOOSE, MODEST, APPROXIMATE = "loose", "modest", "approximate"

ONE_FORM = {type_of(name): sql for name, sql in CANONICAL.items()}
NAMES = ("id", *(column.name for column in COLUMNS))
ROWS = (*(5, 20, 60, 60, 60, 150, 150, 400, 400, 400, 400, 2500) * 2, 5000)
JOINS = ("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")

# How to make a value of a type from an integer.
FROM_INTEGER = {
    "bool": "({} % 3 = 0)",
    "text": "{}::text",
    "numeric": "({} % 1000 * 0.25)",
    "float8": "({} % 1000)::float8",
}


class ColumnScope(Scope):
    def column(self, name: str) -> Expr:
        """Never an array's element, whose rows no id would tell apart."""
        return Expr(self.pick(self.visible)[str(Generator.column(self, name))], name)


def exact(value: Expr) -> Expr:
    return Expr(ONE_FORM[value.type].format(value), value.type) if value.kind == LOOSE else value


def computed(sql: str, type_: str) -> Expr:
    return Expr(sql, type_, kind=LOOSE if type_ in INEXACT else "")


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def column(source: Source, name: str) -> Expr:
    kind = LOOSE if name in CANONICAL else ""
    modest = source.table.tame and type_of(name) in FLOATS
    return Expr(source[name], type_of(name), kind=MODEST if modest else kind)


def named(values: Iterable[Expr]) -> tuple[Named, ...]:
    return tuple(
        Named(value, approximate=value.kind == APPROXIMATE, name=f"c{n}")
        for n, value in enumerate(values, 1)
    )


@dataclass
class Rows:
    scope: Scope
    clauses: Select  # with no outputs
    values: list[Expr]
    unique: list[Expr] | None  # values that together tell the rows apart, if any do
    count: int  # about the most that there are
    sources: list[Source] = field(default_factory=list)
    group_keys: list[Expr] | None = None  # if the rows are groups

    def select(self, values: Iterable[Expr]) -> Select:
        return replace(self.clauses, outputs=named(values))

    def value(self, types: Container[str] = TYPES) -> Expr:
        if values := [value for value in self.values if value.type in types]:
            return self.scope.pick(values)
        for name, sql in FROM_INTEGER.items():
            if name in types:
                return Expr(sql.format(self.value(INTEGERS)), name)
        return Expr(f"({self.scope.pick(self.values)} IS NULL)::int4", "int4")

    def some(self, *counts: int) -> list[Expr]:
        return list(dict.fromkeys(self.value() for _ in range(self.scope.pick(counts))))

    def key(self) -> Expr:
        """A value that rows often share."""
        if self.scope.chance(0.3):
            integer = self.value(INTEGERS)
            return Expr(f"({integer} % {self.scope.pick((2, 3, 7, 50))})", integer.type)
        return self.value(("bool", "mood", "label") if self.scope.chance(0.2) else TYPES)

    def keys(self, *counts: int) -> list[Expr]:
        return list(dict.fromkeys(self.key() for _ in range(self.scope.pick(counts))))

    def modest(self) -> Expr:
        scope = self.scope
        columns = [v for v in self.values if v.kind == MODEST and v.type == "float8"]
        if columns and scope.chance(0.6):
            return scope.pick(columns)
        integer = self.value(INTEGERS)
        sql = scope.pick(("({} % 100)::float8", "(({} % 37)::float8 * 0.25)")).format(integer)
        if scope.chance(0.08):
            odd = scope.pick(("NaN", "Infinity", "-Infinity"))
            sql = f"(CASE WHEN {self.value(INTEGERS)} % 41 = 7 THEN '{odd}' ELSE {sql} END)"
        return Expr(sql, "float8", kind=MODEST)

    def condition(self) -> str:
        scope = self.scope
        if self.sources and scope.chance(0.4):
            return str(scope.condition(scope.pick(self.sources)))
        if scope.chance(0.3):
            return scope.pick((f"{self.value(('bool',))}", f"{self.value()} IS NOT NULL"))
        return f"{self.value(INTEGERS)} % {scope.pick(('2 = 0', '3 <> 1', '3 <> 1', '20 = 1'))}"

    def order(self, values: Iterable[Expr]) -> str:
        return listed(f"{value} {self.scope.pick(DIRECTIONS)}" for value in values)

    def where(self, condition: str) -> Rows:
        before, added = self.clauses.where, Expr(condition, "bool")
        where = both(before, added) if before else added
        return replace(self, clauses=replace(self.clauses, where=where))


def table_rows(scope: Scope, table: Table, most: int) -> Rows:
    source = scope.source(table, min(most, scope.tables.size(table)))
    if source.rows > TILE_ROWS:
        scope.note("table", "more rows than a tile")
    conditions = [bound(scope, source), scope.condition(source) if scope.chance(0.2) else None]
    if scope.chance(0.02):
        scope.note("table", "filtered to nothing")
        conditions.append(Expr(f"{source['id']} % 2 = 2", "bool"))
    present = [condition for condition in conditions if condition]
    clauses = Select(
        (),
        where=reduce(both, present) if present else None,
        source=Expr(f"{relation(scope, table)} {source.alias}", "from"),
    )
    values = [column(source, name) for name in NAMES]
    return Rows(scope, clauses, values, [column(source, "id")], source.rows, [source])


def joined(rows: Rows) -> Rows:
    """With a further table, of which each row matches one row, or a few."""
    scope = rows.scope
    table, kind = scope.pick(scope.tables.all), scope.pick(JOINS)
    size, key = scope.tables.size(table), rows.value(INTEGERS)
    other = scope.source(table, size)
    if size > 400 and kind in ("RIGHT JOIN", "FULL JOIN"):
        kind = "LEFT JOIN"
    on = f"{key}{scope.pick(('', ' % 20', ' % 300'))} = {other['id']}"
    if rows.count <= 400 and scope.chance(0.25):
        scope.note("join", "several matches")
        on = f"{key} % 20 = {other['id']} / 3"
    scope.note("join", kind)
    item = f"{{}} {kind} {relation(scope, table)} {other.alias} ON {on}"
    assert isinstance(rows.clauses.source, Expr)
    return Rows(
        scope,
        replace(rows.clauses, source=Expr(item, "from", (rows.clauses.source,))),
        rows.values + [column(other, name) for name in NAMES],
        None if rows.unique is None else [*rows.unique, column(other, "id")],
        rows.count,
        [*rows.sources, other],
    )


def base_rows(scope: Scope, most: int = 5000) -> Rows:
    most = min(most, scope.pick(ROWS))
    table = scope.pick(scope.tables.cached[: 1 if most > TILE_ROWS else scope.pick((2, 3, 4, 4))])
    rows = table_rows(scope, table, most)
    joins = scope.pick((0, 0, 0, 0, 0, 1, 1, 1, 2))
    scope.note("from", "a join" if joins else "one table")
    for _ in range(joins):
        rows = joined(rows)
    return rows


def subquery(rows: Rows, select: Select, unique: list[Expr] | None) -> Rows:
    """The rows of a select, which has these unique values among its outputs."""
    source = rows.scope.source(rows.scope.tables.all[0], rows.count)
    pairs = [
        (o.expr, Expr(f"{source.alias}.{o.name}", o.type, kind=o.expr.kind))
        for o in select.named
        if o.type in TYPES and not o.approximate
    ]
    return Rows(
        rows.scope,
        Select((), source=Nested(source.alias, "subquery", query=select)),
        [outer for _, outer in pairs],
        None if unique is None else [dict(pairs)[value] for value in unique],
        rows.count,
    )
