"""The least time that a row could take, from rates that the same run measures."""

from dataclasses import dataclass

VALUE_BYTES = 8


@dataclass(frozen=True)
class Rates:
    launch_ms: float
    device_bytes_per_ms: float  # read plus written
    host_bytes_per_ms: float

    def kernel_floor(self, moved: int) -> float:
        return self.launch_ms + moved / self.device_bytes_per_ms

    def query_floor(self, read: int, returned: int) -> float:
        return self.kernel_floor(read) + returned / self.host_bytes_per_ms
