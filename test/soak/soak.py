#!/usr/bin/env python3
"""Compares offloaded and plain answers in one snapshot, beside writers, VACUUM, DDL and kills.

    make soak COMPARISONS=100000

Only comparisons that ran on the engine are counted, and a hot standby makes more of its own.
The engine is killed in the first phase alone, since a new one would hide a leak: memory is compared
between the ends of the other two.
"""

import argparse
import itertools
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from activity import CHANGES, FILL, SCRIPTS, TABLES, TWINS, VARIABLES
from standby import StandbyClients, standby_server

DATABASE = "soak"
DEFAULT_COMPARISONS = 2400
KILLS = 3
MIN_JOINED = 0.5  # of the compared joins, the share that the engine must do itself
MOST_BETWEEN_DDL = 1000  # comparisons
PATIENCE = 300  # seconds, for any one step
REST = 2.4  # seconds, in which the engine gives its spare buffers back
MB = 2**20


class Failure(Exception):
    pass


def sql(*statements: str) -> str:
    command = ["psql", "-XAtq", "-vON_ERROR_STOP=1", DATABASE, *(f"-c{s}" for s in statements)]
    psql = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    if psql.returncode:
        raise Failure(f"{'; '.join(statements):.300}\n{psql.stderr}")
    return psql.stdout.strip()


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(0.05)


def engine_pid() -> int:
    """0 while there is no engine."""
    return int(sql("SELECT engine_pid FROM gpu.devices") or 0)


def compared() -> int:
    return int(sql("SELECT last_value - (NOT is_called)::int FROM offloaded"))


def await_comparisons(count: int, pgbench: subprocess.Popen[str]) -> None:
    wait_for("comparisons", lambda: compared() >= count or pgbench.poll() is not None)


@dataclass
class Memory:
    pid: int
    budget: int
    resident: int

    def __str__(self) -> str:
        return f"{self.budget / MB:.2f} MB of budget and {self.resident / MB:.0f} MB resident"


def memory_at_rest() -> Memory:
    """With every page cached, and no client left."""
    sql(*(f"SELECT gpu.refresh('{table}')" for table in TABLES | TWINS))
    pid, budget, resident = engine_pid(), [], []
    for _ in range(3):  # the least, since a load may be running
        time.sleep(REST / 3)
        budget.append(int(sql("SELECT memory_used FROM gpu.devices")))
        resident += re.findall(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return Memory(pid, min(budget), 1024 * min(map(int, resident)))


class Soak:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options = options
        self.random = Random(options.seed)
        self.changes = itertools.cycle(CHANGES)
        self.n_changes = 0
        self.start = time.monotonic()
        self.standby = StandbyClients(DATABASE)
        self.scripts = []
        for name, (weight, script) in SCRIPTS.items():
            (directory / name).write_text(f"{VARIABLES}{script}\n")
            self.scripts.append(f"--file={directory / name}@{weight}")

    @contextmanager
    def clients(self) -> Iterator[subprocess.Popen[str]]:
        command = ["pgbench", "--no-vacuum", "--time=1000000", *self.scripts, DATABASE]
        command += [f"--client={self.options.clients}", f"--jobs={self.options.clients // 4 + 1}"]
        command += [f"--random-seed={self.random.getrandbits(31)}"]
        with tempfile.TemporaryFile("w+") as log:
            pgbench = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log, text=True)
            try:
                yield pgbench
                pgbench.send_signal(signal.SIGALRM)  # as if its time were up
                if pgbench.wait(PATIENCE):
                    log.seek(0)
                    raise Failure(f"pgbench failed:\n{log.read():.2000}")
            finally:
                pgbench.kill()
                pgbench.wait()

    def change_a_table(self) -> None:
        sql(*next(self.changes))
        self.n_changes += 1

    def kill_engine(self) -> None:
        pid = engine_pid()
        if not pid:
            raise Failure("the engine has gone, though it was not killed")
        os.kill(pid, signal.SIGKILL)
        wait_for("a new engine", lambda: engine_pid() not in (0, pid))

    def phase(self, share: float, kills: int = 0) -> None:
        """Each step waits for its comparisons, and changes a table."""
        count, first = math.ceil(share * self.options.comparisons), compared()
        steps = max(math.ceil(share * len(CHANGES)), count // MOST_BETWEEN_DDL)
        fatal = {steps * kill // (kills + 1) for kill in range(1, kills + 1)}
        on_standby = self.standby.running(
            self.options.clients // 8 + 1, self.random.getrandbits(31)
        )
        with self.clients() as pgbench, on_standby:
            for step in range(1, steps + 1):
                await_comparisons(first + math.ceil(count * step / steps), pgbench)
                self.change_a_table()
                if step in fatal:
                    self.kill_engine()
        if kills:  # a query that has returned rows cannot fall back when its engine dies
            sql("UPDATE outcomes SET outcome = 'cut short' WHERE detail LIKE 'pg_gpu engine: %'")
        if faults := sql(
            "SELECT outcome, detail FROM outcomes WHERE outcome IN ('wrong', 'error')"
        ):
            raise Failure(f"{faults:.5000}")
        if self.standby.faults:
            raise Failure(self.standby.faults[0])
        if self.options.verbose:
            print(f"{compared()} comparisons after {self.seconds():.0f} s", flush=True)

    def seconds(self) -> float:
        return time.monotonic() - self.start

    def run(self) -> list[str]:
        """What is wrong."""
        self.phase(0.4, KILLS)
        pid = engine_pid()
        self.phase(0.2)
        before = memory_at_rest()
        self.phase(0.4)
        after = memory_at_rest()

        tally = sql(
            "SELECT string_agg(n || ' ' || outcome, ', ' ORDER BY n DESC)"
            " FROM (SELECT outcome, count(*) AS n FROM outcomes GROUP BY 1) q"
        )
        cached, mixed, tables, joins, joined = map(float, sql(SHARES).split("|"))
        print(
            f"{tally} in {self.seconds():.0f} s, beside {self.n_changes} changes of a"
            f" table and {KILLS} kills; {cached:.0%} of the pages from the cache;"
            f" {joins:.0f} joins, {joined:.0%} of them in the engine;"
            f" {self.standby.outcomes['offloaded']} more offloaded on the standby;"
            f" memory went from {before} to {after}"
        )
        checks = {
            "most pages should come from the cache": cached > 0.5,
            "most comparisons should mix cached and changed pages": mixed > 0.5,
            "every table should be offloaded": tables == len(TABLES | TWINS),
            "the standby should offload most of its comparisons": (
                self.standby.outcomes["offloaded"] > self.standby.outcomes["ordinary"]
            ),
            "too few joins ran in the engine": joins > 0 and joined >= MIN_JOINED,
            "the engine ended without being killed": pid == after.pid,
            # Up to half of a table's cached rows may be dead at any time.
            "the engine's use of its budget grew": after.budget <= 2 * before.budget + MB // 4,
            "the engine's resident size grew": after.resident <= before.resident + 32 * MB,
        }
        return [problem for problem, passed in checks.items() if not passed]


SHARES = """
SELECT sum(cached)::float8 / sum(cached + heap), avg((cached > 0 AND heap > 0)::int),
       count(DISTINCT relation), count(engine_joined), coalesce(avg(engine_joined::int), 0)
  FROM outcomes WHERE outcome = 'offloaded'"""


@contextmanager
def database() -> Iterator[None]:
    subprocess.run(["createdb", DATABASE], check=True)
    try:
        sql(Path(__file__).with_name("setup.sql").read_text())
        for setting in ("jit = off", "client_min_messages = warning"):
            sql(f"ALTER DATABASE {DATABASE} SET {setting}")
        for table, create in (TABLES | TWINS).items():
            sql(create, FILL.format(t=table), f"SELECT gpu.cache('{table}')")
        sql("ALTER SYSTEM SET pg_gpu.refresh_interval = '200ms'", "SELECT pg_reload_conf()")
        yield
    finally:
        sql("ALTER SYSTEM RESET pg_gpu.refresh_interval", "SELECT pg_reload_conf()")
        subprocess.run(["dropdb", "--force", DATABASE], check=False)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--comparisons", type=int, default=os.environ.get("COMPARISONS", DEFAULT_COMPARISONS))
    add("--seed", type=int, default=os.environ.get("SEED", "1"))
    add("--clients", type=int, default=min(max(4, len(os.sched_getaffinity(0))), 32))
    add("--verbose", action="store_true", help="report after each phase")
    options = parser.parse_args()
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error('start this through "make soak"')
    if options.comparisons < 1 or options.clients < 1:
        parser.error("the numbers of comparisons and clients must be at least 1")

    try:
        with database(), standby_server(), tempfile.TemporaryDirectory() as directory:
            problems = Soak(options, Path(directory)).run()
    except (Failure, subprocess.TimeoutExpired) as failure:
        problems = [str(failure)]
    for problem in problems:
        print(problem)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
