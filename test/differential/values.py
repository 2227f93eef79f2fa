#!/usr/bin/env python3
"""Compares the answers to random queries on jsonb, arrays, intervals, opaque types and text.

    tools/sandbox test/differential/values.py --seed 7 --queries 20000 --why
    tools/sandbox test/differential/values.py --kinds '~' regexp_replace

The tables take the collations in turn. The queries are made in value/.
"""

import argparse
import sys
from collections import Counter

from evidence import engine_exits
from job import MAX_FAILURES, Job, parse_options, run_jobs
from joins import print_reasons, refusals
from plans import WHOLE, fallbacks, gpu_nodes, how_join_ran
from session import Session
from value.functions import FUNCTIONS
from value.queries import SHAPES, Maker
from value.table import COLLATIONS, Table

DEFAULT_QUERIES = 2000
MIN_WHOLE = 0.8  # of the queries that raise no error
PATTERNS = ("~", "substring by pattern", "regexp_replace")
KINDS = (*FUNCTIONS, *SHAPES, *PATTERNS * 3)
RAISED = "raised"


class ValueJob(Job):
    name = "values"
    queries_per_round = 2 * len(KINDS)

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.tally: Counter[str] = Counter()
        self.whole: set[tuple[str, str]] = set()  # kinds, by collation
        self.reasons: dict[str, list[str]] = {}

    def run_round(self, session: Session, number: int) -> None:
        seed, first, kinds = f"{self.options.seed}/{number}", self.number, self.options.kinds
        table = Table(seed, number)
        self.execute(session, *table.create())
        for i in range(min(self.queries_per_round, self.options.queries - first)):
            if self.failures >= MAX_FAILURES:
                break
            self.number, self.subject = first + i, ""
            if i == len(KINDS):
                self.execute(session, table.change())
            self.run_query(session, table, Maker(f"{seed}/{i}", table), kinds[i % len(kinds)])

    def run_query(self, session: Session, table: Table, maker: Maker, kind: str) -> None:
        query = maker.query(kind)
        verdict = self.check(session, query)
        if verdict.problem:
            return
        outcome = how_join_ran(verdict.forced, ["t"]) if verdict.forced else RAISED
        self.tally[outcome] += 1

        # With a second node, PostgreSQL has computed a key.
        if outcome == WHOLE and len(gpu_nodes(verdict.forced)) == 1:
            self.whole.add((kind, table.collation))
        elif self.options.why and verdict.forced:
            fell_back = {f"{kind} fell back: {reason}" for reason in fallbacks(verdict.forced)}
            for reason in fell_back or refusals(session, query):
                self.reasons.setdefault(reason, []).append(str(query))
        if self.options.verbose:
            print(f"{self.number} {outcome}: {query}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=dict.fromkeys(KINDS), default=KINDS)
    parser.add_argument("--why", action="store_true", help="print why queries were not whole")
    options = parse_options(parser, DEFAULT_QUERIES)
    earlier_exits = len(engine_exits())
    jobs = run_jobs(ValueJob(options))

    failures = sum(job.failures for job in jobs)
    tally = sum((job.tally for job in jobs), Counter[str]())
    share = tally[WHOLE] / max(1, tally.total() - tally[RAISED])
    counts = ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common())
    print_reasons([job.reasons for job in jobs])
    print(
        f"seed {options.seed}: {options.queries} queries, {failures} failures,"
        f" {share:.0%} offloaded whole ({counts})"
    )
    problems = engine_exits()[earlier_exits:]
    if options.queries >= DEFAULT_QUERIES and not failures:
        wanted = {(kind, collation) for kind in options.kinds for collation in COLLATIONS[:3]}
        missing = sorted(wanted.difference(*(job.whole for job in jobs)))
        problems += [f'"{kind}" was never offloaded whole in {name}' for kind, name in missing]
        if share < MIN_WHOLE:
            problems.append(f"less than {MIN_WHOLE:.0%} of the queries were offloaded whole")
    for problem in problems:
        print(problem)
    return int(bool(failures or problems))


if __name__ == "__main__":
    sys.exit(main())
