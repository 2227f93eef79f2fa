"""Makes and caches the tables, and times queries and kernels on them."""

import argparse
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import messages
import psycopg
from engines import (
    CORES,
    LARGE_RESULT,
    DuckDB,
    Postgres,
    Row,
    elapsed_ms,
    in_parallel,
    progress,
    repeat,
)
from results import KernelResult, QueryResult, Result, WrongResult, compare
from workload import Kernel, Query, Table

KERNEL_RUNS = 3
MIN_RUNS = 5
WARM_UP = 20, 0.1  # runs and seconds, at most


def vacuum(tables: list[Table]) -> None:
    in_parallel([f"VACUUM (ANALYZE) {table.name}" for table in tables])


def private_bytes(pid: int) -> int:
    """All that the process has mapped privately for data, touched or not."""
    with suppress(OSError):  # it has ended
        if size := re.search(r"VmData:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return 1024 * int(size[1])
    return 0


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.loads: dict[str, dict[str, Any]] = {}
        self.failures: list[Result] = []
        self.duckdb: DuckDB | None = None
        self.connect()
        self.postgres.connection.execute("CREATE EXTENSION pg_gpu")
        self.postgres.connection.execute(Path(__file__).with_name("protobuf.sql").read_text())

    def connect(self) -> None:
        self.offloaded, self.postgres = Postgres("require"), Postgres("off")

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """If it fails, so will just the rows that need it."""
        result = Result(name)
        with result.recording_failure():
            yield
        if result.error:
            progress(f"{name} {result.note()}")
            self.failures.append(result)

    def prepare(self, wanted: list[Table], in_duckdb: list[Table]) -> None:
        if any(table.name == "m" for table in wanted):
            with self.step("registering the schema"):
                messages.register(self.postgres)
        tables = []
        for table in sorted(wanted, key=lambda table: -table.rows):
            with self.step(f"creating {table.name}"):
                self.postgres.create(table)
                tables.append(table)
                if table.view:
                    self.postgres.rows(table.view)

        # A VACUUM has one core, so the longest starts first and runs beside the other work.
        with ThreadPoolExecutor() as pool:
            vacuums = []
            for wave in filter(None, (tables[:1], tables[1:])):
                progress("generating " + ", ".join(f"{t.name} ({t.rows:,} rows)" for t in wave))
                with self.step("generating"):
                    self.postgres.fill(wave)
                vacuums.append(pool.submit(vacuum, wave))
            progress("vacuuming")
            if in_duckdb:
                with self.step("generating DuckDB's tables"):
                    self.duckdb = DuckDB(in_duckdb)
            for future in vacuums:
                with self.step("vacuuming"):
                    future.result()
        for table in tables:
            if table.cached:
                with self.step(f"caching {table.name}"):
                    self.loads[table.name] = self.cache(table.name)

    def cache(self, table: str, columns: str = "NULL") -> dict[str, Any]:
        workers = "SELECT pid FROM pg_stat_activity WHERE backend_type ~ '^pg_gpu (?!supervisor)'"
        statement = f"SELECT gpu.cache('{table}', {columns})"
        private = 0
        with ThreadPoolExecutor() as pool:
            load = pool.submit(elapsed_ms, lambda: self.postgres.rows(statement))
            while not load.done():
                private = max(
                    [private, *(private_bytes(p) for (p,) in self.offloaded.rows(workers))]
                )
                time.sleep(0.02)
        seconds = load.result() / 1000
        [state] = self.postgres.records(
            "SELECT relation, state, rows, bytes, cached_pages, total_pages,"
            " pg_table_size(relation) AS heap_bytes"
            f" FROM gpu.cached_tables WHERE relation = '{table}'::regclass"
        )
        progress(
            f"cached {table} in {seconds:.2f} s ({state['state']}):"
            f" {state['heap_bytes'] / 1e6:,.0f} MB of heap, {state['bytes'] / 1e6:,.0f} MB cached"
        )
        return state | {"load_seconds": seconds, "loader_private_bytes": private}

    @cached_property
    def upb_ms(self) -> float:
        """For all of m, at the rate of a sample."""
        rate = messages.upb_rate(self.postgres)
        progress(f"upb parses {rate / 1e6:.2f} GB/s on one core")
        return float(self.offloaded.value(messages.BYTES)) / rate

    def time_offloaded(self, query: Query, result: QueryResult) -> list[Row]:
        """Returns the query's rows, unless they are many strings."""

        def run() -> float:
            return self.offloaded.time(query, result.rows)

        actual = []
        if query.many_strings:
            result.rows = round(self.offloaded.gpu_nodes(query, 1)[0]["Actual Rows"])
        else:
            actual = self.offloaded.rows(query.sql)
            result.rows = len(actual)
        repeat(run, *WARM_UP)
        result.pg_gpu = repeat(run, self.options.runs, self.options.seconds, MIN_RUNS)
        nodes = self.offloaded.gpu_nodes(query, KERNEL_RUNS)
        result.kernel = [node["Kernel Time"] for node in nodes]
        return actual

    def time_postgres(self, query: Query, result: QueryResult, peer: str) -> list[Row] | None:
        """Returns the query's rows, if timing it fetched them."""
        options = self.options
        try:
            with self.postgres.timeout(options.timeout):
                result.peers[peer] = repeat(
                    lambda: self.postgres.time(query, result.rows),
                    options.peer_runs,
                    options.peer_seconds,
                )
        except psycopg.errors.QueryCanceled:
            result.exceeded[peer] = 1000 * options.timeout
            return None
        return self.postgres.last_result() if result.rows <= LARGE_RESULT else None

    def duckdb_for(self, query: Query) -> DuckDB | None:
        return self.duckdb if self.duckdb and query.table in self.duckdb.tables else None

    def measure(self, query: Query, peers: list[str]) -> QueryResult:
        result = QueryResult(query.name, sql=query.sql, peers={peer: [] for peer in peers})
        options, duckdb = self.options, self.duckdb_for(query)
        answers: dict[str, list[Row] | None] = {}
        with result.recording_failure():
            actual = self.time_offloaded(query, result)
            if "postgres" in peers:
                answers["postgres"] = self.time_postgres(query, result, "postgres")
            if "upb" in peers:
                result.peers["upb"] = [self.upb_ms]
            if "jsonb" in peers:
                as_jsonb = replace(query, sql=query.over_jsonb)
                answers["jsonb"] = self.time_postgres(as_jsonb, result, "jsonb")
            if duckdb and "duckdb" in peers:
                limits = options.peer_runs, options.peer_seconds
                result.peers["duckdb"] = repeat(lambda: duckdb.time(query), *limits)
                answers["duckdb"] = None if query.many_strings else duckdb.last_result()

            if query.many_strings:
                self.check_digest(query, result)
                return result
            known = {peer: rows for peer, rows in answers.items() if rows is not None}
            known = known or {"postgres": self.postgres.rows(query.sql)}
            result.checked_against = " and ".join(known)
            for expected in known.values():
                compare(query, actual, expected)
        return result

    def check_digest(self, query: Query, result: Result) -> None:
        """An ordered query's check may run beside others."""
        digest = Postgres.digest if query.node == "GpuSort" else Postgres.unordered_digest
        duckdb = self.duckdb_for(query) if query.node == "GpuSort" else None
        result.checked_against = "duckdb" if duckdb else "postgres"
        with ThreadPoolExecutor() as pool:
            actual = pool.submit(digest, self.offloaded, query)
            expected = duckdb.digest(query) if duckdb else digest(self.postgres, query)
        if actual.result() != expected:
            raise WrongResult("the digests of the rows differ")

    def time_kernel(self, kernel: Kernel) -> KernelResult:
        result = KernelResult(kernel.name, sql=kernel.query.sql)
        with result.recording_failure():
            for node in self.offloaded.gpu_nodes(kernel.query, MIN_RUNS):
                output = node["Output Kernel Time"]
                result.rows = round(node["Actual Rows"])
                result.times.append(output if kernel.output else node["Kernel Time"] - output)
            if kernel.bytes_moved:
                result.bytes_moved = self.offloaded.value(kernel.bytes_moved) or 0
        return result

    def check_kernel(self, kernel: Kernel, result: KernelResult) -> KernelResult:
        query = kernel.query
        if not result.error:
            with result.recording_failure():
                if query.many_strings:
                    self.check_digest(query, result)
                else:
                    result.checked_against = "postgres"
                    compare(query, self.offloaded.rows(query.sql), self.postgres.rows(query.sql))
        return result

    def measure_kernels(self, kernels: list[Kernel]) -> Iterator[KernelResult]:
        """Times them one by one, and then checks them together."""
        results = [self.time_kernel(kernel) for kernel in kernels]
        with ThreadPoolExecutor(max(1, CORES // 2)) as pool:
            yield from pool.map(self.check_kernel, kernels, results)
