"""Times q1 on ten times ROWS, in a table that has just its two columns."""

import os
import shutil

from benchmark import Benchmark
from floors import Rates
from measure import Stopwatch
from results import Timing, compare, heading
from table import PRIME, Table
from workload import grouping

DISK_BYTES = 38  # a row: 36 in the heap, and the log of its VACUUM


def table(rows: int) -> Table:
    # They fill eight bytes, the least that a row has after its header.
    columns = {
        "v1": f"CASE WHEN h0 >= {PRIME // 20} THEN (1 + h0 % 5)::int2 END",
        "id1": f"CASE WHEN h1 >= {PRIME // 20} THEN 'id' || (100 + h1 % 100)::text END",
    }
    return Table("x_billion", rows, columns, repeats=True, partitioned=True)


def check_disk(rows: int) -> None:
    sandbox = os.environ["PG_GPU_SANDBOX"]
    needed, free = DISK_BYTES * rows, shutil.disk_usage(sandbox).free
    if needed > free:
        raise OSError(
            f"{rows:,} rows need {needed / 1e9:.1f} GB of disk, but {sandbox} has"
            f" {free / 1e9:.1f} GB free; set PG_GPU_TMPDIR, or lower ROWS"
        )


def measure(benchmark: Benchmark, rates: Rates | None) -> None:
    large = table(10 * benchmark.options.rows)
    query = grouping("billion", ["id1"], "sum(v1)", large.name)
    pattern = large.pattern()
    laps, rest = divmod(large.rows, pattern.rows)
    from_pattern = grouping("", ["id1"], f"sum(v1 * ({laps} + (n < {rest})::int))", pattern.name)

    benchmark.start_afresh()
    result = Timing(query.name, sql=query.sql)
    with result.recording_failure():
        benchmark.postgres.connection.execute("CHECKPOINT")  # frees the log's files
        check_disk(large.rows)
        benchmark.generate([large], [])
        benchmark.cache_all([large])
        result = Stopwatch(benchmark, rates).query(query, [])
    if not result.error:
        with result.recording_failure():
            actual = benchmark.offloaded.last_result()
            compare(query, actual, benchmark.postgres.rows(from_pattern.sql))
            result.checked_against = "postgres"
    heading(f"{large.rows:,} rows", "rows", "pg_gpu", "floor")
    benchmark.add("queries", result)
