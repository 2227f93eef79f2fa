"""What the extension costs pgbench, with all its tables cached and queried once a second."""

from functools import partial

from benchmark import Benchmark, run
from engines import CORES, Postgres, progress
from results import SystemResult

from live.pgbench import beside_pgbench, check_offloaded, compare_in_pairs, counts, pgbench

TABLES = ("accounts", "branches", "tellers", "history")
REPORT = """
SELECT bid, count(*), sum(abalance) FROM pgbench_accounts
  JOIN pgbench_branches USING (bid) GROUP BY 1;
SELECT bid, sum(tbalance) FROM pgbench_tellers GROUP BY 1;
SELECT tid, count(*), sum(delta) FROM pgbench_history GROUP BY 1"""


def write_once(benchmark: Benchmark, library: bool) -> float:
    """pgbench's rate on new tables, in a new server that vacuums and refreshes as by default."""
    options = benchmark.options
    benchmark.drop_tables()
    loading = "pg_gpu.refresh_interval=5s" if library else "shared_preload_libraries="
    benchmark.restart("autovacuum=on", loading)
    scale = max(1, options.rows // 3_000_000)
    run("pgbench", "--initialize", "--init-steps=dtgvp", f"--scale={scale}", "--quiet")
    if library:
        for table in TABLES:
            benchmark.postgres.rows(f"SELECT gpu.cache('pgbench_{table}')")
        reader = Postgres("force")
        reader.rows(REPORT)
        before = counts(reader, "pgbench_accounts")
        (rate, _), times = beside_pgbench(
            lambda: reader.rows(REPORT), 1, options.pgbench_seconds, CORES
        )
        check_offloaded(reader, "pgbench_accounts", before, len(times))
    else:
        rate, _ = pgbench(options.pgbench_seconds, CORES)
    progress(f"pgbench {'with' if library else 'without'} the library: {rate:,.0f} a second")
    return rate


def writers(benchmark: Benchmark, result: SystemResult) -> None:
    once = partial(write_once, benchmark)
    result.figures = compare_in_pairs(once, benchmark.options.pairs, "% of the rate")
