"""Looks for cliffs: each operation at three sizes, and grouping at every number of groups."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from benchmark import Benchmark
from engines import Row, most_during, repeat
from measure import MIN_RUNS
from results import Result, compare, heading, median_cell, table_line
from table import Table, fresh
from workload import Query, grouping

SHARES = (100, 10, 1)  # of ROWS
LIMIT = 100  # rows of a result
ROW_BYTES, GROUP_BYTES = 5, 24  # of a key and a value; of a key, a count and a sum
CLIFF = 2  # times the job's own growth
SMALL_WORK_BYTES = 4e6  # growth below this is no cliff
WARM_UP = 1000, 0.05  # runs and seconds, at most
SECONDS = 0.1
LONG_MS = 2000  # a warm-up that takes longer is the only timed run


@dataclass
class Step(Result):
    size: int = 0  # rows or groups
    job: int = 0  # its time may grow as this does
    pg_gpu: list[float] = field(default_factory=list)
    kernel: list[float] = field(default_factory=list)
    work_bytes: int = 0
    cliffs: list[str] = field(default_factory=list)

    def find_cliffs(self, last: "Step") -> None:
        def growth(now: list[float], before: list[float]) -> float:
            return statistics.median(now) / max(statistics.median(before), 0.001)

        job = self.job / last.job
        excess = {
            "time": growth(self.pg_gpu, last.pg_gpu) / job,
            "kernels": growth(self.kernel, last.kernel) / job,
            "memory": self.work_bytes
            / max(last.work_bytes, SMALL_WORK_BYTES)
            * last.size
            / self.size,
        }
        self.cliffs = [name for name, times in excess.items() if times > CLIFF]

    def line(self) -> str:
        times = median_cell(self.pg_gpu), median_cell(self.kernel)
        cliffs = f"; CLIFF in {' and '.join(self.cliffs)}" if self.cliffs else ""
        cells = f"{self.size:,}", *times, f"{self.work_bytes / 1e6:,.1f}"
        return table_line(self.name, *cells, note=self.note() + cliffs)


@dataclass(frozen=True)
class Case:
    query: Query
    size: int
    job: int
    expected: Callable[[list[Row]], str]  # DuckDB's query for the same rows as these


def shuffle(rows: int) -> str:
    """Distinct integers below about this many: cubing permutes the residues of such a prime."""
    prime = next(
        n
        for n in count(max(rows, 11))
        if n % 3 == 2 and all(n % d for d in range(2, math.isqrt(n) + 1))
    )
    root = f"(i * {int(0.618 * prime)} % {prime})"
    return f"({root} * {root} % {prime} * {root} % {prime})::int"


def table(rows: int) -> Table:
    # Zipf's law gives each octave of ranks the same share of the rows.
    octave = f"(1 << (h0 % {(rows - 1).bit_length() or 1}))"
    cities = ", ".join(f"bytes_field(2, bytes_field(1, 'city{n}'))" for n in range(10))
    columns = {
        "even": shuffle(rows),
        "zipf": f"{octave} - 1 + {fresh('h1')} % {octave}",
        "few": "h2 % 100",
        "v": "h3 % 100",
        "url": f"'https://example.com/' || {fresh('h4')}::text",
        # Field 3 is a fixed32, which makes the messages distinct.
        "payload": f"(ARRAY[{cities}])[1 + h2 % 100 % 10] || int_field(12, h3 % 100)"
        " || varint(3 * 8 + 5) || int4send(i::int)",
    }
    return Table(f"sweep_{rows}", rows, columns, repeats=True, partitioned=True)


def operations(swept: Table) -> Iterator[Case]:
    name = swept.name

    def case(query: Query, same: str = "") -> Case:
        return Case(query, swept.rows, swept.rows, lambda _: same or query.sql)

    ordered = f'SELECT url FROM {name} ORDER BY url COLLATE "C"'
    top = f"{ordered} LIMIT {LIMIT}"
    matches = f"SELECT count(*) FROM {name} WHERE reverse(url) LIKE '12%'"
    # OFFSET 0 keeps the outer query's limit or filter from the engine.
    sort = f"SELECT url FROM ({ordered} OFFSET 0) q LIMIT {LIMIT}"
    rare = f"s < '{'0' * (len(str(swept.rows)) - 3)}1' COLLATE \"C\""
    reverse = f"SELECT s FROM (SELECT reverse(url) FROM {name} OFFSET 0) q(s) WHERE {rare}"
    getters = ["gpu.pb_text(payload, '2.1:string')"], "sum(gpu.pb_bigint(payload, '12:int64'))"

    yield case(grouping("group", ["few"], "sum(v)", name))
    yield case(Query("like", name, "GpuAgg", matches))
    yield case(Query("top", name, "GpuSort", top))
    yield case(Query("sort", name, "GpuSort", sort), top)
    yield case(Query("reverse", name, "GpuScan", reverse, keys=1), reverse.replace(" OFFSET 0", ""))
    yield case(
        grouping("protobuf", *getters, name),
        grouping("", ["'city' || few % 10"], "sum(v)", name).sql,
    )


def group_counts(rows: int) -> list[int]:
    steps = (digit * 10**power for power in range(10) for digit in (1, 3))
    return [*(groups for groups in steps if groups < rows), rows]


def groups_case(swept: Table, column: str, groups: int) -> Case:
    """The engine makes every group, and returns any few."""
    key, sums = f"{column} % {groups}", "count(*), sum(v)"

    def expected(actual: list[Row]) -> str:
        chosen = f"{key} IN ({', '.join(str(row[0]) for row in actual)})"
        source = swept.name + f" WHERE {chosen}" * (len(actual) == LIMIT)
        return grouping("", [key], sums, source).sql

    query = grouping(column, [key], sums, swept.name)
    query = replace(query, sql=f"{query.sql} LIMIT {LIMIT}")
    return Case(query, groups, ROW_BYTES * swept.rows + GROUP_BYTES * groups, expected)


def take_step(benchmark: Benchmark, case: Case, step: Step) -> None:
    query, offloaded = case.query, benchmark.offloaded

    def run() -> float:
        return offloaded.time(query, 0)

    def memory() -> int:
        return int(benchmark.postgres.value("SELECT memory_used FROM gpu.devices"))

    idle = memory()
    most = most_during(lambda: step.pg_gpu.extend(repeat(run, *WARM_UP)), memory, 0.0002)
    step.work_bytes = max(0, most - idle)
    if quick := step.pg_gpu[0] < LONG_MS:
        step.pg_gpu = repeat(run, benchmark.options.runs, SECONDS, MIN_RUNS)
    actual = offloaded.last_result()
    step.kernel = [offloaded.gpu_node(query)["Kernel Time"] for _ in range(3 if quick else 1)]
    compare(query, actual, benchmark.duckdb.rows(case.expected(actual)))
    step.checked_against = "duckdb"


def sweep(benchmark: Benchmark, section: str, cases: Iterable[Case]) -> None:
    last = None
    for case in cases:
        step = Step(case.query.name, size=case.size, job=case.job)
        with step.recording_failure():
            take_step(benchmark, case, step)
            if last and not last.error:
                step.find_cliffs(last)
        benchmark.add(section, step)
        last = step


def measure(benchmark: Benchmark) -> None:
    rows = benchmark.options.rows
    tables = [table(size) for size in sorted({max(1, rows // share) for share in SHARES})]
    benchmark.start_afresh()
    without_messages = [
        replace(t, columns={name: sql for name, sql in t.columns.items() if name != "payload"})
        for t in tables
    ]
    benchmark.generate(tables, without_messages)
    benchmark.cache_all(tables)
    heading("groups", "groups", "pg_gpu", "kernels", "work MB")
    for column in ("even", "zipf"):
        sweep(benchmark, "groups", (groups_case(tables[-1], column, n) for n in group_counts(rows)))
    heading("sizes", "rows", "pg_gpu", "kernels", "work MB")
    for cases in zip(*map(operations, tables), strict=True):
        sweep(benchmark, "sizes", cases)
