"""What a run's rows share: the server, its tables, the peers and the record."""

import argparse
import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import populate
from duck import DuckDB
from engines import CORES, Postgres, Row, elapsed_ms, most_during, progress
from results import Record, Result, Timing
from table import Table
from workload import Query

LOADERS = "SELECT pid FROM pg_stat_activity WHERE backend_type ~ '^pg_gpu (?!supervisor)'"


def run(*command: str | Path, timeout: float = 300) -> str:
    process = subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False)
    if process.returncode:
        raise RuntimeError(f"{command[0]} failed: {process.stderr[-1000:]}")
    return process.stdout


def private_bytes(pid: int) -> int:
    """All that the process has mapped privately for data, touched or not."""
    with suppress(OSError):  # it has ended
        if size := re.search(r"VmData:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return 1024 * int(size[1])
    return 0


def leaves_of(table: str) -> str:
    """A condition on the relation of a view in schema gpu."""
    return (
        f"(relation = '{table}'::regclass"
        f" OR relation IN (SELECT relid FROM pg_partition_tree('{table}')))"
    )


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.record = Record(options.json)
        self.loads: dict[str, dict[str, Any]] = {}
        self.duckdb = DuckDB()
        # By peer and query, so that none is timed twice; with the rows, if timing fetched them.
        self.peer_runs: dict[tuple[str, str], tuple[list[float], list[Row] | None]] = {}
        self.settings: tuple[str, ...] = ()
        self.connect()
        self.postgres.connection.execute("CREATE EXTENSION pg_gpu")
        self.postgres.connection.execute("CREATE COLLATION english (locale = 'en_US.UTF-8')")
        self.postgres.connection.execute(Path(__file__).with_name("protobuf.sql").read_text())

    def connect(self) -> None:
        self.offloaded, self.postgres = Postgres("require"), Postgres("off")

    def peers(self, *possible: str) -> list[str]:
        return [peer for peer in possible if peer in self.options.peers]

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """If it fails, so will just the rows that need it."""
        result = Result(name)
        with result.recording_failure():
            yield
        if result.error:
            self.record.add("steps", result)

    def add(self, section: str, result: Result) -> None:
        self.record.add(section, result)
        if result.error:
            with self.step("connecting again"):  # the failure may have ended a session
                self.connect()

    def restart(self, *settings: str) -> None:
        """With these settings in place of the last restart's."""
        log = Path(os.environ["PG_GPU_SANDBOX"], "run/server.log")
        options = " ".join(f"-c {setting}" for setting in ("fsync=off", *settings))
        run("as-server", "pg_ctl", "restart", "-s", "-t", "250", "-l", log, "-o", options)
        self.settings = settings
        self.connect()

    def drop_tables(self, but: tuple[str, ...] = ()) -> None:
        """A restart would write their pages out, and then load them again."""
        tables = self.postgres.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        if names := [name for (name,) in tables if name not in but]:
            self.postgres.connection.execute(f"DROP TABLE {', '.join(names)} CASCADE")

    def start_afresh(self) -> None:
        """With no tables, and with the settings that the run began with."""
        self.drop_tables()
        self.duckdb = DuckDB()
        if self.settings:
            self.restart()

    def generate(self, wanted: list[Table], in_duckdb: list[Table]) -> None:
        """Fills and vacuums the tables, with every core busy."""
        patterns = [table.pattern() for table in wanted if table.repeats]
        tables = []
        for table in (*patterns, *wanted):
            with self.step(f"creating {table.name}"):
                populate.create(self.postgres, table)
                tables += [table] * (table in wanted)
        if not tables:
            return

        def fill_duckdb() -> None:
            for table in in_duckdb:
                self.duckdb.create(table)
            progress("generated DuckDB's tables")

        with ThreadPoolExecutor() as pool:
            tasks = [pool.submit(fill_duckdb)] if in_duckdb else []
            with self.step("generating"):
                populate.fill(self.postgres, patterns)
            for wave in populate.waves(tables):
                progress("generating " + ", ".join(f"{t.name} ({t.rows:,} rows)" for t in wave))
                with self.step("generating"):
                    populate.fill(self.postgres, wave)
                tasks.append(pool.submit(populate.vacuum, wave))
            progress("vacuuming")
            for task in tasks:
                with self.step("vacuuming, or generating DuckDB's tables"):
                    task.result()

    def cache_all(self, tables: list[Table]) -> None:
        """One by one, since each is timed."""
        for table in filter(lambda table: table.cached, tables):
            with self.step(f"caching {table.name}"):
                self.cache(table.name, [*table.columns])

    def use_every_core(self, table: str) -> None:
        """By itself PostgreSQL gives a table of 10 GB only seven workers."""
        self.postgres.connection.execute(
            f"ALTER TABLE {table} SET (parallel_workers = {CORES - 1})"
        )

    def cache(self, table: str, columns: list[str] | None = None) -> dict[str, Any]:
        statement, times = "SELECT gpu.cache(%s, %s::name[])", []

        def load() -> None:
            execute = self.postgres.connection.execute
            times.append(elapsed_ms(lambda: execute(statement, [table, columns])))

        def largest_loader() -> int:
            return max((private_bytes(pid) for (pid,) in self.offloaded.rows(LOADERS)), default=0)

        private = most_during(load, largest_loader, 0.02)
        [state] = self.postgres.records(
            "SELECT string_agg(DISTINCT state, ', ') AS state, sum(bytes) AS bytes,"
            " sum(cached_pages) AS cached_pages, sum(total_pages) AS total_pages,"
            " sum(pg_table_size(relation)) AS heap_bytes"
            f" FROM gpu.cached_tables WHERE {leaves_of(table)}"
        )
        state |= {"load_seconds": times[0] / 1000, "loader_private_bytes": private}
        progress(
            f"cached {table} in {state['load_seconds']:.2f} s ({state['state']}):"
            f" {state['heap_bytes'] / 1e6:,.0f} MB of heap, {state['bytes'] / 1e6:,.0f} MB cached"
        )
        self.loads[table] = state
        return state

    def rank(self, query: Query) -> None:
        """Planning the query asks for its column's ranks."""
        self.offloaded.connection.execute("SELECT gpu.why(%s)", [query.sql])
        ms = elapsed_ms(lambda: self.postgres.rows(f"SELECT gpu.refresh('{query.table}')"))
        progress(f"loaded {query.table} again and ranked it in {ms / 1000:.1f} s")

    def note_load(self, table: str, result: Timing) -> None:
        load = self.loads[table]
        result.load_seconds, result.cached_bytes = load["load_seconds"], load["bytes"]

    def bytes_read(self, table: str, sql: str) -> int:
        """On the device, of the columns that the query names, or of all if it reads a view."""
        columns = self.postgres.rows(
            "SELECT column_name, sum(bytes)::bigint FROM gpu.cached_columns"
            f" WHERE {leaves_of(table)} GROUP BY 1"
        )
        named = [size for name, size in columns if name in re.findall(r"\w+", sql)]
        return int(sum(named or [size for _, size in columns]))
