"""Chooses the keys between two sources, by the data: some rows should match, and not too many."""

from join_keys import COARSE, ID, KEY_KINDS, KEYS, Key, columns_of
from scope import ELEMENTS, Scope, Source

TRIES = 4  # with one kind of key, before ids are taken
LEFT_SAMPLE, RIGHT_SAMPLE = 20, 300  # rows


def equal(left: Source, right: Source, keys: list[Key], operator: str = "=") -> str:
    return " AND ".join(f"{left.sql(a)} {operator} {right.sql(b)}" for a, b in keys)


def unqualified(keys: list[Key], side: int) -> str:
    return ", ".join(key[side].replace("{", "").replace("}", "") for key in keys)


def often_match(scope: Scope, left: Source, right: Source, keys: list[Key], rows: int) -> bool:
    """Whether a third of a sample of the left finds a match in these first rows of the right."""
    if columns_of(keys[0][0])[0] in ELEMENTS:
        return True
    others = (
        f"SELECT {unqualified(keys, 1)} FROM {right.table.name} LIMIT {min(rows, RIGHT_SAMPLE)}"
    )
    sample = f"SELECT * FROM {left.table.name} LIMIT {min(left.rows, LEFT_SAMPLE)}"
    found = f"count(*) FILTER (WHERE ({unqualified(keys, 0)}) IN ({others}))"
    return scope.tables.ask(f"SELECT (3 * {found} >= count(*))::int FROM ({sample}) q") == 1


def random_keys(scope: Scope, kind: str) -> list[Key]:
    keys = [scope.pick(KEYS[kind])]
    if scope.chance(0.25):
        others = COARSE if scope.chance(0.7) else KEYS[scope.pick(("integer", "string", "float"))]
        keys += scope.random.sample(others, scope.pick((1, 1, 2)))
    return keys


def match(scope: Scope, left: Source, right: Source, most: int) -> tuple[list[Key], int]:
    """Narrows the right until about this many of its rows share a key at most.

    Returns the keys, and how many rows do share one.
    """
    tables, kind = scope.tables, scope.pick(KEY_KINDS)
    size = tables.size(right.table)

    def narrowed(keys: list[Key]) -> int:
        frequency = tables.frequency(right.table, unqualified(keys, 1))
        return min(right.rows, max(most, size * most // frequency))

    for _ in range(TRIES):
        keys = random_keys(scope, kind)
        if scope.chance(0.04) or (
            often_match(scope, left, right, keys, right.rows)  # which is quicker to find out
            and often_match(scope, left, right, keys, narrowed(keys))
        ):
            break
    else:
        kind, keys = "id", [ID]

    right.rows = narrowed(keys)
    right.keys.update(name for _, sql in keys for name in columns_of(sql))
    if scope.chance(0.85):  # or the matches may be lost to a subquery's constants and aggregates
        left.keys.update(name for sql, _ in keys for name in columns_of(sql))
    frequency = tables.frequency(right.table, unqualified(keys, 1))
    shared = -(-frequency * min(right.rows, size) // size)
    heavy = shared > 20 and frequency > size / 2
    scope.note("duplicates", "one heavy key" if heavy else "some" if shared > 1 else "none")
    scope.note("key", kind)
    if len(keys) > 1:
        scope.note("key", "composite")
    return keys, shared
