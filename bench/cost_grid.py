"""The tables and queries on which pg_gpu.offload = auto is compared with off and force."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from table import Table

SIZES = (100, 3_000, 10_000, 30_000, 100_000)
PARTITIONS = {30_000: 200, 300_000: 30}  # by rows


@dataclass(frozen=True)
class Case:
    shape: str
    table: str
    sql: str
    before: tuple[str, ...] = ()  # statements that change the table
    prepared: str = ""  # the arguments, if the query is a prepared statement
    trained: str = ""  # those of the executions that settle its plan, if they differ
    beside: str = ""  # a statement that another session repeats meanwhile


def wide(rows: int, name: str = "wide") -> Table:
    """id and t are in the table's order and r is not. All three are indexed."""
    columns = {
        "id": "i::int",
        "r": f"h0 % {rows}",
        "k": "h1 % 10",
        "many": f"h2 % {rows // 4 + 1}",
        "v": "h3 % 1000",
        "n": "(h3 % 100000 * 0.01)::numeric(12,2)",
        "s": "'category ' || h1 % 50",
        "word": f"""('word ' || h2 % {rows // 8 + 1}) COLLATE "en-x-icu" """,
        "u": "md5(i::text)",
        "t": f"timestamptz '2024-01-01 00:00+00' + i * interval '186 days' / {rows}",
    }
    return Table(f"{name}_{rows}", rows, columns)


def narrow(rows: int, name: str = "narrow") -> Table:
    return Table(f"{name}_{rows}", rows, {"id": "i::int", "k": "h1 % 10", "v": "h3 % 1000"})


def dimension() -> Table:
    return Table("dimension", 1000, {"v": "i::int - 1", "label": "'label ' || h0 % 20"})


def texts(rows: int) -> Table:
    return Table(f"texts_{rows}", rows, {"k": "h1 % 10", "body": "repeat(md5(i::text), 40)"})


def encoded(rows: int) -> Table:
    fields = "int_field(1, h0 % 10) || text_field(2, md5(i::text)) || int_field(3, h1 % 1000)"
    return Table(f"messages_{rows}", rows, {"m": fields})


def with_outlier(rows: int, length: int) -> Table:
    """One row has a string and a message of this many bytes."""
    choices = {
        "k": ("0", "h1 % 10"),
        "body": (f"repeat('a', {length})", "md5(i::text)"),
        "m": (
            f"decode(repeat(encode(int_field(2, 1), 'hex'), {length // 2}), 'hex')",
            "text_field(1, md5(i::text)) || int_field(2, 1)",
        ),
    }
    columns = {
        name: f"CASE i WHEN 50 THEN {one} ELSE {rest} END" for name, (one, rest) in choices.items()
    }
    return Table(f"outlier_{length}_{rows}", rows, columns)


def ranges(rows: int) -> dict[str, str]:
    shapes: dict[str, str] = {}
    for share in (0.001, 0.01, 0.05, 0.2):
        if (count := round(share * rows)) >= 30:
            shapes |= {
                f"range {share:.1%}, sum": f"SELECT sum(v) FROM @ WHERE id < {count}",
                f"scattered {share:.1%}, sum": f"SELECT sum(v) FROM @ WHERE r < {count}",
                f"scattered {share:.1%}, rows": f"SELECT id, u FROM @ WHERE r < {count}",
            }
    return shapes


# These read little of a table, so they are timed on the largest too.
SHORT = {
    "lookup": "SELECT * FROM @ WHERE id = 77",
    "index order, 10": "SELECT * FROM @ ORDER BY r LIMIT 10",
    "index order, 2000": "SELECT id, v FROM @ ORDER BY r LIMIT 2000",
    "index order, filter": "SELECT id FROM @ WHERE k = 3 ORDER BY r LIMIT 200",
    "max of index": "SELECT max(r) FROM @",
    "limit": "SELECT * FROM @ LIMIT 10",
    "limit, filter": "SELECT id FROM @ WHERE v = 3 LIMIT 10",
    "exists": "SELECT EXISTS (SELECT FROM @ WHERE v = 3)",
    "index join": "SELECT sum(b.v) FROM @ a JOIN @ b ON b.r = a.id WHERE a.id < 1000 AND b.k < 5",
}
GROUPS = "SELECT k, sum(v) FROM @ GROUP BY k"
NARROW = {
    "count": "SELECT count(*) FROM @",
    "few groups": GROUPS,
    "filter 0.1%": "SELECT id FROM @ WHERE v = 3",
    "filter 50%": "SELECT id FROM @ WHERE k < 5",
    "all rows": "SELECT * FROM @",
    "top 10": "SELECT id FROM @ ORDER BY v LIMIT 10",
}
LONG_LIST = ", ".join(f"v * {n} + k" for n in range(100))
LONG_CONDITION = " AND ".join(f"v <> k + {n}" for n in range(100))
ALTERNATIVES = " OR ".join(f"v = k + {n}" for n in range(15))
WIDE = NARROW | {
    "strings": "SELECT u, s FROM @",
    "numerics": "SELECT n FROM @ WHERE k > 0",
    "filter 10%, wide": "SELECT * FROM @ WHERE k = 3",
    "like": "SELECT count(*) FROM @ WHERE u LIKE '%abc%'",
    "own filter": "SELECT id FROM @ WHERE k < 9 AND id # v = 5",
    "computed outputs": "SELECT reverse(u), v * 2 + k FROM @",
    "arithmetic": "SELECT id / 2 + r / 3 + k / 4 + v / 5, many * 2 + v * 3 + k FROM @",
    "long select list": f"SELECT {LONG_LIST} FROM @ WHERE v < 10",
    "long condition": f"SELECT count(*) FROM @ WHERE {LONG_CONDITION}",
    "alternatives": f"SELECT count(*) FROM @ WHERE {ALTERNATIVES}",
    "alternatives, like": f"SELECT count(*) FROM @ WHERE {ALTERNATIVES} OR u LIKE 'a%'",
    "own outputs": "SELECT id # v, k # v, id # k, r # v, r # k, length(md5(u)) FROM @",
    "own aggregate": "SELECT bit_xor(v) FROM @ WHERE k < 5",
    "numeric sums": "SELECT s, sum(n), avg(n * 2) FROM @ GROUP BY s",
    "many groups": "SELECT many, count(*), avg(v) FROM @ GROUP BY many",
    "unique groups": "SELECT u, count(*) FROM @ GROUP BY u",
    "distinct": "SELECT DISTINCT v FROM @",
    "count distinct": "SELECT count(DISTINCT many) FROM @",
    "sort": "SELECT id FROM @ ORDER BY many",
    "sort, in order": "SELECT id FROM @ ORDER BY id + 1",
    "sort strings": "SELECT u FROM @ ORDER BY u",
    "sort wide": "SELECT * FROM @ ORDER BY v",
    "top strings": "SELECT u FROM @ ORDER BY u LIMIT 10",
    "ranks": "SELECT id FROM @ ORDER BY word LIMIT 10",
    "dictionary": "SELECT count(*) FROM @ WHERE upper(word) = 'WORD 7'",
    "dictionary, few rows": "SELECT count(*) FROM @ WHERE v = 3 AND word ~ '7.*7$'",
    "hash join": "SELECT count(*) FROM @ a JOIN @ b ON a.many = b.id WHERE a.k = 1 AND b.v < 100",
    "rescanned join": "SELECT count(*) FROM generate_series(1, 3) g JOIN @ ON v < g",
    "rescanned subquery": "SELECT (SELECT max(v) FROM @ WHERE k = g) FROM generate_series(1, 3) g",
}
JOINS = {
    "star": "SELECT label, sum(n) FROM @ JOIN dimension USING (v) GROUP BY 1",
    "star, rows": "SELECT id, label FROM @ JOIN dimension USING (v)",
    "star, top 10": "SELECT id, label FROM @ JOIN dimension USING (v) ORDER BY n DESC LIMIT 10",
    "star, limit": "SELECT id, label FROM @ JOIN dimension USING (v) LIMIT 10",
    "left join": "SELECT count(b.id) FROM @ a LEFT JOIN @ b ON b.id = a.many AND b.k = 1",
    "semi join": "SELECT count(*) FROM @ WHERE id IN (SELECT many FROM @ WHERE k = 1)",
    "anti join": "SELECT count(*) FROM @ a WHERE NOT EXISTS (SELECT FROM @ WHERE r = a.id)",
    "three tables": "SELECT label, count(*) FROM @ a JOIN @ b ON b.id = a.r"
    " JOIN dimension d ON d.v = b.v WHERE a.k < 3 GROUP BY 1",
    "above average": "SELECT count(*) FROM @ WHERE n > (SELECT avg(n) FROM @)",
    "union": "SELECT v FROM @ WHERE k = 1 UNION SELECT k FROM @",
}
REPORTS = {
    "rate": "SELECT s, round(avg((v <= 15)::int), 3) FROM @ GROUP BY 1 ORDER BY 2",
    "by day": "SELECT date_trunc('day', t), count(*) FROM @ GROUP BY 1 ORDER BY 1",
    "running total": "SELECT d, sum(sum(n)) OVER (ORDER BY d)"
    " FROM (SELECT t::date AS d, n FROM @) q GROUP BY d ORDER BY d",
    "by month": "SELECT to_char(date_trunc('month', t), 'YYYY-MM'), avg(v) FROM @ GROUP BY 1",
    "rollup": "SELECT k, s, sum(v) FROM @ GROUP BY ROLLUP (k, s)",
    "median": "SELECT k, percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FROM @ GROUP BY 1",
    "top of each": "SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY k ORDER BY r)"
    " AS place FROM @) q WHERE place <= 3",
    "latest of each": "SELECT DISTINCT ON (k) k, id FROM @ ORDER BY k, t DESC",
    "window, rows": "SELECT id, sum(v) OVER (PARTITION BY k ORDER BY id) FROM @",
    "window, limit": "SELECT id, row_number() OVER (ORDER BY id) FROM @ ORDER BY id LIMIT 10",
    "gaps": "SELECT max(gap) FROM (SELECT t - lag(t) OVER (PARTITION BY v ORDER BY t) AS gap"
    " FROM @) q",
    "lower": "SELECT count(*) FROM @ WHERE lower(u) LIKE '%ab%'",
    "pattern": "SELECT count(*) FROM @ WHERE u ~ '[0-9]{4}a'",
}
LARGEST = ("count", "few groups", "filter 50%", "own aggregate")
TEXTS = {
    "narrow result": "SELECT ascii(body) FROM @",
    "narrow result, sort": "SELECT ascii(body) FROM @ ORDER BY k",
    "own filter, wide": "SELECT k FROM @ WHERE k < 7 AND ascii(body) = 97",
}
GETTERS = ", ".join(f"gpu.pb_bigint(m, '{number}:int64')" for number in range(3, 11))
PROTOBUF = {
    "getters, top 10": f"SELECT {GETTERS} FROM @ ORDER BY length(m) LIMIT 10",
    "getter": "SELECT sum(gpu.pb_bigint(m, '3:int64')) FROM @",
    "getter, rows": "SELECT gpu.pb_text(m, '2:string') FROM @",
    "getter, numbers": "SELECT gpu.pb_bigint(m, '3:int64') FROM @",
    "getters, groups": "SELECT gpu.pb_bigint(m, '1:int64'), sum(gpu.pb_bigint(m, '3:int64'))"
    " FROM @ GROUP BY 1",
}
OUTLIER = {
    "outlier, rows": "SELECT body FROM @ WHERE k = 0",
    "outlier, concat": "SELECT body || k FROM @ WHERE k = 0",
    "outlier, like": "SELECT count(*) FROM @ WHERE reverse(body) LIKE '%z%'",
    "outlier, getter": "SELECT sum(gpu.pb_count(m, '2[*]:int32')) FROM @",
    "outlier, unnest": "SELECT max(x) FROM @, unnest(gpu.pb_bigint_array(m, '2[*]:int32')) x",
}
PERIOD = "SELECT k, sum(v) FROM @ WHERE t >= $1 AND t < $2 GROUP BY k"
HOUR, MONTHS = "'2024-02-01', '2024-02-01 01:00'", "'2024-01-01', '2024-06-01'"
PREPARED = {
    "prepared lookup": ("SELECT * FROM @ WHERE id = $1", "77", ""),
    "prepared range": ("SELECT sum(v) FROM @ WHERE r < $1", "50", ""),
    "prepared limit": ("SELECT id FROM @ ORDER BY r LIMIT $1", "10", ""),
    "prepared page": ("SELECT id FROM @ WHERE r > $1 ORDER BY r LIMIT 10", "10", ""),
    "prepared groups": ("SELECT k, sum(v) FROM @ WHERE v > $1 GROUP BY k", "5", ""),
    "prepared hour": (PERIOD, HOUR, ""),
    "prepared months": (PERIOD, MONTHS, ""),
    "prepared months, then an hour": (PERIOD, HOUR, MONTHS),
}
IDS = "SELECT k, sum(v) FROM @ WHERE id >= $1 AND id < $2 GROUP BY k"
PREPARED_IDS = {
    "prepared ids": (IDS, "1, 250000", ""),
    "prepared ids, then a few": (IDS, "1, 100", "1, 250000"),
}
UNCACHED = {
    "lookup": SHORT["lookup"],
    "groups": GROUPS,
    "join": "SELECT count(*) FROM @ a JOIN @ b USING (id) JOIN @ c USING (id)",
}


def on(table: Table, shapes: dict[str, str]) -> Iterator[Case]:
    return (Case(shape, table.name, sql.replace("@", table.name)) for shape, sql in shapes.items())


def changed(table: Table) -> Iterator[Case]:
    """Each step deletes a row from more pages. The statement is prepared before the first."""
    page, item = (f"(ctid::text::point)[{n}]::int" for n in (0, 1))
    delete = f"DELETE FROM {table.name} WHERE {item} = 1 AND {page} * 37 % 100 <"
    shapes = {"groups": GROUPS, "count": NARROW["count"], "filter": NARROW["filter 0.1%"]}
    for state, statement in (
        ("1% changed", f"{delete} 1"),
        ("30% changed", f"{delete} 30"),
        ("all changed", f"{delete} 100"),
        ("vacuumed", f"VACUUM {table.name}"),
    ):
        for n, case in enumerate(on(table, shapes)):
            yield replace(case, shape=f"{state}, {case.shape}", before=(statement,)[n:])
        sql = "SELECT sum(v) FROM @ WHERE k < $1".replace("@", table.name)
        yield Case(f"{state}, prepared", table.name, sql, prepared="5")


def prepared(table: Table, shapes: dict[str, tuple[str, str, str]]) -> Iterator[Case]:
    for shape, (sql, arguments, trained) in shapes.items():
        yield Case(shape, table.name, sql.replace("@", table.name), (), arguments, trained)


def live(table: Table) -> Iterator[Case]:
    row = f"(SELECT (random() * {table.rows})::int)"
    shapes = {"groups": GROUPS, "star": JOINS["star"], "lookup": SHORT["lookup"]}
    for case in on(table, shapes | {"filter": NARROW["filter 0.1%"]}):
        update = f"UPDATE {table.name} SET n = n + 1 WHERE id = {row}"
        yield replace(case, shape=f"live, {case.shape}", beside=update)


def grid(largest: int) -> Iterator[tuple[Table, Iterator[Case]]]:
    """A table may come twice."""

    def of(table: Table, shapes: dict[str, str]) -> tuple[Table, Iterator[Case]]:
        return table, on(table, shapes)

    sizes = [rows for rows in SIZES if rows < largest]
    yield of(dimension(), {})
    for rows in sizes:
        yield of(wide(rows), SHORT | ranges(rows) | WIDE | JOINS | REPORTS)
        yield of(narrow(rows), NARROW)
        yield of(encoded(rows), PROTOBUF)
        yield of(texts(rows), TEXTS)
    for rows, length in product(sizes[-2:], (2_000, 16_000, 250_000)):
        yield of(with_outlier(rows, length), OUTLIER)
    yield of(wide(largest), SHORT | ranges(largest) | {name: WIDE[name] for name in LARGEST})
    for table in map(wide, (*sizes[-3::2], largest)):
        yield table, prepared(table, PREPARED)
    for rows in (rows for rows in (30_000, 300_000) if rows <= largest):
        yield narrow(rows, "changed"), changed(narrow(rows, "changed"))
        one = {"one partition": "SELECT sum(v) FROM @ WHERE id < 100"}
        yield of(narrow(rows, "parted"), NARROW | one)
        yield narrow(rows, "parted"), prepared(narrow(rows, "parted"), PREPARED_IDS)
        yield wide(rows, "live"), live(wide(rows, "live"))


def definition(table: Table) -> list[str]:
    """Statements that make it with its first row, if CREATE TABLE AS will not do."""
    if not table.name.startswith("parted"):
        return []
    step = table.rows // PARTITIONS[table.rows]
    return [
        f"CREATE TABLE {table.name} (id int, k int, v int) PARTITION BY RANGE (id)",
        *(
            f"CREATE TABLE {table.name}_{first} PARTITION OF {table.name}"
            f" FOR VALUES FROM ({first}) TO ({first + step})"
            for first in range(1, table.rows, step)
        ),
        f"INSERT INTO {table.name} {table.select('SELECT 1::bigint')}",
    ]


def indexes(table: Table) -> list[str]:
    if table.name.startswith("parted"):
        return [f"CREATE INDEX ON {table.name} (id)"]
    return [f"CREATE INDEX ON {table.name} ({c})" for c in ("id", "r", "t") if "r" in table.columns]
