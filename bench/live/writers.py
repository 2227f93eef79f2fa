"""What the extension costs pgbench, with all its tables cached and queried once a second."""

from benchmark import Benchmark, run
from engines import CORES, Postgres, progress
from results import SystemResult

from live.pgbench import beside_pgbench, check_offloaded, compare_in_pairs, counts, pgbench
from live.servers import SETTINGS, second_server

# The rate varies more from one run to the next than within one, so the runs are short and many.
RUN_SECONDS = 1
RUNS_PER_PAIR = 10

TABLES = ("accounts", "branches", "tellers", "history")
REPORT = """
SELECT bid, count(*), sum(abalance) FROM pgbench_accounts
  JOIN pgbench_branches USING (bid) GROUP BY 1;
SELECT bid, sum(tbalance) FROM pgbench_tellers GROUP BY 1;
SELECT tid, count(*), sum(delta) FROM pgbench_history GROUP BY 1"""


def writers(benchmark: Benchmark, result: SystemResult) -> None:
    """Two servers with the same tables take turns."""
    options = benchmark.options
    benchmark.drop_tables()
    benchmark.restart(*SETTINGS)
    scale = max(1, options.rows // 3_000_000)
    run("pgbench", "--initialize", "--init-steps=dtgvp", f"--scale={scale}", "--quiet")
    reader = Postgres("force")

    def write(library: bool) -> float:
        if library:
            before = counts(reader, "pgbench_accounts")
            (rate, _), times = beside_pgbench(lambda: reader.rows(REPORT), 1, RUN_SECONDS, CORES)
            check_offloaded(reader, "pgbench_accounts", before, len(times))
        else:
            rate, _ = pgbench(RUN_SECONDS, CORES, f"--port={port}")
        progress(f"pgbench {'with' if library else 'without'} the library: {rate:,.0f} a second")
        return rate

    with second_server(standby=False) as port:
        for table in TABLES:
            benchmark.postgres.rows(f"SELECT gpu.cache('pgbench_{table}')")
        for library in (False, True):  # to warm each up
            write(library)
        result.figures = compare_in_pairs(write, RUNS_PER_PAIR * options.pairs, "% of the rate")
