#!/usr/bin/env python3
"""Prints the Markdown tables of the README and docs/benchmarks.md from the benchmark's output."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

import chart
from chart import Time, figure

Record = dict[str, Any]

SECTIONS = ("tables", "queries", "protobuf", "kernels", "system")
ENGINES = {
    "pg_gpu": "pg_gpu",
    "kernel": "Its kernels",
    "postgres": "PostgreSQL",
    "duckdb": "DuckDB",
    "jsonb": "`jsonb`",
    "upb": "upb",
}
HEADLINE_ENGINES = ("pg_gpu", "postgres", "duckdb")

# Each with its table's share of --rows.
HEADLINES = {
    "q1": ("Sum {} rows in 100 groups", 1),
    "tpch1": ("TPC-H Q1, {} rows", 0.6),
    "like": ("Match {} reversed URLs", 0.1),
    "top": ("The first 100 of {} URLs", 0.1),
    "sort": ("Sort and return {} URLs", 0.1),
    "pb-group": ("Group {} protobuf messages", 0.1),
}


def machine(run: Record) -> str:
    [device] = run["devices"]
    name = device["name"] if device["kind"] == "cuda" else "CPU back end, no GPU"
    return f"{name}, {run['cores']} cores"


def merge(runs: list[Record]) -> dict[str, dict[str, Record]]:
    """Each section's rows by name. A later run's row replaces an earlier one's."""
    sections: dict[str, dict[str, Record]] = {section: {} for section in SECTIONS}
    for run in runs:
        for section, rows in sections.items():
            for row in run.get(section, []):
                if row.get("error"):
                    print(f"{row['name']} failed, and is left out: {row['error']}", file=sys.stderr)
                else:
                    rows[row.get("name") or row["relation"]] = row
    return sections


def time(query: Record, engine: str) -> Time | None:
    if engine in query["exceeded"]:
        return Time(query["exceeded"][engine], over=True)
    times = query.get(engine) or query["peers"].get(engine)
    return Time(median(times)) if times else None


def count(rows: float) -> str:
    unit, size = next(u for u in (("M", 10**6), ("k", 10**3), ("", 0.1)) if rows >= u[1])
    return f"{rows / max(size, 1):g}{unit}"


def headlines(queries: dict[str, Record], rows: int) -> chart.Rows:
    return {
        title.format(count(share * rows)): [time(queries[name], e) for e in HEADLINE_ENGINES]
        for name, (title, share) in HEADLINES.items()
        if name in queries
    }


def print_table(headings: list[str], rows: Iterable[list[Any]], align: str = "--:") -> None:
    def line(cells: list[Any]) -> str:
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)

    if lines := [line(row) for row in rows]:
        print("", line(headings), "|---|" + f"{align}|" * (len(headings) - 1), *lines, sep="\n")


def print_queries(queries: dict[str, Record]) -> None:
    engines = [e for e in ENGINES if any(time(query, e) for query in queries.values())]
    print_table(
        ["Query", "Result rows", *(ENGINES[engine] for engine in engines)],
        (
            [f"`{name}`", f"{query['rows']:,}", *(time(query, engine) for engine in engines)]
            for name, query in queries.items()
        ),
    )


def table_cells(name: str, table: Record) -> list[str]:
    sizes = (f"{table[size] / 1e6:,.0f} MB" for size in ("heap_bytes", "bytes"))
    return [f"`{name}`", f"{table['rows']:,}", *sizes, f"{table['load_seconds']:.1f} s"]


def kernel_cells(name: str, kernel: Record) -> list[str]:
    ms, moved = median(kernel["times"]), kernel["bytes_moved"]
    rate = figure(moved / ms / 1e6) if moved and ms else ""
    return [f"`{name}`", f"{kernel['rows']:,}", figure(ms), rate]


def system_cells(name: str, row: Record) -> list[str]:
    figures = (f"{figure(value)} {meaning}" for meaning, value in row["figures"].items())
    return [f"`{name}`", "; ".join(figures).replace(" %", "%")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="JSON files; a later row wins")
    parser.add_argument("--chart", type=Path, help="where to draw the headlines, as docs/speed.svg")
    options = parser.parse_args()
    try:
        runs = [json.loads(path.read_text(encoding="utf-8")) for path in options.runs]
        settings = {(machine(run), run["options"]["rows"]) for run in runs}
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f'these are not files from "make bench": {error!r}')
    if len(settings) > 1:
        parser.error(f"the runs differ in their machines or rows: {sorted(settings)}")
    [(hardware, rows)] = settings
    sections = merge(runs)
    best = headlines(sections["queries"] | sections["protobuf"], rows)
    engines = [ENGINES[engine] for engine in HEADLINE_ENGINES]
    if options.chart:
        if not best:
            parser.error(f"the chart needs one of the queries {', '.join(HEADLINES)}")
        options.chart.write_text(chart.draw(best, engines, hardware), encoding="utf-8")

    versions = {f"{name} {v.split()[0]}" for run in runs for name, v in run["versions"].items()}
    print(f"{hardware}; {', '.join(sorted(versions))}; ROWS={count(rows)}; times in milliseconds")
    print_table(["Query", *engines], ([title, *times] for title, times in best.items()))
    print_queries(sections["queries"])
    print_queries(sections["protobuf"])
    for section, cells, headings in (
        ("kernels", kernel_cells, ["Kernel", "Result rows", "On the device", "GB/s"]),
        ("tables", table_cells, ["Table", "Rows", "Heap", "On the device", "`gpu.cache`"]),
    ):
        print_table(headings, (cells(*row) for row in sections[section].items()))
    system = (system_cells(*row) for row in sections["system"].items() if row[1]["figures"])
    print_table(["Row", "Figures"], system, align="---")


if __name__ == "__main__":
    main()
