"""The client processes of a run. Each takes rounds in turn: new tables, and queries on them."""

import argparse
import multiprocessing
import os
from abc import ABC, abstractmethod
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from evidence import crashes, save_script
from session import Session, SessionEnded, connect
from verdict import Subject, Verdict, check, minimise

MAX_JOBS = 16
MAX_FAILURES = 5  # of one job

next_round = multiprocessing.Value("i", 0)

AnyJob = TypeVar("AnyJob", bound="Job")


class Job(ABC):
    name: str  # of its databases and scripts
    queries_per_round: int

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.failures = 0
        self.statements: list[str] = []  # that made the tables as they are
        self.number = 0  # of the query in hand
        self.subject = ""  # its text

    @abstractmethod
    def run_round(self, session: Session, number: int, /) -> None: ...

    def run(self: AnyJob, number: int) -> AnyJob:
        with connect(f"{self.name}_{number}") as session:
            while self.failures < MAX_FAILURES:
                with next_round.get_lock():
                    turn = next_round.value
                    next_round.value += 1
                self.statements, self.number, self.subject = [], turn * self.queries_per_round, ""
                if self.number >= self.options.queries:
                    break
                try:
                    self.run_round(session, turn)
                except SessionEnded as error:
                    self.report_end(session, error)
                    break
        return self

    def execute(self, session: Session, *statements: str) -> None:
        for statement in statements:
            self.statements.append(statement)
            session.run(statement)

    def check(self, session: Session, subject: Subject) -> Verdict:
        self.subject = str(subject)
        verdict = check(session, subject)
        if verdict.problem:
            subject = minimise(session, subject)
            self.subject = str(subject)
            self.report(check(session, subject).problem or verdict.problem)
        return verdict

    def report_end(self, session: Session, error: SessionEnded) -> None:
        """A crash ends every session, and only the one whose backend it was has the query."""
        crashed = crashes()
        if session.pid in crashed:
            self.report(f"the backend {crashed[session.pid]}")
        elif crashed:
            self.failures += 1
            print(f"a job was stopped by the crash of process {list(crashed)[-1]}", flush=True)
        else:
            self.report(str(error))

    def report(self, problem: str) -> None:
        self.failures += 1
        name = f"{self.name}_{self.options.seed}_{self.number}"
        script = save_script(name, self.statements, self.subject)
        print(
            f"{self.subject or self.statements[-1]}\n  {problem:.500}\n  see {script}", flush=True
        )


def parse_options(parser: argparse.ArgumentParser, queries: int) -> argparse.Namespace:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    add = parser.add_argument
    add("--seed", type=int, default=os.environ.get("SEED", "1"))
    add("--queries", type=int, default=os.environ.get("QUERIES", str(queries)))
    add("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), MAX_JOBS))
    add("--verbose", action="store_true", help="print each query and how it ran")
    options = parser.parse_args()
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error("start this through tools/sandbox")
    if options.queries < 1 or options.jobs < 1:
        parser.error("the numbers of queries and jobs must be at least 1")
    return options


def run_jobs(job: AnyJob) -> list[AnyJob]:
    """Runs copies of the job, and returns them as they ended."""
    count = min(job.options.jobs, -(-job.options.queries // job.queries_per_round))
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(job.run, range(count)))
