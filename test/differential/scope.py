"""What the parts of one query over several tables share, and its expressions."""

from dataclasses import dataclass, field

from generate import SAFE_KINDS, Generator
from join_tables import Table, Tables
from query import Expr, Output, Risk

HARMLESS_KINDS = (*SAFE_KINDS, "choice", "string")

# The elements of a message's arrays, and those arrays.
ELEMENTS = {
    "element": "gpu.pb_bigint_array({msg}, '3[*]:int64')",
    "tag": "gpu.pb_text_array({msg}, '4[*]:string')",
}


@dataclass(eq=False)
class Source:
    """An item of FROM. It is written last, once the columns that are read of it are known."""

    alias: str
    table: Table
    rows: int  # about the most that it may have
    listed: bool = False  # it is VALUES or a series, with the table's columns
    whole: bool = False  # it must be the table itself
    columns: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)  # columns whose values must get no more frequent
    elements: set[str] = field(default_factory=set)

    def __getitem__(self, name: str) -> str:
        if name in ELEMENTS:
            self.elements.add(name)
            return f"{self.alias}_{name}"
        self.columns.add(name)
        return f"{self.alias}.{name}"

    def sql(self, template: str) -> str:
        return template.format_map(self)


def both(first: Expr, second: Expr) -> Expr:
    """Cutting a query down keeps the first if it is a "bound", which holds the rows few."""
    return Expr("{} AND {}", first.type, (first, second))


class Scope(Generator):
    def __init__(self, seed: str, tables: Tables) -> None:
        super().__init__(seed, large=False, partitioned=False)
        self.pick = self.random.choice
        self.tables, self.tame = tables, tables.tame
        self.kinds = HARMLESS_KINDS
        self.features: set[str] = set()  # for the report
        self.sources: list[Source] = []
        self.visible: list[Source] = []  # to the expression being made
        self.ctes: dict[str, Source] = {}  # by the name of the table that each reads
        self.risk: Risk | None = None
        self.may_risk = True

    def note(self, subject: str, feature: str) -> None:
        self.features.add(f"{subject}: {feature}")

    def source(self, table: Table, rows: int) -> Source:
        self.sources.append(Source(f"r{len(self.sources)}", table, rows))
        return self.sources[-1]

    def take_risk(self, failing: str, *stand_ins: str) -> None:
        self.risk, self.may_risk = Risk(failing, stand_ins), False

    def column(self, name: str) -> Expr:
        column = "element" if name == "int8" and self.chance(0.05) else str(super().column(name))
        return Expr(self.pick(self.visible)[column], name)

    def aggregate(self) -> Output:
        """With extreme floats, the rows' order would decide whether a sum overflows."""
        output = super().aggregate()
        return self.aggregate() if output.rounded and not self.tame else output

    def condition(self, *sources: Source) -> Expr:
        """One that cannot fail. Most are loosened, or few joins would have rows."""
        self.visible = list(sources)
        condition = self.safe_condition()
        if self.chance(0.25):
            return condition
        loose = Expr(f"{self.pick(sources)['id']} % {self.pick((2, 3, 7))} <> 0", "bool")
        return Expr("({} OR {})", "bool", (condition, loose))
