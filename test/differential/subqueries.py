"""Random subqueries in expressions: EXISTS, IN and scalar ones."""

from generate import DIRECTIONS
from join_keys import ID, Key
from matching import equal, match
from query import Expr
from scope import Scope, Source, both
from sources import from_item

# About the most rows that PostgreSQL reads for a subquery that it runs again for each outer row.
MOST_READ = 30000
MOST_RUNS = 300  # of one that reads more than a plain table

# Numbers whose equal values print alike.
NUMBERS = ("id", "id", "quantity", "a_int2", "a_int4", "price")
AGGREGATES = ("count(*)", "count(*)", "count({})", "sum({})", "avg({})", "min({})", "max({})")
ARITHMETIC = ("{}", "{}", "{}", "0.2 * {}", "{} + 1.0", "coalesce({}, -1)")
COMPARISONS = ("<", "<=", ">", ">=", "<>") * 3 + ("=",)


class Subqueries:
    """For a query of about this many rows, which they may refer to by one source."""

    def __init__(self, scope: Scope, outer: Source, rows: int) -> None:
        self.scope, self.pick, self.outer = scope, scope.pick, outer
        self.rows = max(rows, outer.rows)
        self.keys: list[Key] = []  # that correlate the last one
        self.keys_only = False  # whether they may read nothing else of that source

    def inner(self, rescanned: bool) -> Source:
        tables = self.scope.tables
        most = max(MOST_READ // self.rows, min(map(tables.size, tables.cached)))
        fitting = [table for table in tables.all if not rescanned or tables.size(table) <= most]
        table = self.pick([*fitting, *(table for table in fitting if table.cached)])
        size = tables.size(table)
        inner = self.scope.source(table, self.pick((size, size, size // 2 + 1)))
        inner.whole = rescanned and self.rows > MOST_RUNS
        return inner

    def correlate(self, inner: Source) -> list[Key]:
        self.keys, _ = match(self.scope, self.outer, inner, 1 + 3 * MOST_READ // self.rows)
        return self.keys

    def select(self, outputs: str, inner: Source, correlation: str = "") -> Expr:
        scope = self.scope
        where = Expr(correlation, "bound") if correlation else None
        if scope.chance(0.35):
            condition = scope.condition(inner)
            if correlation and not self.keys_only and scope.chance(0.5):
                scope.note("subquery", "correlated by more than equality")
                condition = Expr(
                    f"{inner['id']} {self.pick(('<>', '>', '<'))} {self.outer['id']} % 9", "bool"
                )
            where = both(where, condition) if where else condition
        item = from_item(scope, inner)
        if not where:
            return Expr(f"(SELECT {outputs} FROM {{}})", "select", (item,))
        return Expr(f"(SELECT {outputs} FROM {{}} WHERE {{}})", "select", (item, where))

    def exists(self, negation: str, joined: bool) -> Expr:
        inner = self.inner(rescanned=not joined)
        select = self.select("1", inner, equal(self.outer, inner, self.correlate(inner)))
        return Expr(f"{negation}EXISTS {{}}", "bool", (select,))

    def member(self, negation: str) -> Expr:
        """With several columns, PostgreSQL compares a row that has a NULL with every other."""
        scope = self.scope
        correlated, composite = scope.chance(0.15), scope.chance(0.5)
        inner = self.inner(rescanned=correlated or composite)
        keys = self.correlate(inner)[: None if composite else 1]
        if negation and scope.chance(0.6):
            inner.rows = min(inner.rows, self.pick((3, 20)))
        left = ", ".join(self.outer.sql(sql) for sql, _ in keys)
        right = ", ".join(inner.sql(sql) for _, sql in keys)
        correlation = ""
        if correlated:
            scope.note("subquery", "correlated IN")
            correlation = f"{self.outer['id']} % 3 = {inner['id']} % 3"
        return Expr(
            f"({left}) {negation}IN {{}}", "bool", (self.select(right, inner, correlation),)
        )

    def test(self, joined: bool) -> Expr:
        """Joined says that it is a whole condition of WHERE, which can become a join."""
        word, negation = self.pick(("EXISTS", "IN")), self.pick(("", "NOT "))
        self.scope.note("subquery", negation + word)
        if joined and (word == "EXISTS" or not negation):
            self.scope.note("join", "anti" if negation else "semi")
        return self.exists(negation, joined) if word == "EXISTS" else self.member(negation)

    def single_row(self, inner: Source, keys: list[Key]) -> Expr:
        """Without an aggregate. Unless the key is known to be unique, a second row is the risk."""
        scope = self.scope
        where = equal(self.outer, inner, keys)
        if not keys:
            rows, test = self.pick(
                (("no row", "< 0"), *[("one row", "= 2")] * 3, ("two rows", "< 3"))
            )
            scope.note("subquery", f"scalar, {rows}")
            where = f"{inner['id']} {test}"
        value = inner[self.pick(NUMBERS)]
        unique = inner.table.keyed and (ID in keys if keys else "< 3" not in where)
        inner.whole |= unique
        inner.keys.add("id")
        rest = f"FROM {from_item(scope, inner)} WHERE {where})"
        sql = f"(SELECT {value} {rest}"
        if not unique:
            scope.note("error", "a subquery may have a second row")
            harmless = f"(SELECT CASE WHEN count(*) > 1 THEN {{}} ELSE min({value}) END "
            scope.take_risk(sql, *(harmless.format(n) + rest for n in ("NULL", "-9", "999999")))
        return Expr(sql, "numeric")

    def first_row(self, inner: Source, keys: list[Key]) -> Expr:
        """Tied rows have the same value."""
        value, key = (inner[self.pick(NUMBERS)] for _ in range(2))
        order = f"{key} {self.pick(DIRECTIONS)}, {value} LIMIT 1 OFFSET {self.pick((0, 0, 2))}"
        select = self.select(value, inner, equal(self.outer, inner, keys))
        return Expr(f"{select.template[:-1]} ORDER BY {order})", "numeric", select.operands)

    def scalar(self) -> Expr:
        """A number."""
        scope = self.scope
        correlated = scope.chance(0.6 if self.rows <= MOST_RUNS else 0.2)
        inner = self.inner(rescanned=correlated)
        keys = self.correlate(inner) if correlated else []
        kind = "correlated" if keys else "uncorrelated"
        if scope.may_risk and scope.chance(0.3):
            scope.note("subquery", f"{kind}, no aggregate")
            return self.single_row(inner, keys)
        if scope.chance(0.25):
            scope.note("subquery", f"{kind}, first row")
            return self.first_row(inner, keys)
        scope.note("subquery", f"{kind} aggregate")
        aggregate = self.pick(AGGREGATES).format(inner[self.pick(NUMBERS)])
        output = self.pick(ARITHMETIC).format(aggregate)
        select = self.select(output, inner, equal(self.outer, inner, keys))
        return Expr(self.pick(ARITHMETIC[:-1]).join("()"), "numeric", (select,))

    def compared(self, number: str) -> Expr:
        return Expr(f"{number} {self.pick(COMPARISONS)} {{}}", "bool", (self.scalar(),))

    def condition(self) -> Expr:
        scope = self.scope
        loose = scope.chance(0.2)
        if scope.chance(0.6):
            condition = self.test(joined=not loose)
        else:
            condition = self.compared(self.outer[self.pick(NUMBERS)])
        scope.note("subquery", "under OR" if loose else "in WHERE")
        other = Expr(f"{self.outer['id']} % 3 = 0", "bool") if loose else None
        return Expr("({} OR {})", "bool", (other, condition)) if other else condition

    def output(self) -> Expr:
        self.scope.note("subquery", "in the select list")
        return self.test(joined=False) if self.scope.chance(0.4) else self.scalar()
