"""Timing, and sessions of PostgreSQL with and without offload."""

import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.sql import SQL, Literal
from workload import Query

Row = tuple[Any, ...]
Node = dict[str, Any]

CORES = len(os.sched_getaffinity(0))
START = time.monotonic()
COMPILING_SECONDS = 30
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


def most_during(action: Callable[[], object], probe: Callable[[], int], pause: float) -> int:
    """The greatest of samples that are this many seconds apart."""
    most = 0
    with ThreadPoolExecutor() as pool:
        task = pool.submit(action)
        while not task.done():
            most = max(most, probe())
            time.sleep(pause)
    task.result()
    return most


def scratch_file() -> Path:
    """A new name where the server may write too. It goes with the sandbox."""
    return Path(os.environ["PG_GPU_SANDBOX"], "run", uuid.uuid4().hex)


def first_worker(plan: Node) -> Node:
    """The topmost node that does more than project or limit rows, or read a subquery."""
    while plan["Node Type"] in ("Result", "Limit", "Subquery Scan") and "Plans" in plan:
        plan = plan["Plans"][-1]
    return plan


class Postgres:
    """A session with one value of pg_gpu.offload. Nothing is prepared: times include planning."""

    def __init__(self, offload: str, port: int | None = None) -> None:
        self.offload = offload
        self.connection = psycopg.connect(
            port=port,
            autocommit=True,
            prepare_threshold=None,
            options=f"-c pg_gpu.offload={offload}",
        )
        self.cursor = self.connection.cursor()

    def rows(self, sql: str) -> list[Row]:
        return self.connection.execute(sql).fetchall()

    def records(self, sql: str) -> list[dict[str, Any]]:
        return [row[0] for row in self.rows(f"SELECT to_json(q) FROM ({sql}) q")]

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def explain(self, sql: str, options: str) -> Node:
        plan: Node = self.value(f"EXPLAIN (ANALYZE, {options}, FORMAT JSON) {sql}")[0]
        return plan

    def await_kernels(self, sql: str, run: Callable[[], object]) -> None:
        """Repeats a query, and waits until the engine has compiled its loops."""
        run()
        run()
        deadline = time.monotonic() + COMPILING_SECONDS
        while re.search(r"Loops To Compile': [1-9]", str(self.explain(sql, "TIMING ON"))):
            if time.monotonic() > deadline:
                raise TimeoutError("its kernels were not compiled")
            time.sleep(0.05)

    def time(self, query: Query, result_rows: int) -> float:
        if result_rows <= LARGE_RESULT:
            return elapsed_ms(lambda: self.cursor.execute(query.sql))
        plan = self.explain(query.sql, "TIMING OFF")
        return float(plan["Planning Time"] + plan["Execution Time"])

    def last_result(self) -> list[Row]:
        """Of time(), if that was of few rows."""
        return self.cursor.fetchall()

    def gpu_node(self, query: Query) -> Node:
        """The node that ran the whole query, with facts of the whole plan. Fails if none did."""
        whole = self.explain(query.sql, "VERBOSE")
        plan = whole["Plan"]
        node = first_worker(plan)
        if (
            node.get("Custom Plan Provider") != query.node
            or node.keys() & {"Filter", "Fallback"}
            or not node["Cached Pages"]
        ):
            raise NotOffloaded(f"not run whole from the cache by {query.node}: {plan}")
        return node | {
            "Planning Time": whole["Planning Time"],
            "Result Rows": round(plan["Actual Rows"]),
            "Result Columns": len(plan["Output"]),
        }

    def export(self, query: Query) -> Path:
        """A file of the rows in their order, as COPY prints them."""
        path = scratch_file()
        self.connection.execute(SQL("COPY ({}) TO {}").format(SQL(query.sql), Literal(str(path))))
        return path

    def unordered_digest(self, query: Query) -> str:
        # OFFSET 0 keeps the offloaded query as it is. It would keep the peer from being parallel.
        sql = query.sql if self.offload == "off" else f"{query.sql} OFFSET 0"
        return str(self.rows(f"SELECT count(*), sum(hashtextextended(s, 0)) FROM ({sql}) q(s)"))

    @contextmanager
    def under(self, offload: str) -> Iterator[None]:
        self.connection.execute(f"SET pg_gpu.offload = {offload}")
        try:
            yield
        finally:
            self.connection.execute("RESET pg_gpu.offload")

    @contextmanager
    def timeout(self, seconds: float) -> Iterator[None]:
        self.connection.execute(f"SET statement_timeout = {round(1000 * seconds)}")
        try:
            yield
        finally:
            self.connection.execute("RESET statement_timeout")


class NotOffloaded(Exception):
    pass
