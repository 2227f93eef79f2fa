"""Whether two answers to a query are both ones that PostgreSQL could give."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby, zip_longest

from catalog import TYPES, Aggregate
from query import Output, Query

Row = tuple[str | None, ...]


def canonical(query: Query, row: Row) -> Row:
    """Of values that are equal but print differently, a key or an aggregate may be any."""
    return tuple(
        "0"
        if value == "-0"
        and TYPES[output.expr.type].signed_zero
        and (query.grouped or output.direction)
        else value
        for output, value in zip(query.outputs, row, strict=True)
    )


def part(query: Query, row: Row, wanted: Callable[[Output], object]) -> Row:
    return tuple(value for output, value in zip(query.outputs, row, strict=True) if wanted(output))


def ties(query: Query, rows: list[Row]) -> list[list[Row]]:
    """Splits an answer into runs of equal sort keys, and puts each run in a fixed order."""
    runs = groupby(rows, lambda row: part(query, row, lambda output: output.direction))
    return [
        sorted(run, key=lambda row: repr(part(query, row, lambda output: not output.epsilon)))
        for _, run in runs
    ]


def tolerances(query: Query, ask: Callable[[Query], list[Row]]) -> dict[Row, list[float]]:
    """By group, how far each output may move when its inputs are added in another order."""

    def measured(sql: str) -> list[Row]:
        outputs = tuple(
            replace(output, aggregate=Aggregate(sql, output.expr.type))
            if output.epsilon
            else output
            for output in query.outputs
        )
        return ask(replace(query, outputs=outputs, limit=None, offset=0))

    def by_group(rows: list[Row]) -> dict[Row, Row]:
        return {group(query, canonical(query, row)): row for row in rows}

    def bound(output: Output, count: str | None, largest: str | None) -> float:
        if not (output.epsilon and count and largest) or largest in ("NaN", "Infinity"):
            return 0
        return output.epsilon * int(count) ** 2 * float(largest)

    counts, maxima = by_group(measured("count({})")), by_group(measured("max(abs({}))"))
    return {key: list(map(bound, query.outputs, counts[key], maxima[key])) for key in counts}


def group(query: Query, row: Row) -> Row:
    return part(query, row, lambda output: not output.aggregate)


def close(a: str | None, b: str | None, tolerance: float) -> bool:
    return a == b or bool(a and b and tolerance and abs(float(a) - float(b)) <= tolerance)


def difference(
    query: Query, expected: list[Row], actual: list[Row], ask: Callable[[Query], list[Row]]
) -> str | None:
    """Describes the first difference that matters. ask runs a query without offload."""
    if len(expected) != len(actual):
        return f"{len(actual)} rows, expected {len(expected)}"
    runs = [ties(query, [canonical(query, row) for row in rows]) for rows in (expected, actual)]
    allowed = None
    for n, (wanted, got) in enumerate(zip_longest(*runs, fillvalue=list[Row]())):
        keys = [[part(query, row, lambda o: o.direction) for row in run] for run in (wanted, got)]
        if keys[0] != keys[1]:
            return f"{len(got)} rows like {got[:1]}, expected {len(wanted)} like {wanted[:1]}"
        # LIMIT and OFFSET may cut a run of ties anywhere.
        if (query.offset and n == 0) or (len(actual) == query.limit and n == len(runs[0]) - 1):
            continue
        for a, b in zip(wanted, got, strict=True):
            if a == b:
                continue
            if any(output.epsilon for output in query.outputs):
                allowed = allowed or tolerances(query, ask)
                if all(map(close, a, b, allowed[group(query, a)])):
                    continue
            return f"row {b}, expected {a}"
    return None
