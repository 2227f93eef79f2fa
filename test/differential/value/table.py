"""The table t, with a column or two of each type. Only a wild one has values that raise errors."""

import json
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from schema import MOMENTS, MOODS, ODD_DAYS, ZONES, quoted, words

from value import patterns

COLLATIONS = ("C", "english", "und-x-icu", "C", "english", "und-x-icu", "tr-x-icu", "lt-x-icu")
DEFINITIONS = """
CREATE TYPE pair AS (n int, s text);
CREATE COLLATION IF NOT EXISTS english (locale = 'en_US.UTF-8')"""

WORDS = (
    *(
        "",
        " ",
        "a",
        "Ab ",
        "  aB",
        "xxAxx",
        "ÉTÉ",
        "été",
        "Straße",
        "ǅ",
        "İI",
        "\u0131i",
        "ⱥȺ",
        "€😀",
    ),
    *("https://Example.org/a?b=1", "long enough to span several Words", "[`@{", "a_b%", "ﬃ"),
)
WILD_WORDS = ("ΟΔΟΣ", "Σ", "I\u0307", "i\u0307", "I\u0300", "άι", "ή", "𐐀", "𠀀")
KEYS = ("a", "b", "c", "0", "1", "", "é", "a much longer key")
NUMBERS = words("0 1 -1 7 1.0 1.50 -0.25 100 32767 1e2 0.001 12345.678")
WILD_NUMBERS = words("2147483648 9223372036854775808 1e40 1e-120 0.5 2.5 -1e19")
INTERVALS = words(
    "0 1_day 24_h 30_days 1_mon -1_mon_2_days 90_min -0.5_s 1_year_3_days_02:00:01.25 36_h 13_mon"
)
WILD_INTERVALS = words("2147483647_days 178000000_years -2562047788_h 400000_years")
ELEMENTS = {
    "int4[]": words("1 2 3 -1 0 256 2147483647"),
    "text[]": ("", "a", "b", "Ab", "é", "a b", "NULL", '"'),
    "numeric[]": words("1 1.0 2.50 -3 NaN"),
    "float8[]": words("0 -0 1 0.5 NaN"),
    "bytea[]": words(r"\x \x00 \x0000 \x00ff \x01"),
    "mood[]": MOODS,
    "inet[]": words("10.0.0.1 ::1 10.0.0.0/8"),
}
OPAQUE = {
    "inet": words("10.0.0.1 10.0.0.1/8 ::1 192.168.0.7"),
    "name": words("a b é"),
    "oid": words("0 1 4294967295"),
    "money": words("1 -2.50 0"),
    '"char"': ("a", "", r"\377"),
    "timetz": words("01:00+00 02:00+01 12:00-03"),
    "point": ("(1,2)", "(0.5,-0)"),
    "pair": ("(1,a)", "(,)", '(2,"")'),
    "int4range": ("empty", "[1,5)", "(,3]"),
    "json": ('{"a": 1}', "[ ]"),
}


class Values:
    """Makes values as text."""

    def __init__(self, random: Random, wild: bool) -> None:
        self.random, self.wild = random, wild

    def pick(self, tame: tuple[str, ...], wild: tuple[str, ...] = ()) -> str:
        is_wild = wild and self.wild and self.random.random() < 0.02
        return self.random.choice(wild if is_wild else tame)

    def text(self) -> str:
        return "".join(self.pick(WORDS, WILD_WORDS) for _ in range(self.random.choice((1, 1, 2))))

    def tree(self, depth: int) -> Any:
        kind, size = self.random.random(), self.random.choice((0, 1, 2, 3, 4))
        if depth > 0 and kind < 0.35:
            return {self.pick(KEYS): self.tree(depth - 1) for _ in range(size)}
        if depth > 0 and kind < 0.6:
            return [self.tree(depth - 1) for _ in range(size)]
        number = f"<{self.pick(NUMBERS, WILD_NUMBERS)}>"
        return self.random.choice((number, number, self.pick(KEYS), '"\\\t\x01', True, False, None))

    def jsonb(self, tree: Any = None) -> str:
        """Numbers are written as they are given, since their scale shows."""
        return json.dumps(tree or self.tree(3)).replace('"<', "").replace('>"', "")

    def record(self) -> str:
        """A document whose keys have steady types. Some have enough to be stored with offsets."""
        members = {
            "n": f"<{self.pick(NUMBERS, WILD_NUMBERS)}>",
            "i": self.random.choice((self.random.randrange(-9, 300), self.integer(), None)),
            "flag": self.random.random() < 0.5,
            "at": self.moment(),
            "list": [self.tree(1) for _ in range(self.random.choice((0, 1, 3, 40)))],
        }
        members |= {f"k{n}": n for n in range(self.random.choice((0, 0, 0, 70)))}
        return self.jsonb(
            {k: v for k, v in members.items() if self.random.random() < 0.9} | {"z": 0}
        )

    def integer(self) -> str:
        return self.pick(("0", "7", "-12", " 5 ", "+300", "007"), ("", "1.0", "70000", "1_0", "x"))

    def number(self) -> str:
        tame = (*NUMBERS, " .5", "5.", "1E-3", "+2.50 ")
        return self.pick(tame, (*WILD_NUMBERS, "NaN", "-0", "inf", ".", "1e", "0x1"))

    def moment(self) -> str:
        day = self.pick(tuple(m[:10] for m in MOMENTS), ("2023-02-29", "1/2/2024", "epoch", ""))
        time = self.pick(("T02:30:00", " 01:30", " 23:59:59.9999996"), (" 24:00", " 1:2", " 9 pm"))
        zone = self.pick(("", "", "Z", "+02", "-03:30", " +0545"), (" EST", "+16", "+1"))
        return day + (time + zone) * (self.random.random() < 0.8)

    def array(self, name: str) -> str:
        def element() -> str:
            text = self.pick(ELEMENTS[name]).replace("\\", "\\\\").replace('"', '\\"')
            return "NULL" if self.random.random() < 0.1 else f'"{text}"'

        elements = ",".join(element() for _ in range(self.random.choice((0, 1, 2, 2, 3, 6))))
        odd = (f"[0:0]={{{element()}}}", f"{{{{{element()}}},{{{element()}}}}}")
        return self.pick((f"{{{elements}}}",), odd)

    def makers(self) -> dict[str, Callable[[], str]]:
        """By type. Some are kinds of text, or of jsonb."""
        random = self.random
        return {
            "text": self.text,
            "text of letters": lambda: patterns.subject(random),
            "text of integer": self.integer,
            "text of number": self.number,
            "text of bool": lambda: self.pick(words("t FALSE yes off 1 _true"), ("tr", "o", "")),
            "text of moment": self.moment,
            "text of time": lambda: self.pick(words("00:00 12:30:01 23:59:59.5"), ("24:00", "1")),
            "jsonb": self.jsonb,
            "jsonb of record": self.record,
            "interval": lambda: self.pick(INTERVALS, WILD_INTERVALS),
            "timestamp": lambda: self.pick(MOMENTS, ODD_DAYS[:-2]),
            "timestamptz": lambda: self.pick(MOMENTS, ODD_DAYS[:-2]),
            "date": lambda: self.pick(MOMENTS, ODD_DAYS),
            "time": lambda: self.pick(words("00:00 02:30 24:00 12:00:00.5")),
            "int4": lambda: self.pick(words("1 2 3 4 7 12"), words("0 -1 -3 31 70000")),
            "float8": lambda: self.pick(
                (f"{random.uniform(-9, 120):.{random.choice((0, 1, 14))}f}",),
                words("NaN Infinity -0 1e300 1e-20 1e15 0.000012345678901234565"),
            ),
            "numeric": lambda: self.pick((*NUMBERS, f"{random.random():.5f}"), ("NaN", "1e40")),
            "bool": lambda: self.pick(("t", "f")),
            "mood": lambda: self.pick(MOODS),
            "bytea": lambda: self.pick(ELEMENTS["bytea[]"]),
            **{name: partial(self.array, name) for name in ELEMENTS},
            **{name: partial(self.pick, OPAQUE[name]) for name in OPAQUE},
        }


def sql_type(name: str) -> str:
    return name.split(" of ")[0]


class Table:
    def __init__(self, seed: str, number: int) -> None:
        self.random = random = Random(seed)
        self.makers = Values(random, wild=number % 4 == 3).makers()
        self.collation = COLLATIONS[number % 7 + (number % 14 == 13)]
        self.rows = 2500 if number % 10 == 1 else random.choice((20, 60, 200))
        self.columns = {name: (f"a{n}", f"b{n}") for n, name in enumerate(self.makers)}

    def literal(self, name: str) -> str:
        return "NULL" if self.random.random() < 0.07 else quoted(self.makers[name]())

    def insert(self, ids: range) -> str:
        def row(n: int) -> str:
            return f"({n}, {', '.join(self.literal(name) for name in self.columns for _ in 'ab')})"

        return f"INSERT INTO t VALUES {', '.join(map(row, ids))}"

    def create(self) -> list[str]:
        def declared(name: str) -> str:
            return sql_type(name) + f' COLLATE "{self.collation}"' * name.startswith("text")

        columns = [f"{c} {declared(name)}" for name, pair in self.columns.items() for c in pair]
        return [
            f"DROP TABLE IF EXISTS t; DROP TYPE IF EXISTS pair; {DEFINITIONS}",
            f"SET timezone = {quoted(self.random.choice(ZONES))}",
            f"CREATE TABLE t (id int, {', '.join(columns)})",
            self.insert(range(self.rows)),
            "ANALYZE t",
            "SELECT gpu.cache('t')",
        ]

    def change(self) -> str:
        self.rows += 3
        return self.insert(range(self.rows - 3, self.rows))
