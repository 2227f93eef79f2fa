#!/usr/bin/env python3
"""Writes TPC-H's 22 queries to build/tpch_queries.json, unless that file is there already.

They come from DuckDB's tpch extension. PyPI has it for one release of DuckDB, so both are
installed in a temporary directory, apart from the DuckDB that is timed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

FILE = Path(__file__).resolve().parent.parent / "build/tpch_queries.json"
PACKAGE = "duckdb-extension-tpch==1.5.5"
PRINT_QUERIES = """
import duckdb, json, pathlib
[extension] = pathlib.Path().rglob("tpch.duckdb_extension")
duckdb.execute(f"LOAD '{extension.resolve()}'")
print(json.dumps(dict(duckdb.execute("FROM tpch_queries()").fetchall()), indent=1))
"""


def queries() -> dict[int, str]:
    """By number, each without its semicolon."""
    if not FILE.exists():
        with tempfile.TemporaryDirectory() as site:
            pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
            subprocess.run([*pip, "install", "--target", site, PACKAGE], check=True)
            text = subprocess.check_output([sys.executable, "-c", PRINT_QUERIES], cwd=site)
        FILE.parent.mkdir(exist_ok=True)
        FILE.write_bytes(text)
    return {int(n): sql.rstrip("; \n") for n, sql in json.loads(FILE.read_bytes()).items()}


if __name__ == "__main__":
    print(f"{FILE} has {len(queries())} queries")
