"""Generates TPC-H's rows with tpchgen-cli, and loads them into PostgreSQL and DuckDB."""

import math
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import populate
from benchmark import Benchmark
from duck import DuckDB
from engines import CORES, progress, scratch_file
from tpch_schema import COLUMNS, FEW_VALUES, PRIMARY_KEYS

# Small files, taken in their order, leave a table nearly in the order of its key.
FILES_PER_SCALE = 32
LARGE_TABLES = "lineitem", "orders", "partsupp", "part", "customer"


def generate(scale: float, directory: Path) -> dict[str, list[Path]]:
    """Each table's files, in the order of their rows."""
    parts = math.ceil(scale * FILES_PER_SCALE)
    options = f"--scale-factor={scale}", f"--parts={parts}", f"--num-threads={CORES}"
    subprocess.run(
        ["tpchgen-cli", "csv", "--quiet", *options, f"--output-dir={directory}"],
        check=True,
        umask=0o022,  # the server may be another user
    )
    return {
        table: sorted(directory.glob(f"{table}/*.csv"), key=lambda f: int(f.stem.split(".")[1]))
        for table in COLUMNS
    }


def create_table(table: str, columns: dict[str, str]) -> str:
    definitions = (f"{name} {kind} NOT NULL" for name, kind in columns.items())
    return f"CREATE TABLE {table} ({', '.join(definitions)})"


def read_csv(files: list[Path], columns: dict[str, str]) -> str:
    paths = [str(file) for file in files]
    return f"read_csv({paths}, columns = {columns}, header = true, auto_detect = false)"


def fill_duckdb(duckdb: DuckDB, files: dict[str, list[Path]]) -> None:
    """With ENUMs, whose values are all in a table's first file, and with no keys to maintain."""
    for table, columns in COLUMNS.items():
        enums = {name: f"{name}_enum" for name in columns if name in FEW_VALUES}
        for name, enum in enums.items():
            values = f"SELECT DISTINCT {name} FROM {read_csv(files[table][:1], columns)} ORDER BY 1"
            duckdb.execute(f"CREATE TYPE {enum} AS ENUM ({values})")
        duckdb.execute(create_table(table, columns | enums))
        duckdb.execute(f"INSERT INTO {table} FROM {read_csv(files[table], columns)}")
    duckdb.execute("CHECKPOINT")  # compresses the tables
    progress("loaded DuckDB's tables")


def copy(tables: list[str], files: dict[str, list[Path]]) -> None:
    populate.in_parallel(
        [f"COPY {t} FROM '{file}' (FORMAT csv, HEADER)" for t in tables for file in files[t]]
    )
    progress(f"copied {', '.join(tables)}")


def add_keys(tables: list[str]) -> None:
    populate.in_parallel([f"ALTER TABLE {t} ADD PRIMARY KEY ({PRIMARY_KEYS[t]})" for t in tables])
    progress(f"indexed {', '.join(tables)}")


def load(benchmark: Benchmark, scale: float) -> None:
    """Returns when the tables are cached and nothing is running."""
    for table, columns in COLUMNS.items():
        benchmark.postgres.connection.execute(create_table(table, columns))
    for table in LARGE_TABLES:
        benchmark.use_every_core(table)
    directory = scratch_file()
    files = generate(scale, directory)
    progress(f"generated TPC-H at scale {scale:g}")

    # lineitem's index and VACUUM leave most cores idle, so it goes first and the rest beside them.
    others = [table for table in COLUMNS if table != "lineitem"]
    copy(["lineitem"], files)
    with ThreadPoolExecutor() as pool:
        indexing = pool.submit(add_keys, ["lineitem"])
        filling = pool.submit(fill_duckdb, benchmark.duckdb, files)
        copy(others, files)
        add_keys(others)
        indexing.result()  # while it runs, VACUUM marks no page of a later COPY all-visible
        populate.flush_log(benchmark.postgres)
        populate.in_parallel([f"VACUUM ANALYZE {table}" for table in COLUMNS])
        progress("vacuumed and analyzed")
        filling.result()
    shutil.rmtree(directory)
    for table in COLUMNS:
        benchmark.cache(table)
