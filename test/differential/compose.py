"""Random queries of the shapes in shapes.py, over the table t and the tables that are made from it.

d    cached, with the primary key id
u    not cached, with the same key
p    not cached, and partitioned
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isqrt
from string import Template

from generate import Generator
from query import Expr
from schema import COLUMNS, INEXACT
from shapes import (
    CONDITIONS,
    CURSORS,
    EQUALITIES,
    EVERYTHING,
    SELECTS,
    SHAPES,
    UPDATING_CURSORS,
    Plan,
    Shape,
    Slot,
    Use,
)

PLANS = {name: shape.plan for name, shape in SHAPES.items()}
PLANS |= {name: use.plan for name, use in (CURSORS | UPDATING_CURSORS).items()}

# About the most rows that a relation has.
FEW_ROWS = 6
RETURNED_ROWS = 400
SUMMED_ROWS = 6000

PLANNER_SETTINGS = tuple(
    f"enable_{method}"
    for method in ("hashjoin", "mergejoin", "nestloop", "hashagg", "sort", "indexscan")
)

# A Gpu node's cost is in multiples of this, so auto then offloads parts of small queries too.
EAGER = {"cpu_tuple_cost": "0.00001"}

# Equal values of these print alike, so it cannot matter which of them a plan keeps.
EXACT_COLUMNS = [column.name for column in COLUMNS if column.declared not in INEXACT]

CACHED_TABLES, OTHER_TABLES = ("t", "t", "t", "d", "d"), ("u", "p")
NEIGHBOUR_ROWS = 300
NEIGHBOURS = (
    "DROP TABLE IF EXISTS d, u, p",
    f"CREATE TABLE d AS SELECT * FROM t WHERE id <= {NEIGHBOUR_ROWS}",
    # One value is compressed, and one is also moved out of line.
    "INSERT INTO d (id, a_text, a_varchar) VALUES (0, repeat('ab', 3000), repeat('é€a', 50000))",
    "CREATE TABLE u AS SELECT * FROM d WHERE id % 3 <> 0",
    "CREATE TABLE p (LIKE d) PARTITION BY RANGE (id)",
    "CREATE TABLE p_low PARTITION OF p FOR VALUES FROM (MINVALUE) TO (5)",
    "CREATE TABLE p_high PARTITION OF p DEFAULT",
    "INSERT INTO p SELECT * FROM d WHERE id % 2 = 1",
    "ALTER TABLE d ADD PRIMARY KEY (id)",
    "ALTER TABLE u ADD PRIMARY KEY (id)",
    "CREATE VIEW plain_view AS SELECT * FROM t WHERE id % 10 <> 4",
    "CREATE VIEW barrier_view WITH (security_barrier) AS SELECT * FROM t WHERE id % 10 <> 5",
    "CREATE VIEW joined_view AS SELECT t.*, u.a_text AS extra FROM t LEFT JOIN u USING (id)",
    "SELECT FROM gpu.cache('d')",
)


@dataclass(frozen=True)
class Case:
    """Statements that read one relation."""

    shape: str  # a key of PLANS
    use: Use
    relation: Expr
    settings: dict[str, str]  # of the planner

    @property
    def statements(self) -> list[str]:
        return [statement.format(self.relation) for statement in self.use.statements]

    @property
    def query(self) -> str:
        """The statement that is planned."""
        return next(s for s in self.use.statements if "{}" in s).format(self.relation)

    @property
    def setting_statements(self) -> list[str]:
        return [f"SET {name} = {value}" for name, value in self.settings.items()]

    def __str__(self) -> str:
        return ";\n".join([*self.setting_statements, *self.statements])

    def smaller(self) -> Iterator[Case]:
        if self.settings:
            yield replace(self, settings={})
        yield from (replace(self, relation=other) for other in self.relation.smaller())


class Composer:
    """Makes one case."""

    def __init__(self, generator: Generator) -> None:
        self.generator = generator
        self.pick = generator.random.choice
        self.tables: tuple[str, ...] = CACHED_TABLES  # for the first relation; later, any
        k, s = self.pick(("a_int2", "a_int4", "quantity")), self.pick(("a_text", "a_varchar"))
        v = self.pick([name for name in EXACT_COLUMNS if name not in (k, s)])
        self.names = {"k": k, "v": v, "s": s, "all": f"id, {k}, {v}, {s}"}
        self.names |= {a: f"{a}.id, {a}.{k}, {a}.{v}, {a}.{s}" for a in "ab"}

    def named(self, sql: str) -> str:
        return Template(sql).substitute(self.names)

    def filter(self, rows: int) -> Expr:
        bound = Expr(f"id <= {rows}", "bool")
        template = self.pick(("{0}", "{0}", "{0} AND {1}", "{0} AND ({1} OR id % 3 = 0)"))
        return Expr(template, "bool", (bound, self.generator.safe_condition()))

    def relation(self, rows: int, depth: int) -> Expr:
        if depth > 0 and self.generator.chance(0.4):
            return self.shaped(self.pick(list(SHAPES.values())), rows, depth - 1)
        table = self.pick(self.tables)
        self.tables = CACHED_TABLES + OTHER_TABLES
        size = self.generator.rows if table == "t" else NEIGHBOUR_ROWS
        if rows >= size and self.generator.chance(0.4):
            return Expr(table, "relation")
        return Expr(f"(SELECT * FROM {table} WHERE {{}})", "relation", (self.filter(rows),))

    def shaped(self, shape: Shape, rows: int, depth: int) -> Expr:
        first = max(FEW_ROWS, self.pick((FEW_ROWS, isqrt(rows), rows // FEW_ROWS)))
        sides = iter((first, max(FEW_ROWS, rows // first)))

        def fill(slot: Slot) -> Expr:
            match slot:
                case Slot.ROWS:
                    return self.relation(rows, depth)
                case Slot.SIDE:
                    return self.relation(next(sides), depth)
                case Slot.FEW:
                    return self.relation(FEW_ROWS, 0)
                case Slot.SHARE:
                    return self.relation(max(FEW_ROWS, rows // FEW_ROWS), depth)
                case Slot.TABLE:
                    return Expr(self.pick(CACHED_TABLES), "table")
                case Slot.FILTER:
                    return self.filter(rows)
                case Slot.EQUAL:
                    return Expr(f"({self.named(self.pick(EQUALITIES))})", "condition")
                case Slot.ON:
                    return Expr(f"({self.named(self.pick(CONDITIONS))})", "condition")

        return Expr(f"({self.named(shape.sql)})", "relation", tuple(map(fill, shape.slots)))

    def case(self, name: str) -> Case:
        disabled = tuple(s for s in PLANNER_SETTINGS if self.generator.chance(0.1))
        if name in UPDATING_CURSORS:
            use, disabled = UPDATING_CURSORS[name], ("enable_sort",)
            relation = Expr("d WHERE {}", "table", (self.filter(RETURNED_ROWS),))
        elif name in CURSORS:
            use, relation = CURSORS[name], self.relation(RETURNED_ROWS, 2)
        else:
            # The planner would drop a system column that is not read, and then offload the scan.
            use = EVERYTHING if PLANS[name] == Plan.NO_GPU else self.pick(SELECTS)
            disabled = SHAPES[name].disabled or disabled
            relation = self.shaped(SHAPES[name], SUMMED_ROWS if use.summary else RETURNED_ROWS, 2)
        use = replace(use, statements=tuple(map(self.named, use.statements)))
        settings = dict.fromkeys(disabled, "off")
        return Case(name, use, relation, settings | (EAGER if self.generator.chance(0.5) else {}))
