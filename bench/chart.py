"""Draws times on a logarithmic scale, as SVG."""

import math
from dataclasses import dataclass
from html import escape

# There is no background, so each colour must show on both white and black.
INK = "#737d89"
COLOURS = ("#2a9d4a", "#3f80d8", "#c47a0a")

WIDTH, LEFT, RIGHT, TOP = 800, 290, 715, 62
LINE, GAP = 15, 16  # the height of one time, and the space between queries


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 or value % 1 == 0 else f"{value:.2f}"


@dataclass
class Time:
    ms: float
    over: bool = False  # it was stopped at this time

    def __str__(self) -> str:
        return "over " * self.over + figure(self.ms)


Rows = dict[str, list[Time | None]]  # by the query's title, a time for each engine that ran it


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    place = f'x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def marker(x: float, y: float, engine: int, hollow: bool = False) -> str:
    """Shapes tell the engines apart where colours do not."""
    shape = (
        "m-5 0a5 5 0 0 0 10 0a5 5 0 0 0-10 0z",
        "m-4.5-4.5h9v9h-9z",
        "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
    )[engine]
    paint = f'stroke="{COLOURS[engine]}" fill="{"none" if hollow else COLOURS[engine]}"'
    return f'<path d="M{x:.0f} {y:.0f}{shape}" {paint}/>'


def draw(rows: Rows, engines: list[str], hardware: str) -> str:
    powers = [math.log10(time.ms) for times in rows.values() for time in times if time]
    first, last = math.ceil(min(powers)) - 1, math.floor(max(powers)) + 1
    band = LINE * len(engines) + GAP
    bottom = TOP + band * len(rows)

    def across(power: float) -> float:
        return LEFT + (RIGHT - LEFT) * (power - first) / (last - first)

    def rule(path: str) -> str:
        return f'<path d="{path}" stroke="{INK}" stroke-opacity="0.25"/>'

    title = f"Milliseconds on a log scale; less is better. {hardware}"
    parts = [f"<title>{escape(title)}</title>", text(LEFT - 5, 14, title)]
    for e, engine in enumerate(engines):
        parts += marker(LEFT + 120 * e, 40, e), text(LEFT + 120 * e + 12, 40, engine)
    for power in range(first, last + 1):
        parts.append(rule(f"M{across(power):.0f} {TOP}V{bottom}"))
        parts.append(text(across(power), bottom + 14, f"{10**power:,}", "middle"))
    for r, (query, times) in enumerate(rows.items()):
        top = TOP + band * r
        parts += rule(f"M8 {top}H{RIGHT}"), text(LEFT - 12, top + band / 2, query, "end")
        for e, time in enumerate(times):
            if time:
                x, y = across(math.log10(time.ms)), top + GAP / 2 + LINE * (e + 0.5)
                parts += marker(x, y, e, time.over), text(x + 10, y, str(time), colour=COLOURS[e])
    parts.append(rule(f"M8 {bottom}H{RIGHT}"))
    size = f'width="{WIDTH}" height="{bottom + 28}" viewBox="0 0 {WIDTH} {bottom + 28}"'
    font = 'font-family="sans-serif" font-size="13"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )
