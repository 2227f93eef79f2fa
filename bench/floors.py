"""The least time that a row could take, from rates that the same run measures."""

from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING

from engines import Postgres

if TYPE_CHECKING:
    from pytorch import PyTorch

BARE_ROWS = 1_000_000
VALUE_BYTES = 8


@dataclass(frozen=True)
class Rates:
    launch_ms: float
    device_bytes_per_ms: float  # read plus written
    host_bytes_per_ms: float
    rows_per_ms: float

    def kernel_floor(self, moved: int) -> float:
        return self.launch_ms + moved / self.device_bytes_per_ms

    def query_floor(self, read: int, returned: int, rows: int) -> float:
        return self.kernel_floor(read) + returned / self.host_bytes_per_ms + rows / self.rows_per_ms


def measure(pytorch: "PyTorch", postgres: Postgres) -> Rates:
    bare = f"SELECT generate_series(1, {BARE_ROWS})"
    ms = median(postgres.explain(bare, "TIMING OFF")["Execution Time"] for _ in range(5))
    return Rates(pytorch.launch_ms(), *pytorch.copy_rates(), BARE_ROWS / ms)
