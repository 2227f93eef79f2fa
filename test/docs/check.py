#!/usr/bin/env python3
"""Runs a page's examples in a new database, and checks its links. See docs/development.md."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from page import Page, Statement

DATABASE = "docs"
REFERENCE = "sql.md"
DIVIDER = "-- next output --"

# An offloaded example must cost this many times less than without, to be offloaded on any machine.
MARGIN = 2

# What the reference must name: the extension's objects, its views' columns, and its settings.
NAMES = r"""
WITH members AS (
    SELECT objid, type, identity FROM pg_depend, pg_identify_object(classid, objid, 0)
     WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_gpu'))
SELECT coalesce(substring(identity FROM 'gpu\.[\w<=>]+'), identity)
  FROM members WHERE type <> 'schema'
 UNION SELECT attname FROM members JOIN pg_attribute ON attrelid = objid WHERE type = 'view'
 UNION SELECT name FROM pg_settings WHERE name ^@ 'pg_gpu.'
"""

MADE_BY_PAGES = """
SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database
 UNION ALL SELECT format('DROP ROLE %I', rolname) FROM pg_roles
"""


def psql(database: str, *commands: str) -> list[str]:
    command = ["psql", "-XAtq", "-vON_ERROR_STOP=1", database, *(f"-c{c}" for c in commands)]
    return subprocess.check_output(command, encoding="utf-8").splitlines()


@contextmanager
def new_database() -> Iterator[None]:
    """Afterwards drops it, and any other database or role that is new."""
    before = psql("postgres", MADE_BY_PAGES)
    psql("postgres", f"CREATE DATABASE {DATABASE}")
    try:
        yield
    finally:
        psql("postgres", *(drop for drop in psql("postgres", MADE_BY_PAGES) if drop not in before))


def missing_tool(page: Page) -> str | None:
    if page.blocks("proto") and not shutil.which("protoc"):
        return "protoc"
    for package in re.findall(r"`pip install (?:--no-deps )?([\w-]+)`", page.prose):
        if not any(metadata.distributions(name=package)):
            return f"Python's package {package}"
    return None


def make_files(page: Page, directory: Path) -> None:
    for schema in page.blocks("proto"):
        (directory / schema.split()[1]).write_text(schema, encoding="utf-8")  # after "//"
    for script in page.blocks("sh"):
        if script.startswith("protoc"):
            subprocess.run(["bash", "-ec", script], cwd=directory, check=True)
    for program in page.blocks("python"):
        subprocess.run([sys.executable, "-c", program], cwd=directory, check=True)


def script(statement: Statement) -> str:
    """It prints the ordinary plan and the chosen one, if a node is claimed, and then the output."""
    query = re.sub(r"^EXPLAIN \(.*?\)", "", statement.sql[:-1])
    query += "\\g (format=unaligned tuples_only)"
    ordinary = f"SET pg_gpu.offload = off;\nEXPLAIN (FORMAT JSON) {query}\nRESET pg_gpu.offload;"
    return f"""
\\set ON_ERROR_STOP {not (statement.output or "").startswith("ERROR:")}
{ordinary if statement.node else ""}
\\echo {DIVIDER}
{"EXPLAIN (ANALYZE, FORMAT JSON) " + query if statement.node else ""}
\\echo {DIVIDER}
{statement.sql}
\\echo {DIVIDER}"""


def offloaded_nodes(plan: Any) -> Iterator[str]:
    if plan.get("Cached Pages") and "Fallback" not in plan:
        yield plan["Custom Plan Provider"]
    for child in plan.get("Plans", []):
        yield from offloaded_nodes(child)


def offload_problems(statement: Statement, ordinary: str, chosen: str) -> Iterator[str]:
    ordinary_plan, plan = (json.loads(text)[0]["Plan"] for text in (ordinary, chosen))
    gain = ordinary_plan["Total Cost"] / plan["Total Cost"]
    if statement.node not in list(offloaded_nodes(plan)):
        yield f"{statement.sql}\nwas not run by a {statement.node}:\n{chosen}"
    elif gain < MARGIN:
        yield f"{statement.sql}\ncosts only {gain:.1f} times less when it is offloaded"


def trimmed(output: str) -> str:
    return "\n".join(line.rstrip() for line in output.rstrip().splitlines())


def run_examples(statements: list[Statement], directory: Path) -> Iterator[str]:
    process = subprocess.run(
        ["psql", "-Xq", "-Pfooter=off", DATABASE],
        input="".join(map(script, statements)),
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    *outputs, rest = process.stdout.split(DIVIDER + "\n")
    results = zip(statements, outputs[::3], outputs[1::3], outputs[2::3], strict=False)
    for statement, ordinary, plan, output in results:
        if re.search(r"pg_gpu\.offload\b.*\b(force|require)\b", statement.sql):
            yield f"{statement.sql}\nforces the offload; examples must work with default settings"
        if statement.node:
            yield from offload_problems(statement, ordinary, plan)
        if statement.output is None:
            if re.search("^WARNING:", output, re.MULTILINE):
                yield f"{statement.sql}\n{output}"
        elif trimmed(output) != trimmed(statement.output):
            yield f"{statement.sql}\nprinted:\n{trimmed(output)}\nnot:\n{statement.output}"
    if len(outputs) < 3 * len(statements):
        yield f"{statements[len(outputs) // 3].sql}\nfailed:\n{rest}"
    elif process.returncode:
        yield f"a statement has an open parenthesis:\n{rest}"


def unlisted(page: Page) -> Iterator[str]:
    code = " ".join(re.findall("`([^`]*)`", page.prose))
    listed = re.findall(r"[\w.<=>]+", code)
    return (name for name in psql(DATABASE, NAMES) if name not in listed)


def main() -> int:
    page = Page(Path(sys.argv[1]))
    statements = list(page.statements())
    problems = [f"the link to {link} is broken" for link in page.broken_links()]
    summary = "links"
    if tool := missing_tool(page):
        summary = f"skipped: it needs {tool}"
    elif statements:
        with new_database(), tempfile.TemporaryDirectory() as directory:
            if not any("CREATE EXTENSION pg_gpu" in statement.sql for statement in statements):
                psql(DATABASE, "CREATE EXTENSION pg_gpu")
            make_files(page, Path(directory))
            problems += run_examples(statements, Path(directory))
            if page.path.name == REFERENCE:
                problems += (f"{name} is not listed" for name in unlisted(page))
        outputs = sum(statement.output is not None for statement in statements)
        nodes = sum(statement.node is not None for statement in statements)
        summary = f"{len(statements)} statements, {outputs} outputs, {nodes} offloads"
    print("\n\n".join(problems) or summary)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
