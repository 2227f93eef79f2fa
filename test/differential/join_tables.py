"""The tables that are joined: t0 to t3, cached and from large to tiny, and u, which is not cached.

Each has the columns of schema.py and a protobuf message. Their keys often match, since most tables
make a column by the same formula.
"""

from random import Random

from generate import Generator
from operators import FLOATS
from schema import COLUMNS, Column
from session import Session

# Field 1 is an integer, 2 a string, 3 up to three packed integers, and 4 up to two strings.
MESSAGE = Column(
    "msg",
    "bytea",
    "message",
    (
        "decode('08' || to_hex(128 + {k} % 128) || lpad(to_hex({k} / 128 % 128), 2, '0')"
        " || '120' || length('a' || {k}) || encode(('a' || {k})::bytea, 'hex')"
        " || '1a0' || id % 4 || substr('0001020207', 1 + {k} % 3 * 2, id % 4 * 2)"
        " || repeat('2202613' || {k} % 10, id % 3), 'hex')",
    ),
    (r"\x", r"\x0800", r"\x1200", r"\x08ffffffffffffffffff01"),
)
JOIN_COLUMNS = {column.name: column for column in (*COLUMNS, MESSAGE)}

UNCACHED = "u"
SIZES = {
    "t0": (2049, 4097, 5000),
    "t1": (300, 300, 2047, 2048, 2500),
    "t2": (25, 63, 64, 65, 200),
    "t3": (0, 1, 5, 8, 8, 12, 12, 20),
    UNCACHED: (3, 20, 100),
}

VIEWS = {
    "view": "AS SELECT * FROM {} WHERE id % 10 <> 4",
    "barrier view": "WITH (security_barrier) AS SELECT * FROM {} WHERE id % 10 <> 5",
    "view of a join": "AS SELECT a.* FROM {} a LEFT JOIN t2 b USING (id) WHERE b.a_bool IS NULL",
}


class Table(Generator):
    columns = tuple(JOIN_COLUMNS.values())
    distinct_values = (1, 2, 5, 5, 30, 100, 257, 3000, None, None, None, None)
    null_shares = (*(0, 0, 0, 0.05, 0.05, 0.3) * 4, 1)

    def __init__(self, seed: str, name: str, tame: bool, formulas: dict[str, str]) -> None:
        super().__init__(f"{seed}/{name}", large=False, partitioned=False)
        self.name, self.tame, self.formulas = name, tame, formulas
        self.rows = self.random.choice(SIZES[name])
        self.cached = name != UNCACHED
        self.partitioned = self.cached and self.chance(0.25)
        self.keyed = not self.partitioned and self.chance(0.5)  # id is its primary key
        self.changed = False  # whether it was written since it was last loaded
        self.frequencies: dict[str, int] = {}

    def formula(self, column: Column) -> str:
        return self.formulas[column.name] if self.chance(0.9) else super().formula(column)

    def edges(self, column: Column) -> tuple[tuple[str, ...], float]:
        if column.type in FLOATS and not self.tame and self.chance(0.7):
            return ("0", "-0", "NaN", "-NaN"), 0.05
        return super().edges(column)

    def insert(self, first: int, count: int) -> list[str]:
        return [f"{insert} ON CONFLICT DO NOTHING" for insert in super().insert(first, count)]

    def table(self) -> list[str]:
        """A refresh puts the rows that came after the first load in a chunk of their own."""
        late = self.random.choice((0, self.rows // 10)) if self.cached else 0
        self.rows -= late
        statements = super().table()
        if self.keyed:
            statements.insert(2, f"ALTER TABLE {self.name} ADD PRIMARY KEY (id)")
        if late:
            statements += self.insert(self.rows + 1, late)
            statements.append(f"SELECT FROM gpu.refresh('{self.name}')")
        self.rows += late
        return [s for s in statements if self.cached or "gpu.cache" not in s]

    def change(self) -> str:
        statement = super().change()
        self.frequencies.clear()
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            self.changed = True
        elif "gpu.refresh" in statement:
            self.changed = False
        return statement

    def view(self, kind: str) -> str:
        return f"{self.name}_{kind.replace(' ', '_')}"


class Tables:
    def __init__(self, seed: str, session: Session) -> None:
        random = Random(seed)
        self.session = session
        self.tame = random.random() < 0.4
        # Columns of kindred types match best by their first formulas.
        self.formulas = {
            name: random.choice(column.values[: 1 if self.tame or random.random() < 0.4 else None])
            for name, column in JOIN_COLUMNS.items()
        }
        self.all = [Table(seed, name, self.tame, self.formulas) for name in SIZES]
        self.cached = [table for table in self.all if table.cached]

    def create(self) -> list[str]:
        return [statement for table in self.all for statement in table.table()] + [
            f"CREATE VIEW {table.view(kind)} {sql.format(table.name)}"
            for table in self.all
            for kind, sql in VIEWS.items()
        ]

    def ask(self, query: str) -> int:
        return int(self.session.run(f"SET pg_gpu.offload = off; {query}"))

    def frequency(self, table: Table, key: str) -> int:
        """The most rows that share a value of these expressions, none of them NULL. At least 1."""
        if key not in table.frequencies:
            counts = f"SELECT count(*) FROM {table.name} WHERE ({key}) IS NOT NULL GROUP BY {key}"
            table.frequencies[key] = self.ask(f"SELECT coalesce(max(count), 1) FROM ({counts}) q")
        return table.frequencies[key]

    def size(self, table: Table) -> int:
        return self.frequency(table, "id * 0")
