"""Random schemas in proto2, proto3 and editions, built as descriptors."""

from dataclasses import dataclass
from random import Random
from typing import Any

from google.protobuf import (
    any_pb2,
    descriptor_pool,
    duration_pb2,
    field_mask_pb2,
    struct_pb2,
    timestamp_pb2,
    wrappers_pb2,
)
from google.protobuf.descriptor_pb2 import (
    EDITION_2023,
    DescriptorProto,
    FeatureSet,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

F = FieldDescriptorProto

SYNTAXES = ("proto2", "proto3", "editions")
SIGNED = (
    F.TYPE_INT32,
    F.TYPE_INT64,
    F.TYPE_SINT32,
    F.TYPE_SINT64,
    F.TYPE_SFIXED32,
    F.TYPE_SFIXED64,
)
UNSIGNED = (F.TYPE_UINT32, F.TYPE_UINT64, F.TYPE_FIXED32, F.TYPE_FIXED64)
INTEGERS = SIGNED + UNSIGNED
FLOATS = (F.TYPE_FLOAT, F.TYPE_DOUBLE)
STRINGS = (F.TYPE_STRING, F.TYPE_BYTES)
KEYS = (*INTEGERS, F.TYPE_BOOL, F.TYPE_STRING)
SCALARS = (*KEYS, *FLOATS, *STRINGS)
TIMESTAMP = "google.protobuf.Timestamp"
DURATION = "google.protobuf.Duration"
ANY = "google.protobuf.Any"
FIELD_MASK = "google.protobuf.FieldMask"
KNOWN_FILES = [
    m.DESCRIPTOR
    for m in (any_pb2, duration_pb2, field_mask_pb2, struct_pb2, timestamp_pb2, wrappers_pb2)
]
DYNAMIC = ["google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.ListValue"]
WRAPPERS = [message.full_name for message in wrappers_pb2.DESCRIPTOR.message_types_by_name.values()]
KNOWN = [*[TIMESTAMP] * 8, *[DURATION, FIELD_MASK, ANY, ANY] * 2, *DYNAMIC, *WRAPPERS]
# With tags of one to five bytes.
NUMBERS = (*range(1, 20), 127, 2047, 2048, 300_000, 2**25, 2**29 - 1)
EXTENSIONS = range(1000, 1004)
DEFAULTS = {
    **dict.fromkeys(SIGNED, ("-7", "0", "2147483647")),
    **dict.fromkeys(UNSIGNED, ("7", "4294967295")),
    **dict.fromkeys(FLOATS, ("0.1", "-inf", "nan", "1e-07")),
    F.TYPE_UINT64: ("7", "18446744073709551615"),
    F.TYPE_BOOL: ("true", "false"),
    F.TYPE_STRING: ("", 'né "\\n'),
    F.TYPE_BYTES: ("a\\000\\377\\n",),
}


@dataclass
class Enum:
    name: str
    closed: bool
    values: list[str]
    starts_at_zero: bool


class FileMaker:
    """Adds to the enums and messages given, which are those of the file that it imports."""

    def __init__(self, random: Random, package: str, syntax: str, parent: "FileMaker | None"):
        self.random, self.syntax = random, syntax
        self.file = FileDescriptorProto(name=f"{package}.proto", package=package, syntax=syntax)
        self.file.dependency.extend(file.name for file in KNOWN_FILES)
        self.enums: list[Enum] = list(parent.enums) if parent else []
        self.messages: list[str] = list(parent.messages) if parent else []
        if parent:
            self.file.dependency.append(parent.file.name)
        if syntax == "editions":
            self.file.edition = EDITION_2023
            features = self.file.options.features
            features.field_presence = random.choice([FeatureSet.EXPLICIT, FeatureSet.IMPLICIT])
            features.enum_type = random.choice([FeatureSet.OPEN, FeatureSet.CLOSED])
            features.utf8_validation = random.choice([FeatureSet.VERIFY, FeatureSet.NONE])
            if self.chance(0.3):
                features.message_encoding = FeatureSet.DELIMITED
        for n in range(2):
            self.add_enum(f"E{n}")
        self.messages += [f"{package}.M{n}" for n in range(2)]
        for n in range(2):
            self.fill(self.file.message_type.add(name=f"M{n}"), f"{package}.M{n}", 12)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def add_enum(self, name: str) -> None:
        enum = self.file.enum_type.add(name=name)
        if self.syntax == "editions" and self.chance(0.5):
            enum.options.features.enum_type = self.random.choice(
                [FeatureSet.OPEN, FeatureSet.CLOSED]
            )
        feature = enum.options.features.enum_type or self.file.options.features.enum_type
        closed = self.syntax == "proto2" or feature == FeatureSet.CLOSED
        numbers = [0, *self.random.sample([1, 2, 3, 99, -1, 2**31 - 1, -(2**31)], 3)]
        if closed and self.chance(0.5):
            del numbers[0]
        for n, number in enumerate(numbers):
            enum.value.add(name=f"{name}_V{n}", number=number)
        names = [value.name for value in enum.value]
        self.enums.append(Enum(f"{self.file.package}.{name}", closed, names, numbers[0] == 0))

    def set_type(self, field: F, enums: list[Enum]) -> None:
        kind = self.random.random()
        if kind < 0.25:
            field.type, field.type_name = F.TYPE_MESSAGE, "." + self.random.choice(self.messages)
        elif kind < 0.37:
            field.type, field.type_name = F.TYPE_MESSAGE, "." + self.random.choice(KNOWN)
        elif kind < 0.5 and enums:
            field.type, field.type_name = F.TYPE_ENUM, "." + self.random.choice(enums).name
        else:
            field.type = self.random.choice(SCALARS)

    def usable_enums(self) -> list[Enum]:
        return [enum for enum in self.enums if not enum.closed or self.syntax != "proto3"]

    def make_map(self, field: F, message: DescriptorProto, full_name: str) -> None:
        entry = message.nested_type.add(name=field.name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        entry.field.add(name="key", number=1, label=F.LABEL_OPTIONAL, type=self.random.choice(KEYS))
        implicit = self.file.options.features.field_presence == FeatureSet.IMPLICIT
        enums = [e for e in self.usable_enums() if e.starts_at_zero and not (e.closed and implicit)]
        self.set_type(entry.field.add(name="value", number=2, label=F.LABEL_OPTIONAL), enums)
        field.label, field.type = F.LABEL_REPEATED, F.TYPE_MESSAGE
        field.type_name = f".{full_name}.{entry.name}"

    def make_group(self, field: F, message: DescriptorProto, full_name: str) -> None:
        group = message.nested_type.add(name=field.name.capitalize())
        field.type, field.type_name = F.TYPE_GROUP, f".{full_name}.{group.name}"
        self.fill(group, field.type_name[1:], 3)

    def make_repeated(self, field: F) -> None:
        field.label = F.LABEL_REPEATED
        if field.type in (*STRINGS, F.TYPE_MESSAGE, F.TYPE_GROUP) or self.chance(0.5):
            return
        if self.syntax == "editions":
            field.options.features.repeated_field_encoding = FeatureSet.EXPANDED
        else:
            field.options.packed = self.chance(0.5)

    def set_presence(self, field: F) -> None:
        """Of a singular field outside any oneof."""
        enum = next((enum for enum in self.enums if field.type_name == "." + enum.name), None)
        features, required = field.options.features, self.chance(0.03)
        if self.syntax == "proto3":
            field.proto3_optional = self.chance(0.3)
            return
        if self.syntax == "proto2":
            field.label = F.LABEL_REQUIRED if required else F.LABEL_OPTIONAL
        elif required:
            features.field_presence = FeatureSet.LEGACY_REQUIRED
        elif field.type == F.TYPE_MESSAGE:
            return
        elif (enum and enum.closed) or self.chance(0.4):
            features.field_presence = FeatureSet.EXPLICIT
        else:
            if self.chance(0.5):
                features.field_presence = FeatureSet.IMPLICIT
            return
        if self.chance(0.4) and (defaults := enum.values if enum else DEFAULTS.get(field.type)):
            field.default_value = self.random.choice(defaults)

    def set_features(self, field: F) -> None:
        if self.syntax == "editions" and field.type == F.TYPE_MESSAGE and self.chance(0.4):
            encodings = [FeatureSet.DELIMITED, FeatureSet.LENGTH_PREFIXED]
            field.options.features.message_encoding = self.random.choice(encodings)
        if self.syntax == "editions" and field.type == F.TYPE_STRING and self.chance(0.4):
            checks = [FeatureSet.VERIFY, FeatureSet.NONE]
            field.options.features.utf8_validation = self.random.choice(checks)

    def fill(self, message: DescriptorProto, full_name: str, n_fields: int) -> None:
        n_members = self.random.choice([0, 2, 3]) if n_fields > 3 else 0
        for n, number in enumerate(self.random.sample(NUMBERS, n_fields)):
            name = self.random.choice(["f{}", "snake_case_{}", "f{}_x"]).format(n)
            field = message.field.add(name=name, number=number, label=F.LABEL_OPTIONAL)
            if self.chance(0.1):
                field.json_name = f"JSON name {n}"
            if n >= n_members and self.chance(0.15):
                self.make_map(field, message, full_name)
                continue
            if self.syntax == "proto2" and n_fields > 3 and self.chance(0.12):
                self.make_group(field, message, full_name)
            else:
                self.set_type(field, self.usable_enums())
                self.set_features(field)
            if n < n_members:
                field.oneof_index = 0
            elif self.chance(0.4):
                self.make_repeated(field)
            else:
                self.set_presence(field)
        if n_members:
            message.oneof_decl.add(name="choice")
        for field in message.field:
            if field.proto3_optional:
                field.oneof_index = len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{field.name}")
        if self.syntax != "proto3" and n_fields > 3:
            self.extend(message, full_name)

    def extend(self, message: DescriptorProto, full_name: str) -> None:
        message.extension_range.add(start=EXTENSIONS.start, end=EXTENSIONS.stop)
        for number in self.random.sample(EXTENSIONS, 2):
            field = self.file.extension.add(
                name=f"x{len(self.file.extension)}", number=number, extendee="." + full_name
            )
            field.label = F.LABEL_OPTIONAL
            implicit = self.file.options.features.field_presence == FeatureSet.IMPLICIT
            self.set_type(field, [enum for enum in self.enums if not (enum.closed and implicit)])
            if self.chance(0.4):
                self.make_repeated(field)


def fields_of(message: Any) -> list[Any]:
    extensions = message.file.pool.FindAllExtensions(message)
    return [*message.fields, *sorted(extensions, key=lambda field: field.number)]


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def schemaless(root: Any) -> Any:
    """The message as a numbered path sees it: no oneofs, maps, defaults, enums or UTF-8 checks."""
    file = FileDescriptorProto(name="plain.proto", syntax="editions", edition=EDITION_2023)
    plain_types = {F.TYPE_ENUM: F.TYPE_INT32, F.TYPE_STRING: F.TYPE_BYTES}
    found = [root]
    for n, message in enumerate(found):
        plain = file.message_type.add(name=f"M{n}")
        for field in fields_of(message):
            twin = plain.field.add(name=f"f{field.number}", number=field.number)
            twin.label = F.LABEL_REPEATED if field.is_repeated else F.LABEL_OPTIONAL
            twin.type = plain_types.get(field.type, field.type)
            if field.message_type:
                found += [field.message_type] * (field.message_type not in found)
                twin.type, twin.type_name = F.TYPE_MESSAGE, f".M{found.index(field.message_type)}"
            if field.type == F.TYPE_GROUP:
                twin.options.features.message_encoding = FeatureSet.DELIMITED
    return descriptor_pool.DescriptorPool().Add(file).message_types_by_name["M0"]  # type: ignore


class Schema:
    """A file in the syntax given, which imports one in any syntax."""

    def __init__(self, random: Random, package: str, syntax: str) -> None:
        base = FileMaker(random, f"{package}.base", random.choice(SYNTAXES), None)
        known = [file.serialized_pb for file in KNOWN_FILES]
        files = [*map(FileDescriptorProto.FromString, known), base.file]
        files.append(FileMaker(random, package, syntax, base).file)
        self.files = FileDescriptorSet(file=files)
        pool = descriptor_pool.DescriptorPool()
        for file in files:
            pool.Add(file)
        self.root: Any = pool.FindMessageTypeByName(f"{package}.M0")
        self.plain_root = schemaless(self.root)
