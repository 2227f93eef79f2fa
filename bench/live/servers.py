"""The settings of the servers that are written to, and a second such server."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from benchmark import run
from engines import scratch_file

SECOND_PORT = 5433

# PostgreSQL's and the extension's defaults, where the other rows' server has others.
SETTINGS = (
    "autovacuum=on",
    "full_page_writes=on",
    "wal_level=replica",
    "max_wal_senders=10",
    "pg_gpu.refresh_interval=5s",
)


@contextmanager
def second_server(*, standby: bool) -> Iterator[int]:
    """The port of a copy of the first: its standby, or else one without the library."""
    data = scratch_file()
    own = "hot_standby_feedback=on" if standby else "shared_preload_libraries="
    options = [f"-c {setting}" for setting in (*SETTINGS, f"port={SECOND_PORT}", "fsync=off", own)]
    run(
        "as-server",
        "pg_basebackup",
        "-RN" if standby else "-N",
        "-cfast",
        "--no-manifest",
        "-D",
        data,
    )
    control = "as-server", "pg_ctl", "-s", "-D", str(data)
    run(*control, "-l", f"{data}.log", "-o", " ".join(options), "start")
    try:
        yield SECOND_PORT
    finally:
        run(*control, "-m", "immediate", "stop")
        shutil.rmtree(data)
