"""Writes an item of FROM: a table, a view, a CTE, a list of rows, or a subquery of some form.

No form gives more rows than the source allows, makes its keys more frequent, or leaves PostgreSQL
a choice of rows or of how a value prints.
"""

import re

from generate import DIRECTIONS
from join_tables import JOIN_COLUMNS, VIEWS, Table
from query import Expr
from scope import ELEMENTS, Scope, Source, both

# One form for the values of a column that are equal but print differently.
CANONICAL = {
    "a_float4": "({} + 0::float4)",
    "a_float8": "({} + 0)",
    "a_numeric": "round({}, 3)",
    "a_bpchar": "{}::text::bpchar",
}

# The aggregates that give a column's type, if not min and max. A type with none is grouped by.
AGGREGATES = {
    "bool": ("bool_and({})", "bool_or({})"),
    "int8": ("count(*)", "count({})", "count(DISTINCT {})", "max({})"),
    "numeric": ("sum({})", "round(avg({}), 2)", "min({})"),
    "uuid": (),
    "bytea": (),
    "message": (),
}
SUBQUERY_CHANCE = 0.25
CTE_CHANCE = 0.05
TILE_ROWS = 2048


def type_of(name: str) -> str:
    return "int4" if name == "id" else JOIN_COLUMNS[name].type


class Subquery:
    """A SELECT that gives a source's columns."""

    def __init__(self, scope: Scope, source: Source) -> None:
        self.scope, self.source, self.pick = scope, source, scope.pick
        self.names = sorted(source.columns) or ["id"]

    def rows(self, table: Table, joined: bool = False) -> tuple[Expr, dict[str, str]]:
        """FROM and WHERE, and the expression for each column."""
        scope = self.scope
        first = scope.source(table, self.source.rows)
        values = {name: first[name] for name in self.names}
        items = f"{relation(scope, table)} {first.alias}"
        if joined:
            scope.note("from", "join in a subquery")
            second = scope.source(self.pick(scope.tables.all), self.source.rows)
            values |= {n: second[n] for n in self.free() if scope.chance(0.5)}
            items += f" {self.pick(('JOIN', 'LEFT JOIN'))} {relation(scope, second.table)}"
            items += f" {second.alias} ON {first['id']} = {second['id']}"
        where = bound(scope, first)
        if scope.chance(0.3):
            condition = scope.condition(first)
            where = both(where, condition) if where else condition
        for name in first.elements:
            items += unnest(scope, first, name)
        return Expr(f"{items} WHERE {{}}", "rows", (where,)) if where else Expr(
            items, "rows"
        ), values

    def free(self) -> list[str]:
        """The columns that may take any values."""
        return [name for name in self.names if name not in self.source.keys]

    def canonical_rows(self) -> tuple[Expr, dict[str, str]]:
        rows, values = self.rows(self.source.table, self.scope.chance(0.25))
        return rows, {name: CANONICAL.get(name, "{}").format(sql) for name, sql in values.items()}

    def select(self, rows: Expr, values: dict[str, str], tail: str = "", head: str = "") -> Expr:
        outputs = ", ".join(f"{sql} AS {name}" for name, sql in values.items())
        return Expr(f"SELECT {head}{outputs} FROM {{}}{tail}", "select", (rows,))

    def filtered(self) -> Expr:
        return self.select(*self.rows(self.source.table))

    def fenced(self) -> Expr:
        return self.select(*self.rows(self.source.table, self.scope.chance(0.25)), " OFFSET 0")

    def placeholders(self) -> Expr:
        """Outputs that are not NULL of themselves when an outer join finds no match."""
        rows, values = self.rows(self.source.table, self.scope.chance(0.25))
        for name in self.free():
            if name != "msg":
                form = self.pick(("{1}", "coalesce({0}, {1})", "coalesce({0}, {1})", "{0}"))
                constant = (
                    self.pick(range(9)) if name == "id" else self.scope.constant(type_of(name))
                )
                values[name] = form.format(values[name], constant)
        return self.select(rows, values)

    def grouped(self) -> Expr:
        rows, values = self.canonical_rows()
        keys = []
        for name, sql in values.items():
            aggregates = AGGREGATES.get(type_of(name), ("min({})", "max({})"))
            if name in self.source.keys or not aggregates or self.scope.chance(0.3):
                keys.append(sql)
            else:
                values[name] = self.pick(aggregates).format(sql)
        having = self.pick(("", "", "", " HAVING count(*) > 1", " HAVING count(*) % 3 <> 0"))
        group_by = f" GROUP BY {', '.join(keys)}" if keys else ""
        return self.select(rows, values, group_by + having)

    def distinct(self) -> Expr:
        rows, values = self.canonical_rows()
        if "id" in self.free():
            values["id"] += " % 7"
        return self.select(rows, values, head="DISTINCT ")

    def limited(self) -> Expr:
        rows, values = self.canonical_rows()
        positions = self.scope.random.sample(range(1, len(values) + 1), len(values))
        order = ", ".join(f"{n} {self.pick(DIRECTIONS)}" for n in positions)
        limit = self.pick(("1", "10", "100", "100 OFFSET 3", "2049"))
        return self.select(rows, values, f" ORDER BY {order} LIMIT {limit}")

    def union(self) -> Expr:
        """In another table only the ids are known to be no more frequent."""
        table = self.source.table
        other = self.pick(self.scope.tables.all) if self.source.keys <= {"id"} else table
        branches = tuple(self.select(*self.rows(t)) for t in (table, other))
        return Expr("{} UNION ALL {}", "select", branches)

    def listed(self) -> Expr:
        formulas = self.scope.tables.formulas
        values = {
            n: f"({formulas[n].format(k='id')})::{JOIN_COLUMNS[n].declared}" if n != "id" else n
            for n in self.names
        }
        if self.source.rows > 6 or self.scope.chance(0.4):
            self.scope.note("from", "generate_series")
            return self.select(Expr(f"generate_series(1, {self.source.rows}) id", "rows"), values)
        self.scope.note("from", "VALUES")
        row = f"({', '.join(values.values())})"
        ids = [self.pick((*"0112345", "NULL::int4")) for _ in range(self.source.rows)]
        rows = ", ".join(re.sub(r"\bid\b", n, row) for n in ids)
        return Expr(f"SELECT * FROM (VALUES {rows}) v({', '.join(values)})", "select")

    def any_form(self) -> Expr:
        form = self.pick(list(FORMS))
        self.scope.note("from", form)
        return FORMS[form](self)


FORMS = {
    "filtered subquery": Subquery.filtered,
    "fenced subquery": Subquery.fenced,
    "constants in a subquery": Subquery.placeholders,
    "grouped subquery": Subquery.grouped,
    "DISTINCT subquery": Subquery.distinct,
    "limited subquery": Subquery.limited,
    "UNION ALL": Subquery.union,
}


def relation(scope: Scope, table: Table, views: bool = True) -> str:
    facts = {
        "partitioned": table.partitioned,
        "changed pages": table.changed,
        "not cached": not table.cached,
        "empty": table.rows == 0 and not table.changed,
    }
    for fact in filter(facts.get, facts):
        scope.note("table", fact)
    if not (views and scope.chance(0.05)):
        return table.name
    kind = scope.pick(list(VIEWS))
    scope.note("from", kind)
    return table.view(kind)


def bound(scope: Scope, source: Source) -> Expr | None:
    """A condition that leaves the source no more rows than it may have."""
    size = scope.tables.size(source.table)
    if scope.chance(0.01):
        scope.note("table", "filtered to nothing")
        return Expr(f"{source['id']} < 0", "bound")
    if source.rows >= size:
        return None
    if scope.chance(0.15):
        return Expr(f"{source['id']} % {-(-size // source.rows)} = 1", "bound")
    return Expr(f"{source['id']} <= {source.rows}", "bound")


def unnest(scope: Scope, source: Source, name: str) -> str:
    scope.note("from", "unnest")
    call = f"LATERAL unnest({source.sql(ELEMENTS[name])}) {source[name]}"
    return scope.pick((f" CROSS JOIN {call}", f" LEFT JOIN {call} ON true"))


def cte(scope: Scope, source: Source) -> str:
    """The CTE over the source's table, which must now suit this source too."""
    name = source.table.name
    scope.note("from", "CTE used again" if name in scope.ctes else "CTE")
    shared = scope.ctes.setdefault(name, Source(f"{name}_cte", source.table, source.rows))
    shared.rows = min(shared.rows, source.rows)
    shared.columns |= source.columns
    shared.keys |= source.keys
    return shared.alias


def cte_definitions(scope: Scope) -> tuple[Expr, ...]:
    return tuple(
        Expr(
            f"{source.alias} AS {scope.pick(('', '', 'MATERIALIZED ', 'NOT MATERIALIZED '))}({{}})",
            "cte",
            (Subquery(scope, source).any_form(),),
        )
        for source in scope.ctes.values()
    )


def from_item(scope: Scope, source: Source, nullable: bool = False) -> Expr:
    """Nullable says that an outer join may extend it with NULLs."""
    if min(source.rows, scope.tables.size(source.table)) > TILE_ROWS:
        scope.note("table", "more rows than a tile")
    unnests = "".join(unnest(scope, source, name) for name in sorted(source.elements))
    subquery = Subquery(scope, source)
    body: Expr | str
    if source.whole:
        body = relation(scope, source.table, views=False)
    elif source.listed:
        body = subquery.listed()
    elif scope.chance(0.8 if source.table.name in scope.ctes else CTE_CHANCE):
        body = cte(scope, source)
    elif nullable and scope.chance(0.2):
        scope.note("from", "constants under an outer join")
        body = subquery.placeholders()
    elif scope.chance(SUBQUERY_CHANCE):
        body = subquery.any_form()
    elif source.rows < scope.tables.size(source.table):
        body = subquery.filtered()
    else:
        body = relation(scope, source.table)
    sql = f"{'({})' if isinstance(body, Expr) else body} {source.alias}{unnests}"
    return Expr(f"({sql})" if unnests else sql, "from", (body,) if isinstance(body, Expr) else ())
