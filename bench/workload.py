"""The benchmark's tables and queries."""

import re
from dataclasses import dataclass, replace

from table import PRIME, Table


@dataclass(frozen=True)
class Query:
    name: str
    table: str
    node: str  # the plan node that must do the work
    sql: str
    keys: int = 0  # leading columns that identify a row, if the rows come in no order
    many_strings: bool = False  # its one column is checked without being fetched
    in_byte_order: str = ""  # as DuckDB runs it, if that lacks its collation
    over_jsonb: str = ""  # the same query, of the same messages as jsonb


@dataclass(frozen=True)
class Kernel:
    """A part of a query's time on the device: writing its output, or all that comes before."""

    name: str
    query: Query
    output: bool
    bytes_moved: str = ""  # a query that gives them, for a rate


def groups(rows: int, queries: list[Query]) -> Table:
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
    # These are left out unless a query reads them, so that x otherwise has its usual size.
    keys = {
        "hot_few": "CASE WHEN h0 % 10 > 0 THEN 0 ELSE 1 + h1 % 100 END",
        "hot_many": f"CASE WHEN h0 % 10 > 0 THEN 0 ELSE 1 + h1 % {many} END",
        "sparse": f"(h2 % {many})::bigint * 48271 % {PRIME} * {PRIME}",
    }
    columns |= {name: sql for name, sql in keys.items() if any(name in q.sql for q in queries)}
    return Table("x", rows, columns, enums=("id1", "id2", "id3"))


def urls(name: str, rows: int, outlier: bool) -> Table:
    """Distinct URLs of about 55 bytes that share their first 16."""
    url = (
        "'https://example.' || CASE h0 % 3 WHEN 0 THEN 'com/' WHEN 1 THEN 'org/' ELSE 'net/' END"
        " || (h0 % 100)::text || '/' || md5(i::text)"
    )
    if outlier:
        url += " || CASE i WHEN 1 THEN repeat('/long', 10000) ELSE '' END"
    return Table(name, rows, {"url": url})


def skewed(first: str, second: str, most: int) -> str:
    """From 0 to "most", with small numbers the likeliest."""
    return f"({first} % (1 + {second} % {max(1, most)}))"


def web_log(rows: int, queries: list[Query]) -> Table:
    """Has the columns that the queries name."""
    page, phrase = skewed("h2", "h3", rows * 28 // 100), skewed("h4", "h5", rows * 11 // 100)
    words_of_phrase, share = f"substr(md5({phrase}::text), 1, 20)", f"(i::float8 / {rows})"
    columns = {
        "width": "(320 + h0 % 48 * (h1 % 48))::smallint",
        "url": f"'https://' || CASE {page} % 3 WHEN 0 THEN 'www.' ELSE '' END || 'host'"
        f" || ({page} % (1 + {page} % 4999))::text || '.example.org/catalog/'"
        f" || md5({page}::text) || '?ref=' || substr(md5({page}::text), 1, {page} % 17)",
        "phrase": f"CASE WHEN h6 % 100 < 87 THEN '' ELSE 'about ' || {words_of_phrase} END",
        "visitor": f"{skewed('h7', 'h8', rows // 4)}::bigint * 48271 % {PRIME} * {PRIME}",
        "region": skewed("h9", "h10", 9000),
        "site": f"floor(2000 * {share} * {share} * {share})::int",
        "seen": "timestamp '2024-07-01' + h11 % 2592000 * interval '1 second'",
    }
    words = {word for query in queries for word in re.findall(r"\w+", query.sql)}
    return Table("w", rows, {name: sql for name, sql in columns.items() if name in words})


def documents(rows: int) -> Table:
    """Of about 200 bytes as jsonb."""
    members = {
        "id": "i::text",
        "country": "'\"c' || (h0 % 50)::text || '\"'",
        "amount": "(h1 % 10000)::text",
        "paid": "(h2 % 4 > 0)::text",
        "session": "'\"' || md5(i::text) || '\"'",
        "utm": "'{\"source\": \"s' || (h3 % 20)::text || '\"}'",
    }
    pairs = " || ', ' || ".join(f"'\"{key}\": ' || {sql}" for key, sql in members.items())
    return Table("j", rows, {"doc": f"('{{' || {pairs} || '}}')::jsonb"})


def shuffled(table: Table) -> Table:
    """Adds a column of distinct integers in random order: the row number's fifth power."""
    square = f"(i * i % {PRIME})"
    place = f"({square} * {square} % {PRIME} * i % {PRIME})::int"
    return replace(table, columns=table.columns | {"place": place})


WORD = "substr(repeat(md5(i::text), 4), 1, h0 % 128)"
DISTRIBUTIONS = {
    "words": WORD,
    "outlier": f"CASE i WHEN 1 THEN repeat('/long', 10000) ELSE {WORD} END",
    "categories": "'category ' || (h0 % 50)::text",
    "long": "substr(repeat(md5(i::text), 63), 1, 200 + h0 % 1801)",
    "tiny": "substr(md5(i::text), 1, h0 % 4)",
    "nulls": f"CASE h1 % 10 WHEN 0 THEN {WORD} END",
    "prefix": "repeat('0123456789', 20) || md5(h0::text)",
}


def distributions(rows: int) -> list[Table]:
    return [
        shuffled(Table(f"s_{name}", max(1, rows // 10 if name == "long" else rows), {"s": sql}))
        for name, sql in DISTRIBUTIONS.items()
    ]


def tables(rows: int, outlier: bool, queries: list[Query]) -> list[Table]:
    return [
        groups(rows, queries),
        replace(groups(rows // 10, []), name="x_small"),
        web_log(rows * 3 // 10, queries),
        documents(rows // 10),
        urls("u", rows // 10, outlier),
        urls("u_small", max(1, rows // 500), outlier),
        shuffled(urls("u_shuffled", max(1, rows // 100), outlier)),
        *distributions(max(1, rows // 100)),
    ]


def grouping(name: str, keys: list[str], aggregates: str, table: str = "x") -> Query:
    positions = ", ".join(str(n + 1) for n in range(len(keys)))
    sql = f"SELECT {', '.join(keys)}, {aggregates} FROM {table} GROUP BY {positions}"
    return Query(name, table, "GpuAgg", sql, len(keys))


def sorting(name: str, table: str, column: str, key: str) -> Query:
    sql = f"SELECT {column} FROM {table} ORDER BY {key}"
    return Query(name, table, "GpuSort", sql, many_strings=True)


def sort_kernel(name: str, table: str, column: str) -> Kernel:
    return Kernel(name, sorting(name, table, column, f'{column} COLLATE "C"'), output=False)


def output_kernel(query: Query, column: str) -> Kernel:
    read_and_written = f"SELECT 2 * sum(octet_length({column})) FROM {query.table}"
    return Kernel(query.name, query, output=True, bytes_moved=read_and_written)


def gather_kernel(name: str, table: str, column: str) -> Kernel:
    return output_kernel(sorting(name, table, column, "place"), column)


TOP_TWO = """
    SELECT id6, v3 FROM (
        SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place
          FROM x WHERE v3 IS NOT NULL) ranked
     WHERE place <= 2"""

WINDOWS = (
    grouping(
        "median", ["id4", "id5"], "percentile_cont(0.5) WITHIN GROUP (ORDER BY v3), stddev(v3)"
    ),
    Query("top-two", "x", "GpuWindow", TOP_TWO, keys=2),
    # Where PostgreSQL gives NULL, DuckDB gives NaN.
    grouping("corr", ["id2", "id4"], "nullif(corr(v1, v2), 'NaN') AS r"),
    Query("rollup", "x", "GpuAgg", "SELECT id1, id2, sum(v1) FROM x GROUP BY ROLLUP (id1, id2)", 3),
    Query(
        "sums", "w", "GpuAgg", f"SELECT {', '.join(f'sum(width + {n})' for n in range(90))} FROM w"
    ),
)

PHRASES = "SELECT phrase FROM w WHERE phrase <> '' ORDER BY phrase{} LIMIT 10"
HOST = r"regexp_replace(url, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host"


def counting(name: str, table: str, condition: str) -> Query:
    return Query(name, table, "GpuAgg", f"SELECT count(*) FROM {table} WHERE {condition}")


TEXT = (
    Query(
        "phrases",
        "w",
        "GpuSort",
        PHRASES.format(" COLLATE english"),
        in_byte_order=PHRASES.format(""),
    ),
    grouping("hosts", [HOST], "count(*)", "w"),
    counting("ilike", "u", "url ILIKE '%CAFE%'"),
    counting("regex", "u", "regexp_like(url, '/[0-9]+/(a|bc)[0-9]{2}[a-f]')"),
    grouping("documents", ["doc->>'country'"], "sum((doc->>'amount')::int)", "j"),
)

LARGEST = """
    SELECT visitor, extract(minute FROM seen)::int AS minute, phrase, count(*) FROM w
     GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10"""
ONE_SITE = "SELECT date_trunc('minute', seen), count(*) FROM w WHERE site = 3 GROUP BY 1"

WEB = (
    counting("word", "w", "url LIKE '%cafe%'"),
    grouping("lengths", ["site"], "avg(length(url))", "w"),
    Query("visitors", "w", "GpuAgg", "SELECT count(DISTINCT visitor) FROM w"),
    grouping("regions", ["region"], "count(DISTINCT visitor)", "w"),
    Query("largest", "w", "GpuAgg", LARGEST),
    Query("one-site", "w", "GpuAgg", f"{ONE_SITE} ORDER BY 1 LIMIT 1000"),
)

QUERIES = {
    query.name: query
    for query in (
        grouping("q1", ["id1"], "sum(v1)"),
        grouping("q2", ["id1", "id2"], "sum(v1)"),
        grouping("q3", ["id3"], "sum(v1), avg(v3)"),
        grouping("q4", ["id4"], "avg(v1), avg(v2), avg(v3)"),
        grouping("q5", ["id6"], "sum(v1), sum(v2), sum(v3)"),
        grouping("many", ["id6"], "sum(v1)"),
        grouping("skewed", ["CASE WHEN id5 > 10 THEN 0 ELSE id5 END"], "sum(v1)"),
        grouping("hot-few", ["hot_few"], "sum(v1), sum(v3)"),
        grouping("hot-many", ["hot_many"], "sum(v1), sum(v3)"),
        grouping("sparse", ["sparse"], "sum(v1), sum(v3)"),
        grouping("distinct", ["id4"], "count(DISTINCT id6)"),
        *WINDOWS,
        *TEXT,
        *WEB,
        Query("like", "u", "GpuAgg", "SELECT count(*) FROM u WHERE reverse(url) LIKE 'ab%'"),
        Query("top", "u", "GpuSort", 'SELECT url FROM u ORDER BY url COLLATE "C" LIMIT 100'),
        sorting("sort", "u", "url", 'url COLLATE "C"'),
        sorting("sort-reversed", "u", "url", 'reverse(url) COLLATE "C"'),
    )
}

REVERSE = Query("reverse-urls", "u", "GpuScan", "SELECT reverse(url) FROM u", many_strings=True)

KERNELS = {
    kernel.name: kernel
    for kernel in (
        Kernel("sum-few", grouping("sum-few", ["id4"], "sum(v1)"), output=False),
        Kernel("sum-many", QUERIES["many"], output=False),
        sort_kernel("sort-few-urls", "u_small", "url"),
        sort_kernel("sort-urls", "u", "url"),
        gather_kernel("gather-urls", "u_shuffled", "url"),
        output_kernel(REVERSE, "url"),
        *(sort_kernel(f"sort-{name}", f"s_{name}", "s") for name in DISTRIBUTIONS),
        *(gather_kernel(f"gather-{name}", f"s_{name}", "s") for name in DISTRIBUTIONS),
    )
}

STRINGS = [
    *(name for name, query in QUERIES.items() if query.table == "u"),
    *(name for name, kernel in KERNELS.items() if kernel.query.table != "x"),
]
