"""The shapes of whole queries. A new one is a row of SHAPES."""

from collections.abc import Callable
from dataclasses import replace

from generate import DIRECTIONS, LIMITS
from query import Expr
from scope import Scope

from analytic.aggregates import FURTHER, PLAIN, aggregate, comparison, foreign_key, grouped
from analytic.rows import (
    APPROXIMATE,
    NAMES,
    Rows,
    base_rows,
    column,
    exact,
    joined,
    listed,
    named,
    subquery,
)
from analytic.statements import Select, SetOperation
from analytic.windows import distinct_on, numbered_ties, top_rows, windowed

SET_OPERATORS = ("UNION", "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
KINDRED = (("id", "a_int2", "a_int4", "a_int8", "quantity"), ("a_text", "a_varchar", "a_label"))
WIDTHS = (65, 65, 66, 90, 90, 128, 129, 200, 400)


def calls(rows: Rows, *counts: int) -> list[Expr]:
    return [aggregate(rows, PLAIN) for _ in range(rows.scope.pick(counts))]


def further_calls(rows: Rows) -> list[Expr]:
    further = [aggregate(rows, FURTHER) for _ in range(rows.scope.pick((1, 1, 1, 2, 3)))]
    return further + calls(rows, 0, 0, 1, 2)


def everything(rows: Rows) -> Select:
    return rows.select(rows.values)


def readable(groups: Rows) -> Rows:
    values = [v for v in groups.values if v.kind != APPROXIMATE and v.type != "array"]
    return replace(groups, values=[*values, Expr("count(*)", "int8")])


def consumed(rows: Rows) -> Select:
    """What a query does with the rows of its subquery."""
    scope = rows.scope
    own = rows.values
    if scope.chance(0.25):
        scope.note("afterwards", "joined")
        rows = joined(rows)
        own = own + rows.some(1, 2)
    if scope.chance(0.35):
        scope.note("afterwards", "grouped")
        return everything(grouped(rows, rows.keys(0, 1, 1), calls(rows, 1, 2, 3)))
    if scope.chance(0.1):
        scope.note("afterwards", "windows")
        return windowed(rows)
    return rows.select(own)


def filtered(rows: Rows) -> Rows:
    if rows.scope.chance(0.5):
        return rows
    rows.scope.note("afterwards", "filtered")
    return rows.where(comparison(rows, rows.scope.pick(rows.values[-3:])))


def plain_groups(scope: Scope) -> Rows:
    rows, sets = base_rows(scope), scope.chance(0.15)
    keys = rows.keys(1, 1, 2, 2, 2 if sets else 0)
    return readable(grouped(rows, keys, calls(rows, 1, 2, 3), sets))


def sets_groups(scope: Scope) -> Rows:
    rows = base_rows(scope, 2500 if scope.chance(0.3) else 150)
    aggregates = further_calls(rows) if scope.chance(0.15) else calls(rows, 0, 1, 1, 2, 3)
    return grouped(rows, rows.keys(1, 2, 2, 2, 3, 3, 4), aggregates, sets=True)


def further_groups(scope: Scope) -> Rows:
    rows = base_rows(scope)
    return grouped(rows, rows.keys(0, 1, 1, 1, 2), further_calls(rows))


def groups_in_subquery(scope: Scope) -> Select:
    groups = readable(scope.pick((sets_groups, further_groups))(scope))
    return consumed(filtered(subquery(groups, everything(groups), groups.unique)))


def windows_in_subquery(scope: Scope) -> Select:
    rows = base_rows(scope)
    return consumed(filtered(subquery(rows, windowed(rows), rows.unique)))


def top_n(scope: Scope) -> Select:
    return consumed(top_rows(plain_groups(scope) if scope.chance(0.25) else base_rows(scope)))


def first_of_each(scope: Scope) -> Select:
    rows = plain_groups(scope) if scope.chance(0.15) else base_rows(scope)
    select, keys = distinct_on(rows)
    if scope.chance(0.3):
        scope.note("DISTINCT ON", "in a subquery")
        return consumed(subquery(rows, select, keys))
    outputs = tuple(replace(output, direction="as in its order") for output in select.outputs)
    return replace(select, outputs=outputs, limit=scope.pick(LIMITS))


def branch(scope: Scope, names: list[str], modulus: str) -> Select:
    rows = base_rows(scope)
    source, values = scope.pick(rows.sources), []
    for name in names:
        kin = next((kin for kin in KINDRED if name in kin), (name,))
        value = exact(column(source, scope.pick(kin) if scope.chance(0.3) else name))
        values.append(Expr(f"{value}{modulus}", "int8") if name in KINDRED[0] else value)
    values = [replace(value, kind="") for value in values]
    select = rows.select(values)
    if scope.chance(0.1):
        scope.note("set operation", "a grouped branch")
        return replace(select, group_by=listed(values))
    return limited(select, rows) if scope.chance(0.08) else select


def limited(select: Select, rows: Rows) -> Select:
    rows.scope.note("set operation", "an inner LIMIT")
    order = rows.order(Expr(output.name, output.type) for output in select.named)
    return replace(select, order=order, limit=rows.scope.pick((1, 10, 100)))


def set_operation(scope: Scope) -> SetOperation:
    names = [scope.pick(scope.pick((NAMES, KINDRED[0]))) for _ in range(scope.pick((1, 1, 2, 3)))]
    modulus = scope.pick(("", "", " % 7", " % 100"))

    def tree(leaves: int, operators: tuple[str, ...]) -> SetOperation:
        left = scope.random.randint(1, leaves - 1)
        sides = tuple(
            branch(scope, names, modulus) if n == 1 else tree(n, (*SET_OPERATORS, "UNION ALL"))
            for n in (left, leaves - left)
        )
        operator = scope.pick(operators)
        scope.note("set operation", operator)
        return SetOperation(sides[0].outputs, operator=operator, branches=sides)

    leaves = scope.pick((2, 2, 2, 2, 3, 3, 4))
    if leaves > 2:
        scope.note("set operation", "nested")
    return tree(leaves, SET_OPERATORS)


def set_operation_in_subquery(scope: Scope) -> Select:
    operation = set_operation(scope)
    values = [Expr(output.name, output.type) for output in operation.named]
    select: Select = replace(operation, outputs=named(values))
    rows = Rows(scope, select, values, None, sum(source.rows for source in scope.sources))
    if scope.chance(0.15):
        select = limited(select, rows)
    unique = None if operation.operator.endswith("ALL") else values
    return consumed(filtered(subquery(rows, select, unique)))


def wide(scope: Scope) -> Select:
    """Filters make most of its aggregates distinct, or PostgreSQL would compute them once."""
    rows = base_rows(scope, scope.pick((20, 60, 60, 400)))
    kinds = scope.pick((["sum or avg"], ["count", "sum or avg", "min or max"], list(PLAIN)))
    width, id_ = scope.pick(WIDTHS), rows.sources[0]["id"]
    aggregates: dict[Expr, None] = {}
    while len(aggregates) < width:
        n = len(aggregates)
        call = PLAIN[scope.pick(kinds)](rows)
        if call in aggregates and scope.chance(0.5):
            call = Expr(f"sum({rows.value(('int2',))} + {n}::int8)", "numeric")
        elif call in aggregates:
            call = replace(call, template=f"{call} FILTER (WHERE {id_} % {n + 2} <> 1)")
        aggregates[call] = None
    scope.note("aggregates", "65 to 128" if width <= 128 else "129 to 400")
    keys = [Expr(f"({id_} % 5)", "int4")] if width > 100 else rows.keys(1)
    return everything(grouped(rows, keys * scope.pick((0, 1, 1)), list(aggregates)))


def foreign_groups(scope: Scope) -> Select:
    rows = base_rows(scope)
    keys = [foreign_key(rows) for _ in range(scope.pick((1, 1, 1, 2)))] + rows.keys(0, 0, 1)
    aggregates = further_calls(rows) if scope.chance(0.1) else calls(rows, 1, 2, 3)
    if scope.chance(0.1):
        scope.note("aggregate", "count of DISTINCT")
        aggregates.append(Expr(f"count(DISTINCT {rows.key()})", "int8"))
    return everything(grouped(rows, keys, aggregates, sets=scope.chance(0.08)))


# Each with how often it is chosen.
SHAPES: dict[str, tuple[int, Callable[[Scope], Select]]] = {
    "windows": (20, lambda scope: windowed(base_rows(scope))),
    "windows over groups": (6, lambda scope: windowed(plain_groups(scope))),
    "windows in a subquery": (5, windows_in_subquery),
    "numbered ties": (2, lambda scope: numbered_ties(base_rows(scope))),
    "top N": (11, top_n),
    "DISTINCT ON": (5, first_of_each),
    "grouping sets": (11, lambda scope: everything(sets_groups(scope))),
    "set operation": (7, set_operation),
    "set operation in a subquery": (4, set_operation_in_subquery),
    "further aggregates": (18, lambda scope: everything(further_groups(scope))),
    "groups in a subquery": (3, groups_in_subquery),
    "many aggregates": (2, wide),
    "grouping by a foreign function": (6, foreign_groups),
}


def ordered(scope: Scope, select: Select) -> Select:
    """No sort key follows an approximate one, whose near ties may come in any order."""
    outputs = list(select.outputs)
    count = min(len(outputs), scope.pick((1, 1, 2, 3)))
    for i in sorted(scope.random.sample(range(len(outputs)), count)):
        outputs[i] = replace(outputs[i], direction=scope.pick(DIRECTIONS))
        if outputs[i].approximate:
            break
    limit, offset = scope.pick(LIMITS), scope.pick((1, 3)) if scope.chance(0.1) else 0
    scope.note("top", "ORDER BY and LIMIT" if limit else "ORDER BY")
    return replace(select, outputs=tuple(outputs), limit=limit, offset=offset)


def any_query(scope: Scope) -> Select:
    shape = scope.random.choices(list(SHAPES), [weight for weight, _ in SHAPES.values()])[0]
    scope.note("shape", shape)
    select = SHAPES[shape][1](scope)
    return ordered(scope, select) if not select.order and scope.chance(0.35) else select
