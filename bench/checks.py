"""Checks results that are too large to fetch. They wait until nothing is being timed."""

import filecmp
from concurrent.futures import ThreadPoolExecutor

from benchmark import Benchmark
from engines import CORES, Postgres, progress
from results import Result, WrongResult, compare
from workload import Query


class Checks:
    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self.waiting: dict[str, tuple[Query, list[Result]]] = {}

    def defer(self, query: Query, result: Result) -> None:
        self.waiting.setdefault(query.sql, (query, []))[1].append(result)

    def check(self, query: Query) -> str:
        """Returns the peer that agreed."""
        offloaded, postgres, duckdb = Postgres("require"), Postgres("off"), self.benchmark.duckdb
        with offloaded.connection, postgres.connection:
            if query.node == "GpuScan":
                if offloaded.unordered_digest(query) != postgres.unordered_digest(query):
                    raise WrongResult("the sums of the rows' hashes differ")
            elif query.table in duckdb.tables:
                judge = duckdb.compare_lines if query.many_strings else duckdb.compare_groups
                judge(query.sql, offloaded.export(query))
                return "duckdb"
            elif not query.many_strings:
                compare(query, offloaded.rows(query.sql), postgres.rows(query.sql))
            elif not filecmp.cmp(offloaded.export(query), postgres.export(query), shallow=False):
                raise WrongResult("the rows or their order differ")
        return "postgres"

    def finish(self) -> None:
        """Runs them side by side, and records each verdict."""
        if not self.waiting:
            return
        with ThreadPoolExecutor(CORES) as pool:
            tasks = [(pool.submit(self.check, q), results) for q, results in self.waiting.values()]
            for task, results in tasks:
                for result in results:
                    with result.recording_failure():
                        result.checked_against = task.result()
                    if result.error:
                        print(Result.line(result))
                self.benchmark.record.save()
        progress(f"checked {len(self.waiting)} large results")
        self.waiting.clear()
