"""The types of expressions, and the columns of the table. A new one is a row here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    literals: tuple[str, ...]  # ordinary constants, which the values often equal
    edges: tuple[str, ...]


@dataclass(frozen=True)
class Column:
    name: str
    declared: str
    type: str  # as an operand
    values: tuple[str, ...]  # ways to make a value from the integer {k}, the plainest first
    edges: tuple[str, ...]


def words(text: str) -> tuple[str, ...]:
    """An underscore within a word stands for a space."""
    return tuple(word.replace("_", " ") if len(word) > 1 else word for word in text.split())


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


# The enum's labels sort in another order than their OIDs and their names.
DEFINITIONS = """
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
ALTER TYPE mood ADD VALUE 'bored' BEFORE 'fine';
ALTER TYPE mood ADD VALUE 'wretched' BEFORE 'sad';
CREATE DOMAIN label AS text;
CREATE DOMAIN quantity AS int4 CHECK (VALUE >= 0);
CREATE DOMAIN rate AS numeric(4,3)
"""
MOODS = words("wretched sad bored fine glad")

# With half hours, a change at midnight, a skipped day, negative daylight saving, and a bare rule.
ZONES = (
    *("UTC", "America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo"),
    *("Pacific/Apia", "Asia/Kathmandu", "Europe/Dublin", "<-0330>3:30"),
)


def around(*bits: int) -> list[int]:
    return [n for b in bits for n in (-(2**b), 2**b - 1, 2**b, 1 - 2**b)]


def decimals(mantissas: list[int], scale: int) -> tuple[str, ...]:
    return tuple(f"{n}e-{scale}" for n in mantissas)


def integer(bits: int) -> Type:
    # Columns are stored in the fewest bytes that hold their range, so each width is an edge.
    limits = around(7, 8, 15, 16, 31, 32, 53, 63)
    return Type(
        words("0 1 2 3 -1 7 100"),
        ("0", "-1", *(str(n) for n in limits if -(2 ** (bits - 1)) <= n < 2 ** (bits - 1))),
    )


def floating(extremes: str) -> Type:
    return Type(
        words("0 1 0.1 0.5 -2.5 10 100"), words("0 -0 NaN -NaN Infinity -Infinity " + extremes)
    )


STRING = Type(
    ("", *words("a a1 a10 1 ab abab é a€ b")),
    (
        *("", " ", "a ", "a  ", "\x01", "a\x01", "\x7f"),
        "\U0010fffd",  # the last character that psql prints
        *words(r"A B % _ \ it's 😀z abcdefg abcdefgh"),
    ),
)

DAYS = words("2000-01-01 2024-02-29 2024-03-10 2024-03-31 2024-10-27 2024-11-03 2024-12-30")
ODD_DAYS = words(
    "infinity -infinity 1999-12-31 1970-01-01 0001-01-01 0001-12-31_BC 1582-10-10 1883-11-18"
    " 2011-12-30 2018-11-04 2038-01-19 2500-03-28 9999-12-31 4714-11-24_BC 294276-12-31"
)
MOMENTS = (*DAYS, *words("2024-03-10_02:30 2024-03-31_02:00 2024-10-27_02:30 2024-11-03_01:30"))
ODD_MOMENTS = words("1999-12-31_23:59:59.999999 2000-01-01_00:00:00.5 1969-12-31_23:59:59.5")
LAST_MOMENT = "294276-12-31 23:59:59.999999"
UUIDS = ("0" * 32, "f" * 32, "8" + "0" * 31, "7" + "f" * 31, "0" * 30 + "20", "0" * 31 + "1")

TYPES = {
    "bool": Type(words("true false"), words("true false")),
    "int2": integer(16),
    "int4": integer(32),
    "int8": integer(64),
    "float4": floating("3.4028235e38 -3.4028235e38 1e-45 16777216"),
    "float8": floating("1.7976931348623157e308 -1e200 5e-324 1e-300 9007199254740992"),
    "numeric": Type(
        words("0 1 1.0 2.50 0.05 -0.5 3 7 100 0.001 10000 1.005"),
        (
            *words("NaN Infinity -Infinity 0.00 1.00 0.5 -1.5 9999 0.9999 1e18 1e-20 1e40 1e-101"),
            *decimals(around(31, 63, 64, 95), 0),
            *decimals(around(63, 95), 2),
        ),
    ),
    "text": STRING,
    "varchar": STRING,
    "bpchar": STRING,
    "label": STRING,
    "bytea": Type(
        words(r"\x \x00 \x00000001 \x80"),
        words(r"\x \x00 \x0000 \xff \x7f \x80 \xff00 \x00000000000000 \x0000000000000000"),
    ),
    "uuid": Type((*UUIDS[-2:], "c4ca4238a0b923820dcc509a6f75849b"), UUIDS),
    "mood": Type(MOODS, MOODS),
    "date": Type(DAYS, (*ODD_DAYS, "294277-01-01", "5874897-12-31")),
    "time": Type(words("00:00 00:01 02:30 12:00"), words("00:00 24:00 23:59:59.999999 0:0:0.5")),
    "timestamp": Type(MOMENTS, (*ODD_DAYS, *ODD_MOMENTS, *MOMENTS, LAST_MOMENT)),
    "timestamptz": Type(
        MOMENTS,
        (*ODD_DAYS[:-2], *ODD_MOMENTS, *MOMENTS, "4714-11-24 00:00+00 BC", f"{LAST_MOMENT}+00"),
    ),
}

SMALL = ("{k} % 30000", "{k} % 30000 - 100", "-({k} % 30000)")
FLOAT = ("{k}", "{k} * 0.25 - 8", "{k} * 0.1", "hashint4({k}) / 1000.0", "1e9 + {k} * 0.01")
TEXT = (
    "'a' || {k}",
    "{k}::text",
    "left(md5({k}::text), {k} % 20)",
    "'https://example.org/a/rather/long/shared/prefix/' || {k}",
    "translate({k}::text, '01234', 'aé€😀%')",
    "repeat('ab', {k} % 40)",
    "repeat('é€a', CASE {k} % 500 WHEN 1 THEN 3000 ELSE 1 END) || {k}",
)
TIMESTAMP = (
    "timestamp '2024-03-09' + {k} * interval '30 min'",
    "timestamp '2024-10-26' + {k} * interval '97 min 0.25 s'",
    "timestamp '2000-01-01' + hashint4({k}) * interval '1.000001 s'",
    "timestamp '2000-01-01' + hashint4({k}) * interval '61 s'",
    "timestamp '2011-12-28' + {k} * interval '7 h'",
)


def plain(name: str, *values: str) -> Column:
    return Column(f"a_{name}", name, name, values, TYPES[name].edges)


COLUMNS = (
    plain("bool", "{k} % 2 = 0", "{k} % 50 = 0"),
    plain("int2", *SMALL, "hashint4({k}) >> 16"),
    plain("int4", *SMALL, "{k}", "hashint4({k})", "2147483647 - {k}"),
    plain("int8", *SMALL, "{k}", "hashint8extended({k}, 0)", "{k}::int8 << 32", "{k} + 2 ^ 40"),
    plain("float4", *FLOAT),
    plain("float8", *FLOAT),
    plain(
        "numeric",
        *("{k} * 0.1", "{k} - 50", "round({k}, id % 4)", "round({k} / 8.0 - 3, {k} % 5)"),
        *("hashint4({k}) / 7.0", "9223372036854775800.0 + {k}", "hashint8extended({k}, 0) * 1e3"),
    ),
    plain("text", *TEXT),
    plain("varchar", *TEXT),
    plain("bpchar", *TEXT[:2], "'a' || {k} || repeat(' ', id % 3)", TEXT[4]),
    plain(
        "label", "'a' || {k} % 3000", "{k} % 200", "translate(({k} % 300)::text, '0123', 'Aé€ ')"
    ),
    plain("bytea", "int4send({k})", "substr(sha256(int4send({k})), 1, {k} % 33)"),
    plain("uuid", "lpad(to_hex({k}), 32, '0')", "md5({k}::text)"),
    plain("mood", f"(ARRAY[{', '.join(map(quoted, MOODS))}])[1 + {{k}} % {len(MOODS)}]"),
    plain(
        "date",
        *("date '2024-02-27' + {k}", "date '2000-01-03' - {k}"),
        "date '2000-01-01' + hashint4({k}) / 2000",
    ),
    plain("time", "time '0:00' + {k} * interval '1 min'", "hashint4({k}) * interval '1.001 ms'"),
    plain("timestamp", *TIMESTAMP),
    plain("timestamptz", *TIMESTAMP),
    Column(
        "price",
        "numeric(15,2)",
        "numeric",
        ("{k} * 0.01", "{k} - 20", "{k} * 1.25 - 3", "hashint4({k}) * 0.01"),
        ("NaN", "0", *decimals([10**15 - 1, 1 - 10**15, *around(7, 15, 31, 32)], 2)),
    ),
    Column(
        "total",
        "numeric(38,4)",
        "numeric",
        ("{k} * 0.5", "hashint8extended({k}, 0) * 0.0001", "{k} * 1e15"),
        ("NaN", "0", *decimals(around(62, 63, 64, 94, 95), 4)),
    ),
    Column("rate", "rate", "numeric", ("{k} % 11 * 0.01", "{k} % 999 * 0.001"), ("9.999", "-1")),
    Column("quantity", "quantity", "int4", ("{k} % 50", "{k}"), ("0", "255", "256")),
    Column("code", "char(3)", "bpchar", (*TEXT[:2], TEXT[4]), STRING.edges),
)

# Equal values of these types can print differently.
INEXACT = ("float4", "float8", "numeric", "bpchar")
