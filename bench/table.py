"""A generated table.

A row is a function of its number, written in SQL that PostgreSQL and DuckDB both compute exactly.
So each engine generates the same data for itself.

Computing a row costs more than storing it. So a table that repeats is laid down in laps of one
pattern, and only the columns that depend on the lap or the row number are computed for each.
"""

import re
from dataclasses import dataclass
from random import Random

PRIME = 2**31 - 1
MAX_ROWS = PRIME - 1  # beyond this the hashes repeat
PATTERN_ROWS = 250_000  # enough to hold every pair of two keys with 100 values
PARTITIONS = 16


def fresh(hash_name: str) -> str:
    """A hash that does not repeat with the pattern."""
    return f"({hash_name} * (1 + lap * 1103515245 % {PRIME}) % {PRIME})::int"


def hash_names(sql: str) -> list[str]:
    return sorted(set(re.findall(r"\bh\d+\b", sql)))


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    columns: dict[str, str]  # expressions of the row number i and the hashes h0, h1, ...
    repeats: bool = False
    partitioned: bool = False  # by a further column, part; it must repeat
    in_duckdb: bool = True
    enums: tuple[str, ...] = ()  # the columns that are ENUMs in DuckDB
    cached: bool = True
    view: str = ""  # a statement that makes one
    seed: str = ""  # by default its name

    def select(self, numbers: str) -> str:
        """The rows whose numbers this query gives, as bigints, if it does not repeat."""
        columns = ", ".join(f"{sql} AS {name}" for name, sql in self.columns.items())
        random = Random(self.seed or self.name)
        hashes = ", ".join(
            f"((square * {random.randrange(PRIME)} + i * {random.randrange(PRIME)}) % {PRIME})::int"
            f" AS {name}"
            for name in hash_names(columns)
        )
        # OFFSET 0 has PostgreSQL compute each subquery's columns once, not at every use.
        return f"""
            SELECT {columns} FROM (
                SELECT i, {hashes} FROM (
                    SELECT i, i * i % {PRIME} AS square FROM ({numbers}) series(i) OFFSET 0
                ) squares OFFSET 0
            ) hashes"""

    def varying(self) -> dict[str, str]:
        return {name: sql for name, sql in self.columns.items() if re.search(r"\b(i|lap)\b", sql)}

    def pattern(self) -> "Table":
        """Its rows are numbered from 0, as n."""
        varying = self.varying()
        columns = {name: sql for name, sql in self.columns.items() if name not in varying}
        columns |= {name: name for name in hash_names(" ".join(varying.values()))}
        rows = min(PATTERN_ROWS, -(-self.rows // PARTITIONS) if self.partitioned else self.rows)
        return Table(
            f"{self.name}_pattern", rows, {"n": "i - 1"} | columns, seed=self.seed or self.name
        )

    def select_laps(self, source: str) -> str:
        """The rows for a FROM clause that joins rows of the pattern with a bigint, lap."""
        columns = {name: name for name in self.columns} | self.varying()
        return (
            f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in columns.items())}"
            f" FROM (SELECT *, lap * {self.pattern().rows} + n AS i FROM {source}) numbered"
        )
