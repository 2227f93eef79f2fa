"""A random query over several tables: a join tree, subqueries, and what generate.py puts on top."""

from dataclasses import replace
from functools import reduce
from itertools import pairwise

from join_keys import ID, columns_of
from join_tables import JOIN_COLUMNS
from join_tree import JoinTree
from operators import AGGREGATES, OPERATORS, Aggregate
from query import Expr, Output, Query
from scope import ELEMENTS, HARMLESS_KINDS, Scope, both
from sources import cte_definitions, type_of
from subqueries import Subqueries

SOURCES = (1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6)  # with one, there is a subquery
ROWS = (20, 60, 60, 200, 400, 400, 2500, 2500, 5000, 5000)  # about as many as FROM gives
SUM = Aggregate("sum", "int4", "int8")


class JoinQuery:
    """Makes one query."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.pick = scope, scope.pick
        count = self.pick(SOURCES)
        self.n_subqueries = self.pick((1, 1, 2) if count == 1 else (0, 0, 0, 0, 1, 1, 2))
        self.most_rows = self.pick(ROWS[:-3] if self.n_subqueries else ROWS)
        self.tree = JoinTree(scope, count, self.most_rows)
        self.sources = self.tree.sources
        self.conditions: list[Expr] = []  # of WHERE

    def subqueries(self) -> Subqueries:
        return Subqueries(self.scope, self.pick(self.sources), self.tree.rows)

    def top(self) -> Query:
        """An output that can fail is computed for every row, so that every plan meets its error."""
        scope = self.scope
        failing = scope.chance(0.15)
        scope.visible, scope.simple = self.sources, scope.chance(0.5)
        scope.kinds, scope.may_risk = (OPERATORS if failing else HARMLESS_KINDS), not failing
        query = scope.select()
        if query.having and scope.chance(0.7):
            query = replace(query, having=f"{query.having} OR count(*) % 3 <> 0")
        if failing:
            scope.note("error", "an output may fail")
        return replace(query.unlimited(), having=None) if failing else query

    def witnesses(self, query: Query) -> list[Output]:
        """Outputs that show a wrong pairing of rows, which the random ones often would not."""
        if query.distinct:
            return []
        ids = [source["id"] for source in self.sources if self.scope.chance(0.7)]
        if not query.grouped:
            return [Output(Expr(sql, "int4")) for sql in ids]
        count = Output(Expr("true", "bool"), AGGREGATES["rows"][0])
        pairs = [f"{a} * {b}" for a, b in pairwise(ids)] or ids
        return [count, *(Output(Expr(sql, "int4"), SUM) for sql in pairs)]

    def by_primary_key(self, query: Query) -> list[Output]:
        scope = self.scope
        keyed = [
            source
            for source in self.sources
            if source.table.keyed and not source.listed
            if source.rows >= scope.tables.size(source.table)
        ]
        if not (query.grouped and not query.distinct and keyed and scope.chance(0.25)):
            return []
        scope.note("top", "grouped by a primary key")
        source = self.pick(keyed)
        source.whole = True
        names = ["id", *scope.random.sample(list(JOIN_COLUMNS), self.pick((1, 2, 4)))]
        return [Output(Expr(source[name], type_of(name)), dependent=name != "id") for name in names]

    def guarded_output(self, query: Query) -> list[Output]:
        """Only the join and the other table's filter keep its divisor from being zero."""
        links = [
            link
            for link in self.tree.links
            if link.hashed and ID in link.keys and link.type == "inner"
        ]
        if not (links and self.scope.chance(0.15)):
            return []
        self.scope.note("error", "a guarded division")
        a, b = self.scope.random.sample((links[0].parent, links[0].child), 2)
        self.conditions.append(Expr(f"{b['id']} % 5 <> 0", "bool"))
        summed = query.grouped and not query.distinct
        return [Output(Expr(f"1000 / ({a['id']} % 5)", "int4"), SUM if summed else None)]

    def having_subquery(self, query: Query) -> Query:
        """A correlated one can read only what is grouped by."""
        self.scope.note("subquery", "in HAVING")
        subqueries = self.subqueries()
        subqueries.keys_only = True
        total = self.pick(("count(*)", f"sum({self.pick(self.sources)['id']})"))
        having = f"{subqueries.compared(total)}{self.pick(('', ' OR count(*) % 2 = 1'))}"
        grouped = tuple(
            Output(Expr(subqueries.outer[name], "" if name in ELEMENTS else type_of(name)))
            for sql, _ in subqueries.keys
            for name in columns_of(sql)
        )
        return replace(query, outputs=query.outputs + grouped, having=having)

    def filter(self) -> Expr:
        scope = self.scope
        if len(self.sources) == 1 or scope.chance(0.4):
            scope.note("condition", "on one table in WHERE")
            return scope.condition(self.pick(self.sources))
        a, b = scope.random.sample(self.sources, 2)
        outer = [link.child for link in self.tree.links if link.type in ("left", "full")]
        if outer and scope.chance(0.3):
            scope.note("condition", "IS NULL in WHERE")
            return Expr(f"{self.pick(outer)[self.pick(('id', 'a_int4'))]} IS NULL", "bool")
        if scope.chance(0.3):
            scope.note("condition", "across tables in WHERE")
            forms = ("{} = {}", "{} <= {}", "coalesce({}, 0) <> {}", "{} % 4 <> {} % 4")
            a.keys.add("id")
            b.keys.add("id")
            return Expr(self.pick(forms).format(a["id"], b["id"]), "bool")
        scope.note("condition", "OR across tables")
        form = self.pick(("({} OR {})", "(({} AND {}) OR ({} AND {}))"))
        return Expr(form, "bool", tuple(map(scope.condition, (a, b, a, b)[: form.count("{}")])))

    def query(self) -> Query:
        scope = self.scope
        query = self.top()
        unfailing = scope.may_risk
        outputs = self.witnesses(query) + self.by_primary_key(query) + self.guarded_output(query)
        self.conditions += [self.filter() for _ in range(self.pick((0, 0, 0, 1, 1, 2)))]
        for _ in range(self.n_subqueries):
            if unfailing and query.grouped and not query.distinct and scope.chance(0.2):
                query = self.having_subquery(query)
            elif scope.chance(0.2 if query.grouped else 0.5):
                outputs.append(Output(self.subqueries().output()))
            else:
                self.conditions.append(self.subqueries().condition())

        source = self.tree.write(self.sources)
        outputs += map(Output, self.tree.merged)
        clauses = {
            "grouped": query.grouped,
            "HAVING": query.having,
            "ORDER BY": any(output.direction for output in query.outputs),
            "LIMIT": query.limit,
            "plain rows": not query.grouped,
        }
        for clause in filter(clauses.get, clauses):
            scope.note("top", clause)
        scope.note("tables in FROM", str(len(self.sources)))
        return replace(
            query,
            outputs=(*query.outputs, *outputs),
            where=reduce(both, self.conditions) if self.conditions else None,
            source=source,
            ctes=cte_definitions(scope),
            risk=scope.risk,
        )
