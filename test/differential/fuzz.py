#!/usr/bin/env python3
"""Runs random queries with offload off, forced and auto, and compares their rows and their errors.

    tools/sandbox test/differential/fuzz.py --seed 7 --queries 5000

Some queries read one table (generate.py), and some are only partly offloaded (compose.py). A
failure is cut down to a small query, and saved with its tables as a script in tmp_check/. Each
table and its queries follow from the seed and the table's number, whatever the number of jobs.
"""

import argparse
import sys
from collections import Counter

from compose import NEIGHBOURS, PLANS, Case, Composer
from evidence import engine_exits
from generate import Generator
from job import Job, parse_options, run_jobs
from operators import AGGREGATES, OPERATORS
from plans import PARTLY, WAYS, WHOLE, how_it_ran, served, shows
from query import REGROUPING, Query
from session import Session

DEFAULT_QUERIES = 1200
QUERIES_PER_TABLE = 50
COMPOSED_PER_TABLE = 20  # of those
LARGE_TABLE_EVERY = 20
PARTITIONED_EVERY = 3
MIN_OFFLOADED = 0.8  # of the queries on one table that raise no error


class TableJob(Job):
    name = "differential"
    queries_per_round = QUERIES_PER_TABLE

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.tally: Counter[str] = Counter()  # of the queries on one table
        self.kinds: set[str] = set()  # of those that were offloaded whole
        self.shapes: Counter[tuple[str, str]] = Counter()  # of the others: a shape and a fact

    def run_round(self, session: Session, table: int) -> None:
        first = table * QUERIES_PER_TABLE
        generator = Generator(
            f"{self.options.seed}/{table}",
            large=table % LARGE_TABLE_EVERY == 1,
            partitioned=table % PARTITIONED_EVERY == 0,
        )
        self.execute(session, *generator.table(), *NEIGHBOURS)

        # The shapes take turns, so that each comes as often.
        names, turn = list(PLANS), table * COMPOSED_PER_TABLE
        shapes = [names[(turn + i) % len(names)] for i in range(COMPOSED_PER_TABLE)]
        shapes += [""] * (QUERIES_PER_TABLE - COMPOSED_PER_TABLE)
        generator.random.shuffle(shapes)
        for i, shape in enumerate(shapes[: self.options.queries - first]):
            self.number, self.subject = first + i, ""
            if i > QUERIES_PER_TABLE // 2 and generator.chance(0.25):
                self.execute(session, generator.change())
            if shape:
                outcome = self.run_case(session, Composer(generator).case(shape))
            else:
                outcome = self.run_query(session, generator.query())
            if self.options.verbose:
                size = f"{generator.rows}{' tame' * generator.tame} rows"
                print(f"{self.number} ({size}) {', '.join(outcome)}: {self.subject}", flush=True)

    def run_query(self, session: Session, query: Query) -> list[str]:
        verdict = self.check(session, query)
        if verdict.problem:
            return ["different"]
        outcome = how_it_ran(verdict.forced) if verdict.forced else ["raised an error"]
        outcome += ["under auto too"] * verdict.chosen
        self.tally.update(outcome)
        if WHOLE in outcome:
            self.kinds |= query.kinds()
        return outcome

    def run_case(self, session: Session, case: Case) -> list[str]:
        verdict = self.check(session, case)
        if verdict.problem:
            return ["different"]
        facts = {
            "run": True,
            "force": served(verdict.forced),
            "auto": verdict.chosen,
            "shown": shows(verdict.forced, PLANS[case.shape], session.version),
        }
        outcome = [fact for fact, holds in facts.items() if holds]
        self.shapes.update((case.shape, fact) for fact in outcome)
        return [case.shape, *outcome]


def sum_up_queries(jobs: list[TableJob], complete: bool) -> list[str]:
    """Prints how the queries on one table ran, and returns what was lacking."""
    tally = sum((job.tally for job in jobs), Counter[str]())
    answered = max(1, sum(tally[way] for way in WAYS))
    share = (tally[WHOLE] + tally[PARTLY]) / answered
    counts = ", ".join(f"{count} {what}" for what, count in tally.most_common())
    print(f"on one table: {share:.0%} offloaded, {tally[WHOLE] / answered:.0%} whole ({counts})")
    problems = []
    if share < MIN_OFFLOADED:
        problems.append(f"less than {MIN_OFFLOADED:.0%} of the queries were offloaded")
    if complete:
        seen = set(tally).union(*(job.kinds for job in jobs))
        details = ("GpuScan", "GpuAgg", "GpuSort", "cache and heap", "over partitions")
        wanted = (*details, "under auto too", REGROUPING, *OPERATORS, *AGGREGATES)
        problems += [f'nothing offloaded counted as "{w}"' for w in wanted if w not in seen]
    return problems


def sum_up_shapes(jobs: list[TableJob], complete: bool) -> list[str]:
    """Likewise for the queries that are only partly offloaded."""
    shapes = sum((job.shapes for job in jobs), Counter[tuple[str, str]]())
    counts = ", ".join(
        f"{name} {shapes[name, 'force']}/{shapes[name, 'auto']}/{shapes[name, 'run']}"
        for name in PLANS
    )
    print(f"by shape, with a Gpu node under force/under auto/in all: {counts}")
    if not complete:
        return []
    problems = [
        f'no query of the shape "{name}" had {plan.value}'
        for name, plan in PLANS.items()
        if not shapes[name, "shown"]
    ]
    if not any(shapes[name, "auto"] for name in PLANS):
        problems.append("auto offloaded no part of any shape")
    return problems


def main() -> int:
    options = parse_options(argparse.ArgumentParser(description=__doc__), DEFAULT_QUERIES)
    earlier_exits = len(engine_exits())
    jobs = run_jobs(TableJob(options))

    failures = sum(job.failures for job in jobs)
    complete = options.queries >= DEFAULT_QUERIES and not failures
    print(f"seed {options.seed}: {options.queries} queries, {failures} failures")
    problems = sum_up_queries(jobs, complete) + sum_up_shapes(jobs, complete)
    problems += engine_exits()[earlier_exits:]
    for problem in problems:
        print(problem)
    return int(bool(failures or problems))


if __name__ == "__main__":
    sys.exit(main())
