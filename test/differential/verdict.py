"""Runs a query with offload off and on, and says what is wrong with its answer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from compare import difference
from compose import PLANS, Case
from plans import gpu_at_root, gpu_nodes, joins_with_init_plan
from query import Query
from schema import quoted
from session import Session, parse
from shapes import UPDATING_CURSORS, Plan

# How such answers begin.
DATA_ERRORS = ('"22', '"0A000: cannot convert')
DIVISION_BY_ZERO, SECOND_ROW = RISKED_ERRORS = ('"22012', '"21000')
NO_CURRENT_ROW = '"24000'
FALLBACKS = "SELECT sum(fallbacks) FROM gpu.cached_tables"

INVALID = "the query is invalid"

Subject = TypeVar("Subject", Query, Case)


@dataclass
class Verdict:
    problem: str | None = None
    forced: Any = None  # the plan under force, unless the query raised an error
    chosen: bool = False  # whether auto took a Gpu node
    empty: bool = False  # whether the query returned no row


def summary(expected: str, actual: str) -> str:
    got, wanted = (
        a if isinstance(a, str) else f"{len(a)} rows" for a in map(parse, (actual, expected))
    )
    return f"{got}, expected {wanted}"


def auto_offloads(session: Session, query: Query | str) -> bool:
    """If not, running the query under auto would show nothing new."""
    return bool(gpu_nodes(session.plan(query, "auto", analyze=False)))


def claims_offload(session: Session, query: Query) -> bool:
    why = f"SELECT bool_and(offloaded) FROM gpu.why({quoted(str(query))})"
    return session.run(f"SET pg_gpu.offload = auto; {why}").strip() == "t"


def query_problem(session: Session, query: Query, off: str, on: str) -> str | None:
    # Above a Gpu node, PostgreSQL may meet the rows that fail in another order.
    if off == on or (off.startswith(DATA_ERRORS) and on.startswith(DATA_ERRORS)):
        return None
    expected, actual = parse(off), parse(on)
    if isinstance(expected, str) or isinstance(actual, str):
        return summary(off, on)
    return difference(query, expected, actual, session.rows)


def falls_back(session: Session, query: Query, offload: str) -> bool:
    """Of a query that raises an error, so that EXPLAIN cannot tell."""
    before = session.run(FALLBACKS)
    session.answer(offload, query)
    return session.run(FALLBACKS) != before


def risk_problem(session: Session, query: Query, offload: str, off: str, on: str) -> str | None:
    """Of a query with a risk, where either answer is its error."""
    assert query.risk
    if on.startswith(RISKED_ERRORS):
        # Above a Gpu node or in its fallback, PostgreSQL's plan may be one that meets other rows.
        if off == on or not gpu_at_root(plan := session.plan(query, offload, analyze=False)):
            return None
        # PostgreSQL runs an InitPlan for a side of the engine's join, which its own plan may skip.
        if on.startswith(SECOND_ROW) and joins_with_init_plan(plan):
            return None
        return None if falls_back(session, query, offload) else summary(off, on)
    # A plan may avoid the rows that fail only if the answer does not depend on them.
    for stand_in in query.risk.stand_ins:
        harmless = replace(query, stand_in=stand_in)
        if problem := query_problem(session, harmless, session.answer("off", harmless), on):
            return f"{summary(off, on)}; with {stand_in} in its place: {problem}"
    return None


def check_query(session: Session, query: Query) -> Verdict:
    risked = RISKED_ERRORS if query.risk else ()
    off = session.answer("off", query)
    raised = off.startswith('"')
    if raised and not off.startswith(DATA_ERRORS + risked):
        return Verdict(f"{INVALID}: {off}")
    chosen = not raised and auto_offloads(session, query)
    if not raised and not chosen and claims_offload(session, query):
        return Verdict("gpu.why claims an offload that auto does not make")
    for offload in ("force", "auto") if chosen or raised else ("force",):
        on = session.answer(offload, query)
        if off.startswith(risked) or on.startswith(risked):
            raised, problem = True, risk_problem(session, query, offload, off, on)
        else:
            problem = query_problem(session, query, off, on)
        if problem:
            return Verdict(f"under {offload}: {problem}")
    return Verdict(None, None if raised else session.plan(query), chosen, off == "[]\n")


def answers(session: Session, case: Case, offload: str) -> list[str]:
    """Of the statements that return rows."""
    result = []
    session.run(f"SET pg_gpu.offload = {offload}")
    for statement in case.statements:
        if statement.startswith(("SELECT", "FETCH", "UPDATE", "DELETE")):
            result.append(session.answer(offload, statement))
        else:
            session.run(statement)
    return result


def case_problem(case: Case, off: str, on: str) -> str | None:
    if off == on:
        return None
    expected, actual = parse(off), parse(on)
    if isinstance(expected, str) or isinstance(actual, str) or len(expected) != len(actual):
        return summary(off, on)
    for row in Counter(actual) - Counter(expected):
        return f"unexpected row {row}"
    return "the rows are in another order" if case.use.ordered else None


@contextmanager
def settings(session: Session, case: Case) -> Iterator[None]:
    session.run(";".join(case.setting_statements))
    yield
    session.run(";".join(f"RESET {name}" for name in (*case.settings, "pg_gpu.offload")))


def check_case(session: Session, case: Case) -> Verdict:
    with settings(session, case):
        expected = answers(session, case, "off")
        for off in expected:
            if off.startswith('"') and not off.startswith(NO_CURRENT_ROW):
                return Verdict(f"{INVALID}: {off}")
        chosen = auto_offloads(session, case.query)
        modes = ["force", "auto"] if chosen else ["force"]
        # Under force, WHERE CURRENT OF raises an error.
        for offload in ["auto"] if case.shape in UPDATING_CURSORS else modes:
            for off, on in zip(expected, answers(session, case, offload), strict=True):
                if problem := case_problem(case, off, on):
                    return Verdict(f"under {offload}: {problem}")
        forced = session.plan(case.query)
    return Verdict(None, forced, chosen)


def check(session: Session, subject: Query | Case) -> Verdict:
    if isinstance(subject, Query):
        return check_query(session, subject)
    verdict = check_case(session, subject)
    if PLANS[subject.shape] == Plan.NO_GPU and verdict.forced and gpu_nodes(verdict.forced):
        return Verdict("it must not be offloaded")
    return verdict


def minimise(session: Session, subject: Subject) -> Subject:
    """Leaving out a table may make a query invalid, which is not the failure that is sought."""

    def fails(candidate: Subject) -> bool:
        problem = check(session, candidate).problem
        return problem is not None and not problem.startswith(INVALID)

    while smaller := next(filter(fails, subject.smaller()), None):
        subject = smaller
    return subject
