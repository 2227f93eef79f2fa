"""How a table is stored: by itself, or in partitions that differ in every way they can."""

from dataclasses import dataclass
from random import Random

from schema import Column

KEYS = ("id", "id", "a_int2", "a_text", "a_date", "a_mood")


@dataclass
class Layout:
    create: list[str]
    cache: list[str]  # run once the rows are in


def definitions(columns: tuple[Column, ...]) -> list[str]:
    return ["id int4", *(f"{column.name} {column.declared}" for column in columns)]


def plain(table: str, columns: tuple[Column, ...]) -> Layout:
    create = f"CREATE TABLE {table} ({', '.join(definitions(columns))})"
    return Layout([create], [f"SELECT FROM gpu.cache('{table}')"])


def bounds(random: Random, key: str, rows: int) -> tuple[str, list[str]]:
    """A strategy, and bounds that between them take any row."""
    count = random.randint(2, 4)
    if key != "id":
        return "HASH", [f"FOR VALUES WITH (MODULUS {count}, REMAINDER {n})" for n in range(count)]
    cuts = sorted({random.choice((1, 2, 7, 100, random.randint(0, rows))) for _ in range(count)})
    starts = ["MINVALUE", *map(str, cuts)]
    ranges = [f"FOR VALUES FROM ({a}) TO ({b})" for a, b in zip(starts, cuts, strict=False)]
    return "RANGE", [*ranges, "DEFAULT"]


def partitioned(random: Random, table: str, declared: tuple[Column, ...], rows: int) -> Layout:
    layout = Layout([], [f"SELECT FROM gpu.cache('{table}')"])
    leaves: list[str] = []

    def create(name: str, depth: int) -> None:
        columns = definitions(declared)
        shuffled = depth > 0 and random.random() < 0.4
        if shuffled:
            columns.append(f"gone {random.choice(('text', 'int2', 'float8'))}")
            random.shuffle(columns)
        children: list[str] = []
        kind, clause = "TABLE", ""
        if depth == 0 or (depth == 1 and random.random() < 0.2):
            key = random.choice(KEYS)
            strategy, children = bounds(random, key, rows)
            clause = f" PARTITION BY {strategy} ({key})"
        elif leaves and random.random() < 0.1:
            kind = "UNLOGGED TABLE"
        else:
            leaves.append(name)
        layout.create.append(f"CREATE {kind} {name} ({', '.join(columns)}){clause}")
        if shuffled:
            layout.create.append(f"ALTER TABLE {name} DROP gone")
        for n, bound in enumerate(children):
            create(f"{name}_{n}", depth + 1)
            layout.create.append(f"ALTER TABLE {name} ATTACH PARTITION {name}_{n} {bound}")

    create(table, 0)
    if len(leaves) > 1 and random.random() < 0.3:
        layout.cache.append(f"SELECT FROM gpu.uncache('{random.choice(leaves)}')")
    return layout
