"""Times queries with pg_gpu, beside parallel PostgreSQL and DuckDB. Start it with "make bench"."""

import argparse
import gc
import json
import math
import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import psycopg
import workload
from engines import CORES, DuckDB, NotOffloaded, Postgres, Row, elapsed_ms, in_parallel, repeat
from workload import GROUPS, KERNELS, QUERIES, Kernel, Query, Table

PEERS = ("postgres", "duckdb")
KERNEL_RUNS = 3
MIN_RUNS = 5
WARM_UP = 20, 0.1  # runs and seconds, at most
START = time.monotonic()


@dataclass
class Measurement:
    """Times are in milliseconds, one for each run."""

    query: str
    sql: str
    rows: int = 0
    pg_gpu: list[float] = field(default_factory=list)
    kernel: float | None = None
    postgres: list[float] = field(default_factory=list)
    postgres_exceeded: float | None = None
    duckdb: list[float] = field(default_factory=list)
    checked_against: str | None = None
    error: str | None = None

    def line(self) -> str:
        def cell(times: list[float]) -> str:
            return f"{statistics.median(times):,.2f}" if times else "-"

        postgres = f"over {self.postgres_exceeded:,.0f}" if self.postgres_exceeded else None
        return table_line(
            self.query,
            f"{self.rows:,}",
            cell(self.pg_gpu),
            cell([] if self.kernel is None else [self.kernel]),
            postgres or cell(self.postgres),
            cell(self.duckdb),
            note=f"FAILED: {self.error}" if self.error else f"same as {self.checked_against}",
        )


@dataclass
class KernelMeasurement:
    kernel: str
    sql: str
    rows: int = 0
    times: list[float] = field(default_factory=list)
    bytes_moved: int = 0  # of strings, read plus written
    checked_against: str | None = None
    error: str | None = None

    def line(self) -> str:
        ms = statistics.median(self.times or [0])
        rate = f"{self.bytes_moved / ms / 1e6:,.1f}" if self.bytes_moved and ms else "-"
        note = f"FAILED: {self.error}" if self.error else f"same as {self.checked_against}"
        return table_line(self.kernel, f"{self.rows:,}", f"{ms:,.3f}", rate, note=note)


def table_line(name: str, *cells: str, note: str) -> str:
    return f"{name:18}{''.join(f'{cell:>13}' for cell in cells)}  {note}"


def progress(message: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {message}")


def same_value(a: Any, b: Any) -> bool:
    """Floats may differ by rounding, and DuckDB averages integers as floats."""
    if a is not None and b is not None and float in (type(a), type(b)):
        return math.isclose(a, b, rel_tol=1e-9)
    return bool(a == b)


def difference(query: Query, actual: list[Row], expected: list[Row]) -> str | None:
    if actual == expected:
        return None
    if len(actual) != len(expected):
        return f"{len(actual)} rows, expected {len(expected)}"
    if query.keys:
        by_key = {row[: query.keys]: row for row in actual}
        actual = [by_key.get(row[: query.keys], ()) for row in expected]
    for a, b in zip(actual, expected, strict=True):
        if a != b and not (a and all(map(same_value, a, b))):
            return f"{a or 'no row'}, expected {b}"[:300]
    return None


class Benchmark:
    def __init__(self, options: argparse.Namespace, tables: list[Table]) -> None:
        self.options = options
        self.offloaded, self.postgres = Postgres("require"), Postgres("off")
        progress("generating " + ", ".join(f"{t.name} ({t.rows:,} rows)" for t in tables))
        self.postgres.create(tables)

        progress("vacuuming, and generating the peers' tables")
        with ThreadPoolExecutor() as pool:
            vacuum = pool.submit(in_parallel, [f"VACUUM (ANALYZE) {t.name}" for t in tables])
            self.duckdb = DuckDB(tables if "duckdb" in options.peers else [])
            progress("generated the peers' tables")
            vacuum.result()
        progress("vacuumed")
        self.tables = [self.cache(table) for table in tables]
        self.devices = self.postgres.records("SELECT * FROM gpu.devices")

    def cache(self, table: Table) -> dict[str, Any]:
        seconds = elapsed_ms(lambda: self.postgres.rows(f"SELECT gpu.cache('{table.name}')")) / 1000
        [state] = self.postgres.records(
            "SELECT relation, state, rows, bytes, pg_table_size(relation) AS heap_bytes"
            f" FROM gpu.cached_tables WHERE relation = '{table.name}'::regclass"
        )
        progress(
            f"cached {table.name} in {seconds:.2f} s ({state['state']}):"
            f" {state['heap_bytes'] / 1e6:,.0f} MB of heap, {state['bytes'] / 1e6:,.0f} MB cached"
        )
        return state | {"load_seconds": seconds}

    def measure(self, query: Query) -> Measurement:
        result = Measurement(query.name, query.sql)
        options = self.options

        def run() -> float:
            return self.offloaded.time(query, result.rows)

        try:
            if query.many_strings:
                result.rows = self.offloaded.gpu_nodes(query, 1)[0]["Actual Rows"]
            else:
                actual = self.offloaded.rows(query.sql)
                result.rows = len(actual)
            repeat(run, *WARM_UP)
            result.pg_gpu = repeat(run, options.runs, options.seconds, MIN_RUNS)
            nodes = self.offloaded.gpu_nodes(query, KERNEL_RUNS)
            result.kernel = statistics.median(node["Kernel Time"] for node in nodes)
        except (NotOffloaded, psycopg.Error) as error:
            result.error = str(error)
            return result

        limits = options.peer_runs, options.peer_seconds
        if "postgres" in options.peers:
            try:
                with self.postgres.timeout(options.timeout):
                    result.postgres = repeat(
                        lambda: self.postgres.time(query, result.rows), *limits
                    )
            except psycopg.errors.QueryCanceled:
                result.postgres_exceeded = 1000 * options.timeout
        if query.table in self.duckdb.tables:
            result.duckdb = repeat(lambda: self.duckdb.time(query), *limits)
        if query.many_strings:
            result.checked_against, result.error = self.check_digest(query)
            return result
        if query.table in self.duckdb.tables:
            result.checked_against, expected = "duckdb", self.duckdb.last_result()
        else:
            result.checked_against, expected = "postgres", self.postgres.rows(query.sql)
        result.error = difference(query, actual, expected)
        return result

    def check_digest(self, query: Query) -> tuple[str, str | None]:
        """The peer, and what is wrong. An ordered query's check may run beside others."""
        digest = Postgres.digest if query.node == "GpuSort" else Postgres.unordered_digest
        in_duckdb = query.node == "GpuSort" and query.table in self.duckdb.tables
        peer = "duckdb" if in_duckdb else "postgres"
        with ThreadPoolExecutor() as pool:
            actual = pool.submit(digest, self.offloaded, query)
            expected = self.duckdb.digest(query) if in_duckdb else digest(self.postgres, query)
        try:
            return peer, None if actual.result() == expected else "the digests of the rows differ"
        except (subprocess.CalledProcessError, psycopg.Error) as error:
            return peer, str(error)

    def time_kernel(self, kernel: Kernel) -> KernelMeasurement:
        query = kernel.query
        result = KernelMeasurement(kernel.name, query.sql)
        try:
            nodes = self.offloaded.gpu_nodes(query, MIN_RUNS)
            if kernel.output:
                [(size,)] = self.offloaded.rows(
                    f"SELECT sum(octet_length(s)) FROM {query.table} t(s)"
                )
                result.bytes_moved = 2 * (size or 0)
        except (NotOffloaded, psycopg.Error) as error:
            result.error = str(error)
            return result
        result.rows = nodes[0]["Actual Rows"]
        for node in nodes:
            output = node["Output Kernel Time"]
            result.times.append(output if kernel.output else node["Kernel Time"] - output)
        return result

    def measure_kernels(self, kernels: list[Kernel]) -> list[KernelMeasurement]:
        """Times them one by one, and then checks them together."""
        results = [self.time_kernel(kernel) for kernel in kernels]
        with ThreadPoolExecutor(max(1, CORES // 2)) as pool:
            checks = pool.map(self.check_digest, [kernel.query for kernel in kernels])
        for result, (peer, error) in zip(results, checks, strict=True):
            result.checked_against, result.error = peer, result.error or error
        return results


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def row_count(text: str) -> int:
    match = re.fullmatch(r"(\d+)([km]?)", re.sub("[,_]", "", text.lower()))
    rows = int(match[1]) * {"": 1, "k": 10**3, "m": 10**6}[match[2]] if match else 0
    if not 10 <= rows <= workload.MAX_ROWS:
        raise argparse.ArgumentTypeError(f"must be from 10 to {workload.MAX_ROWS}, as 5000 or 10M")
    return rows


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--rows", type=row_count, default="10M", help="of x; lineitem has 60%%, u and m 10%%")
    names = [*QUERIES, *KERNELS]
    add("--queries", nargs="+", choices=[*names, *GROUPS], default=names, help="what to time")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="what to time it beside")
    add("--runs", type=positive, default=21, help="timed runs of pg_gpu, at most")
    add(
        "--seconds",
        type=float,
        default=0.5,
        help=f"after which it stops, at {MIN_RUNS} runs or more",
    )
    add("--peer-runs", type=positive, default=5, help="timed runs of a peer, at most")
    add("--peer-seconds", type=float, default=2, help="a peer repeats no query after this long")
    add("--timeout", type=positive, default=10, help="seconds for one run of PostgreSQL")
    add("--outlier", action="store_true", help="make one URL 50 kB long")
    add("--json", type=Path, default="build/bench.json", help="where to write the results")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if "PG_GPU_SANDBOX" not in os.environ:
        sys.exit('start this through "make bench"')
    options.json.parent.mkdir(parents=True, exist_ok=True)
    gc.disable()  # it would walk millions of result rows again and again, and inside timed runs

    names = dict.fromkeys(name for given in options.queries for name in GROUPS.get(given, [given]))
    queries = [QUERIES[name] for name in names if name in QUERIES]
    kernels = [KERNELS[name] for name in names if name in KERNELS]
    every_query = queries + [kernel.query for kernel in kernels]
    benchmark = Benchmark(options, workload.tables(options.rows, options.outlier, every_query))
    report: dict[str, Any] = {
        "options": vars(options),
        "cores": CORES,
        "postgres": benchmark.postgres.rows("SHOW server_version")[0][0],
        "duckdb": duckdb.__version__,
        "devices": benchmark.devices,
        "tables": benchmark.tables,
        "queries": [],
        "kernels": [],
    }

    def record(section: str, measurement: Measurement | KernelMeasurement) -> None:
        print(measurement.line())
        report[section].append(asdict(measurement))
        options.json.write_text(json.dumps(report, indent=2, default=str) + "\n")

    for device in benchmark.devices:
        print(f"\n{device['kind']}: {device['name']}, {device['memory_used'] / 1e6:,.0f} MB in use")
    print(f"{CORES} cores, PostgreSQL {report['postgres']}, DuckDB {report['duckdb']}; median ms\n")
    if queries:
        print(
            table_line("query", "rows", "pg_gpu", "kernel", "PostgreSQL", "DuckDB", note="result")
        )
    for query in queries:
        record("queries", benchmark.measure(query))
    if kernels:
        print("\n" + table_line("kernels alone", "rows", "ms", "GB/s", note="result"))
    for measurement in benchmark.measure_kernels(kernels):
        record("kernels", measurement)
    progress(f"wrote {options.json}")
    return int(any(query["error"] for query in report["queries"] + report["kernels"]))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
