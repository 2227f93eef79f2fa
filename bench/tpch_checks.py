"""Whether a TPC-H query was offloaded whole, and whether its answer is DuckDB's."""

import re
from collections.abc import Iterator

import psycopg
from duck import DuckDB
from engines import Node, NotOffloaded, Row
from results import WrongResult, same_value

BPCHAR = psycopg.postgres.types["bpchar"].oid
LIMIT = re.compile(r"\s+LIMIT \d+$")


def scans_that_ran(node: Node) -> Iterator[str]:
    """Below this node."""
    for child in node.get("Plans", []):
        if child["Node Type"].endswith(" Scan") and child["Actual Loops"]:
            yield f"{child['Node Type']} on {child.get('Alias', 'no table')}"
        yield from scans_that_ran(child)


def below_limit(root: Node) -> Node:
    """PostgreSQL keeps its Limit node above a Gpu node that has applied the limit."""
    node: Node = root["Plans"][-1] if root["Node Type"] == "Limit" else root
    return node


def is_gpu_node(node: Node) -> bool:
    return str(node.get("Custom Plan Provider")).startswith("Gpu")


def check_whole(root: Node) -> None:
    """Of a plan from EXPLAIN ANALYZE, or from EXPLAIN if its root is no Gpu node."""
    top = below_limit(root)
    if not is_gpu_node(top):
        raise NotOffloaded(f"the plan's root is {top['Node Type']}")
    if "Fallback" in top:
        raise NotOffloaded(f"it fell back: {top['Fallback']}")
    if "Filter" in top:
        raise NotOffloaded(f"PostgreSQL filtered its rows by {top['Filter']}")
    beside = {"Plans": [node for node in root.get("Plans", []) if node is not top]}
    if scans := [*scans_that_ran(top), *(scans_that_ran(beside) if root is not top else [])]:
        raise NotOffloaded(f"PostgreSQL ran {', '.join(scans)}")


def without_padding(rows: list[Row], columns: list[psycopg.Column]) -> list[Row]:
    padded = [column.type_code == BPCHAR for column in columns]
    return [
        tuple(v.rstrip(" ") if v and pad else v for v, pad in zip(row, padded, strict=True))
        for row in rows
    ]


def sort_columns(sql: str, columns: list[psycopg.Column]) -> list[int]:
    """TPC-H sorts only by the names of result columns."""
    _, *order = LIMIT.sub("", sql).split("ORDER BY")
    names = [column.name for column in columns]
    return [names.index(term.split()[0]) for terms in order for term in terms.split(",")]


def same_row(a: Row, b: Row) -> bool:
    return len(a) == len(b) and all(map(same_value, a, b))


def check_answer(duckdb: DuckDB, sql: str, rows: list[Row], columns: list[psycopg.Column]) -> None:
    """Rows with equal sort keys may come in any order, and a LIMIT may keep any of them."""
    actual, expected = without_padding(rows, columns), duckdb.rows(sql)
    if len(actual) != len(expected):
        raise WrongResult(f"{len(actual)} rows, expected {len(expected)}")
    if all(map(same_row, actual, expected)):
        return

    positions = sort_columns(sql, columns)

    def key(row: Row) -> Row:
        return tuple(row[position] for position in positions)

    unused: dict[Row, list[Row]] = {}
    for row in duckdb.rows(LIMIT.sub("", sql)):
        unused.setdefault(key(row), []).append(row)
    for ours, theirs in zip(actual, expected, strict=True):
        tied = unused[key(theirs)]
        match = next((row for row in tied if same_row(ours, row)), None)
        if match is None:
            raise WrongResult(f"{ours}, expected {theirs}"[:600])
        tied.remove(match)
