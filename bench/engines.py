"""Loading and timing, in PostgreSQL with and without offload and in DuckDB."""

import hashlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from workload import Query, Table

Row = tuple[Any, ...]

CORES = len(os.sched_getaffinity(0))
START = time.monotonic()
CHUNK_ROWS = 50_000  # of one INSERT
LARGE_RESULT = 10_000  # more rows than this are timed in the server, without their transfer


def elapsed_ms(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def progress(message: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {message}")


def repeat(measure: Callable[[], float], runs: int, seconds: float, least: int = 1) -> list[float]:
    """Up to this many times, but no more than the least once this many seconds are spent."""
    times = [measure()]
    while len(times) < runs and (len(times) < least or sum(times) < 1000 * seconds):
        times.append(measure())
    return times


def first_worker(plan: dict[str, Any]) -> dict[str, Any]:
    """The topmost node that does more than project or limit rows."""
    while plan["Node Type"] in ("Result", "Limit") and "Plans" in plan:
        plan = plan["Plans"][-1]
    return plan


def stream_digest(stream: Any) -> str:
    return hashlib.file_digest(stream, "sha1").hexdigest()


def numbers(first: int, last: int) -> str:
    # In FROM, the series would be stored before it is read.
    return f"SELECT generate_series({first}::bigint, {last}::bigint)"


def in_parallel(statements: list[str]) -> None:
    pending = iter(statements)

    def work(_: int) -> None:
        with psycopg.connect(autocommit=True, options="-c synchronous_commit=off") as connection:
            for statement in pending:
                connection.execute(statement)

    with ThreadPoolExecutor(CORES) as pool:
        try:
            list(pool.map(work, range(CORES)))
        finally:
            statements.clear()  # so that an interrupt does not wait for the rest


class Postgres:
    """A session with one value of pg_gpu.offload. Nothing is prepared: times include planning."""

    def __init__(self, offload: str) -> None:
        self.offload = offload
        self.connection = psycopg.connect(
            autocommit=True, prepare_threshold=None, options=f"-c pg_gpu.offload={offload}"
        )
        self.cursor = self.connection.cursor()

    def rows(self, sql: str) -> list[Row]:
        return self.connection.execute(sql).fetchall()

    def records(self, sql: str) -> list[dict[str, Any]]:
        return [row[0] for row in self.rows(f"SELECT to_json(q) FROM ({sql}) q")]

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def create(self, table: Table) -> None:
        """With its first row alone."""
        self.connection.execute(f"CREATE TABLE {table.name} AS {table.select(numbers(1, 1))}")

    def fill(self, tables: list[Table]) -> None:
        inserts = []
        for table in tables:
            for first in range(2, table.rows + 1, CHUNK_ROWS):
                select = table.select(numbers(first, min(first + CHUNK_ROWS - 1, table.rows)))
                inserts.append((first / table.rows, f"INSERT INTO {table.name} {select}"))
        # Interleaved, so that the writers do not all wait to extend the same table.
        in_parallel([statement for _, statement in sorted(inserts)])
        # A commit that waits for the log, since VACUUM marks no page whose commit is not yet in it.
        self.connection.execute("CREATE TABLE loaded (); DROP TABLE loaded")

    def explain(self, query: Query, timing: bool) -> dict[str, Any]:
        plan: dict[str, Any] = self.rows(
            f"EXPLAIN (ANALYZE, TIMING {timing}, FORMAT JSON) {query.sql}"
        )[0][0][0]
        return plan

    def time(self, query: Query, result_rows: int) -> float:
        if result_rows <= LARGE_RESULT:
            return elapsed_ms(lambda: self.cursor.execute(query.sql))
        plan = self.explain(query, timing=False)
        return float(plan["Planning Time"] + plan["Execution Time"])

    def last_result(self) -> list[Row]:
        """Of time(), if that was of few rows."""
        return self.cursor.fetchall()

    def gpu_nodes(self, query: Query, runs: int) -> list[dict[str, Any]]:
        """The node that ran the whole query, from each run. Fails if none did."""
        nodes = []
        for _ in range(runs):
            plan = self.explain(query, timing=True)["Plan"]
            node = first_worker(plan)
            if (
                node.get("Custom Plan Provider") != query.node
                or node.keys() & {"Filter", "Fallback"}
                or not node["Cached Pages"]
            ):
                raise NotOffloaded(f"not run whole from the cache by {query.node}: {plan}")
            nodes.append(node)
        return nodes

    def digest(self, query: Query) -> str:
        """Of the rows in their order, as COPY prints them. It has a connection of its own."""
        command = ["psql", "-Xqc", f"SET pg_gpu.offload = {self.offload}"]
        command += ["-c", f"COPY ({query.sql}) TO STDOUT"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as psql:
            digest = stream_digest(psql.stdout)
        if psql.returncode:
            raise subprocess.CalledProcessError(psql.returncode, command)
        return digest

    def unordered_digest(self, query: Query) -> str:
        # OFFSET 0 keeps the offloaded query as it is. It would keep the peer from being parallel.
        sql = query.sql if self.offload == "off" else f"{query.sql} OFFSET 0"
        return str(self.rows(f"SELECT count(*), sum(hashtextextended(s, 0)) FROM ({sql}) q(s)"))

    @contextmanager
    def timeout(self, seconds: float) -> Iterator[None]:
        self.connection.execute(f"SET statement_timeout = {round(1000 * seconds)}")
        try:
            yield
        finally:
            self.connection.execute("RESET statement_timeout")


class NotOffloaded(Exception):
    pass


class DuckDB:
    """Has its own tables in memory, and writes each result to another."""

    def __init__(self, tables: list[Table]) -> None:
        import duckdb  # only a run with this peer needs the package

        self.connection = duckdb.connect(config={"threads": CORES})
        self.connection.execute("SET enable_progress_bar = false")
        self.version = duckdb.__version__
        self.tables = {table.name for table in tables}
        for table in tables:
            self.create(table)

    def create(self, table: Table) -> None:
        # A series, or anything under an OFFSET, is read by one thread, and a table by all.
        self.connection.execute(f"CREATE TABLE numbers AS FROM generate_series(1, {table.rows})")
        select = table.select("FROM numbers").replace(" OFFSET 0", "")
        self.connection.execute(f"CREATE TABLE {table.name} AS {select}")
        self.connection.execute("DROP TABLE numbers")

    def time(self, query: Query) -> float:
        self.connection.execute("DROP TABLE IF EXISTS result")
        return elapsed_ms(lambda: self.connection.execute(f"CREATE TABLE result AS {query.sql}"))

    def last_result(self) -> list[Row]:
        return self.connection.execute("FROM result").fetchall()

    def digest(self, query: Query) -> str:
        """As Postgres.digest, for strings that COPY need not escape."""
        with tempfile.TemporaryDirectory(dir=os.environ.get("PG_GPU_TMPDIR")) as directory:
            path = Path(directory, "rows")
            self.connection.cursor().execute(
                f"COPY ({query.sql}) TO $1 (FORMAT csv, HEADER false, QUOTE '', NULLSTR '\\N')",
                [str(path)],
            )
            with path.open("rb") as rows:
                return stream_digest(rows)
