"""Checks that pg_gpu.offload = auto is never much slower than off, and that the library is free."""

import os
import re
import shutil
import statistics
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cost_grid
import psycopg
import tpch_load
import tpch_queries
from benchmark import Benchmark, run
from cost_grid import Case
from engines import Postgres, elapsed_ms, progress
from populate import create, fill, in_parallel, numbers, vacuum
from results import Result, median_cell
from table import Table
from workload import Query

MODES = ("off", "auto", "force")
MAX_ROWS = 2_000_000
SLOWER_SHARE, SLOWER_MS = 0.1, 0.2  # auto may be slower than off by either
RUNS = 2, 9  # of each mode, at least and at most
CASE_MS = 25  # after which a case has run enough
# Noise breaks the bound too, so a case must break it in so many fresh series of runs. The first has
# up to so many runs, and about so many milliseconds. Each other one is twice the one before.
CONFIRMATIONS, CONFIRMING_RUNS, CONFIRMING_MS = 4, 31, 300
CUSTOM_PLANS = 6  # executions of a prepared statement before its plan is settled
DEFAULTS = "SET max_parallel_workers_per_gather = 2; SET work_mem = '4MB'"
LEAST_SHARE_OF_GAINS = 0.95
WRITER_PAUSE = 0.005  # seconds
TPCH_SCALE = 0.02
LOOPS, LOOP_RUNS = 100, 15  # of a query on an uncached table

Timers = dict[str, Callable[[], float]]


@dataclass
class CostResult(Result):
    """By mode: times in milliseconds, and the plan's nodes and cost."""

    table: str = ""
    sql: str = ""
    rows: int = 0
    times: dict[str, list[float]] = field(default_factory=dict)
    plans: dict[str, str] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)

    def median(self, mode: str) -> float:
        return statistics.median(self.times[mode])

    def breaks_bound(self) -> bool:
        """Runs are compared with their neighbours, since a machine's speed drifts."""
        pairs = zip(self.times["auto"], self.times["off"], strict=True)
        loss = statistics.median(auto - off for auto, off in pairs)
        return loss > max(SLOWER_SHARE * self.median("off"), SLOWER_MS)

    def has_gain(self) -> bool:
        return self.median("off") > 2 * self.median("force")

    def misses_gain(self) -> bool:
        """It gets neither the plan of force nor half the time of off."""
        return (
            self.has_gain()
            and 2 * self.median("auto") > self.median("off")
            and self.plans["auto"] != self.plans["force"]
        )

    def line(self) -> str:
        if self.error:
            return f"{self.name} on {self.table} {self.note()}"
        if not (self.breaks_bound() or self.misses_gain()):
            return ""
        verdict = "SLOWER" if self.breaks_bound() else "missed"
        times = "".join(f"{median_cell(self.times[mode]):>9}" for mode in MODES)
        plan = "as off" if self.plans["auto"] == self.plans["off"] else self.plans["auto"]
        return f"{verdict} {self.name:24}{self.table:16}{times}  {plan}"


@dataclass
class UncachedResult(Result):
    """Microseconds to plan and run a query in a loop in the server."""

    times: dict[str, list[float]] = field(default_factory=dict)

    def line(self) -> str:
        cells = (f"{median_cell(times)} us {server}" for server, times in self.times.items())
        return f"uncached {self.name:10}{', '.join(cells)}  {self.note()}"


def interleave(timers: Timers, times: dict[str, list[float]], runs: int) -> None:
    """Each round begins with another timer, so that none always finds the caches warm."""
    names = [*timers]
    for _ in range(runs):
        first = len(times.get(names[0], [])) % len(names)
        for name in names[first:] + names[:first]:
            times.setdefault(name, []).append(timers[name]())


def node_names(plan: dict[str, Any]) -> Iterator[str]:
    if "Fallback" not in plan:
        yield plan.get("Custom Plan Provider", plan["Node Type"]).replace(" ", "")
    for child in plan.get("Plans", []):
        yield from node_names(child)


class Grid:
    """One session runs all modes, on the same core. A prepared statement has one for each."""

    def __init__(self) -> None:
        self.shared = Postgres("off")
        self.apart = {mode: Postgres(mode) for mode in MODES}
        self.statements: dict[tuple[str, str], str] = {}
        for session in (self.shared, *self.apart.values()):
            session.connection.execute(DEFAULTS)

    def session(self, case: Case, mode: str) -> Postgres:
        if case.prepared:
            return self.apart[mode]
        self.shared.connection.execute(f"SET pg_gpu.offload = {mode}")
        return self.shared

    def statement(self, case: Case) -> str:
        if not case.prepared:
            return case.sql
        key = case.sql, case.trained or case.prepared
        if key not in self.statements:
            name = self.statements[key] = f"s{len(self.statements)}"
            for session in self.apart.values():
                session.connection.execute(f"PREPARE {name} AS {case.sql}")
                for _ in range(CUSTOM_PLANS):
                    session.connection.execute(f"EXECUTE {name}({key[1]})")
        return f"EXECUTE {self.statements[key]}({case.prepared})"

    def measure(self, case: Case, result: CostResult) -> None:
        for statement in case.before:
            self.session(case, "off").connection.execute(statement)
        query = Query(case.shape, case.table, "", self.statement(case))
        for mode in MODES:
            runs_it = mode == "force" or bool(case.prepared)
            explain = f"EXPLAIN (ANALYZE {runs_it}, TIMING OFF, FORMAT JSON) {query.sql}"
            plan = self.session(case, mode).value(explain)[0]["Plan"]
            result.plans[mode] = " ".join([*node_names(plan)][:6])
            result.costs[mode] = plan["Total Cost"]
            result.rows = round(plan.get("Actual Rows", 0))

        def time(mode: str) -> float:
            return self.session(case, mode).time(query, result.rows)

        timers: Timers = {mode: partial(time, mode) for mode in MODES}
        interleave(timers, result.times, 1)
        round_ms = sum(times[0] for times in result.times.values())
        runs = max(RUNS[0], min(RUNS[1], round(CASE_MS / round_ms)))
        interleave(timers, result.times, runs - 1)
        for series in range(CONFIRMATIONS):
            if not (result.breaks_bound() or result.misses_gain()):
                break
            again = ("off", "auto") if result.breaks_bound() else MODES
            runs = max(RUNS[1] // 2, min(CONFIRMING_RUNS, round(CONFIRMING_MS / round_ms)))
            result.times |= {mode: [] for mode in again}
            interleave({mode: timers[mode] for mode in again}, result.times, runs << series)
            if len(again) == len(MODES) and not result.breaks_bound():
                break


@contextmanager
def writer(postgres: Postgres, statement: str) -> Iterator[None]:
    """Repeats the statement, while tables are refreshed as they are by default."""

    def refresh_every(interval: str) -> None:
        postgres.connection.execute(f"ALTER SYSTEM SET pg_gpu.refresh_interval = '{interval}'")
        postgres.rows("SELECT pg_reload_conf(), pg_sleep(0.05)")

    def repeat() -> None:
        while not done.wait(WRITER_PAUSE):
            postgres.connection.execute(statement)

    done, thread = threading.Event(), threading.Thread(target=repeat)
    refresh_every("5s")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        refresh_every("0")


def prepare(benchmark: Benchmark, tables: list[Table]) -> None:
    postgres = benchmark.postgres
    progress(f"generating {len(tables)} tables")
    for table in tables:
        if statements := cost_grid.definition(table):
            postgres.connection.execute(";".join(statements))
        else:
            create(postgres, table)
    fill(postgres, tables)
    in_parallel([index for table in tables for index in cost_grid.indexes(table)])
    vacuum(tables)
    in_parallel([f"SELECT gpu.cache('{table.name}')" for table in tables])


@contextmanager
def server_without_library() -> Iterator[psycopg.Connection[Any]]:
    """A second server in the sandbox, with its settings. Its socket lies in its data directory."""
    data = Path(os.environ["PG_GPU_SANDBOX"], "run", "plain")
    run("as-server", "initdb", "-N", "--no-locale", "-EUTF8", "-Atrust", "-Upostgres", data)
    settings = Path(os.environ["PGDATA"], "postgresql.conf").read_text()
    (data / "postgresql.conf").write_text(
        re.sub(
            r"(?m)^(shared_preload_libraries|pg_gpu\.|shared_buffers|wal_buffers).*", "", settings
        )
        + f"unix_socket_directories = '{data}'\n"
    )
    run("as-server", "pg_ctl", "start", "-D", data, "-l", data / "log")
    try:
        with psycopg.connect(host=str(data), autocommit=True) as connection:
            yield connection
    finally:
        run("as-server", "pg_ctl", "stop", "-m", "immediate", "-D", data)
        shutil.rmtree(data)


def measure_uncached() -> Iterator[Result]:
    table = cost_grid.wide(100, "uncached")

    def loop(connection: psycopg.Connection[Any], sql: str) -> float:
        block = f"DO $$BEGIN FOR n IN 1..{LOOPS} LOOP EXECUTE '{sql}'; END LOOP; END$$"
        return 1000 * elapsed_ms(lambda: connection.execute(block)) / LOOPS

    with server_without_library() as plain:
        servers = {"with the library": Postgres("auto").connection, "without": plain}
        for connection in servers.values():
            connection.execute(f"CREATE TABLE {table.name} AS {table.select(numbers(1, 100))}")
            connection.execute(";".join([*cost_grid.indexes(table), f"ANALYZE {table.name}"]))
        for case in cost_grid.on(table, cost_grid.UNCACHED):
            result = UncachedResult(case.shape)
            with result.recording_failure():
                timers: Timers = {name: partial(loop, c, case.sql) for name, c in servers.items()}
                interleave(timers, result.times, LOOP_RUNS)
            yield result


def generated_cases(benchmark: Benchmark) -> list[Case]:
    grid = [*cost_grid.grid(min(MAX_ROWS, benchmark.options.rows))]
    prepare(benchmark, [*{table.name: table for table, _ in grid}.values()])
    return [case for _, cases in grid for case in cases]


def tpch_cases(benchmark: Benchmark) -> list[Case]:
    tpch_load.load(benchmark, TPCH_SCALE)
    for table in tpch_load.LARGE_TABLES:
        benchmark.postgres.connection.execute(f"ALTER TABLE {table} RESET (parallel_workers)")

    # Without an index for their subqueries, these two take PostgreSQL many seconds.
    benchmark.postgres.connection.execute("CREATE INDEX ON lineitem (l_partkey)")
    return [Case(f"q{n}", "TPC-H", sql) for n, sql in tpch_queries.queries().items()]


def users_cases(benchmark: Benchmark) -> list[Case]:
    """A script makes the tables, and a second file has a query on each line."""
    script, queries = benchmark.options.cases
    run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--file={script}")
    benchmark.postgres.connection.execute("VACUUM ANALYZE")
    benchmark.postgres.rows(
        "SELECT gpu.cache(relid) FROM pg_stat_user_tables WHERE schemaname = 'public'"
    )
    lines = enumerate(queries.read_text(encoding="utf-8").splitlines(), 1)
    return [Case(f"line {n}", queries.name, sql) for n, sql in lines if sql and sql[:2] != "--"]


def time_cases(benchmark: Benchmark, cases: list[Case]) -> Iterator[CostResult]:
    grid = Grid()
    for case in cases:
        result = CostResult(case.shape, table=case.table, sql=case.sql)
        with (
            result.recording_failure(),
            writer(benchmark.postgres, case.beside) if case.beside else nullcontext(),
        ):
            grid.measure(case, result)
        if line := result.line():
            print(line)
        yield result


def measure(benchmark: Benchmark) -> None:
    """Prints only the cases that auto gets wrong, and fails if it gets too many wrong."""
    results: list[CostResult] = []
    for make in (generated_cases, tpch_cases, *([users_cases] if benchmark.options.cases else [])):
        benchmark.start_afresh()
        cases = make(benchmark)
        print(f"\n{f'{len(cases)} cases':47}{''.join(f'{m:>9}' for m in MODES)}  plan under auto")
        found = [*time_cases(benchmark, cases)]
        benchmark.record.add("costs", *found, show=False)
        results += found
    timed = [result for result in results if not result.error]
    slower, gains = sum(r.breaks_bound() for r in timed), sum(r.has_gain() for r in timed)
    taken = gains - sum(r.misses_gain() for r in timed)
    summary = (
        f"of {len(timed)} cases, auto is over {SLOWER_SHARE:.0%} and {SLOWER_MS} ms slower than off"
        f" in {slower}, and gets {taken} of the {gains} twofold gains"
    )
    progress(summary)
    tally = {"cases": len(timed), "slower": slower, "gains": gains, "taken": taken}
    benchmark.record.facts["cost_tally"] = tally
    benchmark.record.add("costs", *measure_uncached())
    if slower or taken < LEAST_SHARE_OF_GAINS * gains:
        raise RuntimeError(summary)
