"""What is measured, how it is printed, and how two results are compared."""

import math
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from engines import Row
from workload import Query


def table_line(name: str, *cells: str, note: str) -> str:
    return f"{name:18}{''.join(f'{cell:>13}' for cell in cells)}  {note}"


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
class QueryResult(Result):
    """Times are in milliseconds, one for each run."""

    sql: str = ""
    rows: int = 0
    pg_gpu: list[float] = field(default_factory=list)
    kernel: list[float] = field(default_factory=list)
    peers: dict[str, list[float]] = field(default_factory=dict)
    exceeded: dict[str, float] = field(default_factory=dict)  # peers that ran out of time

    def line(self) -> str:
        peers = (
            f"over {self.exceeded[peer]:,.0f}" if peer in self.exceeded else median_cell(times)
            for peer, times in self.peers.items()
        )
        ours = f"{self.rows:,}", median_cell(self.pg_gpu), median_cell(self.kernel)
        return table_line(self.name, *ours, *peers, note=self.note())


@dataclass
class KernelResult(Result):
    sql: str = ""
    rows: int = 0
    times: list[float] = field(default_factory=list)
    bytes_moved: int = 0

    def line(self) -> str:
        ms = statistics.median(self.times or [0])
        rate = f"{self.bytes_moved / ms / 1e6:,.1f}" if self.bytes_moved and ms else "-"
        return table_line(self.name, f"{self.rows:,}", f"{ms:,.3f}", rate, note=self.note())


@dataclass
class SystemResult(Result):
    figures: dict[str, float] = field(default_factory=dict)  # by their units and meanings

    def line(self) -> str:
        figures = (f"{v:,.{2 * (v < 1000 and v % 1 > 0)}f} {k}" for k, v in self.figures.items())
        return f"{self.name:18}{'; '.join(figures)}  {self.note()}"


class WrongResult(Exception):
    pass


def same_value(a: Any, b: Any) -> bool:
    """Floats may differ by rounding, and DuckDB averages integers as floats."""
    if a is not None and b is not None and float in (type(a), type(b)):
        return math.isclose(a, b, rel_tol=1e-9)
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
