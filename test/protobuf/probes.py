"""Random calls of the getters, by name and by number."""

import json
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from descriptors import FLOATS, INTEGERS, KEYS, F, Schema, fields_of, is_map
from reference import (
    GETTERS,
    Found,
    Step,
    is_timestamp,
    timestamp,
    to_json,
    walk,
    wrapped,
)
from wire import KEY_INTEGERS, KEY_STRINGS

WHOLE = ("to_jsonb", "is_valid")  # these read a whole message, and run in the backend alone
UNFRAMED = "gpu.pb_confluent_payload(framed)"


@dataclass
class Probe:
    getter: str
    path: str
    steps: list[Step]
    field: Any  # what the path leads to; None for the root or a oneof
    named: bool
    unit: str = ""
    message: str = "msg"  # in SQL

    @property
    def spreads(self) -> bool:
        return any(step.selector == "all" for step in self.steps)

    @property
    def is_array(self) -> bool:
        return self.spreads and self.getter not in ("count", "has", *WHOLE)

    @property
    def ordered(self) -> bool:
        """upb does not keep the order of a map."""
        return not any(step.selector == "all" and is_map(step.field) for step in self.steps)

    @property
    def function(self) -> str:
        return f"pb_{self.getter}{'_array' * self.is_array}"

    @property
    def single(self) -> bool:
        """Whether it prints floats of single precision."""
        if self.getter == "numeric":
            return bool((wrapped(self.field) or self.field).type == F.TYPE_FLOAT)
        return self.getter == "to_jsonb"

    @property
    def runs_on_engine(self) -> bool:
        """Printing a float as a numeric is left to the backend too."""
        if self.getter == "numeric":
            return (wrapped(self.field) or self.field).type not in FLOATS
        return self.getter not in WHOLE

    def outer_numbers(self) -> set[int] | None:
        """The outermost fields that it depends on; None for all."""
        if not self.steps:
            return None
        first = self.steps[0]
        oneof = first.field if first.selector == "oneof" else first.field.containing_oneof
        return {field.number for field in (oneof.fields if oneof else [first.field])}

    def sql(self, on_error: str = "null") -> str:
        arguments = [self.message, "'" + self.path.replace("'", "''") + "'"]
        if self.getter != "is_valid" and on_error != "error":
            arguments.append(f"on_error => '{on_error}'")
        if self.unit:
            arguments.append(f"unit => '{self.unit}'")
        return f"gpu.{self.function}({', '.join(arguments)})"

    def convert(self, found: Found | None) -> Any:
        if found is None:
            return None
        value, field = found.value, self.field
        if self.getter == "is_valid":
            return value.IsInitialized()
        if self.getter == "to_jsonb":
            return to_json(value)
        if field is None:
            return value
        if self.getter == "timestamptz":
            return timestamp(value, self.unit)
        if self.named and (inner := wrapped(field)) and inner.type in GETTERS[self.getter].types:
            value, field = value.value, inner
        if field.message_type:
            return value
        return GETTERS[self.getter].convert(value, field if self.named else self.steps[-1].field)

    def expected(self, message: Any) -> Any:
        results = walk(message, self.steps)
        if self.getter == "has":
            return any(found and found.present for found in results or [])
        if results is None:
            return None
        if self.getter == "count":
            return len(results)
        values = [self.convert(found) for found in results]
        return values if self.spreads else values[0]


class Prober:
    def __init__(self, random: Random, schema: Schema) -> None:
        self.random, self.schema = random, schema

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def key(self, field: Any) -> Any:
        if field.enum_type:
            return self.random.choice(field.enum_type.values).number
        if field.type == F.TYPE_BOOL:
            return self.chance(0.5)
        return self.random.choice(KEY_STRINGS if field.type == F.TYPE_STRING else KEY_INTEGERS)

    def select(self, field: Any, named: bool) -> tuple[Step, str]:
        """Among the elements of a repeated field."""
        members = [
            member
            for member in (field.message_type.fields if field.message_type else [])
            if not member.is_repeated
            and member.type in ((*KEYS, F.TYPE_ENUM) if named else [F.TYPE_STRING])
        ]
        if self.chance(0.45):
            return Step(field, "all"), "[*]"
        if named and is_map(field):
            key = self.key(field.message_type.fields[0])
            return Step(field, "key", key), f"[{json.dumps(key)}]"
        if members and self.chance(0.6):
            key = self.key(member := self.random.choice(members))
            text = f"[{member.name if named else member.number}={json.dumps(key)}]"
            return Step(field, "match", key, member), text
        index = self.random.choice([0, 0, 1, 2, -1, -1, -2, 9])
        return Step(field, "index", index), f"[{index}]"

    def route(self, message: Any, named: bool) -> tuple[list[Step], list[str], Any]:
        """The steps, their texts, and the field at the end."""
        steps, texts = list[Step](), list[str]()
        while True:
            oneof = message.oneofs_by_name.get("choice")
            if named and oneof and self.chance(0.06):
                return [*steps, Step(oneof, "oneof")], [*texts, oneof.name], None
            fields = fields_of(message)
            field = self.random.choices(fields, [3 if f.message_type else 1 for f in fields])[0]
            step, selector = self.select(field, named) if field.is_repeated else (Step(field), "")
            name = f"({field.full_name})" if field.is_extension else field.name
            steps.append(step)
            texts.append(f"{name if named else field.number}{selector}")
            if step.selector == "key":
                field = field.message_type.fields[1]
            message = field.message_type
            known = message and message.full_name.startswith("google.")
            stop = self.chance(0.8 if known else 0.5 if len(steps) > 2 else 0.1)
            if not message or (stop and not is_map(field)):
                return steps, texts, field

    def getters(self, field: Any, named: bool, spreads: bool) -> list[str]:
        if field is None:
            return ["text"]
        kind = (named and wrapped(field)) or field
        names = [name for name, getter in GETTERS.items() if kind.type in getter.types] * 2
        if field.message_type:
            names.append("bytes")
        if field.message_type and named:
            names += ["to_jsonb"] if spreads else WHOLE
        if (named and is_timestamp(field)) or field.type in INTEGERS:
            names += ["timestamptz"] * (4 if field.message_type else 1)
        return [*names, "has", *["count"] * spreads]

    def without_schema(self, steps: list[Step]) -> list[Step]:
        message, plain = self.schema.plain_root, []
        for step in steps:
            field = message.fields_by_number[step.field.number]
            message = field.message_type
            if step.member:
                member = message.fields_by_number[step.member.number]
                plain.append(Step(field, "match", step.operand.encode(), member))
            else:
                plain.append(Step(field, step.selector, step.operand))
        return plain

    def probe(self, root: Any, named: bool) -> Probe:
        steps, texts, field = self.route(root, named)
        spreads = any(step.selector == "all" for step in steps)
        getter = self.random.choice(self.getters(field, named, spreads))
        needs_unit = getter == "timestamptz" and not field.message_type
        unit = self.random.choice(["s", "ms", "us", "ns"]) if needs_unit else ""
        if named:
            path = f"{root.full_name}:{'.'.join(texts)}"
            return Probe(getter, path, steps, field, named, unit)
        kind = F.Type.Name(field.type).removeprefix("TYPE_").lower().replace("group", "message")
        if kind == "string" and getter == "bytes":
            kind = "bytes"
        return Probe(
            getter, f"{'.'.join(texts)}:{kind}", self.without_schema(steps), field, named, unit
        )

    def probes(self, count: int) -> list[Probe]:
        whole = [Probe(getter, self.schema.root.full_name, [], None, True) for getter in WHOLE]
        probes = whole + [self.probe(self.schema.root, self.chance(0.7)) for _ in range(count)]
        return [replace(p, message=UNFRAMED) if self.chance(0.15) else p for p in probes]

    def of_element(self, array: Probe) -> Probe | None:
        """A further getter on the elements, called e, if they are messages."""
        root = array.field and array.field.message_type
        if array.function != "pb_bytes_array" or not root or wrapped(array.field):
            return None
        probe = replace(self.probe(root, named=True), message="e")
        return probe if probe.runs_on_engine and not probe.is_array else None
