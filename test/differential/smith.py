#!/usr/bin/env python3
"""Runs sqlsmith's statements on the differential test's tables, with offload forced.

    tools/sandbox test/differential/smith.py --seconds 600 --seed 7

It fails on a crash, and on an error that the statement does not raise with offload off, unless
that depends on the rows that a plan happens to read. Rows are not compared, since the statements
leave them to chance. A failure is saved with its tables as a script in tmp_check/.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from typing import Any

from compose import NEIGHBOURS
from evidence import crashes, engine_exits, save_script
from generate import Generator
from plans import gpu_nodes, served
from schema import quoted
from session import Session, SessionEnded, connect

DATABASE = ROLE = "smith"
TARGET = f"dbname={DATABASE} user={ROLE}"
TABLE_ROWS = (20, 65, 300)
STATEMENTS_PER_TABLE = 1000
REFRESH_EVERY = 100  # statements, since a write that is rolled back still changes pages
MAX_FAILURES = 10
MIN_OFFLOADED = 0.1  # of the statements that raise no error

# Bad values, violated constraints, a subquery's second row, and the timeout.
BY_CHANCE = ("22", "23", "21000", "57014")

ATTEMPT = """
CREATE FUNCTION pg_temp.attempt(statement text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    PERFORM setseed(0);
    EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, TIMING OFF, FORMAT JSON) ' || statement INTO plan;
    RETURN plan->0->'Plan';
EXCEPTION WHEN query_canceled OR OTHERS THEN
    RETURN to_json(SQLSTATE || ': ' || SQLERRM);
END $$;
SET client_min_messages = error;
SET jit = off;
SET statement_timeout = '300ms'
"""


def generate(seed: int) -> list[str]:
    options = ["--dry-run", "--exclude-catalog", f"--max-queries={STATEMENTS_PER_TABLE}"]
    command = ["sqlsmith", f"--target={TARGET}", f"--seed={seed}", *options]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if process.returncode:
        sys.exit(process.stderr)
    # A statement must meet the same rows each time that it runs.
    return re.sub(r"tablesample \w+ \(.*?\)", r"\g<0> repeatable (0)", process.stdout).split(";\n")[
        :-1
    ]


def attempt(session: Session, offload: str, statement: str) -> Any:
    """The plan that ran, or the error as a string."""
    call = f"SELECT pg_temp.attempt({quoted(statement)})"
    return json.loads(session.run(f"BEGIN; SET LOCAL pg_gpu.offload = {offload}; {call}; ROLLBACK"))


class Run:
    def __init__(self, seed: int, deadline: float) -> None:
        self.seed, self.deadline = seed, deadline
        self.tally: Counter[str] = Counter()
        self.setup: list[str] = []  # of the tables in hand

    def goes_on(self) -> bool:
        return time.monotonic() < self.deadline and self.tally["failures"] < MAX_FAILURES

    def fail(self, statement: str, problem: str) -> None:
        self.tally["failures"] += 1
        name = f"sqlsmith_{self.seed}_{self.tally['statements']}"
        print(f"{problem}\n  see {save_script(name, self.setup, statement)}", flush=True)

    def check(self, session: Session, statement: str) -> None:
        self.tally["statements"] += 1
        forced = attempt(session, "force", statement)
        if not isinstance(forced, str):
            nodes = {node["Custom Plan Provider"] for node in served(forced)}
            self.tally.update(["ran", *nodes])
            self.tally["with a Gpu node"] += bool(gpu_nodes(forced))
            self.tally["offloaded"] += bool(nodes)  # many nodes are never executed
        elif not forced.startswith(BY_CHANCE):
            off = attempt(session, "off", statement)
            if not isinstance(off, str) or not off.startswith((forced[:5], *BY_CHANCE)):
                self.fail(statement, forced)

    def run_table(self, owner: Session, table: int) -> bool:
        """False if the server crashed."""
        generator = Generator(f"{self.seed}/{table}", large=False, partitioned=table % 3 == 2)
        generator.rows = generator.random.choice(TABLE_ROWS)
        self.setup = [*generator.table(), *NEIGHBOURS, "SELECT FROM gpu.cache('p')"]
        owner.run(";".join([*self.setup, f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {ROLE}"]))

        session = Session(TARGET)
        session.run(ATTEMPT)
        for n, statement in enumerate(generate(generator.random.getrandbits(31))):
            if not self.goes_on():
                break
            if n % REFRESH_EVERY == 0:
                owner.run("SELECT gpu.refresh(name) FROM unnest('{t,d,p}'::regclass[]) name")
            try:
                self.check(session, statement)
            except SessionEnded:
                # Without a crash, the timeout came outside the handler.
                if crashed := crashes():
                    self.fail(statement, "; ".join(f"process {p} {crashed[p]}" for p in crashed))
                return not crashed
        session.psql.communicate()
        return True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=os.environ.get("SEED", "1"))
    options = parser.parse_args()
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error("start this through tools/sandbox")

    run = Run(options.seed, time.monotonic() + options.seconds)
    with connect(DATABASE) as owner:
        # sqlsmith draws on every table that its role may read.
        owner.run(f"CREATE ROLE {ROLE} LOGIN; REVOKE ALL ON ALL TABLES IN SCHEMA gpu FROM PUBLIC")
        table = 0
        while run.goes_on() and run.run_table(owner, table):
            table += 1

    print(f"seed {options.seed}:", ", ".join(f"{n} {what}" for what, n in run.tally.most_common()))
    problems = engine_exits()
    if run.tally["offloaded"] <= MIN_OFFLOADED * run.tally["ran"]:
        problems.append(f"at most {MIN_OFFLOADED:.0%} of the statements that ran were offloaded")
    for problem in problems:
        print(problem)
    return int(bool(run.tally["failures"] or problems))


if __name__ == "__main__":
    sys.exit(main())
