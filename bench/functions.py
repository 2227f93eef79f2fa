"""Times gpu.group_agg and the array functions on uncached rows, beside the same in plain SQL."""

from dataclasses import dataclass, field, replace

import workload
from benchmark import Benchmark
from engines import Postgres, elapsed_ms, repeat
from results import Result, WrongResult, heading, median_cell, table_line
from table import Table

SHARES = (100_000, 1000, 100)  # of ROWS
SECONDS = 0.1  # for the runs of either form, once it has had the least
LEAST_RUNS = 3


@dataclass(frozen=True)
class Pair:
    """Two queries with the same one value. {t} is the table of rows, and {t}_arrays has arrays."""

    function: str
    plain: str
    timed: str = "SELECT ({})"


def grouping(key: str) -> Pair:
    columns = "concat_ws(' ', key, n_rows, n_values, sum, avg, min, max)"
    totals = f"SELECT (count(*), sum(hashtext({columns}))) FROM "
    aggregates = "count(*) AS n_rows, count(v) AS n_values, sum(v), avg(v), min(v), max(v)"
    return Pair(
        totals + f"unnest((SELECT gpu.group_agg({key}, v) FROM {{t}}))",
        totals + f"(SELECT {key} AS key, {aggregates} FROM {{t}} GROUP BY 1) g",
    )


def on_arrays(call: str, plain: str) -> Pair:
    forms = (f"SELECT {form} FROM {{t}}_arrays" for form in (call, f"ARRAY({plain})"))
    return Pair(next(forms), next(forms), timed="SELECT cardinality(({}))")


URLS = "unnest(urls) WITH ORDINALITY u(url, n)"
PAIRS = {
    "group_agg-few": grouping("few"),
    "group_agg-text": grouping("label"),
    "group_agg-many": grouping("many"),
    "reverse_all": on_arrays("gpu.reverse_all(urls)", "SELECT reverse(u) FROM unnest(urls) u"),
    "argsort": on_arrays("gpu.argsort(urls)", f"SELECT n::int FROM {URLS} ORDER BY url, n"),
    "take": on_arrays(
        "gpu.take(urls, positions)",
        "SELECT url FROM unnest(positions) WITH ORDINALITY p(n, place)"
        f" LEFT JOIN {URLS} USING (n) ORDER BY place",
    ),
    "lookup": on_arrays(
        "gpu.lookup(urls, vocabulary)",
        f"SELECT first FROM {URLS} LEFT JOIN (SELECT url, min(n)::int AS first"
        " FROM unnest(vocabulary) WITH ORDINALITY v(url, n) GROUP BY 1) v USING (url) ORDER BY n",
    ),
}


@dataclass
class FunctionResult(Result):
    size: int = 0
    pg_gpu: list[float] = field(default_factory=list)
    plain: list[float] = field(default_factory=list)

    def line(self) -> str:
        cells = f"{self.size:,}", median_cell(self.pg_gpu), median_cell(self.plain)
        return table_line(self.name, *cells, note=self.note())


def tables(rows: int) -> list[Table]:
    def table(size: int) -> Table:
        urls = workload.urls(f"f_{size}", size, outlier=False)
        keys = {
            "few": "h1 % 100",
            "label": "'id' || h1 % 100",
            "many": f"h2 % {max(1, size // 10)}",
            "v": "h3 % 1000",
        }
        return replace(urls, columns=keys | urls.columns, cached=False)

    return [table(size) for size in sorted({max(1, rows // share) for share in SHARES})]


def make_arrays(postgres: Postgres, table: Table) -> None:
    """Uncompressed. The vocabulary has a tenth of the URLs."""
    arrays = f"{table.name}_arrays"
    postgres.connection.execute(
        f"CREATE TABLE {arrays} (urls text[], positions int[], vocabulary text[]);"
        f" ALTER TABLE {arrays} ALTER urls SET STORAGE EXTERNAL,"
        " ALTER positions SET STORAGE EXTERNAL, ALTER vocabulary SET STORAGE EXTERNAL;"
        f" INSERT INTO {arrays} SELECT array_agg(url),"
        f" array_agg(1 + (hashtext(url) & 2147483647) % {table.rows}),"
        f" coalesce(array_agg(url) FILTER (WHERE v < 100), '{{}}') FROM {table.name};"
        f" ANALYZE {arrays}"
    )


def time_pair(benchmark: Benchmark, session: Postgres, table: Table, name: str) -> FunctionResult:
    pair, result = PAIRS[name], FunctionResult(name, size=table.rows)
    function, plain = (sql.format(t=table.name) for sql in (pair.function, pair.plain))

    def time(sql: str, least: int) -> list[float]:
        timed = pair.timed.format(sql)
        runs = benchmark.options.runs
        return repeat(lambda: elapsed_ms(lambda: session.rows(timed)), runs, SECONDS, least)

    with result.recording_failure():
        if not session.value(f"SELECT ({function}) = ({plain})"):  # the warm-up too
            raise WrongResult("the function and plain SQL differ")
        result.checked_against = "plain SQL"
        result.pg_gpu, result.plain = time(function, LEAST_RUNS), time(plain, 1)
    return result


def measure(benchmark: Benchmark) -> None:
    heading("functions", "size", "pg_gpu", "plain SQL")
    session = Postgres("auto")
    # The planner expects ten elements of an array, and would join them in quadratic time.
    session.connection.execute("SET enable_nestloop = off")
    for table in tables(benchmark.options.rows):
        with benchmark.step(f"making the arrays of {table.name}"):
            make_arrays(session, table)
        for name in PAIRS:
            benchmark.add("functions", time_pair(benchmark, session, table, name))
