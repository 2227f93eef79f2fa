"""Rows that measure the system around a query: loads, changes, many clients, and the build."""

import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmark import Benchmark, run
from engines import CORES, NotOffloaded, elapsed_ms, progress
from live import reports
from live.pgbench import check_offloaded, counts, pgbench
from live.writers import writers
from measure import Stopwatch
from results import SystemResult, Timing, compare, heading
from workload import QUERIES, Query, groups

ROOT = Path(__file__).resolve().parent.parent
Q1 = QUERIES["q1"]
CHANGED_ONE_IN = 1000  # pages
CLIENTS = 32
ON_CPU = ("q1", "q2", "q3", "q4", "q5", "like", "top", "sort")
CPU_TABLES = ("x_small", "u")


def on_small_table(query: Query) -> Query:
    if query.table != "x":
        return query
    return replace(query, table="x_small", sql=query.sql.replace(" FROM x ", " FROM x_small "))


def load(benchmark: Benchmark, result: SystemResult) -> None:
    nine = list(groups(1, []).columns)
    state = benchmark.loads["x"]
    if len(benchmark.postgres.rows("SELECT * FROM x LIMIT 1")[0]) > len(nine):
        benchmark.postgres.rows("SELECT gpu.uncache('x')")
        state = benchmark.cache("x", nine)
    result.figures = {
        "s": state["load_seconds"],
        "MB of heap": state["heap_bytes"] / 1e6,
        "MB on the device": state["bytes"] / 1e6,
        "MB private to a loader": state["loader_private_bytes"] / 1e6,
    }
    if state["cached_pages"] < state["total_pages"]:
        raise NotOffloaded(f"only {state['cached_pages']} of {state['total_pages']} pages loaded")


def change_pages(benchmark: Benchmark) -> int:
    """Updates a row in every thousandth page of a wholly cached x, and returns how many."""
    postgres = benchmark.postgres
    postgres.rows("SELECT gpu.refresh('x')")
    pages = postgres.value("SELECT pg_relation_size('x') / current_setting('block_size')::int")
    rows = ", ".join(
        f"(SELECT min(ctid) FROM x WHERE ctid >= '({page},0)' AND ctid < '({page + 1},0)')"
        for page in range(0, pages, CHANGED_ONE_IN)
    )
    update = f"UPDATE x SET v1 = v1 + 1 WHERE ctid = ANY (ARRAY[{rows}])"
    return postgres.connection.execute(update).rowcount


def changed(benchmark: Benchmark, result: SystemResult) -> None:
    pages = change_pages(benchmark)
    timed = Timing(Q1.name)
    [node, *_] = Stopwatch(benchmark).time_offloaded(Q1, timed)
    actual = benchmark.offloaded.last_result()
    result.figures = {
        "ms": statistics.median(timed.pg_gpu),
        "pages from the heap": node["Heap Pages"],
        "from the cache": node["Cached Pages"],
    } | {f"ms of {part}": ms for part, ms in timed.parts.items()}
    if node["Heap Pages"] < pages:
        raise RuntimeError(f"{pages} pages were changed")
    result.checked_against = "postgres"
    compare(Q1, actual, benchmark.postgres.rows(Q1.sql))


def clients(benchmark: Benchmark, result: SystemResult) -> None:
    query, postgres = on_small_table(Q1), benchmark.postgres
    benchmark.offloaded.gpu_node(query)
    before = counts(postgres, query.table)
    with tempfile.NamedTemporaryFile("w") as script:
        print(query.sql, file=script, flush=True)
        connection = "options='-c pg_gpu.offload=require'"
        seconds = max(1, benchmark.options.pgbench_seconds // 2)
        rate, count = pgbench(seconds, CLIENTS, f"--file={script.name}", connection)
    result.figures = {"queries a second": rate, "clients": CLIENTS}
    check_offloaded(postgres, query.table, before, count)
    result.checked_against = "postgres"
    compare(query, benchmark.offloaded.rows(query.sql), postgres.rows(query.sql))


def cpu(benchmark: Benchmark, result: SystemResult) -> None:
    """Its rows have a section of their own."""
    benchmark.drop_tables(but=CPU_TABLES)
    for table in CPU_TABLES:  # or the new server would have begun their loads before the clock
        benchmark.postgres.rows(f"SELECT gpu.uncache('{table}')")
    benchmark.restart("pg_gpu.device=cpu")
    for table in CPU_TABLES:
        benchmark.cache(table)
        # A scan that reads every page into shared buffers again, where the peer expects them.
        benchmark.postgres.rows(f"SELECT count(*) FROM {table}")
    stopwatch, peers = Stopwatch(benchmark, profiles=1), benchmark.peers("postgres", "duckdb")
    heading("CPU back end", "rows", "pg_gpu", "floor", *peers)
    for name in ON_CPU:
        benchmark.record.add("cpu", stopwatch.query(on_small_table(QUERIES[name]), peers))
    stopwatch.checks.finish()


def build(benchmark: Benchmark, result: SystemResult) -> None:
    """Compiles each CUDA file for one architecture, in a copy of the source."""
    nvcc = shutil.which(os.environ.get("NVCC") or "nvcc") or "/usr/local/cuda/bin/nvcc"
    if os.environ.get("NVCC") == "" or not Path(nvcc).exists():
        progress("there is no nvcc, so the build is not timed")
        return
    with tempfile.TemporaryDirectory() as copy, ThreadPoolExecutor(max(1, CORES // 2)) as pool:
        run(
            "cp",
            "-r",
            *(ROOT / name for name in ("Makefile", "pg_gpu.control", "cuda", "src")),
            copy,
        )
        make = "make", "-C", copy, f"NVCC={nvcc}", "CUDA_ARCH=90", "cuda_build=objects"
        run(*make, "objects/flags")

        def seconds(name: str) -> float:
            return elapsed_ms(lambda: run(*make, f"objects/{name}.o")) / 1000

        names = sorted(source.stem for source in ROOT.glob("cuda/*.cu"))
        taken = {f"s for {n}.cu": s for n, s in zip(names, pool.map(seconds, names), strict=True)}
    result.figures = {"s for the slowest file": max(taken.values())} | taken


@dataclass(frozen=True)
class SystemRow:
    measure: Callable[[Benchmark, SystemResult], None]
    tables: tuple[str, ...] = ()


# They run in this order, since each may change or drop the tables of those before it.
SYSTEM = {
    "load": SystemRow(load, ("x",)),
    "clients": SystemRow(clients, ("x_small",)),
    "changed": SystemRow(changed, ("x",)),
    "cpu": SystemRow(cpu, CPU_TABLES),
    **{name: SystemRow(partial(reports.measure, load)) for name, load in reports.LOADS.items()},
    "live-wal": SystemRow(reports.wal),
    "writers": SystemRow(writers),
    "build": SystemRow(build),
}
