"""Times pg_gpu beside PostgreSQL, DuckDB, PyTorch and upb. Start it with "make bench"."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import billion
import costs
import messages
import sweeps
import tpch
import workload
from benchmark import Benchmark
from engines import CORES, progress
from floors import Rates
from measure import MIN_RUNS, Stopwatch
from results import SystemResult, heading
from system import CPU_TABLES, SYSTEM
from table import MAX_ROWS, Table
from workload import QUERIES

import functions

if TYPE_CHECKING:
    from pytorch import PyTorch

PEERS = ("postgres", "duckdb", "pytorch", "jsonb", "upb")
NEED_DUCKDB = ("duckdb", "pytorch")
KERNELS = workload.KERNELS | messages.KERNELS
GROUPS = {
    "default": [*QUERIES, *messages.QUERIES, *KERNELS, "functions", *SYSTEM, *tpch.NAMES],
    "strings": workload.STRINGS,
    "windows": [query.name for query in workload.WINDOWS],
    "text": [query.name for query in workload.TEXT],
    "web": [query.name for query in workload.WEB],
    "kernels": [*KERNELS],
    "protobuf": [*messages.QUERIES, *messages.KERNELS],
    "system": [*SYSTEM],
    "live": [name for name in SYSTEM if name.startswith("live-")],
    "tpch": [*tpch.NAMES],
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def row_count(text: str) -> int:
    match = re.fullmatch(r"(\d+)([km]?)", re.sub("[,_]", "", text.lower()))
    rows = int(match[1]) * {"": 1, "k": 10**3, "m": 10**6}[match[2]] if match else 0
    if not 10 <= rows <= MAX_ROWS:
        raise argparse.ArgumentTypeError(f"must be from 10 to {MAX_ROWS}, as 5000 or 10M")
    return rows


def scale_factor(text: str) -> float:
    # Smaller scales repeat keys of partsupp, and larger ones have order keys beyond an integer.
    if not 0.01 <= float(text) <= 300:
        raise argparse.ArgumentTypeError("must be from 0.01 to 300")
    return float(text)


def row_names(given: list[str]) -> list[str]:
    return [*dict.fromkeys(name for word in given for name in GROUPS.get(word, [word]))]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add(
        "--rows",
        type=row_count,
        default="10M",
        help="of x; w has 30%%, u, j, m, x_small 10%%",
    )
    add("--scale", type=scale_factor, help="of TPC-H; if none, 10 on a GPU and 1 on the CPU")
    choices = [*GROUPS["default"], *GROUPS, "sweeps", "billion", "costs"]
    add("--queries", nargs="+", choices=choices, default=["default"], help="what to time")
    add("--skip", nargs="+", choices=choices, default=[], metavar="NAME", help="what not to time")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="what to time it beside")
    add("--runs", type=positive, default=21, help="timed runs of pg_gpu, at most")
    add(
        "--seconds",
        type=float,
        default=0.3,
        help=f"after which it stops, at {MIN_RUNS} runs or more",
    )
    add("--peer-runs", type=positive, default=5, help="timed runs of a peer, at most")
    add("--peer-seconds", type=float, default=2, help="a peer repeats no query after this long")
    add("--timeout", type=positive, default=10, help="seconds for a run of PostgreSQL or TPC-H")
    add("--pgbench-seconds", type=positive, default=6, help="x2 live, /3 live-wal, /2 clients")
    add(
        "--pairs",
        type=int,
        choices=range(2, 100),
        default=6,
        metavar="N",
        help="of live-wal; x10 writers",
    )
    add("--cases", nargs=2, type=Path, metavar=("SCRIPT", "QUERIES"), help="more, for costs")
    add("--outlier", action="store_true", help="make one URL 50 kB long")
    add("--json", type=Path, default="build/bench.json", help="where to write the results")
    add("--explain", type=Path, help="where to write the EXPLAIN ANALYZE of TPC-H's queries")
    options = parser.parse_args()

    words: list[str] = []
    for name, value in vars(options).items():
        if name not in ("rows", "json", "explain", "cases") and value != parser.get_default(name):
            values = value if isinstance(value, list) else [] if value is True else [value]
            words += f"--{name.replace('_', '-')}", *map(str, values)
    options.given = " ".join(words)
    return options


def make_tables(benchmark: Benchmark, names: list[str]) -> list[Table]:
    """Makes just the tables that these rows read."""
    options = benchmark.options
    every = QUERIES | messages.QUERIES | {name: kernel.query for name, kernel in KERNELS.items()}
    queries = [every[name] for name in names if name in every]
    queried = {query.table for query in queries} | {*(CPU_TABLES if "cpu" in names else ())}
    wanted = queried.union(*(SYSTEM[name].tables for name in names if name in SYSTEM))
    if "jsonb" in options.peers and any(query.over_jsonb for query in queries):
        wanted.add("m_jsonb")
    if "m" in wanted:
        with benchmark.step("registering the schema"):
            messages.register(benchmark.postgres)
    tables = workload.tables(options.rows, options.outlier, queries)
    tables = [t for t in tables + messages.tables(options.rows // 10) if t.name in wanted]
    benchmark.generate(
        tables + (functions.tables(options.rows) if "functions" in names else []),
        [t for t in tables if t.name in queried and t.in_duckdb and benchmark.peers(*NEED_DUCKDB)],
    )
    for table in tables:
        with benchmark.step(f"altering {table.name}"):
            benchmark.use_every_core(table.name)
    return tables


def start_pytorch(device: str) -> "PyTorch | None":
    try:
        from pytorch import PyTorch  # the package is large, and optional

        return PyTorch(device)
    except ImportError as error:
        progress(f"there are no floors and no PyTorch peer, since torch cannot be used: {error}")
        return None


def describe(benchmark: Benchmark) -> dict[str, Any]:
    [device] = benchmark.postgres.records("SELECT * FROM gpu.devices")
    versions = {"PostgreSQL": benchmark.postgres.value("SHOW server_version").split()[0]}
    return {
        "options": vars(benchmark.options),
        "cores": CORES,
        "versions": versions | {"DuckDB": benchmark.duckdb.version},
        "device": device,
    }


def time_queries(stopwatch: Stopwatch, pytorch: "PyTorch | None", names: list[str]) -> None:
    benchmark = stopwatch.benchmark
    for queries, peers in (
        (QUERIES, benchmark.peers("postgres", "duckdb")),
        (messages.QUERIES, benchmark.peers("postgres", "jsonb", "upb")),
    ):
        if chosen := [queries[name] for name in names if name in queries]:
            heading("query", "rows", "pg_gpu", "floor", *peers)
            for query in chosen:
                benchmark.add("queries", stopwatch.query(query, peers))
    if kernels := [KERNELS[name] for name in names if name in KERNELS]:
        # Packed into words, every URL would be as long as an outlier.
        peer = pytorch if benchmark.peers("pytorch") and not benchmark.options.outlier else None
        heading("kernel", "rows", "pg_gpu", "floor", *(["pytorch"] if peer else []))
        for kernel in kernels:
            benchmark.add("kernels", stopwatch.kernel(kernel, peer))
    stopwatch.checks.finish()


def measure(benchmark: Benchmark, names: list[str]) -> None:
    facts = benchmark.record.facts = describe(benchmark)
    device = facts["device"]
    print(f"{device['kind']}: {device['name']}, {CORES} cores; median ms")
    pytorch = rates = None
    with ThreadPoolExecutor() as pool:
        has_floors = {*QUERIES, *messages.QUERIES, *KERNELS, "billion"}.intersection(names)
        starting = pool.submit(start_pytorch, device["kind"]) if has_floors else None
        tables = make_tables(benchmark, names)
    benchmark.cache_all(tables)
    with benchmark.step("measuring the floors' rates"):
        if pytorch := starting.result() if starting else None:
            rates = Rates(pytorch.launch_ms(), *pytorch.copy_rates())
            facts["versions"]["PyTorch"], facts["rates"] = pytorch.version, asdict(rates)
            progress(str(rates))

    time_queries(Stopwatch(benchmark, rates), pytorch, names)
    if "functions" in names:
        with benchmark.step("functions"):
            functions.measure(benchmark)
    for name in filter(names.__contains__, SYSTEM):
        progress(name)
        result = SystemResult(name)
        with result.recording_failure():
            SYSTEM[name].measure(benchmark, result)
        if result.figures or result.error:
            benchmark.add("system", result)
    apart: dict[str, Callable[[Benchmark], None]] = {
        "sweeps": sweeps.measure,
        "billion": partial(billion.measure, rates=rates),
        "costs": costs.measure,
    }
    for name in filter(names.__contains__, apart):
        with benchmark.step(name):
            apart[name](benchmark)
    if of_tpch := [name for name in names if name in tpch.NAMES]:
        with benchmark.step("tpch"):
            tpch.measure(benchmark, of_tpch)


def main() -> int:
    options = parse_options()
    if "PG_GPU_SANDBOX" not in os.environ:
        sys.exit('start this through "make bench"')
    options.json.parent.mkdir(parents=True, exist_ok=True)
    gc.disable()  # it would walk millions of result rows again and again, and inside timed runs

    skipped = row_names(options.skip)
    benchmark = Benchmark(options)
    measure(benchmark, [name for name in row_names(options.queries) if name not in skipped])
    progress(f"wrote {options.json}")
    return int(benchmark.record.failed())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
