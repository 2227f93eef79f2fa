"""Calls of aggregates, and the groupings that they are computed for."""

from collections.abc import Callable
from dataclasses import replace

from operators import EXACT, FLOATS, INTEGERS, MOMENTS, SPREADS, STAMPS, STRINGS
from query import Expr
from schema import TYPES

from analytic.rows import APPROXIMATE, Rows, computed, exact, listed

# The engine cannot know these. The first tells apart values that are equal but print differently.
FUNCTIONS = tuple(
    f"CREATE OR REPLACE FUNCTION {header} IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN {sql}; END'"
    for header, sql in (
        ("printed(anyelement) RETURNS text", "right(concat($1), 3)"),
        ("bucket(int8) RETURNS int4 STRICT", "nullif($1 % 5, 3)"),
        ("bucket(int8, text) RETURNS int4", "coalesce($1 % 3, length($2) % 4)"),
    )
)

ORDERED = (*EXACT, *FLOATS, *STRINGS, *MOMENTS, "time", "mood", "label")  # that have a minimum
REGRESSIONS = ("avgx", "avgy", "count", "intercept", "r2", "slope", "sxx", "sxy", "syy")
PAIRED = ("corr", "corr", "covar_pop", "covar_samp", *(f"regr_{name}" for name in REGRESSIONS))
FRACTIONS = ("0", "1", "0.5", "0.5", "0.25", "0.9", "0.99", "0.1", "0.333", "0.001")


def count(rows: Rows) -> Expr:
    return Expr(f"count({'*' if rows.scope.chance(0.6) else rows.value()})", "int8")


def total(rows: Rows) -> Expr:
    function, value = rows.scope.pick(("sum", "sum", "avg")), rows.value(EXACT)
    if function == "sum" and value.type in ("int2", "int4"):
        return Expr(f"sum({value})", "int8")
    return computed(f"{function}({value})", "numeric")


def float_total(rows: Rows) -> Expr:
    sql = f"{rows.scope.pick(('sum', 'avg'))}({rows.modest()})"
    return Expr(sql, "float8", kind=APPROXIMATE)


def extreme(rows: Rows) -> Expr:
    value = exact(rows.value(ORDERED))
    type_ = "text" if value.type in ("varchar", "label") else value.type
    return Expr(f"{rows.scope.pick(('min', 'max'))}({value})", type_)


def logical(rows: Rows) -> Expr:
    function = rows.scope.pick(("bool_and", "bool_or", "every"))
    return Expr(f"{function}({rows.condition()})", "bool")


def spread(rows: Rows) -> Expr:
    return computed(f"{rows.scope.pick(SPREADS)}({rows.value(EXACT)})", "numeric")


def float_spread(rows: Rows) -> Expr:
    return Expr(f"{rows.scope.pick(SPREADS)}({rows.modest()})", "float8", kind=APPROXIMATE)


def bits(rows: Rows) -> Expr:
    value = rows.value(INTEGERS)
    return Expr(f"{rows.scope.pick(('bit_and', 'bit_or'))}({value})", value.type)


def paired(rows: Rows) -> Expr:
    function = rows.scope.pick(PAIRED)
    arguments = [rows.modest(), rows.modest()]
    if rows.scope.chance(0.4):
        rows.scope.note("aggregate", "pairs of integers")
        arguments = [Expr(f"({rows.value(INTEGERS)} % 100)::int4", "int4") for _ in arguments]
    sql = f"{function}({listed(arguments)})"
    return Expr(sql, "int8") if function == "regr_count" else Expr(sql, "float8", kind=APPROXIMATE)


def percentile(rows: Rows, function: str, value: Expr, type_: str) -> Expr:
    scope = rows.scope
    fractions = [scope.pick(FRACTIONS) if scope.chance(0.92) else "NULL" for _ in range(5)]
    argument = fractions[0]
    if scope.chance(0.3):
        scope.note("aggregate", "an array of fractions")
        argument = f"ARRAY[{listed(fractions[: scope.pick((0, 1, 2, 3, 3, 5, 5))])}]::float8[]"
        argument, type_ = argument if scope.chance(0.95) else "NULL::float8[]", "array"
    if "NULL" in argument:
        scope.note("aggregate", "a NULL fraction")
    argument = "NULL::float8" if argument == "NULL" else argument
    return computed(f"{function}({argument}) WITHIN GROUP (ORDER BY {rows.order([value])})", type_)


def continuous(rows: Rows) -> Expr:
    return percentile(rows, "percentile_cont", exact(rows.value((*EXACT, *FLOATS))), "float8")


def discrete(rows: Rows) -> Expr:
    value = exact(rows.value())
    return percentile(rows, "percentile_disc", value, value.type)


def mode(rows: Rows) -> Expr:
    """Of values that are equally frequent, PostgreSQL gives the first in the order."""
    value = exact(rows.key())
    return Expr(f"mode() WITHIN GROUP (ORDER BY {rows.order([value])})", value.type)


def distinct_rows(rows: Rows) -> Expr:
    values = (rows.key() for _ in range(rows.scope.pick((2, 2, 3))))
    return Expr(f"count(DISTINCT ({listed(values)}))", "int8")


def distinct_total(rows: Rows) -> Expr:
    function = rows.scope.pick(("sum", "avg"))
    return computed(f"{function}(DISTINCT {exact(rows.value(('numeric',)))})", "numeric")


def collected(rows: Rows, value: Expr, delimiter: str = "") -> str:
    """The arguments of string_agg or array_agg. PostgreSQL sorts the values of DISTINCT."""
    scope = rows.scope
    if scope.chance(0.4):
        scope.note("aggregate", "collected with DISTINCT")
        order = f" ORDER BY {rows.order([exact(value)])}" if scope.chance(0.7) else ""
        return f"DISTINCT {exact(value)}{delimiter}{order}"
    keys = rows.keys(0, 1, 1, 2)
    if rows.unique and scope.chance(0.5):
        return f"{value}{delimiter} ORDER BY {rows.order(keys + rows.unique)}"
    return f"{exact(value)}{delimiter} ORDER BY {rows.order([*keys, exact(value)])}"


def string_agg(rows: Rows) -> Expr:
    value = rows.value((*STRINGS, "label", "int4"))
    text = value if value.type == "text" else Expr(f"{value}::text", "text")
    delimiter = rows.scope.pick(("','", "','", "', '", "''", "'€'", "NULL"))
    return Expr(f"string_agg({collected(rows, text, f', {delimiter}')})", "text")


def array_agg(rows: Rows) -> Expr:
    return Expr(f"array_agg({collected(rows, rows.value())})", "array")


Makers = dict[str, Callable[[Rows], Expr]]

PLAIN: Makers = {
    "count": count,
    "sum or avg": total,
    "float sum or avg": float_total,
    "min or max": extreme,
    "bool_and or bool_or": logical,
    "exact variance": spread,
    "float variance": float_spread,
}
FURTHER: Makers = {
    "bit_and or bit_or": bits,
    "corr, covar or regr": paired,
    "percentile_cont": continuous,
    "percentile_disc": discrete,
    "mode": mode,
    "count of DISTINCT rows": distinct_rows,
    "sum or avg of DISTINCT": distinct_total,
    "string_agg": string_agg,
    "array_agg": array_agg,
}


def aggregate(rows: Rows, makers: Makers, subject: str = "aggregate") -> Expr:
    scope = rows.scope
    name = scope.pick(list(makers))
    scope.note(subject, name)
    call = makers[name](rows)
    if rows.group_keys != [] and scope.chance(0.15):
        scope.note(subject, "FILTER")
        rows = replace(rows, values=rows.group_keys or rows.values)  # it may hold no aggregate
        return replace(call, template=f"{call} FILTER (WHERE {rows.condition()})")
    return call


def comparison(rows: Rows, value: Expr) -> str:
    """No approximate value is near the constant that it is compared with."""
    scope = rows.scope
    if value.kind == APPROXIMATE:
        return f"{value} {scope.pick('<>')} {scope.pick(('0.31830989', '2.7182818', '31.415927'))}"
    if value.type not in TYPES or scope.chance(0.15):
        return f"{value} IS NOT NULL"
    return f"{value} {scope.pick(('<', '>=', '>=', '<>', '<>'))} {scope.constant(value.type)}"


def foreign_key(rows: Rows) -> Expr:
    """A call of a function that the engine lacks."""
    scope = rows.scope
    if scope.chance(0.5):
        scope.note("grouping", "by to_char")
        value = rows.value((*STAMPS, *STAMPS, "int4", *(("date",) if scope.tame else ())))
        formats = ("YYYY-MM", "Dy", "HH24", "IYYY-IW", "YYYY-MM-DD", "FMMonth")
        form = scope.pick(formats if value.type in MOMENTS else ("FM99", "9EEEE"))
        return Expr(f"to_char({value}, '{form}')", "text")
    scope.note("grouping", "by a user's function")
    if scope.chance(0.5):
        return Expr(f"printed({rows.value()})", "text")
    arguments = [rows.value(INTEGERS), rows.value(("text",))]
    return Expr(f"bucket({listed(arguments[: scope.pick((1, 1, 2))])})", "int4")


def grouping_sets(rows: Rows, keys: list[Expr]) -> tuple[str, bool]:
    """A GROUP BY that has every key, and whether a set may be repeated in it."""
    scope = rows.scope
    form = scope.pick(("ROLLUP", "CUBE", "GROUPING SETS"))
    scope.note("grouping", form)
    if form == "GROUPING SETS":
        sets = [[k for k in keys if scope.chance(0.5)] for _ in range(scope.pick((1, 2, 3, 4)))]
        sets += [[key] for key in keys if not any(key in members for members in sets)]
        items = [f"({listed(members)})" for members in sets]
        repeated = len(set(items)) < len(items)
        if repeated:
            scope.note("grouping", "a repeated set")
        if "()" in items:
            scope.note("grouping", "an empty set")
        if scope.chance(0.1):
            items, repeated = [*items, f"ROLLUP ({listed(keys[:2])})"], True
        return f"GROUPING SETS ({listed(items)})", repeated
    first, rest = keys[0], listed(keys[1:])
    if not rest or scope.chance(0.6):
        return f"{form} ({listed(keys)})", False
    scope.note("grouping", "combined or composite sets")
    if scope.chance(0.15):
        return f"DISTINCT ROLLUP ({first}), {form} ({first}, {rest})", False
    forms = (f"{first}, {form} ({rest})", f"{form} ({first}, ({rest}))")
    return scope.pick((*forms, f"ROLLUP ({first}), {form} ({rest})")), False


def grouped(rows: Rows, keys: list[Expr], calls: list[Expr], sets: bool = False) -> Rows:
    """Its values are the keys, any grouping(), and the calls."""
    scope = rows.scope
    keys = list(dict.fromkeys(map(exact, keys)))
    group_by, values = listed(keys), list(keys)
    unique: list[Expr] | None = keys
    if sets:
        group_by, repeated = grouping_sets(rows, keys)
        unique = None
        if scope.chance(0.7):
            scope.note("grouping", "grouping()")
            shown = scope.random.sample(keys, scope.pick((1, len(keys), len(keys))))
            values.append(Expr(f"grouping({listed(shown)})", "int4"))
            unique = list(values) if len(shown) == len(keys) and not repeated else None
    groups = Rows(scope, rows.clauses, values + calls, unique, rows.count, group_keys=keys)
    having = None
    if scope.chance(0.25):
        scope.note("grouping", "HAVING")
        tested = scope.pick(groups.values if sets else calls)
        having = comparison(rows, aggregate(rows, PLAIN) if scope.chance(0.2) else tested)
        having += scope.pick(("", " OR count(*) % 2 = 1"))
    return replace(groups, clauses=replace(rows.clauses, group_by=group_by, having=having))
