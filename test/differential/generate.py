"""Random tables, writes and queries. The table t has an id and the columns of schema.py."""

from collections.abc import Container
from dataclasses import replace
from functools import reduce
from random import Random

from layout import partitioned, plain
from operators import AGGREGATES, EXACT, OPERATORS, array
from query import Expr, Output, Query
from schema import COLUMNS, TYPES, ZONES, Column, quoted

# Around the edges of a validity word, a tile and a batch. Large tables are slow, so they are rare.
SMALL_TABLES = (0, 1, 63, 64, 65, 300, 300, 2047, 2048, 2049, 5000)
LARGE_TABLES = (65535, 65536, 65537)
INSERT_ROWS = 4096  # a longer transaction would keep other sessions' new pages out of the cache

DISTINCT_VALUES = (1, 2, 5, 5, 100, 128, 129, 256, 257, 3000, None)  # None: every row its own
NULL_SHARES = (0, 0, 0, 0.05, 0.05, 0.05, 0.5, 0.99, 1)
EDGE_SHARES = (0, 0, 0, 0.001, 0.2)
DIRECTIONS = ("ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST")
LIMITS = (None, None, None, 1, 2, 10, 100, 2049)

# For each type, the operators that give it, by kind.
GIVING = {
    name: {
        kind: giving
        for kind, operators in OPERATORS.items()
        if (giving := [operator for operator in operators if operator.result == name])
    }
    for name in TYPES
}

# What the engine computes without checks, where the columns' ranges rule out an overflow.
UNCHECKED_KINDS = ("sum", "product", "sign", "choice", "order", "range", "logic")
SAFE_KINDS = ("equality", "order", "logic", "null", "range", "list", "like")  # that cannot fail
# Those whose equal values print alike, and that have a minimum.
PLAIN_TYPES = ("int2", "int4", "text", "varchar", "label", "mood", "date", "time", "timestamptz")
DENSE_TYPES = (*EXACT, "bool", "date", "mood", "label")


class Generator:
    """A tame table has small values and no edges, so that its queries take the fastest paths."""

    name = "t"
    columns: tuple[Column, ...] = COLUMNS
    distinct_values: tuple[int | None, ...] = DISTINCT_VALUES
    null_shares: tuple[float, ...] = NULL_SHARES

    def __init__(self, seed: str, large: bool, partitioned: bool) -> None:
        self.random = Random(seed)
        self.rows = self.random.choice(LARGE_TABLES if large else SMALL_TABLES)
        self.partitioned = partitioned
        self.tame = self.chance(0.35)
        self.simple = False  # of the query being made: dense keys and unchecked operators
        self.kinds: Container[str] = OPERATORS  # that it may use

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def formula(self, column: Column) -> str:
        return self.random.choice(column.values[:2] if self.tame else column.values)

    def edges(self, column: Column) -> tuple[tuple[str, ...], float]:
        """Some of the column's edges, and the share of the rows that hold one."""
        pick = self.random.choice
        count = pick((1, 2, self.random.randint(1, len(column.edges))))
        return tuple(self.random.sample(column.edges, count)), 0 if self.tame else pick(EDGE_SHARES)

    def value(self, column: Column) -> str:
        """An expression for a column in the row numbered id."""
        pick = self.random.choice
        distinct = pick(self.distinct_values)
        k = f"((hashint4(id + {pick(range(999))}) & 65535) % {distinct})" if distinct else "id"
        if self.chance(0.15):
            k = f"(CASE WHEN hashint4(id) % 10 = 0 THEN {k} ELSE 1 END)"
        value = self.formula(column).format(k=k)
        edges, share = self.edges(column)
        return (
            f"CASE WHEN random() < {pick(self.null_shares)} THEN NULL"
            f" WHEN random() < {share}"
            f" THEN ({array(column.declared, edges)})[1 + id % {len(edges)}]"
            f" ELSE ({value})::{column.declared} END"
        )

    def insert(self, first: int, count: int) -> list[str]:
        values = ", ".join(map(self.value, self.columns))
        return [
            f"INSERT INTO {self.name} SELECT id, {values}"
            f" FROM generate_series({n}, {min(n + INSERT_ROWS, first + count) - 1}) id"
            for n in range(first, first + count, INSERT_ROWS)
        ]

    def zone(self) -> str:
        return f"SET TimeZone = '{self.random.choice(ZONES)}'"

    def table(self) -> list[str]:
        name = self.name
        layout = (
            partitioned(self.random, name, self.columns, self.rows)
            if self.partitioned
            else plain(name, self.columns)
        )
        return [
            f"DROP TABLE IF EXISTS {name} CASCADE",
            *layout.create,
            f"SELECT FROM setseed({self.random.random()})",
            self.zone(),
            *self.insert(1, self.rows),
            *(["SET default_statistics_target = 5", f"ANALYZE {name}"] if self.chance(0.7) else []),
            *layout.cache,
        ]

    def change(self) -> str:
        pick = self.random.choice
        first, count = self.random.randint(0, self.rows), pick((1, 3, 70, 300))
        rows = f"id BETWEEN {first} AND {first + count - 1}"
        name, column = self.name, pick(self.columns)
        return pick(
            (
                *self.insert(first, count),
                f"UPDATE {name} SET {column.name} = {self.value(column)} WHERE {rows}",
                f"DELETE FROM {name} WHERE {rows}",
                pick((f"VACUUM {name}", f"SELECT FROM gpu.refresh('{name}')", self.zone())),
            )
        )

    def constant(self, name: str) -> Expr:
        kind = TYPES[name]
        text = self.random.choice(kind.edges if self.chance(0.15) else kind.literals)
        sql = f"{'NULL' if self.chance(0.03) else quoted(text)}::{name}"
        return Expr(f"(SELECT {sql})" if self.chance(0.05) else sql, name)  # makes a parameter

    def column(self, name: str) -> Expr:
        names = [column.name for column in COLUMNS if column.type == name]
        return Expr(self.random.choice([*names, "id"] if name == "int4" else names), name)

    def expr(self, name: str, depth: int) -> Expr:
        """An expression of this type that reads at least one column."""
        kinds = [kind for kind in GIVING[name] if kind in self.kinds]
        if depth == 0 or not kinds:
            return self.column(name)
        kind = self.random.choice(kinds)
        operator = self.random.choice(GIVING[name][kind])
        variable = 0 if self.chance(0.8) else self.random.randrange(len(operator.operands))
        operands = tuple(
            self.expr(operand, self.random.randrange(depth))
            if i == variable or self.chance(0.3)
            else self.constant(operand)
            for i, operand in enumerate(operator.operands)
        )
        return Expr(operator.sql, name, operands, kind)

    def safe_condition(self) -> Expr:
        self.kinds = SAFE_KINDS
        return self.expr("bool", self.random.choice((1, 1, 2)))

    def operand(self, name: str) -> Expr:
        return self.expr(name, self.random.choice((0, 0, 0, 0, 1, 1, 2)))

    def key(self) -> Output:
        names = DENSE_TYPES if self.simple else (*TYPES, "numeric", "timestamptz")
        return Output(self.operand(self.random.choice(names)))

    def aggregate(self) -> Output:
        kind = self.random.choice(list(AGGREGATES))
        aggregate = self.random.choice(AGGREGATES[kind])
        condition = self.expr("bool", 1) if self.chance(0.1) else None
        operand = self.column("bool") if kind == "rows" else self.operand(aggregate.operand)
        return Output(operand, aggregate, condition, kind=kind)

    def having(self) -> str:
        output = self.aggregate()
        if output.rounded:
            return f"count(*) > {self.random.choice((1, 10))}"
        return f"{output} {self.random.choice(('<', '>=', '<>'))} {self.constant(output.type)}"

    def groups(self, source: str) -> str:
        """A grouping of the source, with its columns. None of them leaves PostgreSQL a choice."""
        pick = self.random.choice
        modulus = pick((1, 7, 300, 70000))
        keys = self.random.sample(
            [c.name for c in COLUMNS if c.type in PLAIN_TYPES], pick((0, 1, 2))
        )
        keys += [key for key in pick(((), (), ("a_uuid",), ("a_bytea",))) if key not in keys]

        def output(column: Column) -> str:
            name = column.name
            if name in keys:
                return name
            if column.type in ("uuid", "bytea"):
                return f"NULL::{column.type}"
            if column.type == "bool":
                return f"{pick(('bool_and', 'bool_or'))}({name})"
            if column.type == "int8":
                return pick(("count(*)", "sum(a_int4)", "count(DISTINCT a_text)", f"max({name})"))
            if column.type == "numeric":
                return pick((f"sum({name})", "sum(a_int8)", "max(price)", "round(avg(a_int2), 3)"))
            alone = "" if column.type in PLAIN_TYPES else f" FILTER (WHERE id < {modulus})"
            return f"{pick(('min', 'max'))}({name}){alone}"

        outputs = ", ".join(f"{output(column)} AS {column.name}" for column in COLUMNS)
        having = pick(("", "", " HAVING count(*) > 1", " HAVING min(id) % 3 <> 1"))
        return (
            f"(SELECT min(id) AS id, {outputs} FROM {source}"
            f" GROUP BY {', '.join([f'id % {modulus}', *keys])}{having}) t"
        )

    def select(self) -> Query:
        """All of a query but its FROM and WHERE."""
        pick = self.random.choice
        grouped = self.chance(0.7)
        distinct = grouped and self.chance(0.08)
        if grouped and not distinct:
            outputs = [self.key() for _ in range(pick((0, 1, 1, 1, 2, 2, 3)))]
            outputs += [self.aggregate() for _ in range(pick((1, 1, 2, 4)))]
            self.random.shuffle(outputs)
        else:
            outputs = [self.key() for _ in range(pick((1, 1, 2, 4)))]

        ordered = self.chance(0.4 if grouped else 0.7)
        for i, output in enumerate(outputs):
            if ordered and not output.rounded and (i == 0 or self.chance(0.5)):
                outputs[i] = replace(output, direction=pick(DIRECTIONS))
        return Query(
            tuple(outputs),
            grouped=grouped,
            distinct=distinct,
            having=self.having() if grouped and not distinct and self.chance(0.15) else None,
            limit=pick(LIMITS) if ordered else None,
            offset=pick((1, 64)) if ordered and self.chance(0.1) else 0,
        )

    def query(self) -> Query:
        pick = self.random.choice
        self.simple = self.chance(0.5 if self.tame else 0.15)
        self.kinds = UNCHECKED_KINDS if self.simple else OPERATORS
        query = self.select()
        ordered = any(output.direction for output in query.outputs)
        filtered = self.chance(0.5) or not (query.grouped or ordered)
        depth = pick((1, 1, 2)) if query.grouped and self.chance(0.2) else 0
        return replace(
            query,
            where=self.expr("bool", pick((1, 1, 2, 3))) if filtered else None,
            source=reduce(lambda source, _: self.groups(source), range(depth), "t"),
        )
