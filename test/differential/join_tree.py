"""A random tree of joins with about a given number of rows at most.

Each source but the first is linked to an earlier one, and is narrowed until few enough of its rows
match one row of that. So no order of the joins gives many rows. Cutting the links in a random order
gives the tree.
"""

from dataclasses import dataclass
from math import isqrt

from join_keys import ID, Key, columns_of
from matching import equal, match
from query import Expr
from scope import Scope, Source, both
from sources import from_item, type_of

JOIN_TYPES = ("inner",) * 6 + ("left", "left", "left", "right", "full")
MIRRORED = {"left": "right", "right": "left"}
MOST_ROWS = 10000  # of any two sources joined

# Conditions for a small side, on a key's two expressions.
INEQUALITIES = ("{0} < {1}", "{0} >= {1}", "{0} <> {1}", "({0} = {1} OR {0} IS NULL)")


@dataclass
class Link:
    parent: Source
    child: Source
    type: str  # with the parent on the left
    keys: list[Key]
    hashed: bool  # by those keys; if not, the child is small and has no children


class JoinTree:
    def __init__(self, scope: Scope, count: int, most: int) -> None:
        self.scope, self.pick = scope, scope.pick
        table = self.pick(scope.tables.cached[: self.pick((2, 3, 4))])
        rows = self.pick((most, most, most // 3, most // 10, 5))
        self.rows = min(scope.tables.size(table), rows)
        self.sources = [scope.source(table, self.rows)]
        self.links: list[Link] = []
        self.merged: list[Expr] = []  # the columns that USING makes
        for _ in range(count - 1):
            self.add_source(most)

    def add_source(self, most: int) -> None:
        scope, tables = self.scope, self.scope.tables
        parent = self.pick([self.sources[0], *(link.child for link in self.links if link.hashed)])
        table = self.pick([*tables.all, *tables.cached[:3], *tables.cached[:3], tables.cached[0]])
        if any(source.table is table for source in self.sources):
            scope.note("join", "self")
        kind = self.pick(JOIN_TYPES)
        child = scope.source(table, tables.size(table))
        if kind in ("right", "full"):
            child.rows = min(child.rows, most)
        room = max(1, min(3 * most // self.rows, MOST_ROWS // parent.rows))
        room = self.pick((room, room, isqrt(room)))

        hashed, child.listed = scope.chance(0.85), scope.chance(0.06)
        small = child.listed or not hashed
        if small:
            child.rows = min(child.rows, max(2, room), self.pick((5, 5, 40)))
        keys, shared = match(scope, parent, child, child.rows if small else room)
        self.rows *= child.rows if small else shared
        if kind in ("right", "full"):
            self.rows += child.rows
        self.sources.append(child)
        self.links.append(
            Link(parent, child, kind if hashed or kind != "full" else "left", keys, hashed)
        )

    def unequal(self, link: Link) -> str:
        scope = self.scope
        if scope.chance(0.4):
            scope.note("key", "IS NOT DISTINCT FROM")
            return equal(link.parent, link.child, link.keys, "IS NOT DISTINCT FROM")
        scope.note("join", "no equality")
        if scope.chance(0.25):
            return f"{link.parent['id']} BETWEEN {link.child['id']} AND {link.child['id']} + 9"
        left, right = link.keys[0]
        return self.pick(INEQUALITIES).format(link.parent.sql(left), link.child.sql(right))

    def division(self, link: Link) -> Expr:
        """A condition whose divisor is zero for some rows."""
        scope = self.scope
        a, b = scope.random.sample((link.parent, link.child), 2)
        if scope.may_risk and scope.chance(0.4):
            scope.note("error", "a condition may divide by zero")
            divisor = self.pick((f"({a['id']} % 40)", f"({a['id']} - {b['quantity']})"))
            failing = f"1000 / {divisor} > 30"
            harmless = f"CASE {divisor} WHEN 0 THEN {{}} ELSE {failing} END"
            scope.take_risk(failing, harmless.format("true"), harmless.format("false"))
            return Expr(failing, "bool")
        scope.note("error", "a guarded division")
        if link.hashed and ID in link.keys:
            return Expr(f"1000 / ({a['id']} - {b['id']} + 1) > 30", "bool")
        # As one condition, or PostgreSQL may move the division into a scan, ahead of its guard.
        guarded = f"{b['quantity']} <> 0 AND {a['id']} / {b['quantity']} < 90"
        return Expr(f"(({guarded}) IS TRUE)", "bool")

    def on(self, link: Link) -> Expr:
        scope, ends = self.scope, (link.parent, link.child)
        on = Expr(equal(*ends, link.keys) if link.hashed else self.unequal(link), "bound")
        if scope.chance(0.25):
            scope.note("condition", "further one in ON")
            on = both(on, scope.condition(*self.pick((ends, ends, ends[:1], ends[1:]))))
        return both(on, self.division(link)) if scope.chance(0.06) else on

    def using(self, link: Link) -> str | None:
        names = [name for sql, _ in link.keys for name in columns_of(sql)]
        if not link.hashed or link.keys != [(f"{{{name}}}",) * 2 for name in dict.fromkeys(names)]:
            return None
        self.scope.note("join", "USING")
        link.parent.columns.update(names)
        link.child.columns.update(names)
        alias = f"{link.child.alias}_using"
        self.merged.append(Expr(f"{alias}.{names[0]}", type_of(names[0])))
        return f"USING ({', '.join(names)}) AS {alias}"

    def write(self, sources: list[Source], nullable: bool = False) -> Expr:
        """Call it once nothing else will read the sources."""
        scope = self.scope
        links = [link for link in self.links if link.parent in sources and link.child in sources]
        if not links:
            return from_item(scope, sources[0], nullable)
        link = links[-1] if scope.chance(0.5) else self.pick(links)
        below = [link.child]
        for other in links:
            below += [other.child] * (other.parent in below)
        kind, sides = link.type, [[source for source in sources if source not in below], below]
        if scope.chance(0.3):
            kind, sides = MIRRORED.get(kind, kind), sides[::-1]
        if min(map(len, sides)) > 1:
            scope.note("join", "bushy")

        if not link.hashed and kind == "inner" and scope.chance(0.4):
            kind, clause = "cross", Expr("", "clause")
        elif len(sources) == 2 and scope.chance(0.4) and (using := self.using(link)):
            clause = Expr(f" {using}", "clause")
        else:
            clause = Expr(" ON {}", "clause", (self.on(link),))
        scope.note("join", kind)
        left = self.write(sides[0], nullable or kind in ("right", "full"))
        right = self.write(sides[1], nullable or kind in ("left", "full"))
        return Expr(f"({{}} {kind.upper()} JOIN {{}}{{}})", "from", (left, right, clause))
