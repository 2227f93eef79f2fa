"""Random tables, writes and queries. The table t has an id and a column of each type."""

from dataclasses import replace
from random import Random

from catalog import AGGREGATES, OPERATORS, TYPES
from query import Expr, Output, Query

# Around the edges of a validity word, a tile and a batch. Large tables are slow, so they are rare.
SMALL_TABLES = (0, 1, 63, 64, 65, 300, 2047, 2048, 2049, 5000)
LARGE_TABLES = (65535, 65536, 65537)
DISTINCT_VALUES = (1, 2, 5, 5, 100, 128, 129, 256, 257, 3000, None)  # None: every row its own
NULL_SHARES = (0, 0, 0, 0.05, 0.05, 0.05, 0.5, 0.99, 1)
EDGE_SHARES = (0, 0, 0, 0.001, 0.2)
DIRECTIONS = ("ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST")
LIMITS = (None, None, None, 1, 2, 10, 100, 2049)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Generator:
    def __init__(self, seed: str, large: bool) -> None:
        self.random = Random(seed)
        self.rows = self.random.choice(LARGE_TABLES if large else SMALL_TABLES)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def value(self, name: str) -> str:
        """An expression for a column in the row numbered id."""
        pick, kind = self.random.choice, TYPES[name]
        distinct = pick(DISTINCT_VALUES)
        k = (
            "id"
            if distinct is None
            else f"((hashint4(id + {pick(range(999))}) & 65535) % {distinct})"
        )
        edges = self.random.sample(kind.edges, self.random.randint(1, len(kind.edges)))
        return (
            f"CASE WHEN random() < {pick(NULL_SHARES)} THEN NULL"
            f" WHEN random() < {pick(EDGE_SHARES)}"
            f" THEN (ARRAY[{', '.join(map(quoted, edges))}]::{name}[])[1 + id % {len(edges)}]"
            f" ELSE ({pick(kind.values).format(k=k)})::{name} END"
        )

    def insert(self, first: int, count: int) -> str:
        values = ", ".join(self.value(name) for name in TYPES)
        series = f"generate_series({first}, {first + count - 1}) id"
        return f"INSERT INTO t SELECT id, {values} FROM {series}"

    def table(self) -> list[str]:
        return [
            "DROP TABLE IF EXISTS t",
            f"CREATE TABLE t (id int4, {', '.join(f'a_{name} {name}' for name in TYPES)})",
            f"SELECT FROM setseed({self.random.random()})",
            self.insert(1, self.rows),
            *(["ANALYZE t"] if self.chance(0.7) else []),
            "SELECT FROM gpu.cache('t')",
        ]

    def write(self) -> str:
        pick = self.random.choice
        first, count = self.random.randint(0, self.rows), pick((1, 3, 70, 300))
        rows = f"id BETWEEN {first} AND {first + count - 1}"
        name = pick(list(TYPES))
        return pick(
            (
                self.insert(first, count),
                f"UPDATE t SET a_{name} = {self.value(name)} WHERE {rows}",
                f"DELETE FROM t WHERE {rows}",
                pick(("VACUUM t", "SELECT FROM gpu.refresh('t')")),
            )
        )

    def constant(self, name: str) -> Expr:
        text = self.random.choice(TYPES[name].edges if self.chance(0.2) else TYPES[name].literals)
        return Expr(f"{'NULL' if self.chance(0.03) else quoted(text)}::{name}", name)

    def expr(self, name: str, depth: int) -> Expr:
        """An expression of this type that reads at least one column."""
        if depth == 0:
            return Expr("id" if name == "int4" and self.chance(0.3) else f"a_{name}", name)
        kinds = [[op for op in kind if op.result == name] for kind in OPERATORS.values()]
        operator = self.random.choice(self.random.choice([kind for kind in kinds if kind]))
        variable = 0 if self.chance(0.8) else self.random.randrange(len(operator.operands))
        operands = tuple(
            self.expr(operand, self.random.randrange(depth))
            if i == variable or self.chance(0.3)
            else self.constant(operand)
            for i, operand in enumerate(operator.operands)
        )
        return Expr(operator.sql, name, operands)

    def column(self, name: str | None = None) -> Expr:
        name = name or self.random.choice(list(TYPES))
        return self.expr(name, self.random.choice((0, 0, 0, 0, 1, 2)))

    def aggregate(self) -> Output:
        aggregate = self.random.choice(self.random.choice(list(AGGREGATES.values())))
        condition = self.expr("bool", 1) if self.chance(0.1) else None
        return Output(self.column(aggregate.operand), aggregate, condition)

    def query(self) -> Query:
        pick = self.random.choice
        grouped = self.chance(0.55)
        if grouped:
            outputs = [Output(self.column()) for _ in range(pick((0, 1, 1, 1, 2, 2, 3)))]
            outputs += [self.aggregate() for _ in range(pick((1, 1, 2, 4)))]
            self.random.shuffle(outputs)
        else:
            outputs = [Output(self.column()) for _ in range(pick((1, 1, 2, 4)))]

        ordered = self.chance(0.4 if grouped else 0.7)
        for i, output in enumerate(outputs):
            if ordered and not output.epsilon and (i == 0 or self.chance(0.5)):
                outputs[i] = replace(output, direction=pick(DIRECTIONS))
        filtered = self.chance(0.5) or not (grouped or ordered)
        return Query(
            tuple(outputs),
            where=self.expr("bool", pick((1, 1, 2, 3))) if filtered else None,
            grouped=grouped,
            having=f"count(*) > {pick((1, 10))}" if grouped and self.chance(0.1) else None,
            limit=pick(LIMITS) if ordered else None,
            offset=pick((1, 64)) if ordered and self.chance(0.1) else 0,
        )
