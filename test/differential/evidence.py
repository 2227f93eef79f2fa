"""What a failure leaves behind: lines in the server's log, and a script that repeats it."""

import os
import re
import subprocess
import time
from itertools import pairwise
from pathlib import Path

from session import SETUP

LOGS = Path(__file__).resolve().parents[2] / "tmp_check"


def server_log() -> str:
    return Path(os.environ["PG_GPU_SANDBOX"], "run/server.log").read_text(errors="replace")


def crashes() -> dict[int, str]:
    """How each process that crashed ended, by its id. Waits for the server to come back."""
    for _ in range(600):
        time.sleep(0.1)
        if subprocess.run(["pg_isready", "-q"], check=False).returncode == 0:
            break
    ends = re.findall(r"\(PID (\d+)\) (was terminated by .*)", server_log())
    return {int(pid): how for pid, how in ends}


def engine_exits() -> list[str]:
    """Each with the engine's last words. A query hides these by running its ordinary plan."""
    lines = re.findall("pg_gpu engine(?: stopped)?: .*", server_log())
    return [f"{last}\n{line}" for last, line in pairwise(["", *lines]) if "engine stopped" in line]


def save_script(name: str, setup: list[str], subject: str) -> Path:
    statements = [SETUP, *setup]
    for offload in ("off", "force", "auto"):
        statements += [f"SET pg_gpu.offload = {offload}", subject]
    LOGS.mkdir(exist_ok=True)
    script = LOGS / f"{name}.sql"
    script.write_text("".join(f"{statement};\n" for statement in statements), encoding="utf-8")
    return script
