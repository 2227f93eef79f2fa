"""Times TPC-H's 22 queries under auto, beside DuckDB and PostgreSQL."""

import math
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import tpch_load
import tpch_queries
from benchmark import Benchmark
from engines import Node, Postgres, elapsed_ms, repeat
from measure import MIN_RUNS, WARM_UP, Stopwatch
from psycopg.errors import QueryCanceled
from results import Timing, heading, table_line
from tpch_checks import below_limit, check_answer, check_whole, is_gpu_node
from workload import Query

NAMES = {f"tpch-q{number}": number for number in range(1, 23)}
DEFAULT_SCALES = {"cuda": 10, "cpu": 1}
ENGINES = "pg_gpu", "duckdb", "postgres"


def cells(results: list["TpchTiming"]) -> list[str]:
    """Each engine's sum of medians, and DuckDB's over pg_gpu's. A timeout makes a lower bound."""
    sums = {engine: sum(result.ms(engine) for result in results) for engine in ENGINES}
    over = {engine for result in results for engine in result.exceeded}
    times = (
        "-" if math.isnan(ms) else f"over {ms:,.0f}" if engine in over else f"{ms:,.2f}"
        for engine, ms in sums.items()
    )
    ratio = sums["duckdb"] / sums["pg_gpu"]
    return [*times, "-" if math.isnan(ratio) or "pg_gpu" in over else f"{ratio:,.2f}"]


@dataclass
class TpchTiming(Timing):
    def ms(self, engine: str) -> float:
        """The median, or the timeout if it ran into that. NaN if it was not timed."""
        times = self.pg_gpu if engine == "pg_gpu" else self.peers.get(engine)
        return self.exceeded.get(engine, median(times or [math.nan]))

    def line(self) -> str:
        return table_line(self.name, f"{self.rows:,}", *cells([self]), note=self.note())


def plan_root(auto: Postgres, sql: str) -> Node:
    """Runs the query only if it may be offloaded whole."""
    root: Node = auto.value(f"EXPLAIN (FORMAT JSON) {sql}")[0]["Plan"]
    return auto.explain(sql, "TIMING OFF")["Plan"] if is_gpu_node(below_limit(root)) else root


def time_offloaded(benchmark: Benchmark, auto: Postgres, query: Query, result: Timing) -> None:
    """A query that is not offloaded whole may be slow. It keeps the time of its first run."""
    result.pg_gpu = [elapsed_ms(lambda: auto.cursor.execute(query.sql))]
    check_answer(benchmark.duckdb, query.sql, auto.last_result(), auto.cursor.description or [])
    result.checked_against = "duckdb"
    check_whole(plan_root(auto, query.sql))
    auto.await_kernels(query.sql, lambda: auto.time(query, result.rows))
    repeat(lambda: auto.time(query, result.rows), *WARM_UP)
    result.pg_gpu = [auto.time(query, result.rows) for _ in range(MIN_RUNS)]


def write_plan(path: Path, auto: Postgres, query: Query, analyze: bool) -> None:
    lines = auto.rows(f"EXPLAIN (ANALYZE {analyze}) {query.sql}")
    with path.open("a", encoding="utf-8") as file:
        print(f"-- {query.name}", *(line for (line,) in lines), "", sep="\n", file=file)


def time_query(benchmark: Benchmark, query: Query) -> TpchTiming:
    options, duckdb = benchmark.options, benchmark.duckdb
    result = TpchTiming(query.name, sql=query.sql)
    with result.recording_failure():
        result.rows = len(duckdb.rows(query.sql))  # also its warm-up
        if benchmark.peers("duckdb"):
            result.peers["duckdb"] = [duckdb.time(query.sql) for _ in range(MIN_RUNS)]
        if benchmark.peers("postgres"):
            times, _ = Stopwatch(benchmark).run_peer("postgres", query, result.rows)
            result.peers["postgres"] = times
            if not times:
                result.exceeded["postgres"] = 1000 * options.timeout
        auto = Postgres("auto")
        with auto.connection:
            with result.recording_failure():
                try:
                    with auto.timeout(options.timeout):
                        time_offloaded(benchmark, auto, query, result)
                except QueryCanceled:
                    result.exceeded["pg_gpu"] = 1000 * options.timeout
                    raise
            if options.explain and not auto.connection.broken:
                finished = bool(result.pg_gpu) and "pg_gpu" not in result.exceeded
                write_plan(options.explain, auto, query, analyze=finished)
    return result


def measure(benchmark: Benchmark, names: list[str]) -> None:
    options, texts = benchmark.options, tpch_queries.queries()
    options.scale = options.scale or DEFAULT_SCALES[benchmark.record.facts["device"]["kind"]]
    if options.explain:
        options.explain.write_text("")
    benchmark.start_afresh()
    tpch_load.load(benchmark, options.scale)

    heading(f"TPC-H, scale {options.scale:g}", "rows", *ENGINES, "duckdb/ours")
    results = []
    for name in names:
        results.append(time_query(benchmark, Query(name, "", "Gpu", texts[NAMES[name]])))
        benchmark.add("tpch", results[-1])
    passed = sum(not result.error for result in results)
    note = f"{passed} of {len(results)} offloaded whole and right"
    print(table_line("total", "", *cells(results), note=note))
