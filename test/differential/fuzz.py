#!/usr/bin/env python3
"""Runs random queries with offload forced and off, and compares their rows and their errors.

    tools/sandbox test/differential/fuzz.py --seed 7 --queries 5000

A failure is cut down to a small query, and saved with its table as a script in tmp_check/.
Each table and its queries follow from the seed and the table's number, whatever the number of jobs.
"""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare import difference
from generate import Generator
from operators import AGGREGATES, OPERATORS
from query import Query
from session import SETUP, Session, connect, parse

LOGS = Path(__file__).resolve().parents[2] / "tmp_check"
DEFAULT_QUERIES = 1200
QUERIES_PER_TABLE = 30
LARGE_TABLE_EVERY = 20
PARTITIONED_EVERY = 3
MAX_JOBS = 16
MAX_FAILURES = 5  # of one job
MIN_OFFLOADED = 0.8  # of the queries that raise no error
DATA_ERRORS = ('"22', '"0A000: cannot convert')  # how such an answer begins

WHOLE, PARTLY, FELL_BACK, NOT_OFFLOADED = WAYS = "whole", "in part", "fell back", "not offloaded"

next_table = multiprocessing.Value("i", 0)


@dataclass
class Verdict:
    problem: str | None
    raised: bool


def check(session: Session, query: Query) -> Verdict:
    off, force = session.answer("off", query), session.answer("force", query)
    raised = off.startswith('"')
    if raised and not off.startswith(DATA_ERRORS):
        return Verdict(f"the query is invalid: {off}", True)
    # Above a Gpu node, PostgreSQL may meet the rows that fail in another order.
    if off == force or (raised and force.startswith(DATA_ERRORS)):
        return Verdict(None, raised)
    expected, actual = parse(off), parse(force)
    if isinstance(expected, str) or isinstance(actual, str):
        got, wanted = (a if isinstance(a, str) else f"{len(a)} rows" for a in (actual, expected))
        return Verdict(f"{got}, expected {wanted}", True)
    return Verdict(difference(query, expected, actual, session.rows), False)


def minimise(session: Session, query: Query) -> Query:
    while smaller := next((q for q in query.smaller() if check(session, q).problem), None):
        query = smaller
    return query


def report(session: Session, query: Query, statements: list[str], name: str) -> None:
    query = minimise(session, query)
    script = LOGS / f"differential_{name}.sql"
    statements = [SETUP, *statements]
    for offload in ("off", "force"):
        statements += [f"SET pg_gpu.offload = {offload}", str(query)]
    LOGS.mkdir(exist_ok=True)
    script.write_text("".join(f"{statement};\n" for statement in statements), encoding="utf-8")
    print(f"{query}\n  {check(session, query).problem!s:.500}\n  see {script}", flush=True)


def spine(node: Any) -> Iterator[Any]:
    """A plan's nodes from the top down, without the subqueries that give parameters."""
    yield node
    for child in node.get("Plans", []):
        if child["Parent Relationship"] != "InitPlan":
            yield from spine(child)


def how_it_ran(plan: Any) -> list[str]:
    """One of WAYS, and then details."""
    nodes = list(spine(plan))
    gpu = next((node for node in nodes if "Custom Plan Provider" in node), None)
    if not gpu:
        return [NOT_OFFLOADED if "Relation Name" in nodes[-1] else "needed no scan"]
    if "Fallback" in gpu:
        return [FELL_BACK, f"because {gpu['Fallback']}"]
    whole = "Filter" not in gpu and all(n["Node Type"] in ("Limit", "Result") for n in nodes[:-1])
    mixed = ["cache and heap"] if gpu.get("Cached Pages") and gpu.get("Heap Pages") else []
    spans = ["over partitions"] if gpu.get("Partitions Read", 0) > 1 else []
    return [WHOLE if whole else PARTLY, gpu["Custom Plan Provider"], *mixed, *spans]


class Job:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.tally: Counter[str] = Counter()
        self.kinds: set[str] = set()  # of the queries that were offloaded whole

    def run(self, number: int) -> "Job":
        # In a database of its own, a session's snapshots hold back no other's VACUUM.
        with connect(f"differential_{number}") as session:
            while self.tally["different"] < MAX_FAILURES:
                with next_table.get_lock():
                    table = next_table.value
                    next_table.value += 1
                if table * QUERIES_PER_TABLE >= self.options.queries:
                    break
                self.run_table(session, table)
        return self

    def run_table(self, session: Session, table: int) -> None:
        seed, first = self.options.seed, table * QUERIES_PER_TABLE
        generator = Generator(
            f"{seed}/{table}",
            large=table % LARGE_TABLE_EVERY == 1,
            partitioned=table % PARTITIONED_EVERY == 0,
        )
        statements = generator.table()
        for statement in statements:
            session.run(statement)
        session.await_cache()

        for n in range(first, min(first + QUERIES_PER_TABLE, self.options.queries)):
            if n - first > QUERIES_PER_TABLE // 2 and generator.chance(0.4):
                statements.append(generator.change())
                session.run(statements[-1])
            query = generator.query()
            verdict = check(session, query)
            if verdict.problem:
                report(session, query, statements, f"{seed}_{n}")
                outcome = ["different"]
            else:
                outcome = ["raised an error"] if verdict.raised else how_it_ran(session.plan(query))
            self.tally.update(outcome)
            if WHOLE in outcome:
                self.kinds |= query.kinds()
            if self.options.verbose:
                size = f"{generator.rows}{' tame' * generator.tame} rows"
                print(f"{n} ({size}) {', '.join(outcome)}: {query}", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=os.environ.get("SEED", "1"))
    add("--queries", type=int, default=os.environ.get("QUERIES", str(DEFAULT_QUERIES)))
    add("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), MAX_JOBS))
    add("--verbose", action="store_true", help="print each query and how it ran")
    options = parser.parse_args()
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error("start this through tools/sandbox")
    if options.queries < 1 or options.jobs < 1:
        parser.error("the numbers of queries and jobs must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    n_jobs = min(options.jobs, -(-options.queries // QUERIES_PER_TABLE))
    with ProcessPoolExecutor(n_jobs, multiprocessing.get_context("fork")) as pool:
        jobs = list(pool.map(Job(options).run, range(n_jobs)))
    tally = sum((job.tally for job in jobs), Counter[str]())

    answered = max(1, sum(tally[way] for way in WAYS))
    share = (tally[WHOLE] + tally[PARTLY]) / answered
    counts = ", ".join(f"{count} {what}" for what, count in tally.most_common())
    print(
        f"seed {options.seed}: {options.queries} queries, {share:.0%} offloaded,"
        f" {tally[WHOLE] / answered:.0%} whole ({counts})"
    )
    problems = ["some answers differ"] if tally["different"] else []
    if share < MIN_OFFLOADED:
        problems.append(f"less than {MIN_OFFLOADED:.0%} of the queries were offloaded")
    if options.queries >= DEFAULT_QUERIES:
        seen = set(tally).union(*(job.kinds for job in jobs))
        details = ("GpuScan", "GpuAgg", "GpuSort", "cache and heap", "over partitions")
        wanted = (*details, *OPERATORS, *AGGREGATES)
        problems += [f'nothing offloaded counted as "{w}"' for w in wanted if w not in seen]
    for problem in problems:
        print(problem)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
