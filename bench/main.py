"""Times pg_gpu beside parallel PostgreSQL, DuckDB and upb. Start it with "make bench"."""

import argparse
import gc
import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import costs
import messages
import workload
from engines import CORES, progress
from measure import MIN_RUNS, Benchmark
from results import Result, SystemResult, table_line
from system import SYSTEM
from workload import QUERIES

PEERS = ("postgres", "duckdb", "jsonb", "upb")
KERNELS = messages.KERNELS | workload.KERNELS
GROUPS = workload.GROUPS | {
    "kernels": [*KERNELS],
    "protobuf": [*messages.QUERIES, *messages.KERNELS],
    "system": [*SYSTEM],
}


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
    add("--rows", type=row_count, default="10M", help="of x; lineitem has 60%%, u, m, x_small 10%%")
    names = [*QUERIES, *messages.QUERIES, *KERNELS]
    choices = [*names, *SYSTEM, *GROUPS, "costs"]
    add("--queries", nargs="+", choices=choices, default=[*names, *SYSTEM], help="what to time")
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
    add(
        "--pgbench-seconds", type=positive, default=10, help="of a run of writers; half for clients"
    )
    add("--outlier", action="store_true", help="make one URL 50 kB long")
    add("--json", type=Path, default="build/bench.json", help="where to write the results")
    return parser.parse_args()


def prepare(benchmark: Benchmark, names: list[str]) -> None:
    """Makes just the tables that these rows read."""
    options = benchmark.options
    every = QUERIES | messages.QUERIES | {name: kernel.query for name, kernel in KERNELS.items()}
    queries = [every[name] for name in names if name in every]
    queried = {query.table for query in queries}
    wanted = queried | {SYSTEM[name].table for name in names if name in SYSTEM}
    if "jsonb" in options.peers and any(query.over_jsonb for query in queries):
        wanted.add("m_jsonb")
    tables = workload.tables(options.rows, options.outlier, queries)
    tables += messages.tables(options.rows // 10)
    benchmark.prepare(
        [table for table in tables if table.name in wanted],
        [t for t in tables if t.name in queried and t.in_duckdb and "duckdb" in options.peers],
    )


def heading(title: str, *columns: str) -> None:
    print("\n" + table_line(title, *columns, note="result" if columns else ""))


def measure(benchmark: Benchmark, names: list[str]) -> Iterator[tuple[str, Result]]:
    """Each row as soon as it is known, with its section."""
    for section, queries, possible in (
        ("queries", QUERIES, ("postgres", "duckdb")),
        ("protobuf", messages.QUERIES, ("postgres", "jsonb", "upb")),
    ):
        peers = [peer for peer in possible if peer in benchmark.options.peers]
        if chosen := [queries[name] for name in names if name in queries]:
            heading(section, "rows", "pg_gpu", "kernel", *peers)
            yield from ((section, benchmark.measure(query, peers)) for query in chosen)
    if kernels := [KERNELS[name] for name in names if name in KERNELS]:
        heading("kernels alone", "rows", "ms", "GB/s")
        yield from (("kernels", result) for result in benchmark.measure_kernels(kernels))
    if rows := [name for name in SYSTEM if name in names]:
        heading("system")
        for name in rows:
            result = SystemResult(name)
            with result.recording_failure():
                SYSTEM[name].measure(benchmark, result)
            yield "system", result


def main() -> int:
    options = parse_options()
    if "PG_GPU_SANDBOX" not in os.environ:
        sys.exit('start this through "make bench"')
    options.json.parent.mkdir(parents=True, exist_ok=True)
    gc.disable()  # it would walk millions of result rows again and again, and inside timed runs

    names = [
        *dict.fromkeys(name for given in options.queries for name in GROUPS.get(given, [given]))
    ]
    benchmark = Benchmark(options)
    prepare(benchmark, names)
    versions = {"PostgreSQL": benchmark.postgres.value("SHOW server_version")}
    if benchmark.duckdb:
        versions["DuckDB"] = benchmark.duckdb.version
    report: dict[str, Any] = {
        "options": vars(options),
        "cores": CORES,
        "versions": versions,
        "devices": benchmark.postgres.records("SELECT * FROM gpu.devices"),
        "tables": list(benchmark.loads.values()),
    }
    for device in report["devices"]:
        print(f"\n{device['kind']}: {device['name']}, {device['memory_used'] / 1e6:,.0f} MB in use")
    print(f"{CORES} cores, {', '.join(map(' '.join, versions.items()))}; median ms")

    failed = bool(benchmark.failures)
    for section, result in measure(benchmark, names):
        print(result.line())
        failed |= bool(result.error)
        report.setdefault(section, []).append(asdict(result))
        options.json.write_text(json.dumps(report, indent=2, default=str) + "\n")
        if result.error and section != "kernels":
            with benchmark.step("connecting again"):  # the failure may have ended a session
                benchmark.connect()
    if "costs" in names:
        results = costs.measure(benchmark)
        failed |= any(result.error for result in results)
        report["costs"] = [*map(asdict, results)]
        options.json.write_text(json.dumps(report, indent=2, default=str) + "\n")
    progress(f"wrote {options.json}")
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
