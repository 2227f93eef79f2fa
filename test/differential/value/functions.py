"""The functions of jsonb, arrays, intervals and text, by kind. A new one is a row here."""

from operators import Operator
from schema import words

from value.table import ELEMENTS, KEYS, OPAQUE

# Operands that are not types: a constant of a type, a random pattern, and a pattern of LIKE.
CONSTANT, PATTERN, LIKE = "constant ", "pattern", "like"
RECORD, LETTERS = "jsonb of record", "text of letters"

COMPARISONS = words("= <> < <= > >=")
COMPARED_ARRAYS = ("int4[]", "text[]", "bytea[]", "mood[]", "inet[]")
COMPARED_OPAQUE = tuple(name for name in OPAQUE if name not in words("point pair int4range json"))
PATHS = words("{} {a} {a,b} {0} {-1} {1,a} {a,0} {a,NULL} {b,-2} {+1} {0,0} {list,1} {k65}")
SUBSCRIPTS = (*(f"['{key}']" for key in KEYS), "[0]", "[-1]", "['a'][1]", "[0]['b']", "[NULL]")
UNITS = words(
    "microseconds milliseconds second minute hour day month year decade century millennium epoch"
)
BUCKETS = ("0, 100, 10", "100, -5.5, 7", "0.1, 0.7, 3", "-1, 1e2, 1000", "0, 21, 21")


def calls(result: str, operands: str, *templates: str) -> list[Operator]:
    return [Operator(f"({sql})", result, tuple(operands.split(", "))) for sql in templates]


def steps(result: str, arrow: str, path: str) -> list[Operator]:
    templates = (
        *(f"{{}} {arrow} '{key}'" for key in KEYS),
        *(f"{{}} {arrow} {n}" for n in (0, 1, -1, 35)),
        *(f"{{}} {path} '{{{steps}}}'" for steps in PATHS),
    )
    return calls(result, "jsonb", *templates) + calls(result, RECORD, *templates[-4:])


def of_arrays(result: str, operands: str, *templates: str) -> list[Operator]:
    """E stands for the type of the elements, and A for the array's."""

    def filled(text: str, name: str) -> str:
        return text.replace("A", name).replace("E", name[:-2])

    return [
        operator
        for name in ELEMENTS
        for operator in calls(filled(result, name), filled(operands, name), *templates)
    ]


def casts(operand: str, source: str, *types: str) -> list[Operator]:
    return [Operator(f"({source})::{name}", name, (operand,)) for name in types]


def compared(names: tuple[str, ...], operators: tuple[str, ...]) -> list[Operator]:
    return [
        operator
        for name in names
        for right in (name, CONSTANT + name)
        for operator in calls("bool", f"{name}, {right}", *(f"{{}} {o} {{}}" for o in operators))
    ]


def matched(result: str, *templates: str) -> list[Operator]:
    return calls(result, f"{LETTERS}, {PATTERN}", *templates) * 5 + calls(
        result, f"text, {PATTERN}", *templates
    )


FUNCTIONS = {
    "jsonb ->": steps("jsonb", "->", "#>"),
    "jsonb ->>": steps("text", "->>", "#>>"),
    "jsonb subscripts": calls("jsonb", "jsonb", *(f"({{}}){s}" for s in SUBSCRIPTS)),
    "jsonb ?": [
        *calls("bool", "jsonb", *(f"{{}} ? '{key}'" for key in KEYS)),
        *calls("bool", "jsonb, text", "{} ? {}"),
    ],
    "jsonb @>": [
        *compared(("jsonb",), ("@>", "<@")),
        *calls("bool", "jsonb", *(f"{{}} @> '{j}'" for j in words('[] {{}} 1.00 [1] [[]] "a"'))),
        *calls("bool", RECORD, *(f"{{}} @> '{{{{{j}}}}}'" for j in ('"n": 1', '"list": [true]'))),
    ],
    "jsonb =": [
        *compared(("jsonb",), ("=", "<>")),
        *calls("bool", "jsonb", "{0} = {0}", "{} IN ('1', 'true', '[]', '\"a\"')"),
    ],
    "jsonb_typeof": calls("text", "jsonb", "jsonb_typeof({})"),
    "jsonb_array_length": calls("int4", RECORD, "jsonb_array_length({} -> 'list')"),
    "casts of jsonb": [
        *casts(RECORD, "{} -> 'n'", "int4", "int8", "float4", "float8", "numeric"),
        *casts(RECORD, "{} ->> 'n'", "float8", "numeric"),
        *casts(RECORD, "{} ->> 'i'", "int2", "int4", "numeric", "float8"),
        *casts(RECORD, "{} -> 'flag'", "bool"),
        *casts(RECORD, "{} ->> 'flag'", "bool"),
        *casts(RECORD, "{} ->> 'at'", "timestamptz", "date"),
    ],
    "array subscripts": of_arrays("E", "A, int4", "({})[{}]", "({})[{} - 2]"),
    "ANY": of_arrays("bool", "E, A", "{} = ANY ({})", "{} <> ALL ({})"),
    "array @> and &&": compared(tuple(ELEMENTS), ("@>", "<@", "&&")),
    "array comparisons": [
        *compared(COMPARED_ARRAYS, ("=", "<>", "IS DISTINCT FROM")),
        *compared(("int4[]", "bytea[]"), COMPARISONS),
    ],
    "cardinality": of_arrays("int4", "A", "cardinality({})", "array_length({}, 1)"),
    "ARRAY": of_arrays("A", "E, E", "ARRAY[{}, {}]") + of_arrays("A", "A, A", "coalesce({}, {})"),
    "opaque =": [
        *compared(COMPARED_OPAQUE, ("=", "<>", "IS DISTINCT FROM")),
        *calls("bool", "inet", "{} IN ('::1', '10.0.0.1', '10.0.0.2', '1.1.1.1')"),
        *(call for name in OPAQUE for call in calls("bool", name, "{} IS DISTINCT FROM NULL")),
    ],
    "differences of times": [
        call
        for name in ("timestamp", "timestamptz", "time")
        for call in calls("interval", f"{name}, {name}", "{} - {}")
    ],
    "interval arithmetic": [
        *calls("interval", "interval, interval", "{} + {}", "{} - {}", "-{}", "least({}, {})"),
        *calls("interval", f"interval, {CONSTANT}interval", "{} + {}", "{1} - {0}"),
    ],
    "multiples of intervals": [
        call
        for name in ("interval", f"{CONSTANT}interval")
        for factor in ("float8", "int4")
        for call in calls(
            "interval", f"{name}, {factor}", "{} * {}", "{1} * {0}", "{} / ({} + 0.3)"
        )
    ],
    "interval comparisons": [
        *compared(("interval",), COMPARISONS),
        *calls("bool", "interval", "{} IN ('1 day', '720 h', '0', '90 min')"),
    ],
    "times plus intervals": [
        call
        for name in ("date", "timestamp", "timestamptz")
        for call in calls(
            name.replace("date", "timestamp"), f"{name}, interval", "{} + {}", "{} - {}"
        )
    ],
    "extract of intervals": [
        *calls("numeric", "interval", *(f"extract({unit} FROM {{}})" for unit in UNITS)),
        *calls("float8", "interval", *(f"date_part('{unit}', {{}})" for unit in UNITS)),
    ],
    "to_timestamp": calls("timestamptz", "float8", "to_timestamp({})", "to_timestamp({} + 17e8)"),
    "make_date": calls("date", "int4, int4", "make_date(2020 + {0}, {0} % 12 + 1, {1} + 16)"),
    "width_bucket": [
        call
        for name in ("float8", "numeric", "int4")
        for call in calls("int4", name, *(f"width_bucket({{}}, {b})" for b in BUCKETS))
    ],
    "sqrt": calls("numeric", "numeric", "sqrt(abs({}))"),
    "power": calls(
        "float8", "int4, int4", "power({}, 2)", "power(2, {} % 40 - 5)", "{} ^ ({} % 9)"
    ),
    "floats to numeric": casts("float8", "{}", "numeric")
    + casts("float8", "{}::float4", "numeric"),
    "casts of text": [
        *casts("text of integer", "{}", "int2", "int4", "int8"),
        *casts("text of number", "{}", "numeric", "float4", "float8"),
        *casts("text of bool", "{}", "bool"),
        *casts("text of moment", "{}", "date", "timestamp", "timestamptz"),
        *casts("text of time", "{}", "time"),
    ],
    "lower and upper": calls("text", "text", "lower({})", "upper({})", "lower(reverse({}))"),
    "ILIKE": calls("bool", f"text, {LIKE}", "{} ILIKE {}", "{} NOT ILIKE {}", "upper({}) LIKE {}"),
    "trim": [
        *calls("text", "text", "trim({})", "ltrim({})", "rtrim({}, 'xé ')", "btrim({}, 'xa😀')"),
        *calls("text", "text, text", "btrim({}, {})"),
    ],
    "concat": [
        *calls("text", "text, int4, mood", "concat({}, '-', {}, {})", "concat_ws('é', {}, {}, {})"),
        *calls("text", "text, text, text", "concat_ws({}, {}, NULL, {})", "concat({})"),
    ],
    "lpad and rpad": [
        *calls("text", "text, int4", "lpad({}, {} % 50)", "rpad({}, {} % 50, 'é-')"),
        *calls("text", "text, int4, text", "lpad({}, {} % 50, {})", "lpad({1}::text, 5, '0')"),
    ],
    "md5": calls("text", "text", "md5({})", "md5({0} || {0})") + calls("text", "bytea", "md5({})"),
    "parts of text": [
        *calls("text", "text, int4", "left({}, {})", "substr({}, {})", "split_part({}, 'a', 2)"),
        *calls("int4", "text, text", "length({})", "strpos({}, {})"),
        *compared(("text",), ("=", 'COLLATE "C" <')),
    ],
    "~": matched("bool", "{} ~ {}", "{} ~* {}", "{} !~ {}", "regexp_like({}, {}, 'i')"),
    "SIMILAR TO": calls("bool", LETTERS, "{} SIMILAR TO '%(a|bb)_+'", "{} NOT SIMILAR TO '[ab]*'"),
    "substring by pattern": matched(
        "text", *["substring({} FROM {})"] * 3, "regexp_substr({}, {})"
    ),
    "regexp_replace": matched(
        "text",
        *(r"regexp_replace({}, {}, '<\1|\2|\3>')", r"regexp_replace({}, {}, '\1')"),
        *(r"regexp_replace({}, {}, '[\&\\\x]', 'g')", r"regexp_replace({}, {}, '\2-\1\', 'gi')"),
    ),
}
