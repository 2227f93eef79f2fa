"""A hot standby of the sandbox's server, and clients that compare answers on it."""

import os
import re
import subprocess
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

from activity import STANDBY_SCRIPTS

PORT = "5433"
BATCH = 20  # transactions to a session
OUTCOME = re.compile(r"^(offloaded|ordinary|wrong|error)\|", re.MULTILINE)

# Replay cancels the queries that are in its way.
EXPECTED = re.compile(r"conflict with recovery|deadlock detected")


@contextmanager
def standby_server() -> Iterator[None]:
    data = os.environ["PG_GPU_SANDBOX"] + "/run/standby"
    settings = f"port={PORT} max_standby_streaming_delay=100ms pg_gpu.memory_limit=256MB"
    options = " ".join(f"-c {setting}" for setting in settings.split())
    control = ["as-server", "pg_ctl", "-s", "-D", data]
    subprocess.run(["as-server", "pg_basebackup", "-RN", "-cfast", "-D", data], check=True)
    subprocess.run([*control, "-l", f"{data}.log", "-o", options, "start"], check=True)
    try:
        yield
    finally:
        subprocess.run([*control, "stop"], check=True)


class StandbyClients:
    def __init__(self, database: str) -> None:
        self.command = ["psql", "-XAtq", f"--port={PORT}", database]
        self.outcomes = Counter[str]()
        self.faults: list[str] = []
        self.lock = threading.Lock()

    def run_batch(self, random: Random) -> None:
        lines = []
        for script in random.choices(STANDBY_SCRIPTS, k=BATCH):
            t = random.randrange(2)
            lines.append(script.format(n=random.randrange(10**6), t=t, other=1 - t))
        psql = subprocess.run(
            self.command, input="\n".join(lines), capture_output=True, text=True, check=False
        )
        outcomes = OUTCOME.findall(psql.stdout)
        with self.lock:
            self.outcomes.update(outcomes)
            if fault := re.search(r"^(wrong|error)\|.*", psql.stdout, re.MULTILINE | re.DOTALL):
                self.faults.append(f"on the standby: {fault[0]:.2000}")
            elif psql.stderr and not EXPECTED.search(psql.stderr):
                self.faults.append(f"on the standby: {psql.stderr:.2000}")

    @contextmanager
    def running(self, count: int, seed: int) -> Iterator[None]:
        stop = threading.Event()

        def client(number: int) -> None:
            random = Random(seed + number)
            while not stop.is_set() and not self.faults:
                self.run_batch(random)

        with ThreadPoolExecutor(count) as pool:
            clients = [pool.submit(client, number) for number in range(count)]
            try:
                yield
            finally:
                stop.set()
        for ended in clients:
            ended.result()
