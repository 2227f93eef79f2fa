"""Checks an archive's META.json against version 1.0.0 of PGXN's specification, and the archive."""

import json
import re
import sys
import zipfile
from pathlib import Path

REQUIRED = {"abstract", "license", "maintainer", "meta-spec", "name", "provides", "version"}
OPTIONAL = {"description", "no_index", "prereqs", "release_status", "resources", "tags"}
VERSION = r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)"

path = Path(sys.argv[1])
root = zipfile.Path(path) / path.stem
meta = json.loads((root / "META.json").read_text())

assert REQUIRED <= meta.keys() <= REQUIRED | OPTIONAL, meta.keys()
assert meta["meta-spec"]["version"] == "1.0.0"
assert meta["license"] == "postgresql"
assert meta["release_status"] in ("stable", "testing", "unstable")
assert re.fullmatch(VERSION, meta["version"])
assert path.stem == f"{meta['name']}-{meta['version']}", "META.json and pg_gpu.control disagree"
for bound in meta["prereqs"]["runtime"]["requires"]["PostgreSQL"].split(", "):
    assert re.fullmatch(f"([<>]=? )?{VERSION}", bound), bound

extension = meta["provides"]["pg_gpu"]
assert extension["version"] == meta["version"]
assert (root / extension["file"]).exists()
assert (root / extension["docfile"]).exists()
