"""Running pgbench, and queries beside it."""

import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmark import run
from engines import CORES, NotOffloaded, Postgres, elapsed_ms


def pgbench(seconds: int, clients: int, *arguments: str) -> tuple[float, int]:
    """Transactions a second, and in all."""
    options = f"--time={seconds}", f"--client={clients}", f"--jobs={max(1, CORES // 4)}"
    report = run("pgbench", "--no-vacuum", *options, *arguments, timeout=seconds + 120)
    [count] = re.findall(r"actually processed: (\d+)", report)
    if count == "0":
        raise RuntimeError("pgbench's time was up before it had run a transaction")
    [rate] = re.findall(r"^tps = ([\d.]+)", report, re.MULTILINE)
    return float(rate), int(count)


def beside_pgbench(
    action: Callable[[], object], pause: float, seconds: int, clients: int, *arguments: str
) -> tuple[tuple[float, int], list[float]]:
    """What pgbench() gives, and the times of the action, begun this many seconds apart."""
    with ThreadPoolExecutor() as pool:
        writers = pool.submit(pgbench, seconds, clients, *arguments)
        start, times = time.monotonic(), []
        for turn in range(round(seconds / pause)):
            time.sleep(max(0, start + (turn + 0.5) * pause - time.monotonic()))
            if time.monotonic() < start + seconds:
                times.append(elapsed_ms(action))
    return writers.result(), times


def compare_in_pairs(
    measure: Callable[[bool], float], n_pairs: int, meaning: str
) -> dict[str, float]:
    """With pg_gpu against without. They take turns to be first, which cancels a steady drift."""
    orders = [(False, True) if turn % 2 == 0 else (True, False) for turn in range(n_pairs)]
    pairs = [{with_it: measure(with_it) for with_it in order} for order in orders]
    shares = [100 * pair[True] / pair[False] for pair in pairs]
    return {
        meaning: statistics.mean(shares),
        "its standard error": statistics.stdev(shares) / len(shares) ** 0.5,
        "without": statistics.mean(pair[False] for pair in pairs),
    }


def counts(postgres: Postgres, table: str) -> tuple[int, int]:
    [(hits, fallbacks)] = postgres.rows(
        f"SELECT hits, fallbacks FROM gpu.cached_tables WHERE relation = '{table}'::regclass"
    )
    return hits, fallbacks


def check_offloaded(postgres: Postgres, table: str, before: tuple[int, int], runs: int) -> None:
    hits, fallbacks = counts(postgres, table)
    if hits - before[0] < runs or fallbacks > before[1]:
        raise NotOffloaded(f"{hits - before[0]} of {runs} queries ran on the engine")
