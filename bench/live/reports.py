"""A report on a table in which pgbench updates single rows at random, under the default mode."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import populate
from benchmark import Benchmark
from engines import CORES, Postgres, elapsed_ms, progress
from results import SystemResult, WrongResult

from live.pgbench import beside_pgbench, compare_in_pairs, counts
from live.servers import SETTINGS, second_server

REPORT = "SELECT region, count(*), sum(amount) FROM live WHERE kind < 50 GROUP BY 1 ORDER BY 1"
PAUSE = 0.25  # seconds between reports
FASTEST = 10_000  # updates a second


@dataclass(frozen=True)
class Load:
    rate: int  # updates a second
    left_open: str = ""  # a transaction in another session
    on_standby: bool = False


LOADS = {
    "live-100": Load(100),
    "live-1000": Load(1000),
    "live-10000": Load(FASTEST),
    "live-snapshot": Load(1000, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"),
    "live-writer": Load(1000, "BEGIN; UPDATE live SET amount = 0 WHERE id = 0"),
    "live-standby": Load(1000, on_standby=True),
}


def prepare(benchmark: Benchmark) -> None:
    """The table has half as many rows as x, and is shared by these rows."""
    if benchmark.postgres.value("SELECT to_regclass('live')"):
        return
    benchmark.drop_tables()
    execute, rows = benchmark.postgres.connection.execute, benchmark.options.rows // 2
    execute("CREATE TABLE live (id int, customer int, region int, kind int, amount int)")
    populate.in_parallel(
        [
            "INSERT INTO live SELECT n, h % 1000000, h % 97, h % 101, h % 9973"
            " FROM (SELECT n, hashint8(n) & 2147483647"
            f" FROM ({populate.numbers(first, min(first + populate.CHUNK_ROWS - 1, rows))}) s(n))"
            " q(n, h)"
            for first in range(0, rows + 1, populate.CHUNK_ROWS)
        ]
    )
    populate.flush_log(benchmark.postgres)
    execute("VACUUM ANALYZE live")
    benchmark.use_every_core("live")
    populate.in_parallel(
        ["CREATE UNIQUE INDEX key ON live (id)", "CREATE INDEX ON live (customer)"]
    )
    execute("ALTER TABLE live ADD PRIMARY KEY USING INDEX key")
    benchmark.restart(*SETTINGS)
    benchmark.cache("live")


def cpu_seconds(postgres: Postgres) -> float:
    """Of the extension's processes, and of all the server's that have ended."""

    def ticks(pid: int | str, fields: slice) -> int:
        with suppress(OSError):  # it has ended
            return sum(
                map(int, Path(f"/proc/{pid}/stat").read_text().rsplit(")")[1].split()[fields])
            )
        return 0

    postmaster = postgres.value("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)")
    pids = postgres.rows(
        "SELECT pid FROM pg_stat_activity WHERE backend_type ~ '^pg_gpu'"
        " UNION SELECT engine_pid FROM gpu.devices"
    )
    total = ticks(postmaster, slice(13, 15)) + sum(ticks(pid, slice(11, 13)) for (pid,) in pids)
    return total / os.sysconf("SC_CLK_TCK")


@contextmanager
def updates(benchmark: Benchmark, rate: int) -> Iterator[tuple[str, ...]]:
    """pgbench's arguments."""
    with tempfile.NamedTemporaryFile("w") as script:
        print(f"\\set id random(1, {benchmark.options.rows // 2})", file=script)
        print("UPDATE live SET amount = amount + 1 WHERE id = :id", file=script, flush=True)
        yield f"--file={script.name}", f"--rate={rate}", "--protocol=prepared"


def check(reader: Postgres) -> None:
    with reader.connection.transaction():
        reader.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        actual = reader.rows(REPORT)
        reader.connection.execute("SET LOCAL pg_gpu.offload = off")
        if actual != reader.rows(REPORT):
            raise WrongResult("the report differs from PostgreSQL's in the same snapshot")


def measure(load: Load, benchmark: Benchmark, result: SystemResult) -> None:
    prepare(benchmark)
    seconds, samples = 2 * benchmark.options.pgbench_seconds, []
    with ExitStack() as stack:
        reader = Postgres(
            "auto", stack.enter_context(second_server(standby=True)) if load.on_standby else None
        )
        while not reader.rows("SELECT FROM gpu.cached_tables WHERE state = 'ready'"):
            time.sleep(PAUSE)
        reader.rows("SELECT gpu.refresh('live')")
        reader.await_kernels(REPORT, lambda: reader.rows(REPORT))
        at_rest = statistics.median(elapsed_ms(lambda: reader.rows(REPORT)) for _ in range(5))
        if load.left_open:
            stack.enter_context(Postgres("off").connection).execute(load.left_open)
        arguments = stack.enter_context(updates(benchmark, load.rate))
        hits, _ = counts(reader, "live")

        def report() -> None:
            samples.append(
                (elapsed_ms(lambda: reader.rows(REPORT)), time.monotonic(), cpu_seconds(reader))
            )

        (rate, _), _ = beside_pgbench(report, PAUSE, seconds, CORES, *arguments)
        times = sorted(ms for ms, _, _ in samples)
        (_, start, cpu_before), (_, end, cpu_after) = samples[0], samples[-1]
        result.figures = {
            "ms": statistics.median(times),
            "ms at the 99th percentile": times[int(0.99 * len(times))],
            "ms at rest": at_rest,
            "cores for pg_gpu": (cpu_after - cpu_before) / (end - start),
            "% offloaded": 100 * (counts(reader, "live")[0] - hits) / len(times),
            "updates a second": rate,
        }
        result.checked_against = "postgres"
        check(reader)


def wal_per_update(benchmark: Benchmark, cached: bool) -> float:
    postgres, reader = benchmark.postgres, Postgres("auto")
    postgres.rows(f"SELECT gpu.{'cache' if cached else 'uncache'}('live')")
    postgres.connection.execute("CHECKPOINT")
    start = postgres.value("SELECT pg_current_wal_insert_lsn()")
    with updates(benchmark, FASTEST) as arguments:
        (_, count), _ = beside_pgbench(
            lambda: cached and reader.rows(REPORT),
            PAUSE,
            max(1, benchmark.options.pgbench_seconds // 3),
            CORES,
            *arguments,
        )
    each = float(postgres.value(f"SELECT pg_current_wal_insert_lsn() - '{start}'")) / count
    progress(f"{each:,.0f} bytes of WAL for an update, {'' if cached else 'not '}cached")
    return each


def wal(benchmark: Benchmark, result: SystemResult) -> None:
    prepare(benchmark)
    once = partial(wal_per_update, benchmark)
    result.figures = compare_in_pairs(once, benchmark.options.pairs, "% of the WAL")
