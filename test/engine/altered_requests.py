#!/usr/bin/env python3
"""Sends the sandbox's own engine truncated and altered requests.

The requests are those that seeds.sql causes, recorded by standing in for the engine's socket. A
truncated one must be refused. An altered one may still make sense, but it must be answered, and
the engine must live and free all that it took. SEED and REQUESTS choose the alterations. Each job
is also run with each of its allocations failing in turn.
"""

import os
import random
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

DATABASE = "altered_requests"
PATIENCE_SECONDS = 120

# From src/core/wire/protocol.h.
HEADER = struct.Struct("=IIQ")
OPEN, BATCH, RUN, CLOSE, PUBLISH, EVICT, DEVICE, PROVOKE = 0, 2, 3, 5, 6, 7, 9, 32
ENTRIES, WAKE = 10, 20
PROVOKE_NO_MEMORY = 1
STATUS_NO_MEMORY = 4
N_STATUSES = 9
SHARED_BUFFER_BYTES = 4 << 20
TABLE_ID_BYTES = 8
N_PARTS_AT = 32  # in an OpenRequest
RUN_REQUEST = struct.Struct("=II")
FIRST_SOURCE_AT = 48  # from a QueryHeader to the number of its first operator, a scan

EDGES = [0, 1, 2, 3, 4, 7, 8, 16, 255, 256, 65535, 1 << 20, (1 << 31) - 1, 1 << 31, (1 << 32) - 1]

Message = tuple[int, bytes]
Job = list[Message]


def psql(*arguments: str, database: str = DATABASE) -> str:
    command = ["psql", "-XAtq", "-vON_ERROR_STOP=1", "-d", database, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def receive(source: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        if not (more := source.recv(length - len(data))):
            raise ConnectionError("the connection was closed")
        data += more
    return data


def connect(path: str) -> socket.socket:
    engine = socket.socket(socket.AF_UNIX)
    engine.settimeout(PATIENCE_SECONDS)
    engine.connect(path)
    return engine


def call(engine: socket.socket, code: int, body: bytes, options: int = 0) -> bytes:
    """Returns what comes back on the socket, which for some requests is nothing."""
    engine.sendall(HEADER.pack(code, options, len(body)) + body)
    if code in (BATCH, CLOSE, WAKE):
        return b""
    header = receive(engine, HEADER.size)
    length = HEADER.unpack(header)[2]
    return header + receive(engine, length if length > SHARED_BUFFER_BYTES else 0)


def relay(client: socket.socket, jobs: list[Job]) -> None:
    job: Job = []
    with client, connect("engine.real") as engine, suppress(ConnectionError):
        greeting, files, _, _ = socket.recv_fds(engine, HEADER.size, 1)
        socket.send_fds(client, [greeting], files)
        os.close(files[0])
        while True:
            code, options, length = HEADER.unpack(receive(client, HEADER.size))
            body = receive(client, length)
            if code == OPEN:
                job = []
                jobs.append(job)
            if code not in (CLOSE, EVICT, WAKE):
                job.append((code, body))
            client.sendall(call(engine, code, body, options))


def record(script: Path) -> list[Job]:
    jobs: list[Job] = []

    def accept(listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(
                    target=relay, args=(listener.accept()[0], jobs), daemon=True
                ).start()

    Path("engine").rename("engine.real")
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind("engine")
            os.chown("engine", Path().stat().st_uid, -1)
            listener.listen()
            threading.Thread(target=accept, args=(listener,), daemon=True).start()
            psql("-f", str(script))
    finally:
        Path("engine.real").replace("engine")
    return jobs


def replay(job: Job) -> int:
    """Returns the status that ended the job. A last request brings out the failure of a batch."""
    with connect("engine") as engine:
        receive(engine, HEADER.size)
        for code, body in [*job, (DEVICE, b"")]:
            if (reply := call(engine, code, body)) and (status := HEADER.unpack_from(reply)[0]):
                return int(status)
    return 0


def fail_allocation(nth: int) -> bool:
    """With 0, none. Returns whether the failure that was asked for before has yet to happen."""
    return replay([(PROVOKE, struct.pack("=II", PROVOKE_NO_MEMORY, nth))]) != 0


def starve(job: Job) -> int:
    """Returns the number of the job's allocations. It may do without some of them."""
    n_failed = 0
    while True:
        fail_allocation(n_failed + 1)
        status = replay(job)
        if fail_allocation(0):
            return n_failed
        n_failed += 1
        if status not in (0, STATUS_NO_MEMORY):
            sys.exit(f"a job got status {status} when its allocation {n_failed} failed")


def alter(rng: random.Random, code: int, body: bytes) -> bytes:
    """The table stays the same, so that dropping the database frees all that a load has made."""
    data = bytearray(body)
    first = TABLE_ID_BYTES if code == OPEN else 0
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        at = rng.randrange(first, min(len(data), rng.choice([128, 1024, len(data)])))
        word = at - at % 4
        old = int.from_bytes(data[word : word + 4], sys.byteorder)
        if rng.random() < 0.4:
            data[at] = rng.choice([rng.randrange(48), data[at] ^ 1 << rng.randrange(8)])
        else:
            new = rng.choice([rng.choice(EDGES), old + 1, old - 1, old + 8, old * 2])
            data[word : word + 4] = (new % (1 << 32)).to_bytes(4, sys.byteorder)
    return bytes(data)


def try_one(rng: random.Random, job: Job) -> str:
    """Replays the job with one request spoilt, and says how that ended."""
    spoilt = list(job)
    with_bodies = [i for i, (_, body) in enumerate(job) if body]
    at = rng.choice([*with_bodies, with_bodies[-1], with_bodies[-1]])
    code, body = job[at]
    kind = rng.choices(["truncated", "altered", "reordered"], [2, 12, 1])[0]
    if kind == "truncated":
        spoilt[at] = (code, body[: rng.randrange(len(body))])
    elif kind == "altered":
        spoilt[at] = (code, alter(rng, code, body))
    else:
        spoilt.insert(
            rng.randrange(len(job) + 1), rng.choice([job[at], (rng.randrange(8, 24), body)])
        )
    status = replay(spoilt)
    if status >= N_STATUSES or (kind == "truncated" and status == 0):
        sys.exit(f"a {kind} request of code {code} got status {status}")
    return "refused" if status else "answered"


def split_run(job: Job) -> tuple[Job, bytes, bytes]:
    """The requests that open a job's source, its choice of pages, and its query."""
    at = next(i for i, (code, _) in enumerate(job) if code == RUN)
    body, end = job[at][1], 0
    for _ in range(struct.unpack_from("=I", job[0][1], N_PARTS_AT)[0]):
        end += RUN_REQUEST.size + (RUN_REQUEST.unpack_from(body, end)[0] + 63) // 64 * 8
    return [message for message in job[:at] if message[0] != ENTRIES], body[:end], body[end:]


def first_reply(job: Job) -> tuple[int, int]:
    """The status and the length of the last request's reply."""
    with connect("engine") as engine:
        receive(engine, HEADER.size)
        status, _, length = HEADER.unpack_from([call(engine, *message) for message in job][-1])
    return status, length


def check_second_source(other: Job, job: Job) -> None:
    """A query gives the same if its table is opened after another job's."""
    other_opening, other_pages, _ = split_run(other)
    opening, pages, query = split_run(job)
    second = query[:FIRST_SOURCE_AT] + struct.pack("=Q", 1) + query[FIRST_SOURCE_AT + 8 :]
    alone = first_reply([*opening, (RUN, pages + query)])
    beside = first_reply([*other_opening, *opening, (RUN, other_pages + pages + second)])
    if alone[0] != 0 or beside != alone:
        sys.exit(f"a query's status and bytes are {alone}, but {beside} from a second source")


def exercise(rng: random.Random, jobs: list[Job], n_requests: int) -> Counter[str]:
    queries = [job for job in jobs if any(code == RUN for code, _ in job)]
    loads = [job for job in jobs if any(code == PUBLISH for code, _ in job)]
    if len(queries) < 14 or len(loads) < 3 or any(replay(job) for job in queries):
        sys.exit(
            f"{len(queries)} queries and {len(loads)} loads were recorded, or one fails as it is"
        )
    for other, job in zip(reversed(queries), queries, strict=True):
        check_second_source(other, job)
    outcomes = Counter(try_one(rng, rng.choice(queries)) for _ in range(n_requests * 7 // 8))
    outcomes["starved"] = sum(starve(job) for job in [*queries, *loads])
    if outcomes["starved"] < 8 * len(queries):
        sys.exit(f"only {outcomes['starved']} allocations failed")

    # Queries then read whatever an altered load has left.
    for _ in range(n_requests // 8):
        outcomes[try_one(rng, rng.choice(loads))] += 1
        replay(rng.choice(queries))
    return outcomes


def engine_state() -> str:
    return psql("-c", "SELECT engine_pid, memory_used FROM gpu.devices", database="postgres")


def main() -> None:
    seed = int(os.environ.get("SEED", "1"))
    script = Path(__file__).resolve().with_name("seeds.sql")
    psql("-c", "CREATE EXTENSION pg_gpu", "-c", f"CREATE DATABASE {DATABASE}", database="postgres")
    before = engine_state()
    os.chdir(Path(os.environ["PG_GPU_SANDBOX"]) / "run/data/pg_stat_tmp/pg_gpu")
    try:
        outcomes = exercise(
            random.Random(seed), record(script), int(os.environ.get("REQUESTS", "4000"))
        )
        psql("-c", f"DROP DATABASE {DATABASE}", database="postgres")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (after := engine_state()) != before:
            if time.monotonic() > deadline:
                sys.exit(f"the engine and its memory were {before}, and are {after}")
            time.sleep(0.1)
    finally:
        psql("-c", "DROP EXTENSION pg_gpu", database="postgres")
    print(
        f"seed {seed}: {outcomes['refused']} refused, {outcomes['answered']} still made sense, "
        f"{outcomes['starved']} lacked memory"
    )


if __name__ == "__main__":
    main()
