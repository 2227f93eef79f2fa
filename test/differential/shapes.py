"""The shapes of queries that are only partly offloaded. A new one is a row here.

Every relation has the columns id, $k (an integer), $v (of any type) and $s (a string), so any shape
can be an operand of any other. $a and $b stand for all four of that alias, and $all for their bare
names. No shape can fail, and none leaves its rows to the choice of plan.
"""

from dataclasses import dataclass
from enum import Enum, auto


class Slot(Enum):
    """What fills a pair of braces."""

    ROWS = auto()  # a relation, as large as the shape's own result may be
    SIDE = auto()  # one of two relations whose product is that large
    FEW = auto()  # a relation of a few rows, for each of which another is scanned again
    SHARE = auto()  # and that other, if all its rows may be returned each time
    TABLE = auto()  # the name of a cached table
    FILTER = auto()  # a condition on all of a table's columns, which keeps as many rows as ROWS
    EQUAL = auto()  # a condition on the aliases a and b that can be hashed and merged
    ON = auto()  # any condition on them


class Plan(Enum):
    """What the plan must show under force: once in a run at least, or for NO_GPU always."""

    GPU = "a Gpu node"
    RESCAN = "a Gpu node that ran again"
    NO_JOIN = "a Gpu node and no join"
    NO_JOIN_FROM_18 = "a Gpu node and, from PostgreSQL 18, no join"
    NO_GPU = "no Gpu node"
    ANY = "anything"  # what the shape needs of the heap depends on its use


@dataclass(frozen=True)
class Shape:
    sql: str
    slots: tuple[Slot, ...]
    plan: Plan = Plan.GPU
    disabled: tuple[str, ...] = ()  # the planner settings to turn off, to get that plan


@dataclass(frozen=True)
class Use:
    """Statements that read a relation."""

    statements: tuple[str, ...]
    ordered: bool = False
    summary: bool = False  # it returns few rows, so the relation may have many
    plan: Plan = Plan.GPU


ROWS, SIDE, FEW, SHARE, TABLE, FILTER, EQUAL, ON = Slot

EQUALITIES = (
    *("a.id = b.id", "a.id = b.id", "a.$k = b.$k", "a.$v = b.$v", "a.$s = b.$s", "a.$k = b.id"),
    *("a.id = b.id + 1", "a.id % 7 = b.$k % 7", "a.$k = b.$k AND a.$v = b.$v"),
    *(
        "a.id = b.id AND a.$k > 1",
        "a.$v = b.$v AND b.$s IS NOT NULL",
        "a.$s = b.$s AND a.id < b.id",
    ),
)
CONDITIONS = (
    *EQUALITIES,
    *(
        "a.$k < b.$k",
        "a.$v >= b.$v",
        "a.$v IS NOT DISTINCT FROM b.$v",
        "a.id = b.id OR a.$s = b.$s",
    ),
    *("b.id BETWEEN a.id AND a.id + 2", "a.id = b.id AND b.id = 3", "false"),
)

BOTH = "a.id, b.$k, a.$v, b.$s"
EITHER = "coalesce(a.id, b.id) AS id, a.$k, b.$v, coalesce(b.$s, 'none') AS $s"
LOOP = ("enable_hashjoin", "enable_mergejoin", "enable_material", "enable_memoize")


def join(kind: str, outputs: str, condition: Slot = ON) -> Shape:
    return Shape(f"SELECT {outputs} FROM {{}} a {kind} {{}} b ON {{}}", (SIDE, SIDE, condition))


def where(condition: str, *slots: Slot, plan: Plan = Plan.GPU) -> Shape:
    return Shape(f"SELECT $a FROM {{}} a WHERE {condition}", slots, plan)


def select(
    source: str, *slots: Slot, id: str = "id", s: str = "$s", plan: Plan = Plan.GPU
) -> Shape:
    return Shape(f"SELECT {id} AS id, $k, $v, {s} AS $s FROM {source}", slots, plan)


def combined(operator: str) -> Shape:
    return Shape(f"SELECT $a FROM {{}} a {operator} SELECT $b FROM {{}} b", (ROWS, ROWS))


def stored(source: str, *slots: Slot) -> Shape:
    """Functions that see how a value is stored, which the cache does not keep."""
    size, how = "pg_column_size($s) + pg_column_size($v)", "pg_column_compression($s)"
    return select(source, *slots, id=size, s=how, plan=Plan.ANY)


SCAN = "(SELECT * FROM {} WHERE {})"
UNIQUE = "(SELECT * FROM d WHERE {})"

JOINS = {
    "inner join": join("JOIN", BOTH),
    "left join": join("LEFT JOIN", BOTH),
    "right join": join("RIGHT JOIN", EITHER),
    "full join": join("FULL JOIN", EITHER, EQUAL),
    "join using": Shape(
        "SELECT id, a.$k, $v, b.$s FROM {} a FULL JOIN {} b USING (id, $v)", (SIDE, SIDE)
    ),
    "cross join": Shape(f"SELECT {BOTH} FROM {{}} a, {{}} b", (SIDE, SIDE)),
    "semi join": where("EXISTS (SELECT FROM {} b WHERE {})", SIDE, SIDE, ON),
    "anti join": where("NOT EXISTS (SELECT FROM {} b WHERE {})", SIDE, SIDE, ON),
    "anti join by null": Shape(
        "SELECT $a FROM {} a LEFT JOIN {} b ON {} WHERE b.id IS NULL", (SIDE, SIDE, EQUAL)
    ),
    "lateral join": Shape(
        f"SELECT {EITHER} FROM {{}} a LEFT JOIN LATERAL"
        " (SELECT b.id, b.$k, b.$v, a.$s || b.$s AS $s FROM {} b WHERE {}) b ON true",
        (FEW, SHARE, ON),
    ),
    "lateral limit": Shape(
        f"SELECT {BOTH} FROM {{}} a, LATERAL"
        " (SELECT $b FROM {} b WHERE {} ORDER BY 2 DESC, 1, 3, 4 LIMIT 3) b",
        (FEW, ROWS, ON),
    ),
    "lateral varying limit": Shape(
        f"SELECT {BOTH} FROM {{}} a, LATERAL"
        " (SELECT $b FROM {} b WHERE {} ORDER BY 2 DESC, 1, 3, 4 LIMIT 1 + abs(a.id % 3)) b",
        (FEW, ROWS, ON),
        Plan.RESCAN,
    ),
    "nested loop": Shape(
        # The engine lacks #, and so leaves the join to PostgreSQL.
        f"SELECT {BOTH} FROM {{}} a LEFT JOIN {{}} b ON ({{}}) AND a.id # b.id IS NOT NULL",
        (FEW, SHARE, ON),
        Plan.RESCAN,
        LOOP,
    ),
    "parameterised loop": Shape(
        f"SELECT {BOTH} FROM {{}} a, LATERAL (SELECT $b FROM {{}} b WHERE {{}} LIMIT 1e9) b",
        (FEW, SHARE, ON),
        Plan.RESCAN,
    ),
    "removed left join": Shape(
        f"SELECT $a FROM {SCAN} a LEFT JOIN u b ON b.id = a.$k", (TABLE, FILTER), Plan.NO_JOIN
    ),
    "removed cached join": Shape(
        "SELECT $a FROM {} a LEFT JOIN d b ON b.id = a.id", (ROWS,), Plan.NO_JOIN
    ),
    "removed subquery": Shape(
        "SELECT $a FROM {} a LEFT JOIN (SELECT DISTINCT $v FROM {} b) b ON a.$v = b.$v",
        (ROWS, ROWS),
        Plan.NO_JOIN,
    ),
    "removed self-join": Shape(
        f"SELECT {BOTH} FROM {UNIQUE} a JOIN d b ON a.id = b.id", (FILTER,), Plan.NO_JOIN_FROM_18
    ),
}

VIEWS = {
    "view": select("plain_view WHERE {}", FILTER),
    "barrier view": select("barrier_view WHERE {}", FILTER),
    "view of a removed join": select("joined_view WHERE {}", FILTER, plan=Plan.NO_JOIN),
}

SUBQUERIES = {
    "fenced subquery": select("(SELECT $a FROM {} a OFFSET 0) a WHERE $k % 3 <> 1", ROWS),
    "limited subquery": Shape(
        "SELECT $a FROM {} a ORDER BY 3 DESC, 4, 2, 1 LIMIT 20 OFFSET 1", (ROWS,)
    ),
    "distinct subquery": Shape("SELECT DISTINCT id % 5 AS id, $k, $v, $s FROM {} a", (ROWS,)),
    "distinct on": Shape("SELECT DISTINCT ON ($v) $a FROM {} a ORDER BY 3, 1, 2, 4", (ROWS,)),
    "grouped subquery": Shape(
        "SELECT count(*)::int AS id, min($k) AS $k, $v, max($s) AS $s FROM {} a GROUP BY $v",
        (ROWS,),
    ),
    "grouping sets": Shape(
        "SELECT count(*)::int AS id, $k, $v, max($s) AS $s FROM {} a GROUP BY ROLLUP ($k, $v)",
        (ROWS,),
    ),
    "scalar subquery": where("a.$k >= (SELECT avg(b.$k) FROM {} b)", ROWS, ROWS),
    "correlated subquery": Shape(
        # A limit with no order leaves it to PostgreSQL to run the subquery for each row.
        "SELECT (SELECT count(*)::int FROM {1} b WHERE {2} LIMIT 1) AS id, $k, $v, $s FROM {0} a",
        (FEW, ROWS, ON),
        Plan.RESCAN,
    ),
    "array subquery": where("a.id = ANY (ARRAY(SELECT b.$k FROM {} b))", SIDE, SIDE),
    "exists": where("a.id = 2 OR EXISTS (SELECT FROM {} b WHERE {})", FEW, ROWS, ON),
    "in": where("a.$v IN (SELECT b.$v FROM {} b)", SIDE, SIDE),
    "not in": where("(a.id, a.$k) NOT IN (SELECT b.id, b.$k FROM {} b)", SIDE, SIDE),
    "all": where("a.$v >= ALL (SELECT b.$v FROM {} b WHERE b.id < a.id)", FEW, ROWS),
}

CTES = {
    "cte": Shape("WITH c AS (SELECT $a FROM {} a) SELECT * FROM c WHERE id % 4 <> 0", (ROWS,)),
    "materialized cte": Shape("WITH c AS MATERIALIZED (SELECT $a FROM {} a) TABLE c", (ROWS,)),
    "cte used twice": Shape(
        f"WITH c AS (SELECT $a FROM {{}} a) SELECT {BOTH} FROM c a JOIN c b ON {{}}", (FEW, ON)
    ),
    "recursive cte": Shape(
        "WITH RECURSIVE r AS (SELECT $a, 1 AS depth FROM {} a UNION"
        " SELECT b.id, a.$k, a.$v, a.$s, depth + 1 FROM r a JOIN {} b ON b.id = a.id + 1"
        " WHERE depth < 4 AND b.$v IS NOT NULL)"
        " SELECT $all FROM r",
        (FEW, SHARE),
    ),
}

SET_OPERATIONS = {
    name.lower(): combined(name)
    for operator in ("UNION", "INTERSECT", "EXCEPT")
    for name in (operator, f"{operator} ALL")
}

WINDOWS = {
    "ranking window": select("{} a", ROWS, id="rank() OVER (PARTITION BY $k ORDER BY $v)::int"),
    "window of groups": select(
        "{} a GROUP BY $k, $v", ROWS, id="sum(count(*)) OVER (ORDER BY $k)::int", s="min($s)"
    ),
    "filtered window": Shape(
        "SELECT $all FROM (SELECT $a, row_number() OVER (PARTITION BY $v ORDER BY id, $k, $s) AS n"
        " FROM {} a) a WHERE n <= 2",
        (ROWS,),
    ),
}

GROUPS_AND_SET = (
    "(SELECT count(*)::int AS id, $k, $v, max($s) AS $s, generate_series(1, 2) AS n"
    f" FROM {SCAN} a GROUP BY $k, $v) a"
)
SET_FUNCTIONS = {
    "function in from": select("{} a, generate_series(1, a.id % 3) n", ROWS, id="n"),
    "set in select list": select("{} a", ROWS, id="generate_series(0, id % 3)"),
    "set of aggregates": select(
        "{} a GROUP BY $k, $v", ROWS, id="unnest(ARRAY[min(id), max(id)])", s="min($s)"
    ),
    "set beside aggregates": select(GROUPS_AND_SET, TABLE, FILTER, id="n + id"),
    "unused set": select("(SELECT $a, generate_series(1, id % 3) AS n FROM {} a) a", ROWS),
    "unused set of groups": select(GROUPS_AND_SET, TABLE, FILTER),
    "unused aggregate": Shape(
        "SELECT n AS id, n AS $k, (NULL::t).$v, n::text AS $s"
        f" FROM (SELECT max(id), generate_series(1, 3) AS n FROM {SCAN} a) a",
        (TABLE, FILTER),
    ),
    "unused aggregate of groups": Shape(
        "SELECT n AS id, $k, $v, $s FROM (SELECT max(id), $k, $v, $s, generate_series(1, 3) AS n"
        f" FROM {SCAN} a GROUP BY 2, 3, 4) a",
        (TABLE, FILTER),
    ),
}

SYSTEM = {
    "stored form": stored(f"{SCAN} a", TABLE, FILTER),
    "stored form in a subquery": stored("(SELECT $all FROM {} WHERE {} OFFSET 0) a", TABLE, FILTER),
    "stored form in a cte": stored(
        "(WITH c AS MATERIALIZED (SELECT $all FROM {} WHERE {} ORDER BY id) TABLE c) a",
        TABLE,
        FILTER,
    ),
    "stored form in a join": stored(
        f"(SELECT $a FROM {SCAN} a JOIN u USING (id)) a", TABLE, FILTER
    ),
    "tableoid": select(
        "{} WHERE {}", TABLE, FILTER, s="tableoid::regclass::text", plan=Plan.NO_GPU
    ),
    "ctid": select("{} WHERE {}", TABLE, FILTER, s="ctid::text", plan=Plan.NO_GPU),
    "whole row": select("{} a WHERE {}", TABLE, FILTER, s="md5(a::text)", plan=Plan.NO_GPU),
    "whole row of a subquery": select("(SELECT $a FROM {} a) a", ROWS, s="a::text"),
}

SHAPES = JOINS | VIEWS | SUBQUERIES | CTES | SET_OPERATIONS | WINDOWS | SET_FUNCTIONS | SYSTEM

SORTED = "SELECT $all FROM {} q ORDER BY 3, 2 DESC, 1, 4"
EVERYTHING = Use(("SELECT $all FROM {} q",))
SELECTS = (
    *(EVERYTHING, EVERYTHING),
    Use(("SELECT id FROM {} q",)),
    Use(("SELECT count(*) FROM {} q",), summary=True),
    Use(("SELECT id % 9 AS n, count($v), sum($k), min($s) FROM {} q GROUP BY 1",), summary=True),
    Use((f"{SORTED} LIMIT 30",), ordered=True, summary=True),
)


def fetches(*directions: str) -> tuple[str, ...]:
    return tuple(f"FETCH {direction} FROM c" for direction in directions)


CURSORS = {
    "scroll cursor": Use(
        (
            *("BEGIN", f"DECLARE c SCROLL CURSOR FOR {SORTED}"),
            *fetches("5", "BACKWARD 2", "LAST", "PRIOR", "ABSOLUTE 3", "RELATIVE -1", "ALL"),
            "COMMIT",
        ),
        ordered=True,
    ),
    "unsorted scroll cursor": Use(
        (
            *("BEGIN", "DECLARE c SCROLL CURSOR FOR SELECT $all FROM {} q, generate_series(1, 2)"),
            *fetches("ALL", "BACKWARD ALL", "ALL"),
            "COMMIT",
        ),
    ),
    "held cursor": Use(
        (
            *("BEGIN", f"DECLARE c CURSOR WITH HOLD FOR {SORTED}", *fetches("2")),
            *("COMMIT", *fetches("ALL"), "CLOSE c"),
        ),
        ordered=True,
    ),
}

# These read the table d, whose index gives its rows in order.
UPDATING_CURSORS = {
    name: Use(
        (
            *("BEGIN", f"DECLARE c CURSOR FOR SELECT $all FROM {{}} {clauses}", *fetches("2")),
            *(f"{write} WHERE CURRENT OF c RETURNING id", "ROLLBACK"),
        ),
        plan=Plan.ANY,
    )
    for name, clauses, write in (
        ("update current of", "ORDER BY id LIMIT 10", "UPDATE d SET a_bool = true"),
        ("delete current of", "ORDER BY id DESC", "DELETE FROM d"),
    )
}
