"""DuckDB, as a peer and as the judge of large results."""

import filecmp
from pathlib import Path
from typing import Any

import duckdb
from engines import CORES, Row, elapsed_ms, scratch_file
from results import FLOAT_TOLERANCE, NEARLY_ZERO, WrongResult
from table import Table

AS_COPY = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', NULLSTR '\\N'"  # but never escaped


class DuckDB:
    """Has its own tables in memory, and writes each result to another, which it keeps."""

    version = duckdb.__version__

    def __init__(self) -> None:
        self.connection = duckdb.connect(config={"threads": CORES})
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.execute("CREATE TYPE jsonb AS JSON")
        self.connection.execute("CREATE MACRO regexp_like(s, p) AS regexp_matches(s, p)")
        self.tables: set[str] = set()
        self.files: dict[str, Path] = {}

    def execute(self, sql: str, *parameters: str) -> duckdb.DuckDBPyConnection:
        """From any thread."""
        return self.connection.cursor().execute(sql, parameters)

    def create(self, table: Table) -> None:
        if table.repeats:
            pattern = table.pattern()
            self.create(pattern)
            laps = f"SELECT (i - 1) // {pattern.rows} AS lap, (i - 1) % {pattern.rows} AS n"
            select = table.select_laps(f"({laps} FROM numbers) JOIN {pattern.name} USING (n)")
        else:
            select = table.select("FROM numbers").replace(" OFFSET 0", "")
        # A series, or anything under an OFFSET, is read by one thread, and a table by all.
        self.execute(f"CREATE TABLE numbers AS FROM generate_series(1, {table.rows}) series(i)")
        self.execute(f"CREATE TABLE {table.name} AS {select}; DROP TABLE numbers")
        for column in table.enums:
            values = f"SELECT DISTINCT {column} FROM {table.name} WHERE {column} NOTNULL ORDER BY 1"
            self.execute(f"CREATE TYPE {table.name}_{column} AS ENUM ({values})")
            self.execute(f"ALTER TABLE {table.name} ALTER {column} TYPE {table.name}_{column}")
        self.tables.add(table.name)

    def result(self, sql: str) -> str:
        """The name of a table with its rows."""
        self.execute(f"CREATE TABLE IF NOT EXISTS {result_name(sql)} AS {sql}")
        return result_name(sql)

    def time(self, sql: str) -> float:
        self.connection.execute(f"DROP TABLE IF EXISTS {result_name(sql)}")
        create = f"CREATE TABLE {result_name(sql)} AS {sql}"
        return elapsed_ms(lambda: self.connection.execute(create))

    def rows(self, sql: str) -> list[Row]:
        return self.execute(f"FROM {self.result(sql)}").fetchall()

    def arrays(self, sql: str) -> list[Any]:
        return [*self.execute(sql).fetchnumpy().values()]

    def export(self, sql: str) -> Path:
        """A file of its rows, in their order."""
        if sql not in self.files:
            path = scratch_file()
            self.execute(f"COPY {self.result(sql)} TO $1 ({AS_COPY})", str(path))
            self.files[sql] = path
        return self.files[sql]

    def compare_lines(self, sql: str, actual: Path) -> None:
        if not filecmp.cmp(actual, self.export(sql), shallow=False):
            raise WrongResult("the rows or their order differ")

    def compare_groups(self, sql: str, actual: Path) -> None:
        """The file has rows in any order, which begin with their keys."""
        expected, session = self.result(sql), self.connection.cursor()
        session.execute(f"CREATE TEMP TABLE actual AS FROM {expected} LIMIT 0")
        session.execute(f"COPY actual FROM $1 ({AS_COPY}, AUTO_DETECT false)", [str(actual)])
        differences = (
            f'coalesce(abs(a."{c}" - e."{c}") > {FLOAT_TOLERANCE} * abs(e."{c}") + {NEARLY_ZERO},'
            f' a."{c}" IS DISTINCT FROM e."{c}")'
            if kind == "DOUBLE"
            else f'a."{c}" IS DISTINCT FROM e."{c}"'
            for c, kind, *_ in session.execute("DESCRIBE actual").fetchall()
        )
        if wrong := session.execute(
            "FROM (SELECT *, true AS present FROM actual ORDER BY ALL) a"
            f" POSITIONAL JOIN (SELECT *, true AS present FROM {expected} ORDER BY ALL) e"
            f" WHERE (a.present AND e.present) IS NULL OR {' OR '.join(differences)} LIMIT 1"
        ).fetchone():
            half = len(wrong) // 2
            raise WrongResult(f"{wrong[: half - 1]}, expected {wrong[half:-1]}")


def result_name(sql: str) -> str:
    return f"result_{abs(hash(sql))}"
