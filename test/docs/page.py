"""Reads a Markdown page: its code blocks, its SQL statements with their claims, and its links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)

# A psql command, or SQL up to a semicolon that ends a line or is followed by a comment.
STATEMENT = re.compile(r"\s*(\\[^\n]*|.*?;) *(?:-- *([^\n]*))?\n", re.DOTALL)


@dataclass
class Statement:
    sql: str
    node: str | None  # the Gpu node that its comment names
    output: str | None = None


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.prose = BLOCK.sub("", self.text)

    def blocks(self, language: str) -> list[str]:
        return [block[2] for block in BLOCK.finditer(self.text) if block[1] == language]

    def statements(self) -> Iterator[Statement]:
        """A block with no language, straight after one of SQL, is its last statement's output."""
        for block in BLOCK.finditer(self.text):
            if block[1] != "sql":
                continue
            if rest := STATEMENT.sub("", block[2]).strip():
                raise ValueError(f"a statement does not end: {rest}")
            statements = [
                Statement(sql, node[0] if (node := re.match(r"Gpu\w+", comment)) else None)
                for sql, comment in STATEMENT.findall(block[2])
            ]
            following = BLOCK.match(self.text[block.end() :].lstrip("\n"))
            if following and not following[1]:
                statements[-1].output = following[2]
            yield from statements

    def anchors(self) -> list[str]:
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    def broken_links(self) -> Iterator[str]:
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub("`[^`]*`", "", self.prose)):
            name, _, anchor = link.partition("#")
            target = self.path.parent / name if name else self.path
            if not target.exists() or (anchor and anchor not in Page(target).anchors()):
                yield link
