"""Makes tables in PostgreSQL, on every core."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
from engines import CORES, Postgres
from table import PARTITIONS, Table

CHUNK_ROWS = 25_000  # of one INSERT


def numbers(first: int, last: int) -> str:
    # In FROM, the series would be stored before it is read.
    return f"SELECT generate_series({first}::bigint, {last}::bigint)"


def in_parallel(statements: list[str]) -> None:
    pending = iter(statements)

    def work(_: int) -> None:
        with psycopg.connect(autocommit=True, options="-c synchronous_commit=off") as connection:
            for statement in pending:
                connection.execute(statement)

    workers = min(CORES, len(statements))
    with ThreadPoolExecutor(CORES) as pool:
        try:
            list(pool.map(work, range(workers)))
        finally:
            statements.clear()  # so that an interrupt does not wait for the rest


def chunks(table: Table) -> list[str]:
    """Queries that together give its rows."""
    if not table.repeats:
        return [
            table.select(numbers(first, min(first + CHUNK_ROWS - 1, table.rows)))
            for first in range(1, table.rows + 1, CHUNK_ROWS)
        ]
    pattern = table.pattern()
    return [
        table.select_laps(
            f"{pattern.name}, (SELECT {lap}::bigint) laps(lap)"
            + f" WHERE n < {left}" * (left < pattern.rows)
        )
        for lap, left in enumerate(range(table.rows, 0, -pattern.rows))
    ]


def leaves(table: Table) -> list[str]:
    if not table.partitioned:
        return [table.name]
    return [f"{table.name}_{n}" for n in range(min(PARTITIONS, len(chunks(table))))]


def create(postgres: Postgres, table: Table) -> None:
    """Empty, and with no partitions yet. Its pattern, if it repeats, must exist."""
    execute, empty = postgres.connection.execute, f"AS {chunks(table)[0]} WITH NO DATA"
    if table.partitioned:
        execute(
            f"CREATE TABLE shape {empty};"
            f" CREATE TABLE {table.name} (LIKE shape, part int) PARTITION BY LIST (part);"
            " DROP TABLE shape"
        )
    else:
        execute(f"CREATE TABLE {table.name} {empty}")
    if table.view:
        execute(table.view)


def inserts(table: Table) -> list[str]:
    selects = chunks(table)
    if not table.partitioned:
        return [f"INSERT INTO {table.name} {select}" for select in selects]
    # A new table's rows are not logged, and a column added with a default is not stored in them.
    # The check spares ATTACH a scan of its own, during which the other partitions would wait.
    return [
        f"CREATE TABLE {leaf} AS {' UNION ALL '.join(selects[n::PARTITIONS])};"
        f" ALTER TABLE {leaf} ADD part int NOT NULL DEFAULT {n} CHECK (part = {n});"
        f" ALTER TABLE {table.name} ATTACH PARTITION {leaf} FOR VALUES IN ({n})"
        for n, leaf in enumerate(leaves(table))
    ]


def fill(postgres: Postgres, tables: list[Table]) -> None:
    # Interleaved, so that the writers do not all wait to extend the same table.
    turns = [(n / len(each), sql) for each in map(inserts, tables) for n, sql in enumerate(each)]
    in_parallel([sql for _, sql in sorted(turns)])
    flush_log(postgres)


def flush_log(postgres: Postgres) -> None:
    """A commit that waits for the log, since VACUUM marks no page whose commit is not yet in it."""
    postgres.connection.execute("CREATE TABLE loaded (); DROP TABLE loaded")


def vacuum(tables: list[Table]) -> None:
    in_parallel(
        [f"VACUUM (ANALYZE {not t.partitioned}) {leaf}" for t in tables for leaf in leaves(t)]
    )
    # One process samples every partition, so it takes few rows from each.
    in_parallel(
        [f"SET default_statistics_target = 10; ANALYZE {t.name}" for t in tables if t.partitioned]
    )


def waves(tables: list[Table]) -> list[list[Table]]:
    """A VACUUM has one core, so the longest must start first and run beside the later waves."""
    largest, *rest = sorted(tables, key=lambda table: -table.rows)
    later = [t for t in rest if t.repeats], [t for t in rest if not t.repeats]
    return [[largest], *filter(None, later)]
