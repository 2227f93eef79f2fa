#!/usr/bin/env python3
"""Runs random queries with offload forced and off, and compares their rows and their errors.

    tools/sandbox test/differential/fuzz.py --seed 7 --queries 5000

A failure is cut down to a small query, and saved with its table as a script in tmp_check/.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare import Row, difference
from generate import Generator, quoted
from query import Query

LOGS = Path(__file__).resolve().parents[2] / "tmp_check"
QUERIES_PER_TABLE = 25
LARGE_TABLE_EVERY = 12
MAX_FAILURES = 5
MIN_OFFLOADED = 0.85  # of the queries that raise no error

SETUP = """
SET client_min_messages = warning;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE EXTENSION pg_gpu;
CREATE FUNCTION answer(offload text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows json[] := '{}';
    r record;
BEGIN
    PERFORM set_config('pg_gpu.offload', offload, true);
    FOR r IN EXECUTE query LOOP
        rows := array_append(rows, to_json(r));
    END LOOP;
    RETURN to_json(rows);
EXCEPTION WHEN OTHERS THEN
    RETURN to_json(SQLSTATE || ': ' || SQLERRM);
END $$;
CREATE FUNCTION gpu_nodes(query text) RETURNS jsonb
LANGUAGE plpgsql SET pg_gpu.offload = force AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_array(plan, 'strict $.** ? (exists(@."Custom Plan Provider"))');
END $$
"""


class Session:
    """One psql process, so that the tests need nothing beyond PostgreSQL and Python."""

    def __init__(self, database: str) -> None:
        self.psql = subprocess.Popen(
            ["psql", "-XAtq", "-vON_ERROR_STOP=1", database],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, sql: str) -> str:
        assert self.psql.stdin and self.psql.stdout
        print(f"{sql};\n\\echo done", file=self.psql.stdin, flush=True)
        lines: list[str] = []
        while (line := self.psql.stdout.readline()) != "done\n":
            if not line:
                sys.exit(f"the session ended during: {sql}")
            lines.append(line)
        return "".join(lines)

    def answer(self, offload: str, query: Query) -> list[Row] | str:
        """The rows as text, or the error."""
        text = self.run(f"SELECT answer('{offload}', {quoted(str(query))})")
        result = json.loads(text, parse_int=str, parse_float=str)
        return result if isinstance(result, str) else [tuple(row.values()) for row in result]

    def rows(self, query: Query) -> list[Row]:
        result = self.answer("off", query)
        assert not isinstance(result, str), f"{query}: {result}"
        return result

    def gpu_nodes(self, query: Query) -> Any:
        return json.loads(self.run(f"SELECT gpu_nodes({quoted(str(query))})"))


@dataclass
class Verdict:
    problem: str | None
    raised: bool


def check(session: Session, query: Query) -> Verdict:
    expected, actual = session.answer("off", query), session.answer("force", query)
    if isinstance(expected, str) and not expected.startswith("22"):
        return Verdict(f"the query is invalid: {expected}", True)
    if expected == actual:
        return Verdict(None, isinstance(expected, str))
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
    statements = ["CREATE EXTENSION IF NOT EXISTS pg_gpu", *statements]
    for offload in ("off", "force"):
        statements += [f"SET pg_gpu.offload = {offload}", str(query)]
    LOGS.mkdir(exist_ok=True)
    script.write_text("".join(f"{statement};\n" for statement in statements), encoding="utf-8")
    print(f"{query}\n  {check(session, query).problem:.500}\n  see {script}", flush=True)


def how_it_ran(session: Session, query: Query) -> list[str]:
    nodes = session.gpu_nodes(query)
    if not nodes:
        return ["not offloaded"]
    if reason := next((node["Fallback"] for node in nodes if "Fallback" in node), None):
        return ["fell back", f"because {reason}"]
    mixed = any(node.get("Cached Pages") and node.get("Heap Pages") for node in nodes)
    return ["offloaded", nodes[0]["Custom Plan Provider"], *(["cache and heap"] if mixed else [])]


def fuzz(session: Session, seed: int, queries: int, verbose: bool) -> Counter[str]:
    tally: Counter[str] = Counter()
    for n in range(queries):
        table, position = divmod(n, QUERIES_PER_TABLE)
        pending = []
        if position == 0:
            generator = Generator(f"{seed}/{table}", large=table % LARGE_TABLE_EVERY == 3)
            statements: list[str] = []
            pending = generator.table()
        elif position > QUERIES_PER_TABLE // 2 and generator.chance(0.4):
            pending = [generator.write()]
        for statement in pending:
            session.run(statement)
        statements += pending

        query = generator.query()
        verdict = check(session, query)
        if verdict.problem:
            report(session, query, statements, f"{seed}_{n}")
            outcome = ["different"]
        else:
            outcome = ["same error"] if verdict.raised else how_it_ran(session, query)
        tally.update(outcome)
        if verbose:
            print(f"{n} ({generator.rows} rows) {', '.join(outcome)}: {query}", flush=True)
        if tally["different"] == MAX_FAILURES:
            break
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=os.environ.get("SEED", "1"))
    parser.add_argument("--queries", type=int, default=os.environ.get("QUERIES", "600"))
    parser.add_argument("--verbose", action="store_true", help="print each query and how it ran")
    options = parser.parse_args()
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error("start this through tools/sandbox")

    subprocess.run(["createdb", "differential"], check=True)
    session = Session("differential")
    try:
        session.run(SETUP)
        tally = fuzz(session, options.seed, options.queries, options.verbose)
    finally:
        session.psql.communicate()
        subprocess.run(["dropdb", "differential"], check=False)

    share = tally["offloaded"] / max(
        1, tally["offloaded"] + tally["not offloaded"] + tally["fell back"]
    )
    counts = ", ".join(f"{count} {what}" for what, count in tally.most_common())
    print(f"seed {options.seed}: {share:.0%} offloaded ({counts})")
    problems = {
        "some answers differ": tally["different"],
        f"less than {MIN_OFFLOADED:.0%} of the queries were offloaded": share < MIN_OFFLOADED,
        **{
            f"no query counted as {what}": not tally[what]
            for what in ("GpuScan", "GpuAgg", "GpuSort", "cache and heap")
        },
    }
    for problem in filter(problems.get, problems):
        print(problem)
    return int(any(problems.values()))


if __name__ == "__main__":
    sys.exit(main())
