"""Random messages as any writer might send them, and damaged ones."""

import math
import struct
from dataclasses import dataclass
from random import Random
from typing import Any

from descriptors import (
    ANY,
    DURATION,
    FIELD_MASK,
    FLOATS,
    KNOWN,
    STRINGS,
    TIMESTAMP,
    F,
    fields_of,
    is_map,
)

VARINT, FIXED64, LENGTH, GROUP, END_GROUP, FIXED32 = range(6)
WIRE_TYPES = {
    **dict.fromkeys((F.TYPE_DOUBLE, F.TYPE_FIXED64, F.TYPE_SFIXED64), FIXED64),
    **dict.fromkeys((F.TYPE_FLOAT, F.TYPE_FIXED32, F.TYPE_SFIXED32), FIXED32),
    **dict.fromkeys((*STRINGS, F.TYPE_MESSAGE), LENGTH),
    F.TYPE_GROUP: GROUP,
}
UNKNOWN_NUMBERS = (20, 21, 5000)
MAX_DEPTH = 3

# Few enough that keys meet again, and that a path's key finds one.
KEY_INTEGERS = (0, 1, 2)
KEY_STRINGS = ("", "a", 'q"\\é')
EDGES = (-1, 127, 128, 2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**32, 2**53 + 1, 2**63 - 1, 2**63)
REALS = (0.0, -0.0, 0.1, -1.5, 1e-7, 1e15, 3e38, 1e-45, math.inf, -math.inf, math.nan)
WORDS = (*KEY_STRINGS, "日本語 🙂", "tab\t\x7f\x01", "long " * 40)
MASKS = ("", "a", "snake_case.b_c", "x1.y")
BAD_MASKS = ("Upper", "a_", "a__b", "a_1")
BAD_WORDS = (b"a\0b", b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"cut \xe6\x97", b"\xf4\x90\x80\x80")


@dataclass(frozen=True)
class Record:
    """One occurrence of a field, with its tag."""

    number: int
    data: bytes


def varint(n: int, size: int = 1) -> bytes:
    n %= 2**64
    size = max(size, -(-n.bit_length() // 7))
    return bytes(n >> 7 * i & 127 | 128 * (i < size - 1) for i in range(size))


def joined(records: list[Record]) -> bytes:
    return b"".join(record.data for record in records)


def confluent_frame(schema_id: int) -> bytes:
    indexes = [100 * n for n in range(schema_id % 4)]
    return (
        b"\0"
        + schema_id.to_bytes(4, "big")
        + b"".join(varint(2 * n) for n in (len(indexes), *indexes))
    )


class Writer:
    def __init__(self, random: Random) -> None:
        self.random = random

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def padded(self, n: int, most: int) -> bytes:
        return varint(n, self.random.randint(1, most) if self.chance(0.03) else 1)

    def record(self, number: int, wire: int, payload: bytes) -> Record:
        if wire == LENGTH:
            payload = self.padded(len(payload), 5) + payload
        elif wire == GROUP:
            payload += varint(number << 3 | END_GROUP)
        return Record(number, self.padded(number << 3 | wire, 5) + payload)

    def integer(self, field: Any) -> int:
        random = self.random
        if field.containing_type.full_name in (TIMESTAMP, DURATION) and self.chance(0.98):
            if field.name == "nanos":
                return (
                    random.randrange(10**9)
                    // (unit := random.choice([1, 10**3, 10**6, 10**9]))
                    * unit
                )
            least = -62135596800 * (field.containing_type.full_name == TIMESTAMP)
            return random.randint(least, 253402300799) // random.choice([1, 100])
        if field.enum_type and self.chance(0.7):
            return int(random.choice(field.enum_type.values).number)
        wide = random.getrandbits(random.randint(1, 64))
        return random.choice([*KEY_INTEGERS, random.choice(EDGES), wide])

    def scalar(self, field: Any) -> bytes:
        random, wire = self.random, WIRE_TYPES.get(field.type, VARINT)
        if field.containing_type.full_name == FIELD_MASK:
            return random.choice(BAD_MASKS if self.chance(0.02) else MASKS).encode()
        if field.type in STRINGS:
            if self.chance(0.01 if field.type == F.TYPE_STRING else 0.3):
                return random.choice(BAD_WORDS)
            return random.choice(WORDS).encode()
        if wire == VARINT:
            return self.padded(self.integer(field), 10)
        size = 8 if wire == FIXED64 else 4
        if field.type not in FLOATS:
            return (self.integer(field) % (1 << 8 * size)).to_bytes(size, "little")
        if self.chance(0.3):
            return random.randbytes(size)
        return struct.pack("<d" if size == 8 else "<f", random.choice(REALS))

    def unknown(self, number: int, wires: list[int]) -> Record:
        wire = self.random.choice(wires)
        if wire == GROUP:  # its fields are not the parent's, whatever their numbers
            inner = [self.unknown(n, [VARINT, LENGTH, FIXED32]) for n in (1, 2, 3)]
            return self.record(number, wire, joined(inner))
        size = {FIXED64: 8, FIXED32: 4}.get(wire, self.random.randrange(6))
        return self.record(number, wire, self.random.randbytes(size) if wire else varint(size))

    def any_holding(self, file: Any, depth: int) -> list[Record]:
        """The fields of an Any that holds a message of this file, or one of Google's."""
        held = file.pool.FindMessageTypeByName(self.random.choice(KNOWN))
        if self.chance(0.5):
            held = self.random.choice(list(file.message_types_by_name.values()))
        url = self.random.choice(["type.googleapis.com/", "a/b/", "/"]) + held.full_name
        records = [
            self.record(1, LENGTH, url.encode()),
            self.record(2, LENGTH, joined(self.body(held, file, depth + 1))),
        ]
        return self.random.sample(records, 2 if self.chance(0.9) else self.random.randrange(2))

    def body(self, descriptor: Any, file: Any, depth: int) -> list[Record]:
        if descriptor.full_name == ANY:
            return self.any_holding(file, depth)
        return self.message(descriptor, depth)

    def occurrences(self, field: Any, depth: int) -> list[Record]:
        """More than one of a singular field are earlier values, or pieces of a sub-message."""
        random, wire = self.random, WIRE_TYPES.get(field.type, VARINT)
        count = random.choice([0, 1, 2, 3, 4] if field.is_repeated else [0, 1, 1, 1, 1, 2])
        if field.message_type:
            count = min(count, max(0, MAX_DEPTH - depth))
            inner = depth + (not is_map(field))
            bodies = [
                joined(self.body(field.message_type, field.file, inner)) for _ in range(count)
            ]
            return [self.record(field.number, wire, body) for body in bodies]
        if not field.is_repeated or wire == LENGTH:
            return [self.record(field.number, wire, self.scalar(field)) for _ in range(count)]
        return [
            self.record(field.number, LENGTH, b"".join(self.scalar(field) for _ in range(run)))
            if (run := random.randrange(-3, 4)) >= 0
            else self.record(field.number, wire, self.scalar(field))
            for _ in range(count)
        ]

    def message(self, descriptor: Any, depth: int = 0) -> list[Record]:
        fields, records = fields_of(descriptor), []
        for field in fields:
            if field.is_required or len(fields) <= 3 or self.chance(0.9 - 0.25 * depth):
                records += self.occurrences(field, depth)
        noise = min(0.25, len(fields) / 40)
        if self.chance(noise):
            number = self.random.choice(UNKNOWN_NUMBERS)
            records.append(self.unknown(number, [VARINT, FIXED64, LENGTH, GROUP, FIXED32]))
        if self.chance(noise):  # of the wrong wire type, unless by luck
            field = self.random.choice(fields)
            others = [] if field.message_type else [LENGTH, GROUP]
            records.append(self.unknown(field.number, [VARINT, FIXED64, FIXED32, *others]))
        if self.chance(0.7):
            self.random.shuffle(records)
        return records

    def cut(self, data: bytes) -> bytes:
        return data[: self.random.randrange(len(data) or 1)]

    def cut_inside(self, descriptor: Any, depth: int = 0) -> list[Record]:
        """A message with one sub-message cut short, at any depth, and every length right."""
        records = self.message(descriptor, depth)
        if inner := [field for field in fields_of(descriptor) if field.type == F.TYPE_MESSAGE]:
            field = self.random.choice(inner)
            if depth < MAX_DEPTH and self.chance(0.4):
                body = joined(self.cut_inside(field.message_type, depth + 1))
            else:
                body = self.cut(joined(self.message(field.message_type, depth + 1)))
            place = self.random.randint(0, len(records))
            records.insert(place, self.record(field.number, LENGTH, body))
        return records
