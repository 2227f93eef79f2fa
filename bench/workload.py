"""The benchmark's tables and queries.

A row is a function of its number, written in SQL that PostgreSQL and DuckDB both compute exactly.
So each engine generates the same data for itself.
"""

from dataclasses import dataclass
from random import Random

PRIME = 2**31 - 1
MAX_ROWS = PRIME - 1  # beyond this the hashes repeat


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    columns: dict[str, str]  # expressions of the row number i and the hashes h0, h1, ...
    in_duckdb: bool = True

    def select(self, first: int, last: int) -> str:
        random = Random(self.name)
        hashes = ", ".join(
            f"((square * {random.randrange(PRIME)} + i * {random.randrange(PRIME)}) % {PRIME})::int"
            f" AS h{n}"
            for n in range(len(self.columns))
        )
        columns = ", ".join(f"{sql} AS {name}" for name, sql in self.columns.items())
        # OFFSET 0 has PostgreSQL compute each subquery's columns once, not at every use.
        return f"""
            SELECT {columns} FROM (
                SELECT i, {hashes} FROM (
                    SELECT i, i * i % {PRIME} AS square
                      FROM generate_series({first}::bigint, {last}::bigint) series(i) OFFSET 0
                ) squares OFFSET 0
            ) hashes"""


@dataclass(frozen=True)
class Query:
    name: str
    table: str
    node: str  # the plan node that must do the work
    sql: str
    keys: int = 0  # leading columns that identify a row, if the rows come in no order


def groups(rows: int) -> Table:
    """In the shape of db-benchmark's group-by table, with 5% NULLs in every column."""
    many = max(1, rows // 100)
    values = {
        "id1": "'id' || (100 + {h} % 100)::text",
        "id2": "'id' || (100 + {h} % 100)::text",
        "id3": f"'id' || (1000000000 + {{h}} % {many})::text",
        "id4": "1 + {h} % 100",
        "id5": "1 + {h} % 100",
        "id6": f"1 + {{h}} % {many}",
        "v1": "1 + {h} % 5",
        "v2": "1 + {h} % 15",
        "v3": "({h} % 100000000)::float8 / 1000000",
    }
    columns = {
        name: f"CASE WHEN h{n} >= {PRIME // 20} THEN {sql.format(h=f'h{n}')} END"
        for n, (name, sql) in enumerate(values.items())
    }
    return Table("x", rows, columns)


def urls(rows: int, outlier: bool) -> Table:
    """Distinct URLs of about 55 bytes that share their first 16."""
    url = (
        "'https://example.' || CASE h0 % 3 WHEN 0 THEN 'com/' WHEN 1 THEN 'org/' ELSE 'net/' END"
        " || (h0 % 100)::text || '/' || md5(i::text)"
    )
    if outlier:
        url += " || CASE i WHEN 1 THEN repeat('/long', 10000) ELSE '' END"
    return Table("u", rows, {"url": url})


def filler(numbers: range, variants: int) -> str:
    """Fields that no query reads, in a few variants of length, which the planner computes once."""
    random = Random(variants)

    def field(n: int) -> str:
        if n % 3 == 2:
            return f"bytes_field({n}, '{'x' * random.randint(12, 32)}')"
        return f"int_field({n}, {random.getrandbits(random.randint(1, 21))})"

    cases = " ".join(f"WHEN {v} THEN {' || '.join(map(field, numbers))}" for v in range(variants))
    return f"CASE h0 % {variants} {cases} END"


def messages(rows: int) -> Table:
    """20 fields in about 200 bytes. Field 2.1 is one of 100 cities, and field 12 an amount."""
    fields = [
        "int_field(1, h0 % 2000000)",
        "bytes_field(2, text_field(1, 'city' || h0 % 100) || int_field(2, h0 % 99991))",
        filler(range(3, 12), 13),
        "int_field(12, h0 % 10007)",
        filler(range(13, 21), 11),
    ]
    return Table("m", rows, {"payload": " || ".join(fields)}, in_duckdb=False)


def tables(rows: int, outlier: bool) -> dict[str, Table]:
    return {t.name: t for t in (groups(rows), urls(rows // 10, outlier), messages(rows // 10))}


def grouping(name: str, keys: list[str], aggregates: str, table: str = "x") -> Query:
    positions = ", ".join(str(n + 1) for n in range(len(keys)))
    sql = f"SELECT {', '.join(keys)}, {aggregates} FROM {table} GROUP BY {positions}"
    return Query(name, table, "GpuAgg", sql, len(keys))


QUERIES = {
    query.name: query
    for query in (
        grouping("q1", ["id1"], "sum(v1)"),
        grouping("q2", ["id1", "id2"], "sum(v1)"),
        grouping("q3", ["id3"], "sum(v1), avg(v3)"),
        grouping("q4", ["id4"], "avg(v1), avg(v2), avg(v3)"),
        grouping("q5", ["id6"], "sum(v1), sum(v2), sum(v3)"),
        grouping("skewed", ["CASE WHEN id5 > 10 THEN 0 ELSE id5 END"], "sum(v1)"),
        Query("like", "u", "GpuAgg", "SELECT count(*) FROM u WHERE reverse(url) LIKE 'ab%'"),
        Query("top", "u", "GpuSort", 'SELECT url FROM u ORDER BY url COLLATE "C" LIMIT 100'),
        Query("sort", "u", "GpuSort", 'SELECT url FROM u ORDER BY url COLLATE "C"'),
        Query(
            "sort-reversed", "u", "GpuSort", 'SELECT url FROM u ORDER BY reverse(url) COLLATE "C"'
        ),
        grouping(
            "protobuf",
            ["gpu.pb_text(payload, '2.1:string')"],
            "sum(gpu.pb_bigint(payload, '12:int64'))",
            table="m",
        ),
    )
}
