"""One schema's messages and probes, through the plain functions and through a cached table."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

from descriptors import SYNTAXES, Schema
from google.protobuf.empty_pb2 import Empty
from probes import Probe, Prober
from reference import Fault, Outcome, Unknown, contrast, parse, same
from session import Session
from wire import Record, Writer, confluent_frame, joined

LOGS = Path(__file__).resolve().parents[2] / "tmp_check"
MESSAGES = 40
PROBES = 60
SHAPES = ("shuffled",) * 4 + ("canonical", "split", "cut", "cut inside", "flipped")


class Difference(Exception):
    """Its arguments are what is wrong, and a query that shows it."""


@dataclass
class View:
    """A message as upb reads it under one schema."""

    message: Any  # without the outermost fields that do not parse; None if nothing can be said
    damaged: set[int]  # their numbers
    broken: bool = False  # the outermost message's own structure is

    @staticmethod
    def of(descriptor: Any, records: list[Record]) -> "View":
        data = joined(records)
        if (message := parse(descriptor, data)) is not None:
            return View(message, set())
        if parse(Empty.DESCRIPTOR, data) is None:
            return View(None, set(), broken=True)
        bad = [record for record in records if parse(descriptor, record.data) is None]
        if any(record.number == 0 for record in bad):
            return View(None, set())
        good = [record for record in records if record not in bad]
        return View(parse(descriptor, joined(good)), {record.number for record in bad})

    def expected(self, probe: Probe) -> Any:
        numbers = probe.outer_numbers()
        if self.broken or (numbers is None and (self.message is None or self.damaged)):
            return False if probe.getter == "is_valid" else Outcome.FAULT
        if self.message is None or self.damaged & (numbers or set()):
            return Outcome.UNKNOWN
        try:
            return probe.expected(self.message)
        except Fault:
            return Outcome.FAULT
        except Unknown:
            return Outcome.UNKNOWN


def agrees(probe: Probe, actual: Any, expected: Any) -> bool:
    if isinstance(expected, Outcome):
        return expected is Outcome.UNKNOWN or actual is None
    if probe.ordered or not (isinstance(actual, list) and isinstance(expected, list)):
        return same(actual, expected, probe.single)
    rest = list(actual)
    for element in expected:
        match = next((n for n, a in enumerate(rest) if same(a, element, probe.single)), None)
        if match is None:
            return False
        del rest[match]
    return not rest


class Trial:
    def __init__(self, session: Session, seed: int, number: int) -> None:
        self.session, self.name = session, f"{seed}_{number}"
        self.random = Random(self.name)
        self.schema = Schema(self.random, f"p{number}", SYNTAXES[number % len(SYNTAXES)])
        self.tally: Counter[str] = Counter()
        self.data: list[bytes] = []
        self.views: dict[bool, list[View]] = {True: [], False: []}  # by name, and by number
        for _ in range(MESSAGES):
            self.add_message(self.random.choice(SHAPES))
        self.prober = Prober(self.random, self.schema)
        self.probes = self.prober.probes(PROBES)

    def add_message(self, shape: str) -> None:
        writer, root = Writer(self.random), self.schema.root
        records = writer.cut_inside(root) if shape == "cut inside" else writer.message(root)
        data = joined(records)
        if shape == "split":  # two messages end to end are one
            records += writer.message(root)
        elif shape == "cut":
            records = [Record(0, writer.cut(data))]
        elif shape == "canonical" and (message := parse(root, data)) is not None:
            records = [Record(0, message.SerializePartialToString(deterministic=True))]
        elif shape == "flipped" and data:
            at, bit = self.random.randrange(len(data)), 1 << self.random.randrange(8)
            records = [Record(0, data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :])]
        self.data.append(joined(records))
        self.views[True].append(View.of(root, records))
        # A flip may turn a message into a group, and a numbered path takes either.
        plain = View.of(self.schema.plain_root, records)
        self.views[False].append(View(None, set(), plain.broken) if shape == "flipped" else plain)

    def setup(self) -> str:
        rows = ",\n".join(
            f"({n}, '\\x{data.hex()}', '\\x{confluent_frame(n).hex()}{data.hex()}')"
            for n, data in enumerate(self.data)
        )
        return (
            f"SELECT gpu.pb_register('\\x{self.schema.files.SerializeToString().hex()}');\n"
            "SET timezone = 'UTC'; DROP TABLE IF EXISTS t;\n"
            "CREATE TABLE t (id int, msg bytea, framed bytea);\n"
            f"INSERT INTO t VALUES {rows};\nSELECT gpu.cache('t')"
        )

    def answer(self, offload: str, query: str) -> list[list[Any]] | str:
        """The rows, or the error."""
        result = json.loads(
            self.session.answer(offload, query), parse_float=Decimal, parse_int=Decimal
        )
        return result if isinstance(result, str) else [list(row.values()) for row in result]

    def rows(self, offload: str, query: str) -> list[list[Any]]:
        if isinstance(result := self.answer(offload, query), str):
            raise Difference(f"with offload {offload}: {result}", query)
        return result

    def check_plain(self, probe: Probe) -> None:
        expected = [view.expected(probe) for view in self.views[probe.named]]
        query = f"SELECT {probe.sql()} FROM t"
        actual = [value for [value] in self.rows("off", f"{query} ORDER BY id")]
        for n, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
            if not agrees(probe, got, wanted):
                raise Difference(
                    f"the result{contrast(got, wanted, probe.single)}", f"{query} WHERE id = {n}"
                )
            kind = wanted.name.lower() if isinstance(wanted, Outcome) else "value"
            self.tally["null" if wanted is None else kind] += 1
        self.tally[probe.function] += 1

        strict = f"SELECT {probe.sql('error')} FROM t"
        sound = [n for n, wanted in enumerate(expected) if not isinstance(wanted, Outcome)]
        query = f"{strict} WHERE id = ANY (ARRAY{sound}::int[]) ORDER BY id"
        if self.rows("off", query) != [[actual[n]] for n in sound]:
            raise Difference("on_error changes the value of a sound message", query)
        if faulty := [n for n, wanted in enumerate(expected) if wanted is Outcome.FAULT]:
            query = f"{strict} WHERE id = {self.random.choice(faulty)}"
            off, force = self.answer("off", query), self.answer("force", query)
            if not isinstance(off, str) or not off.startswith("22") or force != off:
                raise Difference(f"{off!s:.300} and {force!s:.300}, expected one error", query)

    def check_offloaded(self, probes: list[Probe], query: str, node: str = "GpuAgg") -> None:
        """The plain functions have been checked, so the engine is compared with them."""
        off, force = (Counter(map(repr, self.rows(how, query))) for how in ("off", "force"))
        if off != force:
            got, wanted = list(force - off), list(off - force)
            raise Difference(f"offloaded, {got!s:.900},\n  expected {wanted!s:.900}", query)
        plan = self.session.plan(query)
        if plan.get("Custom Plan Provider") != node or not plan.get("Cached Pages"):
            raise Difference(f"not run whole by {node} from the cache: {plan!s:.600}", query)
        self.tally.update(f"{probe.function} offloaded" for probe in probes)

    def check_keys(self, probes: list[Probe]) -> None:
        """As keys, they cannot be left to the backend. Together, they share a walk."""
        columns = "".join(f", {probe.sql()} AS c{n}" for n, probe in enumerate(probes))
        keys = ", ".join(str(n + 1) for n in range(len(probes) + 1))
        self.check_offloaded(probes, f"SELECT id{columns}, count(*) FROM t GROUP BY {keys}")

    def check_array(self, probe: Probe) -> None:
        self.check_offloaded([], f"SELECT id, {probe.sql()} FROM t", "GpuScan")
        inner = self.prober.of_element(probe)
        source = f"t, unnest({probe.sql()}) WITH ORDINALITY u(e, n)"
        query = f"SELECT id, n, {inner.sql() if inner else 'e'} FROM {source} GROUP BY 1, 2, 3"
        self.check_offloaded([probe], query)
        self.tally["element getter offloaded"] += bool(inner)

    def report(self, difference: Difference) -> None:
        problem, query = difference.args
        script = LOGS / f"protobuf_{self.name}_{self.tally['different']}.sql"
        LOGS.mkdir(exist_ok=True)
        script.write_text(
            f"/*\n{self.schema.files.file[-2]}\n{self.schema.files.file[-1]}*/\n"
            f"CREATE EXTENSION IF NOT EXISTS pg_gpu;\n{self.setup()};\n"
            + "".join(f"SET pg_gpu.offload = {how};\n{query};\n" for how in ("off", "force")),
            encoding="utf-8",
        )
        print(f"{query}\n  {problem}\n  see {script}", flush=True)
        self.tally["different"] += 1

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Difference as difference:
            self.report(difference)

    def run(self) -> Counter[str]:
        self.session.run(self.setup())
        keys: list[Probe] = []
        for probe in self.probes:
            with self.reporting():
                self.check_plain(probe)
                if probe.runs_on_engine and probe.is_array:
                    self.check_array(probe)
                elif probe.runs_on_engine:
                    keys.append(probe)
        while keys:
            count = self.random.choice([1, 2, 4, 6])
            with self.reporting():
                self.check_keys(keys[:count])
            del keys[:count]
        # Or an Any of a later trial could name a type that upb does not have.
        for file in self.schema.files.file[:-3:-1]:
            self.session.run(f"SELECT gpu.pb_unregister('{file.name}')")
        return self.tally
