"""Times queries and kernels, beside their peers and floors."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import messages
import psycopg
from benchmark import Benchmark
from checks import Checks
from engines import LARGE_RESULT, Node, Row, progress, repeat
from floors import VALUE_BYTES, Rates
from results import Timing, compare
from workload import Kernel, Query

if TYPE_CHECKING:
    from pytorch import PyTorch

MIN_RUNS = 5
LEAST_ROWS_UNDER_AUTO = 10_000_000
WARM_UP = 20, 0.1  # runs and seconds, at most


class Stopwatch:
    """For one state of the server and its tables. Large results await checks.finish()."""

    def __init__(
        self, benchmark: Benchmark, rates: Rates | None = None, profiles: int = MIN_RUNS
    ) -> None:
        self.benchmark, self.options = benchmark, benchmark.options
        self.rates, self.profiles = rates, profiles
        self.checks = Checks(benchmark)
        self.nodes: dict[str, list[Node]] = {}

    def profile(self, query: Query) -> list[Node]:
        """From runs of EXPLAIN ANALYZE, which a query and a kernel of it share."""
        nodes = self.nodes.setdefault(query.sql, [])
        while len(nodes) < self.profiles:
            nodes.append(self.benchmark.offloaded.gpu_node(query))
        return nodes

    @cached_property
    def upb_ms(self) -> float:
        """For all of m, at the rate of a sample."""
        rate = messages.upb_rate(self.benchmark.postgres)
        progress(f"upb parses {rate / 1e6:.2f} GB/s on one core")
        return float(self.benchmark.offloaded.value(messages.BYTES)) / rate

    def time_offloaded(self, query: Query, result: Timing) -> list[Node]:
        """The session then has a small result as its last."""
        offloaded = self.benchmark.offloaded

        def run() -> float:
            return offloaded.time(query, result.rows)

        # A run of EXPLAIN with many strings is a long warm-up by itself.
        if not query.many_strings:
            result.rows = offloaded.gpu_node(query)["Result Rows"]
            offloaded.await_kernels(query.sql, run)
            repeat(run, *WARM_UP)
        nodes = self.profile(query)
        result.rows = nodes[0]["Result Rows"]
        result.pg_gpu = repeat(run, self.options.runs, self.options.seconds, MIN_RUNS)
        result.split(nodes)
        return nodes

    def run_peer(self, peer: str, query: Query, rows: int) -> tuple[list[float], list[Row] | None]:
        """Its times, if it had enough time, and a small result."""
        postgres, duckdb = self.benchmark.postgres, self.benchmark.duckdb

        def warmed(run: Callable[[], float]) -> list[float]:
            first, *rest = repeat(run, 1 + self.options.peer_runs, self.options.peer_seconds)
            return rest or [first]

        if peer == "upb":
            return [self.upb_ms], None
        if peer == "duckdb":
            sql = query.in_byte_order or query.sql
            times = warmed(lambda: duckdb.time(sql))
            return times, duckdb.rows(sql) if rows <= LARGE_RESULT else None
        if peer == "jsonb":
            query = replace(query, sql=query.over_jsonb)
        try:
            with postgres.timeout(self.options.timeout):
                times = warmed(lambda: postgres.time(query, rows))
        except psycopg.errors.QueryCanceled:
            return [], None
        return times, postgres.last_result() if rows <= LARGE_RESULT else None

    def time_peers(self, query: Query, result: Timing) -> dict[str, list[Row]]:
        """Returns the results that they fetched."""
        runs, answers = self.benchmark.peer_runs, {}
        for peer in result.peers:
            if (peer, query.sql) not in runs:
                runs[peer, query.sql] = self.run_peer(peer, query, result.rows)
            result.peers[peer], rows = runs[peer, query.sql]
            if not result.peers[peer]:
                result.exceeded[peer] = 1000 * self.options.timeout
            if rows is not None:
                answers[peer] = rows
        return answers

    def query(self, query: Query, peers: list[str]) -> Timing:
        result = Timing(query.name, sql=query.sql, peers={peer: [] for peer in peers})
        with result.recording_failure():
            self.benchmark.note_load(query.table, result)
            if query.in_byte_order:
                self.benchmark.rank(query)

            # Under auto, PostgreSQL rightly keeps tiny tables and results of millions of strings.
            is_forced = query.many_strings or self.options.rows < LEAST_ROWS_UNDER_AUTO
            with self.benchmark.offloaded.under("require" if is_forced else "auto"):
                [node, *_] = self.time_offloaded(query, result)
            if self.rates:
                read = self.benchmark.bytes_read(query.table, query.sql)
                values = VALUE_BYTES * result.rows * node["Result Columns"]
                returned = read if query.many_strings else values
                result.floor = self.rates.query_floor(read, returned)
            if answers := self.time_peers(query, result):
                actual = self.benchmark.offloaded.last_result()
                for expected in answers.values():
                    compare(query, actual, expected)
                result.checked_against = " and ".join(answers)
            else:
                self.checks.defer(query, result)
        return result

    def kernel(self, kernel: Kernel, pytorch: "PyTorch | None") -> Timing:
        query, benchmark = kernel.query, self.benchmark
        result = Timing(kernel.name, sql=query.sql, peers={"pytorch": []} if pytorch else {})
        with result.recording_failure():
            benchmark.note_load(query.table, result)
            if not query.many_strings:
                benchmark.offloaded.await_kernels(
                    query.sql, lambda: benchmark.offloaded.gpu_node(query)
                )
            for node in self.profile(query):
                output = node["Output Kernel Time"]
                result.rows = node["Result Rows"]
                result.pg_gpu.append(output if kernel.output else node["Kernel Time"] - output)
            if kernel.bytes_moved:
                result.bytes_moved = benchmark.offloaded.value(kernel.bytes_moved) or 0
            if self.rates:
                moved = result.bytes_moved or benchmark.bytes_read(query.table, query.sql)
                result.floor = self.rates.kernel_floor(moved)
            self.checks.defer(query, result)
        if pytorch and kernel.name in pytorch.peers:
            with benchmark.step(f"{kernel.name} in PyTorch"):
                result.peers["pytorch"] = pytorch.peers[kernel.name](benchmark.duckdb, query)
        return result
