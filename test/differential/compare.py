"""Whether an answer to a query is one that PostgreSQL could give, or differs as is allowed."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from operators import FLOATS, Aggregate
from query import Output, Query

Row = tuple[Any, ...]  # of values as JSON has them, but with numbers as text
Ask = Callable[[Query], list[Row]]  # runs a query without offload

RELATIVE_ERROR, ABSOLUTE_ERROR = 1e-9, 1e-6  # of an approximate output


def span(interval: str) -> str:
    """The seconds by which an interval is compared."""
    days = {"year": 360, "mon": 30, "day": 1}
    counts = re.findall(r"([-+]?\d+) (year|mon|day)", interval)
    total = Fraction(86400 * sum(int(count) * days[unit] for count, unit in counts))
    for sign, hours, minutes, seconds in re.findall(r"(-?)(\d+):(\d+):([\d.]+)", interval):
        total += int(f"{sign}1") * (3600 * int(hours) + 60 * int(minutes) + Fraction(seconds))
    return interval if "infinity" in interval else str(total)


def canonical(output: Output, value: Any) -> Any:
    """One form for the values that are equal but print differently."""
    if value == "-0" and output.type in FLOATS:
        return "0"
    if value and output.type == "interval":
        return span(value)
    if value and output.type == "numeric" and "." in value:
        return value.rstrip("0").rstrip(".")
    return value.rstrip(" ") if value and output.type == "bpchar" else value


def alike(output: Output, a: Any, b: Any) -> bool:
    if output.approximate and a != b and None not in (a, b):
        return math.isclose(float(a), float(b), rel_tol=RELATIVE_ERROR, abs_tol=ABSOLUTE_ERROR)
    return bool(canonical(output, a) == canonical(output, b))


def approximate_difference(query: Query, actual: list[Row], every: list[Row]) -> str | None:
    """Pairs each row with one that differs only a little, and only in approximate outputs."""

    def exact(row: Row) -> Row:
        return tuple(v for o, v in zip(query.outputs, row, strict=True) if not o.approximate)

    unmatched: dict[Row, list[Row]] = {}
    for row in (Counter(every) - Counter(actual)).elements():
        unmatched.setdefault(exact(row), []).append(row)
    for row in (Counter(actual) - Counter(every)).elements():
        others = unmatched.get(exact(row), [])
        near = next((other for other in others if all(map(alike, query.outputs, row, other))), None)
        if near is None:
            return f"row {row}, expected {others[0]}" if others else f"unexpected row {row}"
        others.remove(near)
    return None


def is_close(aggregate: Aggregate, value: float, inputs: list[float]) -> bool:
    """Whether a float aggregate is as near its exact value as a stable method must come."""
    n = len(inputs)
    if not all(map(math.isfinite, [value, *inputs])):
        return False
    error = (n + 2) * (2**-24 if aggregate.result == "float4" else 2**-53)
    if aggregate.function in ("sum", "avg"):
        total = value * n if aggregate.function == "avg" else value
        return abs(total - math.fsum(inputs)) <= error * math.fsum(map(abs, inputs)) + n * 5e-324

    # Compared as the root of the sum of squared deviations, whose error is linear in the inputs'.
    divisor = n if aggregate.function.endswith("pop") else n - 1
    deviation = value if aggregate.function.startswith("stddev") else math.sqrt(value)
    exact = statistics.pstdev(inputs) * math.sqrt(n)
    return abs(deviation * math.sqrt(divisor) - exact) <= 2 * error * math.hypot(*inputs) + 1e-158


class Groups:
    def __init__(self, query: Query, ask: Ask) -> None:
        self.query, self.ask = query, ask

    def key(self, row: Row) -> Row:
        pairs = zip(self.query.outputs, row, strict=True)
        return tuple(canonical(output, value) for output, value in pairs if not output.aggregate)

    @cached_property
    def inputs(self) -> dict[Row, Row]:
        """By group, the values of its rows for each output."""

        def collected(output: Output) -> Output:
            argument = "{}::float8" if output.rounded else "{}"
            aggregate = Aggregate("json_agg", output.expr.type, "json", argument)
            return Output(output.expr, aggregate, output.filter)

        outputs = self.query.outputs
        extra = tuple(map(collected, outputs))
        rows = self.ask(replace(self.query.unlimited(), outputs=outputs + extra, distinct=False))
        return {self.key(row[: len(outputs)]): row[len(outputs) :] for row in rows}

    def allows(self, key: Row, position: int, value: Any, expected: Any) -> bool:
        output = self.query.outputs[position]
        aggregate = output.aggregate
        if value is None or expected is None:
            return False
        inputs = self.inputs[key][position] or []
        if aggregate and aggregate.rounded:
            return is_close(aggregate, float(value), [float(v) for v in inputs if v is not None])
        return (
            (not aggregate or aggregate.function in ("min", "max"))
            and canonical(output, value) == canonical(output, expected)
            and value in inputs
        )

    def difference(self, actual: list[Row], every: list[Row]) -> str | None:
        unmatched = {self.key(row): row for row in every}
        for row in actual:
            key = self.key(row)
            expected = unmatched.pop(key, None)
            if expected is None:
                return f"unexpected or repeated group {row}"
            for position, (a, b) in enumerate(zip(row, expected, strict=True)):
                if a != b and not self.allows(key, position, a, b):
                    return f"row {row}, expected {expected}"
        return None


def difference(query: Query, expected: list[Row], actual: list[Row], ask: Ask) -> str | None:
    """Describes the first difference that matters."""
    if len(expected) != len(actual):
        return f"{len(actual)} rows, expected {len(expected)}"
    for position, output in enumerate(query.outputs):
        for n, (a, b) in enumerate(zip(actual, expected, strict=True) if output.direction else ()):
            if not alike(output, a[position], b[position]):
                return f"row {n + 1} is {a}, expected {b}"
    if Counter(actual) == Counter(expected):
        return None

    # LIMIT and OFFSET may cut a run of ties anywhere.
    every = ask(query.unlimited()) if query.limit or query.offset else expected
    if any(output.approximate for output in query.outputs):
        return approximate_difference(query, actual, every)
    if query.grouped:
        return Groups(query, ask).difference(actual, every)
    return next((f"unexpected row {row}" for row in Counter(actual) - Counter(every)), None)
