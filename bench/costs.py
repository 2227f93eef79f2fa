"""Checks that pg_gpu.offload = auto is never much slower than off, and that the library is free."""

import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cost_grid
import psycopg
from benchmark import Benchmark
from cost_grid import Case
from engines import Postgres, elapsed_ms, progress
from populate import create, fill, in_parallel, numbers, vacuum
from results import Result, median_cell
from workload import Query

MODES = ("off", "auto", "force")
MAX_ROWS = 2_000_000
SLOWER_SHARE, SLOWER_MS = 0.1, 0.2  # auto may be slower than off by either
RUNS = 2, 9  # of each mode, at least and at most
CASE_MS = 25  # after which a case has run enough
CONFIRMING_RUNS = 31  # fresh ones, of a case that breaks the bound, since noise does too
CUSTOM_PLANS = 6  # executions of a prepared statement before its plan is settled
DEFAULTS = "SET max_parallel_workers_per_gather = 2; SET work_mem = '4MB'"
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
        off = self.median("off")
        return self.median("auto") - off > max(SLOWER_SHARE * off, SLOWER_MS)

    def misses_gain(self) -> bool:
        return self.median("auto") > 2 * self.median("force") and "Gpu" not in self.plans["auto"]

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
    yield plan.get("Custom Plan Provider", plan["Node Type"]).replace(" ", "")
    for child in plan.get("Plans", []):
        yield from node_names(child)


class Grid:
    """One session runs all modes, on the same core. A prepared statement has one for each."""

    def __init__(self) -> None:
        self.shared = Postgres("off")
        self.apart = {mode: Postgres(mode) for mode in MODES}
        self.statements: dict[str, str] = {}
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
        if case.sql not in self.statements:
            name = self.statements[case.sql] = f"s{len(self.statements)}"
            for session in self.apart.values():
                session.connection.execute(f"PREPARE {name} AS {case.sql}")
                for _ in range(CUSTOM_PLANS):
                    session.connection.execute(f"EXECUTE {name}({case.prepared})")
        return f"EXECUTE {self.statements[case.sql]}({case.prepared})"

    def measure(self, case: Case, result: CostResult) -> None:
        for statement in case.before:
            self.session(case, "off").connection.execute(statement)
        query = Query(case.shape, case.table.name, "", self.statement(case))
        for mode in MODES:
            explain = f"EXPLAIN (ANALYZE {mode == 'force'}, TIMING OFF, FORMAT JSON) {query.sql}"
            plan = self.session(case, mode).value(explain)[0]["Plan"]
            result.plans[mode] = " ".join([*node_names(plan)][:6])
            result.costs[mode] = plan["Total Cost"]
            result.rows = round(plan.get("Actual Rows", 0))

        def run(mode: str) -> float:
            return self.session(case, mode).time(query, result.rows)

        timers: Timers = {mode: partial(run, mode) for mode in MODES}
        interleave(timers, result.times, 1)
        round_ms = sum(times[0] for times in result.times.values())
        runs = max(RUNS[0], min(RUNS[1], round(CASE_MS / round_ms)))
        interleave(timers, result.times, runs - 1)
        del timers["force"]
        if result.breaks_bound():
            result.times |= {mode: [] for mode in timers}
            interleave(timers, result.times, CONFIRMING_RUNS)


def prepare(benchmark: Benchmark, cases: list[Case]) -> None:
    postgres = benchmark.postgres
    tables = [*{case.table.name: case.table for case in cases}.values()]
    progress(f"generating {len(tables)} tables for {len(cases)} cases")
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
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    run(["as-server", "initdb", "-N", "--no-locale", "-EUTF8", "-Atrust", "-Upostgres", data])
    settings = Path(os.environ["PGDATA"], "postgresql.conf").read_text()
    (data / "postgresql.conf").write_text(
        re.sub(
            r"(?m)^(shared_preload_libraries|pg_gpu\.|shared_buffers|wal_buffers).*", "", settings
        )
        + f"unix_socket_directories = '{data}'\n"
    )
    run(["as-server", "pg_ctl", "start", "-D", data, "-l", data / "log"])
    try:
        with psycopg.connect(host=str(data), autocommit=True) as connection:
            yield connection
    finally:
        run(["as-server", "pg_ctl", "stop", "-m", "immediate", "-D", data])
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


def measure(benchmark: Benchmark) -> None:
    """Prints only the cases that auto gets wrong."""
    cases = [*cost_grid.grid(min(MAX_ROWS, benchmark.options.rows))]
    benchmark.start_afresh()
    prepare(benchmark, cases)
    progress("timing")
    print(f"\n{'costs':47}{''.join(f'{mode:>9}' for mode in MODES)}  plan under auto")
    grid = Grid()
    results = []
    for case in cases:
        result = CostResult(case.shape, table=case.table.name, sql=case.sql)
        with result.recording_failure():
            grid.measure(case, result)
        if line := result.line():
            print(line)
        results.append(result)
    timed = [result for result in results if not result.error]
    print(
        f"{len(timed)} cases: auto offloads {sum('Gpu' in r.plans['auto'] for r in timed)},"
        f" is over {SLOWER_SHARE:.0%} and {SLOWER_MS} ms slower than off in"
        f" {sum(r.breaks_bound() for r in timed)}, and misses a twofold gain in"
        f" {sum(r.misses_gain() for r in timed)}"
    )
    benchmark.record.add("costs", *results, show=False)
    benchmark.record.add("costs", *measure_uncached())
