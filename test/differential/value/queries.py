"""Random queries on the table of table.py, each around one function whose result must count."""

from random import Random

from generate import DIRECTIONS
from operators import Aggregate, Operator
from query import Expr, Output, Query
from schema import quoted, words

from value import patterns
from value.functions import (
    COMPARED_ARRAYS,
    COMPARED_OPAQUE,
    CONSTANT,
    FUNCTIONS,
    LETTERS,
    LIKE,
    PATTERN,
    RECORD,
)
from value.table import ELEMENTS, OPAQUE, Table, sql_type

LIKES = words(r"%a% A% %É% %É_ _ %SS% %ß% i% %İ% %example.ORG/% %\% %WORDS%")
ORDERED = words(
    "bool int2 int4 int8 float4 float8 numeric date time timestamp timestamptz interval"
)
EVERY = [(kind, operator) for kind, operators in FUNCTIONS.items() for operator in operators]
SHAPES = ("unnest", "jsonb_array_elements", "interval aggregates", "keys", "returned", "order")

ID = Output(Expr("id", "int4"))
COUNT = Output(ID.expr, Aggregate("count", "int4", "int8"))


class Maker:
    def __init__(self, seed: str, table: Table) -> None:
        self.random, self.table = Random(seed), table

    def column(self, name: str) -> Expr:
        return Expr(self.random.choice(self.table.columns[name]), name)

    def call(self, kind: str, operator: Operator, depth: int) -> Expr:
        operands = tuple(self.operand(name, depth - 1) for name in operator.operands)
        return Expr(operator.sql, operator.result, operands, kind)

    def operand(self, name: str, depth: int) -> Expr:
        if name in (PATTERN, LIKE):
            text = self.random.choice(LIKES) if name == LIKE else patterns.pattern(self.random)
            return Expr(quoted(text), name)
        if name.startswith(CONSTANT):
            name = name.removeprefix(CONSTANT)
            return Expr(f"{self.table.literal(name)}::{sql_type(name)}", name)
        choices = [kind for kind, operator in EVERY if operator.result == name]
        if depth <= 0 or not choices or self.random.random() < 0.6:
            return self.column(name)
        kind = self.random.choice(sorted(set(choices)))
        operator = self.random.choice([o for o in FUNCTIONS[kind] if o.result == name])
        return self.call(kind, operator, depth)

    def around(self, value: Expr) -> Query:
        """The value is a key, or else is put where a subquery's groups must carry it."""
        choice, direction = self.random.random(), self.random.choice(DIRECTIONS)
        if value.type == "bool" and choice < 0.4:
            return Query((ID,), where=value)
        if value.type in ORDERED and choice < 0.6:
            return Query(
                (Output(value, direction=direction), ID), limit=self.random.choice((9, None))
            )
        if value.type in (*ORDERED, "text", "bytea", "mood", *COMPARED_ARRAYS, *COMPARED_OPAQUE):
            return Query((Output(value), ID if choice < 0.85 else COUNT), grouped=True)
        halves = " UNION ALL ".join(f"SELECT id, {{0}} v FROM t WHERE id % 2 = {n}" for n in (0, 1))
        source = Expr(
            f"(SELECT * FROM ({halves}) u ORDER BY id LIMIT 99) s JOIN t USING (id)", "", (value,)
        )
        return Query((ID, Output(Expr("v", "exact"))), source=source)

    def unnested(self, calls: str, name: str, operand: Expr) -> Query:
        join = self.random.choice(("t, {}", "t LEFT JOIN {} ON true"))
        source = Expr(join.format(f"{calls} WITH ORDINALITY e (v, n)"), "", (operand,))
        element, place = Expr("v", name), Output(Expr("n", "int8"))
        if name == "text" and self.random.random() < 0.5:
            return Query((Output(element), COUNT), grouped=True, source=source)
        return Query((ID, place, Output(element)), source=source)

    def interval_aggregates(self) -> Query:
        def aggregate(function: str, argument: str = "{}") -> Output:
            result = "int8" if function == "count" else "interval"
            condition = self.operand("bool", 1) if self.random.random() < 0.3 else None
            row = Aggregate(function, "interval", result, argument)
            return Output(self.operand("interval", 2), row, condition)

        outputs = [*map(aggregate, words("sum avg min max")), aggregate("count", "DISTINCT {}")]
        return Query((Output(self.column("mood")), *self.random.sample(outputs, 2)), grouped=True)

    def query(self, kind: str) -> Query:
        pick = self.random.choice
        if kind == "unnest":
            name = pick([*ELEMENTS])
            return self.unnested("unnest({})", name[:-2], self.operand(name, 1))
        if kind == "jsonb_array_elements":
            suffix, name = pick((("", "jsonb"), ("_text", "text")))
            calls = f"jsonb_array_elements{suffix}({{}} -> 'list')"
            return self.unnested(calls, name, self.column(RECORD))
        if kind == "interval aggregates":
            return self.interval_aggregates()
        if kind == "keys":
            return self.around(self.column(pick(("interval", *COMPARED_ARRAYS, *COMPARED_OPAQUE))))
        if kind == "order":
            key = Output(self.column(pick(("text", LETTERS))), direction=pick(DIRECTIONS))
            return Query((key, ID), limit=pick((10, None)))
        if kind == "returned":
            names = self.random.sample([*OPAQUE, *ELEMENTS, "jsonb", RECORD, "interval"], 6)
            columns = (Output(Expr(str(self.column(name)), "exact")) for name in names)
            return Query((Output(ID.expr, direction="DESC"), *columns), limit=30)
        return self.around(self.call(kind, pick(FUNCTIONS[kind]), 3))
