"""The keys that tables are joined on. A new one is a row here.

A key is a pair of expressions, with columns in braces. None can fail, and each is NULL if its
columns are. {element} and {tag} are the elements of a message's arrays, and stand only on the left.
"""

from itertools import permutations
from string import Formatter

from schema import COLUMNS

Key = tuple[str, str]

ID: Key = ("{id}", "{id}")
NUMBER = "gpu.pb_bigint({msg}, '1:int64')"
STRING = "gpu.pb_text({msg}, '2:string')"


def alike(*expressions: str) -> list[Key]:
    return [(sql, sql) for sql in expressions]


def mixed(*expressions: str) -> list[Key]:
    return list(permutations(expressions, 2))


def of_types(*types: str) -> list[Key]:
    return alike(*(f"{{{column.name}}}" for column in COLUMNS if column.type in types))


def columns_of(sql: str) -> list[str]:
    return [name for _, name, _, _ in Formatter().parse(sql) if name]


KEYS = {
    "id": [ID, ID, ("{a_int4}", "{id}"), ("{quantity}", "{id}"), ("{id}", "{a_int4}")],
    "integer": of_types("int2", "int4", "int8"),
    "mixed integers": mixed("{id}", "{a_int2}", "{a_int4}", "{a_int8}"),
    "sparse integer": alike("({id} * 100003)", "({id}::int8 * 4294967296)", "(-7 * {id})"),
    "numeric": of_types("numeric"),
    "mixed numerics": mixed("{a_numeric}", "{price}", "{total}", "{rate}", "{a_int4}"),
    "float": [*of_types("float4", "float8"), *mixed("{a_float4}", "{a_float8}")],
    "string": of_types("text", "varchar", "label", "bpchar"),
    "mixed strings": mixed("{a_text}", "{a_varchar}", "{a_label}"),
    "char and text": [
        pair
        for padded in ("{code}", "{a_bpchar}")
        for other in ("{a_text}", "{a_varchar}", "{code}", "{a_bpchar}")
        for pair in mixed(padded, other)
        if padded != other
    ],
    "date or time": [
        *of_types("date", "time", "timestamp", "timestamptz"),
        *mixed("{a_date}", "{a_timestamp}"),
    ],
    "other type": of_types("bool", "bytea", "uuid", "mood"),
    "computed": [
        *mixed("{id}", "({id} + 1)", "({id} / 2)", "({a_int4} % 100)", "length({a_text})"),
        *mixed("{a_text}", "('a' || {id})", "left({a_varchar}, 3)"),
        *alike("lower({a_label})", "reverse({a_text})", "round({price})", "(- {a_float8})"),
        *alike("extract(doy FROM {a_date})", "{a_timestamp}::date", "({a_int2} > 3)"),
    ],
    "protobuf getter": [*alike(NUMBER, STRING), *mixed(NUMBER, "{id}"), *mixed(STRING, "{a_text}")],
    "protobuf element": [
        *(("{element}", other) for other in ("{id}", "{a_int8}", NUMBER)),
        *(("{tag}", other) for other in ("{a_text}", "{a_label}")),
    ],
}
KEY_KINDS = (*KEYS, "id", "integer")  # as often as each is chosen

# Second parts of a composite key, which leave some matches.
COARSE = [*alike("({id} % 2)", "({id} % 3)", "{a_bool}", "{a_mood}"), ID]
