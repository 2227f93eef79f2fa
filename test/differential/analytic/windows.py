"""Calls of window functions, and the select lists that hold them."""

from dataclasses import replace

from operators import INTEGERS
from query import Expr

from analytic.aggregates import PLAIN, aggregate
from analytic.rows import Rows, computed, exact, listed, subquery
from analytic.statements import Select

FIRST, CURRENT, LAST = "UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"
DISTANCES = (0, 1, 1, 2, 3, 6, 40)
SHRINKING_ROWS = 150  # PostgreSQL may take quadratic time on a frame that only shrinks
RANKS = {"rank": "int8", "dense_rank": "int8", "percent_rank": "float8", "cume_dist": "float8"}


class Window:
    """If it is total, its order leaves no ties."""

    def __init__(self, rows: Rows, total: bool, exact_keys: bool = False) -> None:
        self.rows, self.scope, self.pick = rows, rows.scope, rows.scope.pick
        self.total = total and rows.unique is not None
        partition, order = rows.keys(0, 1, 1, 1, 2), rows.keys(0, 1, 1, 1, 1, 2)
        if exact_keys:
            partition, order = list(map(exact, partition)), list(map(exact, order or [rows.key()]))
        self.partition, self.order = partition, order
        order = order + (rows.unique or []) * self.total
        clauses = {"PARTITION BY": listed(partition), "ORDER BY": rows.order(order)}
        self.sql = " ".join(f"{word} {sql}" for word, sql in clauses.items() if sql)
        self.scope.note("window order", "total" if self.total else "ties" if order else "none")

    def over(self, call: Expr, frame: str = "") -> Expr:
        return replace(call, template=f"{call} OVER ({f'{self.sql} {frame}'.strip()})")

    def rows_frame(self) -> str:
        """Its start may lie after its end, which leaves it empty."""
        a, b = self.pick(DISTANCES), self.pick(DISTANCES)
        frames = [
            *((f"{a} PRECEDING", end) for end in (CURRENT, CURRENT, f"{b} FOLLOWING")),
            *((FIRST, end) for end in (CURRENT, CURRENT, f"{b} PRECEDING", f"{b} FOLLOWING")),
            *((CURRENT, end) for end in (CURRENT, f"{b} FOLLOWING")),
            *((f"{a} {side}", f"{b} {side}") for side in ("PRECEDING", "FOLLOWING") * 2),
        ]
        if self.rows.count <= SHRINKING_ROWS:
            frames += [(start, LAST) for start in (CURRENT, f"{a} PRECEDING", f"{a} FOLLOWING")]
        start, end = self.pick(frames)
        empty = (start, end) in (
            (f"{min(a, b - 1)} PRECEDING", f"{b} PRECEDING"),
            (f"{a} FOLLOWING", f"{min(b, a - 1)} FOLLOWING"),
        )
        self.scope.note("frame", "ROWS, empty" if empty else "ROWS")
        return f"ROWS BETWEEN {start} AND {end}"

    def frame(self) -> str:
        if self.total and self.scope.chance(0.55):
            return self.rows_frame()
        if self.scope.chance(0.45):
            self.scope.note("frame", "default")
            return ""
        if self.scope.chance(0.3):
            self.scope.note("frame", "whole partition")
            return f"{self.pick(('ROWS', 'RANGE'))} BETWEEN {FIRST} AND {LAST}"
        self.scope.note("frame", "RANGE")
        shrinking = [(CURRENT, LAST)] * (self.rows.count <= SHRINKING_ROWS)
        start, end = self.pick([(FIRST, CURRENT), (CURRENT, CURRENT), *shrinking])
        return f"RANGE BETWEEN {start} AND {end}"

    def function(self, name: str, type_: str = "int8", arguments: object = "") -> Expr:
        self.scope.note("window", name)
        return computed(f"{name}({arguments})", type_)

    def rank(self) -> Expr:
        return self.over(self.function(*self.pick(list(RANKS.items()))))

    def position(self) -> Expr:
        if self.scope.chance(0.6):
            return self.over(self.function("row_number"))
        tiles = self.pick((1, 2, 3, 4, 4, 10, 100, 100000, "NULL"))
        return self.over(self.function("ntile", "int4", tiles))

    def neighbour(self) -> Expr:
        value, offset = self.rows.value(), str(self.pick((1, 1, 2, 3, 0, -1, -2, 70, "NULL")))
        if self.scope.chance(0.05):
            self.scope.note("window", "an offset that varies")
            offset = f"({self.rows.value(INTEGERS)} % 3)::int4"
        default = self.rows.value((value.type,)) if self.scope.chance(0.3) else None
        arguments = [value, offset, default or self.scope.constant(value.type)]
        name = self.pick(("lag", "lead"))
        return self.over(self.function(name, value.type, listed(arguments[: self.pick((1, 2, 3))])))

    def end(self) -> Expr:
        value, name = self.rows.value(), self.pick(("first_value", "last_value"))
        return self.over(self.function(name, value.type, value), self.frame())

    def aggregate(self) -> Expr:
        return self.over(aggregate(self.rows, PLAIN, "window"), self.frame())

    def call(self) -> Expr:
        makers = [self.rank, self.aggregate, self.aggregate]
        if self.total:
            makers += [self.position, self.neighbour, self.neighbour, self.end, self.aggregate]
        return self.pick(makers)()


def windowed(rows: Rows) -> Select:
    """Its outputs begin with the rows' unique values."""
    scope = rows.scope
    windows = [Window(rows, scope.chance(0.65)) for _ in range(scope.pick((1, 1, 1, 2, 2, 3)))]
    if len(windows) > 1:
        scope.note("window", "several windows")
    calls = [window.call() for window in windows for _ in range(scope.pick((1, 1, 2, 3)))]
    select = rows.select([*(rows.unique or []), *rows.some(1, 1, 2), *calls])
    if not (windows[0].sql and scope.chance(0.15)):
        return select
    scope.note("window", "a WINDOW clause")
    sql = windows[0].sql

    def by_name(call: Expr) -> Expr:
        template = call.template.replace(f"OVER ({sql})", "OVER w")
        for frame in ("ROWS", "RANGE"):
            template = template.replace(f"OVER ({sql} {frame}", f"OVER (w {frame}")
        return replace(call, template=template)

    outputs = tuple(replace(output, expr=by_name(output.expr)) for output in select.outputs)
    return replace(select, outputs=outputs, windows=f"w AS ({sql})")


def numbered_ties(rows: Rows) -> Select:
    """Numbers rows that tie, and returns only what they have in common."""
    rows.scope.note("window", "numbered ties")
    window = Window(rows, total=False, exact_keys=True)
    ranks = [window.rank() for _ in range(rows.scope.pick((0, 1)))]
    return rows.select([*window.partition, *window.order, *ranks, window.position()])


def top_rows(rows: Rows) -> Rows:
    """The first rows of each partition, by a filter that PostgreSQL makes a run condition."""
    scope = rows.scope
    name = scope.pick(("row_number", "row_number", "row_number", "rank", "dense_rank", "count"))
    total = rows.unique is not None and scope.chance(
        0.7 if name in ("row_number", "count") else 0.2
    )
    tied = name == "row_number" and not total
    window = Window(rows, total, exact_keys=tied)
    scope.note("top N", f"{name} with ties" if tied else name)
    if name == "count":
        call = Expr(f"count({scope.pick(('*', '*', rows.value()))})", "int8")
        number = window.over(call, window.frame() if scope.chance(0.3) else "")
    else:
        number = window.over(Expr(f"{name}()", "int8"))
    unique = [*window.partition, number] if tied else rows.unique
    values = [*window.partition, *window.order]
    if not tied:
        values += [*(unique or []), *rows.some(0, 1, 3)]
    if not tied and scope.chance(0.25):
        scope.note("top N", "with a further call")
        values.append(scope.pick((window, Window(rows, total=True))).call())
    outer = subquery(rows, rows.select([number, *dict.fromkeys(values)]), unique)
    form = scope.pick(("{} <= {}", "{} <= {}", "{} < {} + 1", "{} = {}", "{} = 1", "{1} >= {0}"))
    return outer.where(
        form.format(outer.values[0], scope.pick((0, 1, 1, 1, 2, 2, 3, 3, 5, 10, 70)))
    )


def distinct_on(rows: Rows) -> tuple[Select, list[Expr]]:
    """A select, and the keys that its outputs begin with."""
    scope = rows.scope
    keys, order = rows.keys(1, 1, 2), rows.keys(0, 1, 1, 2)
    if rows.unique is None or scope.chance(0.25):
        scope.note("DISTINCT ON", "with ties")
        keys = list(dict.fromkeys(map(exact, keys)))
        values = order = list(map(exact, order))
    else:
        scope.note("DISTINCT ON", "a total order")
        values, order = rows.unique + rows.some(0, 1, 3), order + rows.unique
    select = rows.select(keys + values)
    head = f"DISTINCT ON ({listed(keys)})"
    return replace(select, head=head, order=rows.order(dict.fromkeys(keys + order))), keys
