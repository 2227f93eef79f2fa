"""A connection to a database of its own."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compare import Row
from query import Query
from schema import DEFINITIONS, quoted

# The timeout ends the session, so that a query which never ends is reported with its script.
SETUP = f"""
SET statement_timeout = '30s';
SET client_min_messages = warning;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE EXTENSION IF NOT EXISTS pg_gpu;
{DEFINITIONS}"""

HELPERS = """
CREATE FUNCTION answer(offload text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows text[] := '{}';
    r record;
BEGIN
    PERFORM set_config('pg_gpu.offload', offload, true);
    FOR r IN EXECUTE query LOOP
        rows := array_append(rows, row_to_json(r)::text);
    END LOOP;
    RETURN '[' || array_to_string(rows, ',') || ']';
EXCEPTION WHEN OTHERS THEN
    RETURN to_json(SQLSTATE || ': ' || SQLERRM);
END $$;
CREATE FUNCTION plan(offload text, options text, query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM set_config('pg_gpu.offload', offload, true);
    EXECUTE format('EXPLAIN (%s, TIMING OFF, FORMAT JSON) %s', options, query) INTO plan;
    RETURN plan->0->'Plan';
END $$
"""


class SessionEnded(RuntimeError):
    """By a crash, or by an error outside answer(), which psql has printed."""


class Session:
    """One psql process, so that the tests need nothing beyond PostgreSQL and Python."""

    def __init__(self, database: str) -> None:
        self.psql = subprocess.Popen(
            ["psql", "-XAtq", "-vON_ERROR_STOP=1", database],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.pid = int(self.run("SELECT pg_backend_pid()"))
        self.version = int(self.run("SHOW server_version_num")) // 10000

    def run(self, sql: str) -> str:
        assert self.psql.stdin and self.psql.stdout
        print(f"{sql};\n\\echo done", file=self.psql.stdin, flush=True)
        lines: list[str] = []
        while (line := self.psql.stdout.readline()) != "done\n":
            if not line:
                raise SessionEnded(f"the session ended during: {sql}")
            lines.append(line)
        return "".join(lines)

    def answer(self, offload: str, query: Query | str) -> str:
        """The rows or the error, as JSON."""
        return self.run(f"SELECT answer('{offload}', {quoted(str(query))})")

    def rows(self, query: Query) -> list[Row]:
        result = parse(self.answer("off", query))
        assert not isinstance(result, str), f"{query}: {result}"
        return result

    def plan(self, query: Query | str, offload: str = "force", analyze: bool = True) -> Any:
        arguments = (offload, f"ANALYZE {analyze}", str(query))
        return json.loads(self.run(f"SELECT plan({', '.join(map(quoted, arguments))})"))


def frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, frozen(member)) for key, member in value.items())
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def parse(answer: str) -> list[Row] | str:
    result = json.loads(answer, parse_int=str, parse_float=str)
    if isinstance(result, str):
        return result
    return [tuple(map(frozen, row.values())) for row in result]


@contextmanager
def connect(database: str) -> Iterator[Session]:
    subprocess.run(["createdb", database], check=True)
    session = Session(database)
    try:
        session.run(f"{SETUP};{HELPERS}")
        yield session
    finally:
        session.psql.communicate()
        subprocess.run(["dropdb", database], check=False)
