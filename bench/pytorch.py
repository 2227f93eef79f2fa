"""PyTorch on the engine's kind of device: its copy rates, and peers for some kernels.

The peers take their input from DuckDB's tables, and their results are compared with DuckDB's.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import torch
from duck import DuckDB
from engines import elapsed_ms, repeat
from results import WrongResult
from workload import Query

Tensor = Any

COPY_BYTES = 2**30  # far more than a device's cache holds
HOST_COPY_BYTES = 2**26
RUNS = 9, 0.3, 5  # at most, or as many as fit in these seconds, but at least


class Strings(NamedTuple):
    """Bytes end to end. The tables' strings are ASCII."""

    data: Tensor
    lengths: Tensor
    starts: Tensor

    @staticmethod
    def of(data: Tensor, lengths: Tensor) -> "Strings":
        return Strings(data, lengths, lengths.cumsum(0, dtype=lengths.dtype) - lengths)

    def places(self) -> Tensor:
        return torch.arange(len(self.data), dtype=self.lengths.dtype, device=self.data.device)

    def gather(self, order: Tensor) -> "Strings":
        moved = Strings.of(self.data, self.lengths[order])
        shifts = (self.starts[order] - moved.starts).repeat_interleave(
            moved.lengths, output_size=len(self.data)
        )
        return moved._replace(data=self.data.index_select(0, shifts.add_(self.places())))

    def reverse(self) -> "Strings":
        mirrors = (2 * self.starts + self.lengths - 1).repeat_interleave(
            self.lengths, output_size=len(self.data)
        )
        return self._replace(data=self.data.index_select(0, mirrors.sub_(self.places())))

    def words(self) -> Tensor:
        """A row for each eight bytes of the strings, whose integers sort as those bytes do."""
        width = -(-int(self.lengths.max()) // 8) * 8
        used = torch.arange(width, device=self.data.device) < self.lengths[:, None]
        padded = torch.zeros_like(used, dtype=torch.uint8).masked_scatter_(used, self.data)
        return padded.view(-1, 8).flip(1).view(torch.int64).view(len(used), -1).T.contiguous()

    def check(self, expected: "Strings") -> None:
        if not all(map(torch.equal, self, expected)):
            raise WrongResult("PyTorch's strings differ")


def argsort(words: Tensor) -> Tensor:
    order = words[-1].argsort(stable=True)
    for n in reversed(range(len(words) - 1)):
        order = order[words[n][order].argsort(stable=True)]
    return order


class PyTorch:
    version = str(torch.__version__)

    def __init__(self, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise ImportError("it finds no GPU")
        self.device = device
        self.launch_ms()  # makes the context
        self.peers: dict[str, Callable[[DuckDB, Query], list[float]]] = {
            "sum-few": partial(self.sum, "id4"),
            "sum-many": partial(self.sum, "id6"),
            "sort-few-urls": self.sort,
            "sort-urls": self.sort,
            "gather-urls": self.gather,
            "reverse-urls": self.reverse,
        }

    def time(self, action: Callable[[], object]) -> list[float]:
        wait = torch.cuda.synchronize if self.device == "cuda" else torch.cpu.synchronize

        def run() -> None:
            action()
            wait()

        run()
        return repeat(lambda: elapsed_ms(run), *RUNS)

    def launch_ms(self) -> float:
        return median(self.time(torch.ones(1, device=self.device).zero_))

    def copy_rates(self) -> tuple[float, float]:
        """Bytes a millisecond: read plus written on the device, and copied to the host."""
        source, copy = torch.ones(2, COPY_BYTES, dtype=torch.uint8, device=self.device)
        host = torch.empty(HOST_COPY_BYTES, dtype=torch.uint8, pin_memory=self.device == "cuda")
        return (
            2 * COPY_BYTES / median(self.time(lambda: copy.copy_(source))),
            HOST_COPY_BYTES / median(self.time(lambda: host.copy_(source[:HOST_COPY_BYTES]))),
        )

    def columns(self, duckdb: DuckDB, sql: str) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in duckdb.arrays(sql)]

    def strings(self, lines: Path) -> Strings:
        size = lines.stat().st_size
        data = torch.from_file(str(lines), shared=False, size=size, dtype=torch.uint8)
        data = data.to(self.device)
        ends = (data == ord("\n")).nonzero().flatten()
        lengths = ends.diff(prepend=ends.new_tensor([-1])) - 1
        index_type = torch.int32 if size < 2**30 else torch.int64
        return Strings.of(data[data != ord("\n")], lengths.to(index_type))

    def urls(self, duckdb: DuckDB, query: Query) -> Strings:
        return self.strings(duckdb.export(f"SELECT url FROM {query.table}"))

    def sum(self, key: str, duckdb: DuckDB, query: Query) -> list[float]:
        """A NULL is 0, which is no key's value."""
        keys, values = self.columns(
            duckdb, f"SELECT coalesce({key}, 0), coalesce(v1, 0) FROM {query.table}"
        )
        sums = torch.zeros(int(keys.max()) + 1, dtype=torch.int64, device=self.device)
        values = values.long()
        times = self.time(lambda: sums.zero_().index_add_(0, keys, values))
        groups, expected = self.columns(
            duckdb,
            "SELECT coalesce(k, 0)::bigint, coalesce(total, 0)::bigint"
            f" FROM {duckdb.result(query.sql)} result(k, total)",
        )
        if not torch.equal(sums[groups], expected):
            raise WrongResult("PyTorch's sums differ")
        return times

    def sort(self, duckdb: DuckDB, query: Query) -> list[float]:
        urls = self.urls(duckdb, query)
        words = urls.words()
        urls.gather(argsort(words)).check(self.strings(duckdb.export(query.sql)))
        return self.time(lambda: argsort(words))

    def gather(self, duckdb: DuckDB, query: Query) -> list[float]:
        urls = self.urls(duckdb, query)
        [places] = self.columns(duckdb, f"SELECT place FROM {query.table}")
        order = places.argsort()
        urls.gather(order).check(self.strings(duckdb.export(query.sql)))
        return self.time(lambda: urls.gather(order))

    def reverse(self, duckdb: DuckDB, query: Query) -> list[float]:
        urls = self.urls(duckdb, query)
        urls.reverse().check(self.strings(duckdb.export(query.sql)))
        return self.time(urls.reverse)
