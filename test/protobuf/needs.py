"""Makes the differential test's sessions importable, and skips a test whose package is missing."""

import sys
from importlib import metadata
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "differential"))


def package(name: str, major: int) -> None:
    """Older releases of protobuf accept damaged messages that upb now refuses."""
    try:
        if int(metadata.version(name).split(".")[0]) >= major:
            return
    except metadata.PackageNotFoundError:
        pass
    print(f"skipped: it needs Python's package {name}, {major} or later")
    sys.exit(0)
