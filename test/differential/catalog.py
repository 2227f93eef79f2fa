"""The types, operators and aggregates that queries are made of. A new one is a row here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    values: tuple[str, ...]  # ways to make a column's value from the integer {k}
    literals: tuple[str, ...]  # ordinary constants, which the values often equal
    edges: tuple[str, ...]
    signed_zero: bool = False  # has equal values that print differently


@dataclass(frozen=True)
class Operator:
    sql: str
    result: str
    operands: tuple[str, ...] = ()


@dataclass(frozen=True)
class Aggregate:
    sql: str
    operand: str
    epsilon: float = 0  # the rounding of one addition, if the result depends on the rows' order


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def integer(bits: int, *sparse: str) -> Type:
    # Columns are stored in the fewest bytes that hold their range, so each width is an edge.
    limits = [
        n for b in (7, 8, 15, 16, 31, 32, 53, 63) for n in (-(2**b), 2**b - 1, 2**b, 1 - 2**b)
    ]
    return Type(
        values=("{k} % 30000", "{k} % 30000 - 100", "-({k} % 30000)", *sparse),
        literals=words("0 1 2 3 -1 7 100"),
        edges=("0", "-1", *(str(n) for n in limits if -(2 ** (bits - 1)) <= n < 2 ** (bits - 1))),
    )


def floating(extremes: str) -> Type:
    return Type(
        values=("{k}", "{k} * 0.25 - 8", "{k} * 0.1", "hashint4({k}) / 1000.0"),
        literals=words("0 1 0.1 0.5 -2.5 10 100"),
        edges=words("0 -0 NaN -NaN Infinity -Infinity " + extremes),
        signed_zero=True,
    )


STRING = Type(
    values=(
        "'a' || {k}",
        "{k}::text",
        "left(md5({k}::text), {k} % 20)",
        "'https://example.org/a/rather/long/shared/prefix/' || {k}",
        "translate({k}::text, '01234', 'aé€😀%')",
        "repeat('ab', {k} % 40)",
        "repeat('é€a', CASE {k} % 500 WHEN 1 THEN 3000 ELSE 1 END) || {k}",
    ),
    literals=("", *words("a a1 a10 1 ab abab é a€ b")),
    edges=(
        "",
        " ",
        "a ",
        "\x01",
        "\x7f",
        "\U0010fffd",  # the last character that psql prints
        *words(r"A B % _ \ it's 😀z abcdefg abcdefgh"),
    ),
)

TYPES = {
    "bool": Type(("{k} % 2 = 0", "{k} % 50 = 0"), words("true false"), words("true false")),
    "int2": integer(16, "hashint4({k}) >> 16"),
    "int4": integer(32, "{k}", "hashint4({k})", "2147483647 - {k}"),
    "int8": integer(64, "{k}", "hashint8extended({k}, 0)", "{k}::int8 << 32", "{k} + 2 ^ 40"),
    "float4": floating("3.4028235e38 -3.4028235e38 1e-45 16777216"),
    "float8": floating("1.7976931348623157e308 -1e200 5e-324 1e-300 9007199254740992"),
    "text": STRING,
    "varchar": STRING,
    "bytea": Type(
        values=("int4send({k})", "substr(sha256(int4send({k})), 1, {k} % 33)"),
        literals=words(r"\x \x00 \x00000001 \x80"),
        edges=words(r"\x \x00 \x0000 \xff \x7f \x80 \xff00 \x00000000000000 \x0000000000000000"),
    ),
}

# Each in order of width: an operator on two of a family gives the wider.
INTEGERS = ("int2", "int4", "int8")
FLOATS = ("float4", "float8")
NUMBERS = INTEGERS + FLOATS
STRINGS = ("text", "varchar")

LIKE_PATTERNS = (
    "",
    *words(r"% _ a% %1 %1% a_ _é% %€_ %a%b% __%__ %\%% \_ a1 %%_ %😀 ab%ab https%9"),
)


def family_pairs(family: tuple[str, ...]) -> list[tuple[str, str, str]]:
    return [(a, b, max(a, b, key=family.index)) for a in family for b in family]


COMPARABLE = [
    *((a, b) for family in (INTEGERS, FLOATS, STRINGS) for a, b, _ in family_pairs(family)),
    *(("bool", "bool"), ("bytea", "bytea"), ("int4", "float8"), ("float4", "int8")),
]

# Grouped by kind. A kind is chosen first, so that one with many variants crowds out no other.
OPERATORS = {
    "equality": [
        Operator(f"({{}} {op} {{}})", "bool", pair)
        for op in ("=", "<>", "IS DISTINCT FROM")
        for pair in COMPARABLE
    ],
    "order": [
        Operator(f"({{}} {op} {{}})", "bool", pair)
        for op in ("<", "<=", ">", ">=")
        for pair in COMPARABLE
    ],
    "logic": [
        Operator("({} AND {})", "bool", ("bool", "bool")),
        Operator("({} OR {})", "bool", ("bool", "bool")),
        Operator("(NOT {})", "bool", ("bool",)),
        Operator("({} IS NOT TRUE)", "bool", ("bool",)),
    ],
    "null": [Operator(f"({{}} IS {n})", "bool", (t,)) for n in ("NULL", "NOT NULL") for t in TYPES],
    "list": [
        Operator(sql, "bool", (t, t, t))
        for sql in ("({} IN ({}, {}))", "({} NOT IN ({}, {}))", "({} BETWEEN {} AND {})")
        for t in TYPES
    ],
    "like": [
        Operator(f"({{}} {op} '{pattern}')", "bool", (t,))
        for op in ("LIKE", "NOT LIKE")
        for pattern in LIKE_PATTERNS
        for t in STRINGS
    ],
    "reverse": [Operator("reverse({})", "text", (t,)) for t in STRINGS],
    "arithmetic": [
        Operator(f"({{}} {op} {{}})", result, (a, b))
        for family, ops in ((INTEGERS, "+-*/%"), (FLOATS, "+-*/"))
        for op in ops
        for a, b, result in family_pairs(family)
    ],
    "sign": [Operator(sql, t, (t,)) for sql in ("(- {})", "abs({})") for t in NUMBERS],
    "cast": [Operator(f"{{}}::{b}", b, (a,)) for a in NUMBERS for b in NUMBERS if a != b],
    "choice": [
        *(Operator("(CASE WHEN {} THEN {} ELSE {} END)", t, ("bool", t, t)) for t in TYPES),
        *(Operator("coalesce({}, {})", t, (t, t)) for t in TYPES),
    ],
}

AGGREGATES = {
    "count": [Aggregate("count({})", t) for t in TYPES],
    "rows": [Aggregate("count(*)", "bool")],
    "extreme": [Aggregate(f"{f}({{}})", t) for f in ("min", "max") for t in NUMBERS + STRINGS],
    "exact": [Aggregate(f"{f}({{}})", t) for f in ("sum", "avg") for t in INTEGERS],
    "rounded": [
        Aggregate("sum({})", "float4", 2**-23),
        Aggregate("avg({})", "float4", 2**-52),
        Aggregate("sum({})", "float8", 2**-52),
        Aggregate("avg({})", "float8", 2**-52),
    ],
}
