#!/usr/bin/env python3
"""Runs random joins and subqueries with offload off, forced and auto, and compares their answers.

    tools/sandbox test/differential/joins.py --seed 7 --queries 20000 --features --why

A failure is cut down to a small query, and saved with its tables as a script in tmp_check/. Each
round's tables and queries follow from the seed and its number, whatever the number of jobs.
"""

import argparse
import re
import sys
import time
from collections import Counter
from random import Random

from compose import EAGER
from evidence import engine_exits
from job import MAX_FAILURES, Job, parse_options, run_jobs
from join_queries import JoinQuery
from join_tables import Table, Tables
from plans import NO_SCAN, WAYS, WHOLE, fallbacks, how_join_ran
from query import Query
from schema import quoted
from scope import Scope
from session import Session

MIN_WHOLE = 0.85  # of the queries that raise no error and scan a cached table

DEFAULT_QUERIES = 1000
QUERIES_PER_ROUND = 100
MAX_EMPTY = 0.5  # of those queries
NESTED_LOOP_ROWS = 60  # with more, a nested loop on a bad estimate takes seconds
REASONS = 25

ALL, RAISED, EMPTY = "all", "raised", "no rows"
OUTCOMES = (*WAYS, NO_SCAN, RAISED)
CACHED = "SELECT relation FROM gpu.cached_tables WHERE state <> 'failed'"


class JoinJob(Job):
    name = "joins"
    queries_per_round = QUERIES_PER_ROUND
    scope_type = Scope

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.tally: Counter[tuple[str, str]] = Counter()  # by feature and outcome
        self.reasons: dict[str, list[str]] = {}  # the queries that each kept from being whole

    def change(self, table: Table) -> str:
        return table.change()

    def make_query(self, scope: Scope) -> tuple[Query, int]:
        """A query, and about the most rows that its FROM gives."""
        maker = JoinQuery(scope)
        return maker.query(), maker.most_rows

    def run_round(self, session: Session, number: int) -> None:
        seed, first = f"{self.options.seed}/{number}", self.number
        random, tables = Random(f"{seed}/changes"), Tables(seed, session)
        self.execute(session, *tables.create())
        cached = session.run(CACHED).split()

        for i in range(min(QUERIES_PER_ROUND, self.options.queries - first)):
            if self.failures >= MAX_FAILURES:
                break
            self.number, self.subject = first + i, ""
            if i > QUERIES_PER_ROUND // 2 and random.random() < 0.2:
                self.execute(session, self.change(random.choice(tables.cached)))
            self.run_query(session, self.scope_type(f"{seed}/{i}", tables), cached)

    def run_query(self, session: Session, scope: Scope, cached: list[str]) -> None:
        start = time.monotonic()
        query, most_rows = self.make_query(scope)
        settings = {"enable_nestloop": str(most_rows <= NESTED_LOOP_ROWS)}
        settings |= EAGER if scope.chance(0.3) else dict.fromkeys(EAGER, "DEFAULT")
        self.execute(session, "; ".join(f"SET {name} = {to}" for name, to in settings.items()))
        verdict = self.check(session, query)
        self.statements.pop()
        if verdict.problem:
            return

        outcome = how_join_ran(verdict.forced, cached) if verdict.forced else RAISED
        facts = [outcome, *[EMPTY] * (verdict.empty and outcome in WAYS)]
        self.tally.update((feature, fact) for feature in (ALL, *scope.features) for fact in facts)
        if self.options.why and outcome in WAYS and outcome != WHOLE:
            fell_back = [f"fell back: {reason}" for reason in fallbacks(verdict.forced)]
            for reason in set(fell_back) or refusals(session, query):
                self.reasons.setdefault(reason, []).append(str(query))
        if self.options.verbose:
            took = f"{1000 * (time.monotonic() - start):.0f} ms"
            print(f"{self.number} ({took}) {', '.join(facts)}: {query}", flush=True)


def refusals(session: Session, query: Query) -> set[str]:
    """What gpu.why says under force, without the names that would keep like reasons apart."""
    why = (
        f"SELECT operation || ': ' || reason FROM gpu.why({quoted(str(query))})"
        " WHERE reason !~ '^same cause'"
    )
    lines = session.run(f"SET pg_gpu.offload = force; {why}").splitlines()
    return {re.sub(r'"[^"]*"', '"..."', line) for line in lines} or {"gpu.why gives no reason"}


def print_features(tally: Counter[tuple[str, str]]) -> None:
    headings = (*OUTCOMES, EMPTY)
    print(" " * 46, *(f"{heading:>7}" for heading in headings), sep="  ")
    for feature in sorted({feature for feature, _ in tally}):
        counts = (f"{tally[feature, heading]:{max(7, len(heading))}}" for heading in headings)
        print(f"{feature:46}", *counts, sep="  ")


def print_reasons(of_jobs: list[dict[str, list[str]]]) -> None:
    reasons: dict[str, list[str]] = {}
    for of_job in of_jobs:
        for reason, queries in of_job.items():
            reasons.setdefault(reason, []).extend(queries)
    for reason in sorted(reasons, key=lambda reason: -len(reasons[reason]))[:REASONS]:
        print(f"{len(reasons[reason]):6} {reason}\n         {min(reasons[reason], key=len)}")


def main(job_type: type[JoinJob], description: str | None, min_whole: float) -> int:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--features", action="store_true", help="print how the queries with each feature ran")
    add("--why", action="store_true", help="print the commonest reasons for not being whole")
    options = parse_options(parser, DEFAULT_QUERIES)
    earlier_exits = len(engine_exits())
    jobs = run_jobs(job_type(options))

    failures = sum(job.failures for job in jobs)
    tally = sum((job.tally for job in jobs), Counter[tuple[str, str]]())
    if options.features:
        print_features(tally)
    print_reasons([job.reasons for job in jobs])
    answered = max(1, sum(tally[ALL, way] for way in WAYS))
    counts = ", ".join(f"{tally[ALL, outcome]} {outcome}" for outcome in OUTCOMES)
    print(
        f"seed {options.seed}: {options.queries} queries, {failures} failures,"
        f" {tally[ALL, WHOLE] / answered:.0%} offloaded whole ({counts})"
    )
    problems = engine_exits()[earlier_exits:]
    if options.queries >= DEFAULT_QUERIES and not failures:
        if tally[ALL, WHOLE] < min_whole * answered:
            problems.append(f"less than {min_whole:.0%} of the queries were offloaded whole")
        if tally[ALL, EMPTY] > MAX_EMPTY * answered:
            problems.append(f"more than {MAX_EMPTY:.0%} of the queries returned no row")
    for problem in problems:
        print(problem)
    return int(bool(failures or problems))


if __name__ == "__main__":
    sys.exit(main(JoinJob, __doc__, MIN_WHOLE))
