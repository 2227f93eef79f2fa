#!/usr/bin/env python3
"""Compares every protobuf getter with upb, on random schemas and messages.

    tools/sandbox test/protobuf/check_upb.py --seed 7 --schemas 500

A failure is saved, with its schema and messages, as a script in tmp_check/.
Each schema's trial follows from the seed and the schema's number, whatever the number of jobs.
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import needs

needs.package("protobuf", 7)

from probes import WHOLE  # noqa: E402
from reference import GETTERS  # noqa: E402
from session import connect  # noqa: E402
from trial import Trial  # noqa: E402

DEFAULT_SCHEMAS = 12
MAX_JOBS = 16
MAX_FAILURES = 5  # of one job
VALUE_GETTERS = [
    f"pb_{name}{kind}" for name in (*GETTERS, "timestamptz") for kind in ("", "_array")
]
OFFLOADED = [
    f"{name} offloaded" for name in (*VALUE_GETTERS, "pb_has", "pb_count", "element getter")
]


def job(options: argparse.Namespace, first: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    with connect(f"protobuf_{first}") as session:
        for number in range(first, options.schemas, options.jobs):
            if tally["different"] < MAX_FAILURES:
                tally += Trial(session, options.seed, number).run()
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=os.environ.get("SEED", "1"))
    add("--schemas", type=int, default=os.environ.get("SCHEMAS", DEFAULT_SCHEMAS))
    add("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), MAX_JOBS))
    options = parser.parse_args()
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error("start this through tools/sandbox")
    if options.schemas < 1 or options.jobs < 1:
        parser.error("the numbers of schemas and jobs must be at least 1")

    with ProcessPoolExecutor(options.jobs) as pool:
        firsts = range(min(options.jobs, options.schemas))
        tally = sum(pool.map(partial(job, options), firsts), Counter[str]())
    print(
        f"seed {options.seed}: {options.schemas} schemas; as upb has it: {tally['value']} values,"
        f" {tally['null']} NULLs and {tally['fault']} faults; {tally['unknown']} more compared"
        f" between back ends; {sum(tally[name] for name in OFFLOADED)} paths offloaded"
    )
    problems = [f"{tally['different']} answers differ"] if tally["different"] else []
    if options.schemas >= DEFAULT_SCHEMAS:
        wanted = (*OFFLOADED, *(f"pb_{name}" for name in WHOLE))
        problems += [f'nothing counted as "{name}"' for name in wanted if not tally[name]]
    for problem in problems:
        print(problem)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
