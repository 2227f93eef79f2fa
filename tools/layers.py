#!/usr/bin/env python3
"""Checks that the sources' folders depend on one another in one direction, and stay small."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES = 30


def within(parent: str, names: str) -> list[str]:
    return [f"{parent}/{name}" for name in names.split()]


# A folder may use those before it in its program. One that is not listed counts as its parent.
CORE = within(
    "src/core", "base wire scalar datetime parse json regex protobuf eval kernels compiled"
)
ENGINE = [
    *CORE,
    "src/engine/runtime",
    "cuda",
    *within("src/engine", "cpu storage expr operators"),
    "src/engine",
]
EXTENSION = [
    *CORE,
    "src/common",
    *within("src/protobuf", "schema catalog path sql"),
    *within("src/cache", "registry wal pages scan workers commands"),
    *within("src", "functions translate executor planner"),
    "src",
]

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
DEFINITION = re.compile(r"^([A-Za-z].*)\n([a-z]\w+)\(", re.MULTILINE)
CALL = re.compile(r"(?<![.>\w])(\w+)\(")


def layer_of(path: Path) -> str:
    return next(str(folder) for folder in path.parents if str(folder) in ENGINE + EXTENSION)


def faults_of(program: list[str], code: dict[Path, str]) -> Iterator[str]:
    own = {path: text for path, text in code.items() if layer_of(path) in program}
    exporters = {
        name: path
        for path, text in own.items()
        for result, name in DEFINITION.findall(text)
        if path.suffix == ".c" and not result.startswith("static")
    }
    for path, text in own.items():
        allowed = program[: program.index(layer_of(path)) + 1]
        for name in INCLUDE.findall(text):
            if (header := Path("src", name)) in code and layer_of(header) not in allowed:
                yield f"{path} may not include {name}"
        local = {name for _, name in DEFINITION.findall(text)}
        for name in set(CALL.findall(text)) - local:
            if name in exporters and layer_of(exporters[name]) not in allowed:
                yield f"{path} may not use {name}() of {exporters[name]}"


def main() -> int:
    command = ["git", "-C", str(ROOT), "ls-files", "--cached", "--others", "--exclude-standard"]
    paths = [*map(Path, subprocess.check_output(command, text=True).splitlines())]
    code = {
        path: COMMENT.sub("", (ROOT / path).read_text())
        for path in paths
        if path.parts[0] in ("src", "cuda") and path.suffix in (".c", ".h", ".cu", ".cuh")
    }
    faults = {*faults_of(ENGINE, code), *faults_of(EXTENSION, code)}
    for folder, count in Counter(path.parent for path in paths).items():
        if count > MOST_FILES:
            faults.add(f"{folder}/ holds {count} files, and the most is {MOST_FILES}")
    for fault in sorted(faults):
        print(fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
