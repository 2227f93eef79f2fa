"""The operators and aggregates that queries are made of. A new one is a row here."""

from dataclasses import dataclass

from schema import TYPES, ZONES, quoted, words


@dataclass(frozen=True)
class Operator:
    sql: str
    result: str
    operands: tuple[str, ...]


@dataclass(frozen=True)
class Aggregate:
    function: str
    operand: str
    result: str
    argument: str = "{}"
    around: str = "{}"  # an expression of the aggregate's value

    @property
    def rounded(self) -> bool:
        """Whether the result depends on the rows' order."""
        return self.result in FLOATS and self.function not in ("min", "max")


# Each in order of width: an operator on two of a family gives the wider.
INTEGERS = ("int2", "int4", "int8")
EXACT = (*INTEGERS, "numeric")
FLOATS = ("float4", "float8")
NUMBERS = EXACT + FLOATS
STRINGS = ("text", "varchar", "bpchar")
STAMPS = ("timestamp", "timestamptz")
MOMENTS = ("date", *STAMPS)

# A label has few values, so that it has a dictionary. No operator gives one.
GENERAL = tuple(name for name in TYPES if name != "label")

LIKE_PATTERNS = (
    *("", "%", "_", "a%", "%1", "%1%", "a_", "_é%", "%€_", "%a%b%", "__%__", r"%\%%", r"\_"),
    *("a1", "%%_", "%😀", "ab%ab", "https%9", "a1 ", "% "),
)
CLOCK_UNITS = words("microseconds milliseconds second minute hour")
DATE_UNITS = words("day week month quarter year decade century millennium")
DATE_FIELDS = (*DATE_UNITS, *words("dow isodow doy isoyear epoch"))
INTERVALS = words("1_day -1_mon 1_year_1_mon_3_days_02:00 90_min -0.5_s 24_h 300_years")
STRIDES = words("15_min 1_day 7_days 0.7_s")


def family_pairs(family: tuple[str, ...]) -> list[tuple[str, str, str]]:
    return [(a, b, max(a, b, key=family.index)) for a in family for b in family]


def unary(result: str, operands: tuple[str, ...], *templates: str) -> list[Operator]:
    """An empty result stands for the operand's type."""
    return [Operator(sql, result or t, (t,)) for sql in templates for t in operands]


def array(name: str, items: tuple[str, ...]) -> str:
    return f"ARRAY[{', '.join(map(quoted, items))}]::{name}[]"


def fields(name: str, units: tuple[str, ...]) -> list[Operator]:
    return [
        *unary("numeric", (name,), *(f"extract({unit} FROM {{}})" for unit in units)),
        *unary("float8", (name,), *(f"date_part('{unit}', {{}})" for unit in units)),
    ]


def comparisons(*operators: str) -> list[Operator]:
    pairs = [
        *((a, b) for kin in (EXACT, FLOATS, STRINGS) for a, b, _ in family_pairs(kin)),
        *((t, t) for t in GENERAL * 2),
        *(("int4", "float8"), ("float4", "int8"), ("label", "text")),
    ]
    return [Operator(f"({{}} {op} {{}})", "bool", pair) for op in operators for pair in pairs]


def arithmetic(family: tuple[str, ...], operators: str) -> list[Operator]:
    return [
        Operator(f"({{}} {op} {{}})", result, (a, b))
        for op in operators
        for a, b, result in family_pairs(family)
        for _ in range(4 if a == b == "numeric" else 1)
    ]


# Grouped by kind. A kind is chosen first, so that one with many variants crowds out no other.
OPERATORS = {
    "equality": comparisons("=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"),
    "order": comparisons("<", "<=", ">", ">="),
    "logic": [
        Operator("({} AND {})", "bool", ("bool", "bool")),
        Operator("({} OR {})", "bool", ("bool", "bool")),
        *unary("bool", ("bool",), "(NOT {})", "({} IS NOT TRUE)"),
    ],
    "null": unary("bool", GENERAL, "({} IS NULL)", "({} IS NOT NULL)"),
    "range": [Operator("({} BETWEEN {} AND {})", "bool", (t, t, t)) for t in GENERAL],
    "list": [
        *(
            Operator(sql, "bool", (t, t, t))
            for sql in ("({} IN ({}, {}))", "({} NOT IN ({}, {}))")
            for t in GENERAL
        ),
        *(
            Operator(f"({{}} {op} ({array(t, items)}))", "bool", (t,))
            for t in GENERAL
            for op, items in (("= ANY", TYPES[t].literals), ("<> ALL", TYPES[t].edges))
        ),
        *unary("bool", EXACT, f"({{}} IN {tuple(range(-99, 500, 3))})"),
    ],
    "like": unary(
        "bool",
        STRINGS,
        *(f"({{}} {op} '{pattern}')" for op in ("LIKE", "NOT LIKE") for pattern in LIKE_PATTERNS),
    ),
    "string": [
        *unary("text", STRINGS, "reverse({})", "{}::text", "rtrim({})"),
        *unary("varchar", STRINGS, "{}::varchar(2)"),
        *unary("int4", (*STRINGS, "bytea"), "length({})", "octet_length({})"),
        *(Operator("starts_with({}, {})", "bool", (t, "text")) for t in STRINGS),
    ],
    "substring": [
        operator
        for result, operands in (("text", STRINGS), ("bytea", ("bytea",)))
        for operator in (
            *unary(result, operands, "substring({} FROM 2 FOR 3)", "substr({}, -1, 4)"),
            Operator("substr({}, {})", result, (result, "int4")),
            Operator("substr({}, {}, {})", result, (result, "int4", "int4")),
        )
    ],
    "cutting": [
        *(
            Operator(f"{f}({{}}, {{}})", "text", (t, "int4"))
            for f in ("left", "right")
            for t in STRINGS
        ),
        *(
            Operator(f"split_part({{}}, {{}}, {n})", "text", ("text", "text"))
            for n in (1, 2, 3, -1, -2)
        ),
        *(Operator("strpos({}, {})", "int4", (t, "text")) for t in STRINGS),
        *(Operator("position({} IN {})", "int4", (t, t)) for t in ("text", "bytea")),
    ],
    "building": [
        *(Operator("({} || {})", "text", ("text", t)) for t in (*STRINGS, *INTEGERS)),
        Operator("({} || {})", "bytea", ("bytea", "bytea")),
        *(Operator("replace({}, {}, {})", "text", (t, "text", "text")) for t in STRINGS),
        *unary("", ("bytea",), "gpu.reverse_utf8({})"),
        *(
            Operator(
                f"(gpu.sort_key({{}}, 1) {op} gpu.sort_key({{}}, {n}))", "bool", ("text", "text")
            )
            for op, n in (("=", 1), ("<", 1), (">=", 3))
        ),
    ],
    "dictionary": [
        *unary("text", ("label",), "lower({})", "upper({})", "({} || 'x')", "nullif(md5({}), '')"),
        *unary("text", ("label",), "regexp_replace({}, '[0-4]', '')", "substring({} FROM '1.')"),
        *unary("bool", ("label",), "({} ILIKE 'A1%')", "({} ~ '^a?[12]+$')", "({} !~* 'a.5')"),
        *unary("bool", ("label",), "({} SIMILAR TO '%(1|é)')", "(lower({}) IN ('a', 'a1'))"),
        *unary("int4", ("label",), "strpos({}, '1')", "ascii({})", "ltrim({}, 'a')::int4"),
        *unary("numeric", ("label",), "(substring({} FROM '[0-9]+') || '.50')::numeric"),
    ],
    "sum": arithmetic(EXACT, "+-") + arithmetic(FLOATS, "+-"),
    "product": arithmetic(EXACT, "*") + arithmetic(FLOATS, "*"),
    "quotient": arithmetic(EXACT, "/%") + arithmetic(FLOATS, "/"),
    "sign": unary("", NUMBERS, "(- {})", "abs({})"),
    "rounding": [
        *unary("", ("numeric", "float8"), "round({})", "trunc({})", "floor({})", "ceil({})"),
        *unary("", ("numeric",), "{}::numeric(9,1)", "{}::numeric(20,5)", "{}::numeric(12)"),
        *unary(
            "", ("numeric",), *(f"{f}({{}}, {n})" for f in ("round", "trunc") for n in (-2, 1, 6))
        ),
    ],
    "cast": [
        *(
            Operator(f"{{}}::{b}", b, (a,))
            for a in NUMBERS
            for b in NUMBERS
            if a != b and not (a in FLOATS and b == "numeric")
        ),
        *unary("text", INTEGERS, "{}::text"),
        *unary("int4", ("bool",), "{}::int4"),
    ],
    "choice": [
        operator
        for t in GENERAL
        for operator in (
            Operator("(CASE WHEN {} THEN {} ELSE {} END)", t, ("bool", t, t)),
            Operator("(CASE {} WHEN {} THEN {} END)", t, ("int4", "int4", t)),
            Operator("coalesce({}, {})", t, (t, t)),
            Operator("nullif({}, {})", t, (t, t)),
        )
    ],
    "truncation": [
        *unary("", STAMPS, *(f"date_trunc('{unit}', {{}})" for unit in CLOCK_UNITS + DATE_UNITS)),
        *unary("timestamptz", ("date",), *(f"date_trunc('{unit}', {{}})" for unit in DATE_UNITS)),
        *unary("", ("timestamptz",), *(f"date_trunc('day', {{}}, '{zone}')" for zone in ZONES)),
        *unary("", STAMPS, *(f"date_bin('{s}', {{}}, '2001-02-03 04:05')" for s in STRIDES)),
    ],
    "field": [
        *fields("date", (*DATE_FIELDS, "julian")),
        *fields("time", (*CLOCK_UNITS, "epoch")),
        *fields("timestamp", CLOCK_UNITS + DATE_FIELDS),
        *fields("timestamptz", (*CLOCK_UNITS, *DATE_FIELDS, "timezone", "timezone_minute")),
    ],
    "zone": [
        *(Operator(f"{{}}::{b}", b, (a,)) for a in MOMENTS for b in MOMENTS if a != b),
        *unary("time", STAMPS, "{}::time"),
        *(Operator(f"{{}}::{t}(0)", t, (t,)) for t in STAMPS),
        *(
            Operator(f"({{}} AT TIME ZONE '{zone}')", b, (a,))
            for a, b in (STAMPS, STAMPS[::-1])
            for zone in (*ZONES, "EST", "MSK")
        ),
    ],
    "moments": [
        *(
            Operator(f"({{}} {op} {{}})", "bool", (a, b))
            for op in ("=", "<>", "<", "<=", ">", ">=")
            for a, b, _ in family_pairs(MOMENTS)
        ),
        *unary(
            "bool", MOMENTS, "isfinite({})", "({} > date_trunc('year', now()) - interval '9 y')"
        ),
    ],
    "calendar": [
        *(
            Operator(f"({{}} {op} interval '{interval}')", max(t, "timestamp"), (t,))
            for op in "+-"
            for interval in INTERVALS
            for t in MOMENTS
        ),
        *(Operator(f"({{}} {op} {{}})", "date", ("date", "int4")) for op in "+-"),
        Operator("({} - {})", "int4", ("date", "date")),
        Operator("({} + {})", "timestamp", ("date", "time")),
    ],
}

SPREADS = ("var_pop", "var_samp", "variance", "stddev_pop", "stddev_samp", "stddev")

AGGREGATES = {
    "count": [Aggregate("count", t, "int8") for t in TYPES],
    "rows": [Aggregate("count", "bool", "int8", "*")],
    "distinct": [
        *(Aggregate("count", t, "int8", "DISTINCT {}") for t in TYPES),
        *(Aggregate(f, t, "numeric", "DISTINCT {}") for f in ("sum", "avg") for t in INTEGERS),
    ],
    "extreme": [
        *(
            Aggregate(f, t, t)
            for f in ("min", "max")
            for t in (*NUMBERS, *STRINGS, *MOMENTS, "time", "mood", "label")
        ),
        *(Aggregate(f, "bool", "bool") for f in ("bool_and", "bool_or", "every")),
    ],
    "integer sum": [Aggregate(f, t, "numeric") for f in ("sum", "avg") for t in INTEGERS],
    "numeric sum": [Aggregate("sum", "numeric", "numeric")],
    "numeric average": [Aggregate("avg", "numeric", "numeric")],
    "float sum": [
        *(Aggregate("sum", t, t) for t in FLOATS),
        *(Aggregate("avg", t, "float8") for t in FLOATS),
    ],
    "variance": [
        *(Aggregate(f, t, "numeric") for f in SPREADS for t in (*EXACT, "numeric")),
        *(Aggregate(f, t, "float8") for f in SPREADS for t in FLOATS),
    ],
    "of aggregates": [
        Aggregate(f, t, "numeric", around=around)
        for f, around in (
            ("avg", "round({}, 2)"),
            ("sum", "(100.0 * {} / count(*))"),
            ("sum", "coalesce({}, 0)"),
        )
        for t in EXACT
    ],
}
