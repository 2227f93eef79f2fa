"""What pg_gpu aims for on one H200 with 16 cores."""

from typing import Any

ROWS = 100_000_000

MILLISECONDS = {
    "q1": 2,
    "q2": 6,
    "q3": 20,
    "q4": 3,
    "q5": 80,
    "median": 30,
    "top-two": 80,
    "corr": 8,
    "rollup": 3,
    "sums": 4,
    "phrases": 3,
    "hosts": 60,
    "ilike": 3,
    "regex": 5,
    "documents": 8,
    "word": 2,
    "lengths": 2,
    "visitors": 3,
    "regions": 5,
    "largest": 10,
    "one-site": 0.5,
    "tpch-q1": 0.8,
    "tpch-q6": 0.45,
    "like": 2,
    "top": 2,
    "sort": 700,
    "pb-group": 2,
    "pb-view": 4,
    "pb-unnest": 6,
    "sum-few": 0.5,
    "sum-many": 2.5,
    "sort-few-urls": 0.75,
    "sort-urls": 10,
    "gather-urls": 0.25,
}
REVERSE_SHARE_OF_COPY = 0.3
FIELD_BYTES_PER_MS = 100e6
CPU_SPEEDUP = {"q1": 10, "q2": 10, "q4": 10}  # over PostgreSQL

# Medians. The 99th percentile should be within five times that, and pg_gpu take at most a core.
LIVE_MILLISECONDS = {
    "live-100": "1.5",
    "live-1000": "2",
    "live-10000": "6",
    "live-snapshot": "3",
    "live-writer": "3",
    "live-standby": "3",
}

LIVE_SHARES = {"live-wal": ("% of the WAL", "102"), "writers": ("% of the rate", "97")}

# The figures of each row that the report shows.
SYSTEM = {
    "load": {"s": "15", "MB on the device": "3,500", "MB private to a loader": "256"},
    "clients": {"queries a second": "2,000"},
    "changed": {"ms": "25"},
    "build": {"s for the slowest file": "30"},
}


def milliseconds(section: str, row: dict[str, Any], postgres_ms: float | None) -> float | None:
    name = row["name"]
    if section == "cpu":
        return postgres_ms / CPU_SPEEDUP[name] if postgres_ms and name in CPU_SPEEDUP else None
    if name == "reverse-urls" and row["floor"]:
        return float(row["floor"] / REVERSE_SHARE_OF_COPY)
    if name == "pb-field":
        return float(row["bytes_moved"] / FIELD_BYTES_PER_MS)
    return MILLISECONDS.get(name)
