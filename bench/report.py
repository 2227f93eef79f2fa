#!/usr/bin/env python3
"""Makes the figures of the README and docs/benchmarks.md from the benchmark's output."""

import argparse
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import chart
import targets
from chart import Time, figure

Record = dict[str, Any]
Sections = dict[str, list[Record]]

ROOT = Path(__file__).resolve().parent.parent
PAGES = ("README.md", "docs/benchmarks.md")
SECTIONS = ("queries", "kernels", "cpu", "system", "functions", "sizes", "groups")
ENGINES = {"pg_gpu": "pg_gpu", "postgres": "PostgreSQL", "duckdb": "DuckDB"}
OTHER_PEERS = {"pytorch": "PyTorch", "upb": "upb", "jsonb": "`jsonb`"}

# The rows that the pages show, each with its table's share of --rows. No table here repeats.
TITLES = {
    "q1": ("Sum {} rows in 100 groups", 1),
    "q3": ("Sum and average {} rows in a million groups", 1),
    "distinct": ("Count distinct values of {} rows in 100 groups", 1),
    "median": ("Medians of {} rows in 10,000 groups", 1),
    "top-two": ("The two largest of {} rows in a million groups", 1),
    "corr": ("Correlations of {} rows in 10,000 groups", 1),
    "rollup": ("Roll up {} rows by two keys", 1),
    "word": ("Search {} URLs with LIKE", 0.3),
    "lengths": ("Average the length of {} URLs by site", 0.3),
    "regions": ("Count distinct visitors of {} by region", 0.3),
    "largest": ("The ten largest groups of {} rows by three keys", 0.3),
    "one-site": ("Count one site's rows of {} by minute", 0.3),
    "regex": ("Match {} URLs with a regular expression", 0.1),
    "documents": ("Sum one key of {} jsonb documents by another", 0.1),
    "top": ("The first 100 of {} URLs", 0.1),
}
HEADLINES = "q1", "median", "word", "regions", "documents"


def machine(run: Record) -> str:
    name = run["device"]["name"] if run["device"]["kind"] == "cuda" else "CPU back end, no GPU"
    return f"{name}, {run['cores']} cores"


def merge(runs: list[Record], section: str) -> list[Record]:
    """A later run's row replaces an earlier one's, even if it failed."""
    latest = {(row["name"], row.get("size")): row for run in runs for row in run.get(section, [])}
    rows = []
    for row in latest.values():
        if row["error"]:
            print(f"{row['name']} failed, and is left out: {row['error']}", file=sys.stderr)
        elif section != "system" and not row["checked_against"]:
            print(f"{row['name']} was never checked, and is left out", file=sys.stderr)
        else:
            rows.append(row)
    return rows


def time(row: Record, engine: str) -> Time | None:
    if engine in row["exceeded"]:
        return Time(row["exceeded"][engine], over=True)
    times = row.get(engine) or row["peers"].get(engine)
    return Time(median(times)) if times else None


def count(rows: float) -> str:
    units = ("B", 10**9), ("M", 10**6), ("k", 10**3), ("", 0.1)
    unit, size = next(u for u in units if rows >= u[1])
    return f"{rows / max(size, 1):g}{unit}"


def markdown(headings: list[str], rows: Iterable[list[Any]]) -> str:
    def line(cells: list[Any]) -> str:
        cells = cells + [""] * (len(headings) - len(cells))
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)

    lines = [line(row) for row in rows]
    rule = "|---|" + "--:|" * (len(headings) - 1)
    return "\n".join([line(headings), rule, *lines]) if lines else ""


def titled(queries: list[Record], rows: int, names: Iterable[str]) -> chart.Rows:
    by_name = {query["name"]: query for query in queries}
    return {
        TITLES[name][0].format(count(TITLES[name][1] * rows)): [
            time(by_name[name], engine) for engine in ENGINES
        ]
        for name in names
        if name in by_name
    }


def total(rows: list[Record], engine: str) -> Time | None:
    times = [t for row in rows if (t := time(row, engine))]
    whole = Time(sum(t.ms for t in times), over=any(t.over for t in times))
    return whole if len(times) == len(rows) else None


def last_tpch(runs: list[Record]) -> list[Record]:
    """Of the last run that has it, since runs may differ in scale."""
    return [run for run in runs if "tpch" in run][-1:]


def tpch_total(runs: list[Record]) -> chart.Rows:
    return {
        f"TPC-H at scale {run['options']['scale']:g}, {len(rows)} queries": [
            total(rows, engine) for engine in ENGINES
        ]
        for run in last_tpch(runs)
        if (rows := merge([run], "tpch"))
    }


def timed_only(rows: chart.Rows) -> tuple[chart.Rows, list[str]]:
    """Leaves out each engine that ran none of them, and names the others."""
    timed = [e for e in range(len(ENGINES)) if any(times[e] for times in rows.values())]
    names = [*ENGINES.values()]
    return {title: [row[e] for e in timed] for title, row in rows.items()}, [
        names[e] for e in timed
    ]


def times_table(rows: chart.Rows) -> str:
    rows, names = timed_only(rows)
    return markdown(["Query", *names], ([title, *times] for title, times in rows.items()))


def timing_cells(section: str, row: Record, has_targets: bool) -> list[Any]:
    ours, postgres = median(row["pg_gpu"]), time(row, "postgres")
    target = has_targets and targets.milliseconds(section, row, postgres.ms if postgres else None)
    rate = (
        f" ({figure(row['bytes_moved'] / ours / 1e6)} GB/s)" if row["bytes_moved"] and ours else ""
    )
    others = (f"{label} {ms}" for peer, label in OTHER_PEERS.items() if (ms := time(row, peer)))
    return [
        f"`{row['name']}`",
        figure(ours) + rate,
        target and figure(target),
        row["floor"] and figure(row["floor"]),
        postgres,
        time(row, "duckdb"),
        ", ".join(others),
        f"{row['load_seconds']:.1f} s",
        f"{row['cached_bytes'] / 1e6:,.0f} MB",
    ]


def system_rows(row: Record, has_targets: bool) -> Iterator[list[Any]]:
    for meaning, target in targets.SYSTEM.get(row["name"], {}).items():
        yield [
            f"`{row['name']}`, {meaning}",
            figure(row["figures"][meaning]),
            has_targets and target,
        ]


def figures(sections: Sections, has_targets: bool) -> Iterator[list[Any]]:
    titles = "Queries", "Kernels alone", "CPU back end", "The system"
    for section, title in zip(SECTIONS, titles, strict=False):
        if sections[section]:
            yield [f"**{title}**"]
        for row in sections[section]:
            if section == "system":
                yield from system_rows(row, has_targets)
            else:
                yield timing_cells(section, row, has_targets)


def setting(runs: list[Record]) -> str:
    def command(options: Record) -> str:
        given = options["given"] and f" OPTIONS='{options['given']}'"
        return f"make bench ROWS={count(options['rows'])}{given}"

    versions = {name: version for run in runs for name, version in run["versions"].items()}
    lines = [f"{machine(runs[0])}; {', '.join(map(' '.join, versions.items()))}."]
    for rates in [run["rates"] for run in runs if "rates" in run][:1]:
        lines.append(
            f"A launch takes {figure(1000 * rates['launch_ms'])} µs. The device copies"
            f" {figure(rates['device_bytes_per_ms'] / 1e6)} GB/s, read plus written, and"
            f" {figure(rates['host_bytes_per_ms'] / 1e6)} GB/s to the host."
        )
    return "\n".join([*lines, "", "```sh", *(command(run["options"]) for run in runs), "```"])


def pivot(corner: str, cells: Iterable[tuple[str, str, str]]) -> str:
    """Of cells, each after the titles of its row and column."""
    rows: dict[str, dict[str, str]] = {}
    for row, column, cell in cells:
        rows.setdefault(row, {})[column] = cell
    columns = [*dict.fromkeys(column for row in rows.values() for column in row)]
    return markdown(
        [corner, *columns], ([title, *map(r.get, columns)] for title, r in rows.items())
    )


def function_cell(row: Record) -> tuple[str, str, str]:
    times = " / ".join(figure(median(row[form])) for form in ("pg_gpu", "plain"))
    return f"`{row['name']}`", count(row["size"]), times


def step_cell(step: Record) -> str:
    values = {
        "time": median(step["pg_gpu"]),
        "kernels": median(step["kernel"]),
        "memory": round(step["work_bytes"] / 1e6),
    }
    return " / ".join(
        f"**{figure(value)}**" if name in step["cliffs"] else figure(value)
        for name, value in values.items()
    )


def tpch_table(runs: list[Record]) -> str:
    last = last_tpch(runs)
    queries = merge(last, "tpch")
    if not queries:
        return ""

    def line(title: str, rows: list[Record]) -> list[Any]:
        ours, duckdb, postgres = (total(rows, e) for e in ("pg_gpu", "duckdb", "postgres"))
        return [title, ours, duckdb, postgres, ours and duckdb and figure(duckdb.ms / ours.ms)]

    table = markdown(
        [f"Scale {last[0]['options']['scale']:g}", "pg_gpu", "DuckDB", "PostgreSQL", "Ratio"],
        [*(line(f"`{q['name']}`", [q]) for q in queries), line(f"These {len(queries)}", queries)],
    )
    return f"{setting(last)}\n\n{table}"


def live_table(runs: list[Record]) -> str:
    last = [
        run
        for run in runs
        if {r["name"] for r in run.get("system", [])}
        & {*targets.LIVE_MILLISECONDS, *targets.LIVE_SHARES}
    ]
    rows = {row["name"]: row["figures"] for row in merge(runs, "system")}
    columns = ["ms", "ms at the 99th percentile", "ms at rest", "cores for pg_gpu"]
    times = markdown(
        ["Row", "Target", "Median", "99th percentile", "At rest", "Cores for pg_gpu"],
        (
            [f"`{name}`", target, *(figure(rows[name][column]) for column in columns)]
            for name, target in targets.LIVE_MILLISECONDS.items()
            if name in rows
        ),
    )
    shares = markdown(
        ["Row", "Target", "Mean", "Standard error"],
        (
            [
                f"`{name}`, {meaning}",
                target,
                *(f"{rows[name][c]:.1f}" for c in (meaning, "its standard error")),
            ]
            for name, (meaning, target) in targets.LIVE_SHARES.items()
            if name in rows
        ),
    )
    return times and f"{setting(last)}\n\n{times}\n\n{shares}"


def costs_table(runs: list[Record]) -> str:
    def line(run: Record) -> list[Any]:
        tally = run["cost_tally"]
        gains = f"{tally['taken']} of {tally['gains']}"
        return [run["device"]["name"], tally["cases"], str(tally["slower"]), gains]

    headings = ["Device", "Queries", "Slower than the bound", "Twofold gains taken"]
    return markdown(headings, (line(run) for run in runs if "cost_tally" in run))


def blocks(runs: list[Record], sections: Sections, best: chart.Rows) -> dict[str, str]:
    """The pages have places for some of these, by name."""
    headings = ["Row", "pg_gpu", "Target", "Floor", "PostgreSQL", "DuckDB", "Other peers"]
    table = markdown(
        [*headings, "Load", "On the device"],
        figures(sections, runs[0]["options"]["rows"] == targets.ROWS),
    )
    splits = (
        [f"`{q['name']}`", f"{q['rows']:,}", *map(figure, q["parts"].values())]
        for q in sections["queries"]
    )
    shown = times_table(
        tpch_total(runs) | titled(sections["queries"], runs[0]["options"]["rows"], TITLES)
    )
    parts: Record = next((q["parts"] for q in sections["queries"]), {})
    sizes = ((f"`{s['name']}`", count(s["size"]), step_cell(s)) for s in sections["sizes"])
    groups = ((count(s["size"]), f"`{s['name']}`", step_cell(s)) for s in sections["groups"])
    return {
        "headlines": times_table(best),
        "figures": shown and f"{setting(runs)}\n\n{shown}",
        "targets": table,
        "split": markdown(["Query", "Result rows", *map(str.capitalize, parts)], splits),
        "sizes": pivot("Operation", sizes),
        "groups": pivot("Groups", groups),
        "functions": pivot("Function", map(function_cell, sections["functions"])),
        "tpch": tpch_table(runs),
        "live": live_table(runs),
    }


def rewrite(page: Path, texts: dict[str, str]) -> None:
    """Replaces what stands between <!-- name --> and <!-- end -->, if there is a text for it."""

    def block(old: re.Match[str]) -> str:
        if text := texts.get(old[1]):
            return f"<!-- {old[1]} -->\n{text}\n<!-- end -->"
        print(f"{page.name} keeps its {old[1]}, which these runs lack", file=sys.stderr)
        return old[0]

    new = re.sub(r"(?s)<!-- (\w+) -->.*?<!-- end -->", block, page.read_text(encoding="utf-8"))
    page.write_text(new, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="JSON files; a later row wins")
    parser.add_argument("--write", action="store_true", help="into the pages and docs/speed.svg")
    options = parser.parse_args()
    try:
        runs = [json.loads(path.read_text(encoding="utf-8")) for path in options.runs]
        costs = costs_table(runs)
        runs = [run for run in runs if "cost_tally" not in run] or runs[:1]
        settings = {(machine(r), r["options"]["rows"], r["options"]["outlier"]) for r in runs}
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f'these are not files from "make bench": {error!r}')
    if len(settings) > 1:
        parser.error(f"the runs differ in their machines, rows or --outlier: {sorted(settings)}")
    [(hardware, rows, _)] = settings
    sections = {section: merge(runs, section) for section in SECTIONS}
    best = tpch_total(runs) | titled(sections["queries"], rows, HEADLINES)
    texts = blocks(runs, sections, best) | {"costs": costs}
    if not options.write:
        print(*filter(None, texts.values()), sep="\n\n")
        return
    if best:
        texts["headlines"] = f"{hardware}; milliseconds.\n\n{texts['headlines']}"
        drawing = chart.draw(*timed_only(best), hardware)
        (ROOT / "docs/speed.svg").write_text(drawing, encoding="utf-8")
    for page in PAGES:
        rewrite(ROOT / page, texts)


if __name__ == "__main__":
    main()
