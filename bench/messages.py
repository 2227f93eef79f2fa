"""The benchmark's protobuf messages: their schema, tables and queries, and upb's time for them."""

import json
import statistics
from dataclasses import replace
from random import Random
from typing import Any

from engines import Postgres, elapsed_ms, repeat
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from table import Table, fresh
from workload import Kernel, Query, grouping

UPB_SAMPLE = 200_000  # messages
UPB_BATCH = 500  # messages to a call, so that Python costs nothing and the arena stays in cache


def is_string(filler: int) -> bool:
    return filler % 3 == 2


def schema() -> FileDescriptorProto:
    def one(number: int, name: str, kind: Any) -> Field:
        return Field(number=number, name=name, type=kind, label=Field.LABEL_OPTIONAL)

    def nested(number: int, name: str, message: str, label: Any = Field.LABEL_REPEATED) -> Field:
        kind, full_name = Field.TYPE_MESSAGE, f".bench.{message}"
        return Field(number=number, name=name, type=kind, type_name=full_name, label=label)

    types = {
        "Customer": [one(1, "city", Field.TYPE_STRING), one(2, "id", Field.TYPE_INT32)],
        "Item": [one(1, "sku", Field.TYPE_STRING), one(2, "qty", Field.TYPE_INT32)],
        "Event": [
            one(1, "id", Field.TYPE_INT64),
            nested(2, "customer", "Customer", Field.LABEL_OPTIONAL),
            one(12, "amount", Field.TYPE_INT64),
            nested(20, "items", "Item"),
            *(
                one(n, f"f{n}", Field.TYPE_STRING if is_string(n) else Field.TYPE_INT32)
                for n in (*range(3, 12), *range(13, 20))
            ),
        ],
        "Batch": [nested(1, "events", "Event")],
    }
    file = FileDescriptorProto(name="bench.proto", package="bench")
    for name, fields in types.items():
        file.message_type.add(name=name, field=fields)
    return file


def register(postgres: Postgres) -> None:
    descriptor_set = FileDescriptorSet(file=[schema()]).SerializeToString()
    postgres.connection.execute("SELECT gpu.pb_register(%s)", [descriptor_set])


def message_class(name: str) -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"bench.{name}"))


def one_of(variants: list[dict[str, Any]]) -> tuple[str, str]:
    """SQL for a row's choice among these sets of fields: encoded by upb, and as JSON's members."""
    event = message_class("Event")
    encoded = (f"'\\x{event(**fields).SerializeToString().hex()}'" for fields in variants)
    printed = (f"'{json.dumps(fields)[1:-1]}'" for fields in variants)
    choice = f"[1 + h0 % {len(variants)}]"
    return (
        f"(ARRAY[{', '.join(encoded)}]::bytea[]){choice}",
        f"(ARRAY[{', '.join(printed)}]){choice}",
    )


def tables(rows: int) -> list[Table]:
    """20 fields in about 200 bytes, and the same as jsonb but for the id, which no query reads."""
    random = Random(1)

    def integer(number: int, name: str, sql: str) -> tuple[str, str]:
        return f"int_field({number}, {sql})", f"""'"{name}":' || ({sql})::text"""

    def filler(numbers: range) -> dict[str, Any]:
        return {
            f"f{n}": "x" * random.randint(12, 32)
            if is_string(n)
            else random.getrandbits(random.randint(1, 21))
            for n in numbers
        }

    def items(count: int) -> list[dict[str, Any]]:
        return [
            {"sku": f"sku{random.randrange(100)}", "qty": random.randint(1, 20)}
            for _ in range(count)
        ]

    encoded, printed = zip(
        integer(1, "id", "h0 % 2000000"),
        one_of([{"customer": {"city": f"city{n}", "id": 997 * n}} for n in range(100)]),
        one_of([filler(range(3, 12)) for _ in range(13)]),
        integer(12, "amount", "h0 % 10007"),
        one_of([filler(range(13, 20)) for _ in range(11)]),
        one_of([{"items": items(1 + n % 3)} for n in range(101)]),
        strict=True,
    )
    view = "SELECT gpu.pb_create_view('m_view', 'm', 'payload', 'bench.Event')"
    payload = " || ".join([f"int_field(1, {fresh('h0')} % 2000000)", *encoded[1:]])
    document = f"('{{' || concat_ws(',', {', '.join(printed)}) || '}}')::jsonb"
    return [
        Table("m", rows, {"payload": payload}, repeats=True, in_duckdb=False, view=view),
        Table(
            "m_jsonb",
            rows,
            {"doc": document},
            repeats=True,
            in_duckdb=False,
            cached=False,
            seed="m",
        ),
    ]


def upb_rate(postgres: Postgres) -> float:
    """Bytes a millisecond at which one core parses whole messages of m, and reads nothing."""
    batch = message_class("Batch")
    rows = postgres.rows(f"SELECT bytes_field(1, payload) FROM m LIMIT {UPB_SAMPLE}")
    batches = [
        b"".join(row[0] for row in rows[n : n + UPB_BATCH]) for n in range(0, len(rows), UPB_BATCH)
    ]

    def parse() -> None:
        for data in batches:
            batch.FromString(data)

    return sum(map(len, batches)) / statistics.median(repeat(lambda: elapsed_ms(parse), 5, 1))


def query(name: str, key: str, aggregates: str, source: str, as_jsonb: Query) -> Query:
    return replace(grouping(name, [key], aggregates, source), table="m", over_jsonb=as_jsonb.sql)


def jsonb(key: str, aggregates: str, source: str = "m_jsonb") -> Query:
    return grouping("", [key], aggregates, source)


AMOUNT = "sum(gpu.pb_bigint(payload, 'bench.Event:amount'))"
SUMMED = ("f3", "f4", "f6", "f7", "f10", "amount", "f13", "f16", "f19")
BYTES = "SELECT sum(octet_length(payload)) FROM m"

QUERIES = {
    q.name: q
    for q in (
        query(
            "pb-group",
            "gpu.pb_text(payload, 'bench.Event:customer.city')",
            AMOUNT,
            "m",
            jsonb("doc->'customer'->>'city'", "sum((doc->>'amount')::bigint)"),
        ),
        query(
            "pb-view",
            "f5",
            ", ".join(f"sum({name})" for name in SUMMED),
            "m_view",
            jsonb("doc->>'f5'", ", ".join(f"sum((doc->>'{name}')::bigint)" for name in SUMMED)),
        ),
        query(
            "pb-unnest",
            "gpu.pb_text(item, 'bench.Item:sku')",
            "sum(gpu.pb_bigint(item, 'bench.Item:qty'))",
            "m, unnest(gpu.pb_bytes_array(payload, 'bench.Event:items[*]')) item",
            jsonb(
                "item->>'sku'",
                "sum((item->>'qty')::bigint)",
                "m_jsonb, jsonb_array_elements(doc->'items') item",
            ),
        ),
    )
}

ONE_FIELD = Query("pb-field", "m", "GpuAgg", f"SELECT {AMOUNT} FROM m")
KERNELS = {ONE_FIELD.name: Kernel(ONE_FIELD.name, ONE_FIELD, output=False, bytes_moved=BYTES)}
