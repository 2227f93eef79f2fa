"""What is measured, how it is printed, and how two results are compared."""

import json
import math
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from engines import Node, Row
from workload import Query

FLOAT_TOLERANCE = 1e-9
NEARLY_ZERO = 1e-12  # as a correlation that should be 0


def table_line(name: str, *cells: str, note: str) -> str:
    return f"{name:18}{''.join(f'{cell:>13}' for cell in cells)}  {note}"


def heading(title: str, *columns: str) -> None:
    print("\n" + table_line(title, *columns, note="result" if columns else ""))


def median_cell(times: list[float]) -> str:
    return f"{statistics.median(times):,.2f}" if times else "-"


@dataclass
class Result:
    name: str
    checked_against: str | None = None
    error: str | None = None

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        """So that one row's failure loses no other row, nor its own figures so far."""
        try:
            yield
        except Exception as error:
            self.error = f"{type(error).__name__}: {error}"[:2000]

    def note(self) -> str:
        if self.error:
            return f"FAILED: {self.error}"
        return f"same as {self.checked_against}" if self.checked_against else ""

    def line(self) -> str:
        return table_line(self.name, note=self.note())


@dataclass
class Timing(Result):
    """Of a query or a kernel. Times are in milliseconds, one for each run."""

    sql: str = ""
    rows: int = 0
    pg_gpu: list[float] = field(default_factory=list)
    parts: dict[str, float] = field(default_factory=dict)  # of the median time
    floor: float | None = None
    peers: dict[str, list[float]] = field(default_factory=dict)
    exceeded: dict[str, float] = field(default_factory=dict)  # peers that ran out of time
    bytes_moved: int = 0
    load_seconds: float = 0  # of its table
    cached_bytes: int = 0

    def split(self, nodes: list[Node]) -> None:
        """EXPLAIN's timing slows the forming of rows, so that is what remains of an untimed run."""

        def part(name: str, *less: str) -> float:
            times = (node[f"{name} Time"] - sum(node[f"{n} Time"] for n in less) for node in nodes)
            return max(0.0, float(statistics.median(times)))

        self.parts = {
            "planning": part("Planning"),
            "validation": part("Validation"),
            "round trip": part("Engine", "Kernel", "Copy"),
            "kernels": part("Kernel"),
            "copy back": part("Copy"),
        }
        rest = statistics.median(self.pg_gpu) - sum(self.parts.values())
        self.parts["forming rows"] = max(0.0, rest)

    def line(self) -> str:
        peers = (
            f"over {self.exceeded[peer]:,.0f}" if peer in self.exceeded else median_cell(times)
            for peer, times in self.peers.items()
        )
        floor = f"{self.floor:,.3f}" if self.floor else "-"
        cells = f"{self.rows:,}", median_cell(self.pg_gpu), floor, *peers
        parts = ", ".join(f"{name} {ms:,.2f}" for name, ms in self.parts.items())
        return table_line(self.name, *cells, note=self.note()) + (parts and f"\n{'':18}{parts}")


@dataclass
class SystemResult(Result):
    figures: dict[str, float] = field(default_factory=dict)  # by their units and meanings

    def line(self) -> str:
        figures = (f"{v:,.{2 * (v < 1000 and v % 1 > 0)}f} {k}" for k, v in self.figures.items())
        return f"{self.name:18}{'; '.join(figures)}  {self.note()}"


class Record:
    """The output file. It is whole after every row, so a run that is cut off keeps its rows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.facts: dict[str, Any] = {}
        self.sections: dict[str, list[Result]] = {}

    def add(self, section: str, *results: Result, show: bool = True) -> None:
        self.sections.setdefault(section, []).extend(results)
        if show:
            print(*(result.line() for result in results), sep="\n")
        self.save()

    def save(self) -> None:
        sections = {name: [*map(asdict, rows)] for name, rows in self.sections.items()}
        draft = self.path.with_name(self.path.name + ".new")
        draft.write_text(json.dumps(self.facts | sections, indent=1, default=str) + "\n")
        draft.replace(self.path)

    def failed(self) -> bool:
        return any(result.error for rows in self.sections.values() for result in rows)


class WrongResult(Exception):
    pass


def same_value(a: Any, b: Any) -> bool:
    """Floats may differ by rounding, and DuckDB averages integers as floats."""
    if a is not None and b is not None and float in (type(a), type(b)):
        return math.isclose(a, b, rel_tol=FLOAT_TOLERANCE, abs_tol=NEARLY_ZERO)
    return bool(a == b)


def compare(query: Query, actual: list[Row], expected: list[Row]) -> None:
    if actual == expected:
        return
    if len(actual) != len(expected):
        raise WrongResult(f"{len(actual)} rows, expected {len(expected)}")
    if query.keys:
        by_key = {row[: query.keys]: row for row in actual}
        actual = [by_key.get(row[: query.keys], ()) for row in expected]
    for a, b in zip(actual, expected, strict=True):
        if a != b and not (a and all(map(same_value, a, b))):
            raise WrongResult(f"{a or 'no row'}, expected {b}"[:300])
