"""What each getter should give, read from the message that upb parsed."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from descriptors import FLOATS, INTEGERS, STRINGS, TIMESTAMP, WRAPPERS, F, is_map
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

MICROSECONDS = {"s": 10**6, "ms": 1000, "us": 1}
EPOCH = datetime(1970, 1, 1)


class Outcome(Enum):
    FAULT = "an error, or NULL under on_error => 'null'"
    UNKNOWN = "whatever it is, the same from every back end"


class Fault(Exception):
    pass


class Unknown(Exception):
    pass


@dataclass(frozen=True)
class Step:
    field: Any  # a oneof's descriptor if the selector is "oneof"
    selector: str = ""  # or "index", "all", "key", "match" or "oneof"
    operand: Any = None
    member: Any = None  # the field that "match" tests


@dataclass(frozen=True)
class Found:
    value: Any
    present: bool = True


def parse(descriptor: Any, data: bytes) -> Any:
    try:
        return GetMessageClass(descriptor).FromString(data)
    except DecodeError:
        return None


def singular(message: Any, field: Any) -> Found | None:
    if isinstance(message, dict):  # a map's entry
        return Found(message[field.name])
    if field.is_extension:
        present, value = message.HasExtension(field), message.Extensions[field]
    elif field.has_presence:
        present, value = message.HasField(field.name), getattr(message, field.name)
    else:
        return Found(getattr(message, field.name), field in dict(message.ListFields()))
    return Found(value, present) if present or field.has_default_value else None


def follow(message: Any, step: Step) -> list[Found | None]:
    field = step.field
    if step.selector == "oneof":
        return [Found(name) if (name := message.WhichOneof(field.name)) else None]
    if not step.selector:
        return [singular(message, field)]
    elements = message.Extensions[field] if field.is_extension else getattr(message, field.name)
    if step.selector == "key":
        return [Found(elements[step.operand]) if step.operand in elements else None]
    if is_map(field):
        try:
            elements = [{"key": key, "value": value} for key, value in elements.items()]
        except UnicodeDecodeError as error:
            raise Unknown from error
    if step.selector == "all":
        return [Found(element) for element in elements]
    if step.selector == "index":
        inside = -len(elements) <= step.operand < len(elements)
        return [Found(elements[step.operand]) if inside else None]
    tested = ((element, singular(element, step.member)) for element in reversed(elements))
    return [next((Found(e) for e, found in tested if found and found.value == step.operand), None)]


def walk(message: Any, steps: list[Step]) -> list[Found | None] | None:
    """One result for each match of the last [*]. None if the first [*] has no parent."""
    spreads = [n for n, step in enumerate(steps) if step.selector == "all"]
    results: list[Found | None] = [Found(message)]
    for n, step in enumerate(steps):
        if spreads and n == spreads[0] and results == [None]:
            return None
        absent = [] if n in spreads else [None]
        results = [r for found in results for r in (follow(found.value, step) if found else absent)]
    return results


def as_bytes(value: Any) -> bytes:
    """upb gives a string as bytes if it is not UTF-8."""
    return value.encode() if isinstance(value, str) else bytes(value)


def text(value: Any, field: Any) -> str:
    if isinstance(value, int):
        named = field.enum_type and field.enum_type.values_by_number.get(value)
        return str(named.name if named else value)
    try:
        string = as_bytes(value).decode()
    except UnicodeDecodeError as error:
        raise Fault from error
    if "\0" in string:
        raise Fault
    return string


def bigint(value: int, field: Any) -> int:
    if value >= 2**63:
        raise Fault
    return value


def timestamp(value: Any, unit: str) -> str:
    if unit:
        microseconds = value // 1000 if unit == "ns" else value * MICROSECONDS[unit]
    elif 0 <= value.nanos < 10**9:
        microseconds = value.seconds * 10**6 + value.nanos // 1000
    else:
        raise Fault
    try:
        moment = EPOCH + timedelta(microseconds=microseconds)
    except OverflowError as error:
        raise (Unknown if unit else Fault) from error  # PostgreSQL has more years than Python
    return moment.isoformat(timespec="microseconds").rstrip("0").rstrip(".") + "+00:00"


def to_json(message: Any) -> Any:
    pool = message.DESCRIPTOR.file.pool

    def is_empty_list(key: str, value: Any) -> bool:
        """Python prints an extension's, though no other field's."""
        is_extension = key.startswith("[") and key.endswith("]")
        return value == [] and is_extension and pool.FindExtensionByName(key[1:-1]).is_repeated

    try:
        written = json.dumps(json_format.MessageToDict(message, descriptor_pool=pool))
    except (json_format.Error, DecodeError, ValueError, TypeError) as error:
        raise Fault from error
    if "\\u0000" in written:
        raise Fault
    # How Python prints a string or key that is not UTF-8: in double quotes if it has a single one.
    if "\"b'" in written or '"b\\"' in written:
        raise Fault
    return json.loads(
        written, object_pairs_hook=lambda pairs: dict(p for p in pairs if not is_empty_list(*p))
    )


@dataclass(frozen=True)
class Getter:
    types: tuple[int, ...]
    convert: Callable[[Any, Any], Any]  # of a value and its field


GETTERS = {
    "text": Getter((F.TYPE_STRING, F.TYPE_ENUM), text),
    "bytes": Getter(STRINGS, lambda value, _: "\\x" + as_bytes(value).hex()),
    "bigint": Getter((*INTEGERS, F.TYPE_ENUM), bigint),
    "numeric": Getter((*INTEGERS, F.TYPE_ENUM, *FLOATS), lambda value, _: value),
    "float8": Getter((*INTEGERS, *FLOATS), lambda value, _: float(value)),
    "bool": Getter((F.TYPE_BOOL,), lambda value, _: value),
}


def wrapped(field: Any) -> Any:
    """The field that holds a wrapper's value, or None."""
    message = field.message_type
    return message.fields[0] if message and message.full_name in WRAPPERS else None


def is_timestamp(field: Any) -> bool:
    return bool(field.message_type and field.message_type.full_name == TIMESTAMP)


def same_number(actual: Decimal | str, expected: float, single: bool) -> bool:
    """A float is printed in the fewest digits that read back the same at its precision."""
    number = float(actual)
    if number == expected or (math.isnan(number) and math.isnan(expected)):
        return True
    short = isinstance(actual, Decimal) and len(actual.normalize().as_tuple().digits) <= 9
    return single and short and math.isclose(number, expected, rel_tol=2**-23, abs_tol=2**-150)


def same(actual: Any, expected: Any, single: bool) -> bool:
    """Of a value from PostgreSQL's JSON. "single" allows for floats of single precision."""
    if isinstance(expected, dict):
        keys = isinstance(actual, dict) and actual.keys() == expected.keys()
        return keys and all(same(actual[key], expected[key], single) for key in expected)
    if isinstance(expected, list):
        length = isinstance(actual, list) and len(actual) == len(expected)
        return length and all(same(*pair, single) for pair in zip(actual, expected, strict=True))
    if actual is None or expected is None:
        return actual is expected
    if isinstance(expected, float):
        is_number = isinstance(actual, Decimal) or actual in ("NaN", "Infinity", "-Infinity")
        return is_number and same_number(actual, expected, single)
    if hasattr(expected, "DESCRIPTOR"):  # a sub-message, which has many encodings
        again = parse(expected.DESCRIPTOR, bytes.fromhex(actual[2:]))
        canonical = expected.SerializePartialToString(deterministic=True)
        return again is not None and again.SerializePartialToString(deterministic=True) == canonical
    return bool(actual == expected) and isinstance(actual, bool) == isinstance(expected, bool)


def contrast(actual: Any, expected: Any, single: bool) -> str:
    """The innermost place at which two values differ."""
    parts: list[tuple[Any, Any, Any]] = []
    if isinstance(actual, dict) and isinstance(expected, dict):
        parts = [
            (key, actual.get(key, "absent"), expected.get(key, "absent"))
            for key in actual | expected
        ]
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        parts = [(n, a, expected[n]) for n, a in enumerate(actual)]
    for place, a, e in parts:
        if not same(a, e, single):
            return f"[{place!r}]{contrast(a, e, single)}"
    return f" is {actual!r:.500}, expected {expected!r:.500}"
